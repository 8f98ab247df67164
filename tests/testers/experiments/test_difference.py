import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
import tea_tasting as tt
from hypothesis import given, settings
from hypothesis import strategies as st

import kbeval
from kbeval.model.errors import KbevalError

EVERY = ("good", "bad", "irrelevant")


def judge(frame, assume="randomised", columns=None, **settings):
    known = assume.split() if assume else []
    return kbeval.judge("experiment", frame, given=known, settings=settings, columns=columns)


def users(size=600, effect=0.0, seed=0, arms=("control", "new")):
    rng = np.random.default_rng(seed)
    treated, past = np.arange(size) % 2, rng.gamma(4, 5, size)
    outcome = past + rng.normal(0, 3, size) + effect * treated
    arm = np.array(arms)[treated]
    return pd.DataFrame({"unit": range(size), "arm": arm, "past": past, "outcome": outcome})


def panel(effect=0.0, growth=0.0, gap=0.0):
    before = users(2_000).assign(after=0)
    new = before.arm == "new"
    before["outcome"] += gap * new
    noise = np.random.default_rng(1).normal(0, 2, len(before))
    after = before.assign(after=1, outcome=before.outcome + noise + growth + effect * new)
    return pd.concat([before, after], ignore_index=True)


@pytest.mark.parametrize(
    ("metric", "columns"),
    [
        (tt.Mean("outcome"), {}),
        (tt.RatioOfMeans("outcome", "visits"), {"per": "visits"}),
        (tt.Mean("outcome", "past"), {"baseline": "past"}),
    ],
)
def test_agrees_with_tea_tasting_on_totals_of_event_rows(metric, columns):
    units = users(4_000, effect=1).assign(visits=lambda frame: 1 + frame.unit % 3)
    events = units.loc[units.index.repeat(units.visits)]
    events = events.assign(outcome=events.outcome / events.visits, visits=1)
    theirs = tt.Experiment(m=metric, variant="arm").analyze(units, control="control")["m"]
    lift = judge(events, columns=columns).conditions["lift"]
    assert lift.estimate == pytest.approx(theirs.effect_size, rel=2e-3)
    error = theirs.effect_size / theirs.statistic
    assert lift.details["error"] == pytest.approx(error, rel=2e-3)


@settings(max_examples=8)
@given(st.integers(0, 999), st.integers(8, 200), st.sampled_from([0, 1e9]))
def test_error_is_the_larger_of_welch_and_pooled_at_any_offset(seed, controls, offset):
    frame = users(220, seed=seed).assign(arm=np.arange(220) >= controls)
    model = smf.ols("outcome ~ arm", frame)
    pooled, welch = model.fit(), model.fit(cov_type="HC2")
    lift = judge(frame.assign(outcome=frame.outcome + offset)).conditions["lift"]
    assert lift.estimate == pytest.approx(pooled.params.iloc[1], abs=1e-4)
    assert lift.details["error"] == pytest.approx(max(pooled.bse.iloc[1], welch.bse.iloc[1]), 1e-5)


@pytest.mark.parametrize("offset", [0, 1e9])
def test_diff_in_diff_agrees_with_a_clustered_regression(offset):
    frame = panel(effect=2, growth=3, gap=1).sample(frac=0.97, random_state=0)
    fit = smf.ols("outcome ~ arm * after", frame).fit("pinv", "cluster", {"groups": frame.unit})
    shifted = frame.assign(outcome=frame.outcome + offset)
    found = judge(shifted, "parallel_trends").conditions["diff_in_diff"]
    assert found.estimate == pytest.approx(fit.params.iloc[-1], abs=1e-4)
    assert found.details["error"] == pytest.approx(fit.bse.iloc[-1], rel=5e-3)
    assert found.details["design"] == "O X O / O O"


def test_lift_uses_the_period_after_and_change_the_treated_arm():
    found = judge(panel(effect=2, growth=5), None).conditions
    assert found["lift"].estimate == pytest.approx(2, abs=1)
    assert found["change"].estimate == pytest.approx(7, abs=0.3)


@pytest.mark.parametrize(
    ("assume", "world"),
    [
        ("nothing_else_changed", {"growth": 5}),
        ("comparable_groups", {"gap": 5}),
        ("randomised", {"gap": 5}),
    ],
)
def test_an_assumption_that_the_log_refutes_does_not_decide(assume, world):
    assert judge(panel(**world), assume).status == "contradicted"


def test_the_design_earns_its_r_only_from_the_assumption():
    frame = users(effect=5)
    assert judge(frame).conditions["lift"].details["design"] == "R X O / R O"
    assert judge(frame, "comparable_groups").conditions["lift"].details["design"] == "X O / O"
    unassumed = judge(frame, None)
    assert unassumed.possible == EVERY
    assert (("randomised",), "good") in [(s.conditions, s.verdict) for s in unassumed.next]


def test_trials_equal_the_rows_that_they_stand_for():
    counts = pd.DataFrame({"arm": ["control", "new"], "trials": [3000, 1000], "outcome": [90, 60]})
    rows = counts.loc[counts.index.repeat(counts.trials)].drop(columns="trials")
    rows["outcome"] = (rows.groupby("arm").cumcount() < rows.outcome).astype(int)
    assume = "randomised trials_are_units"
    counted, whole = (judge(f, assume, split="75%") for f in (counts, rows.assign(row=range(4000))))
    assert counted.conditions["lift"].interval == pytest.approx(whole.conditions["lift"].interval)
    assert counted.scenario == "good"
    with pytest.raises(KbevalError, match="looks like a rate"):
        judge(counts.assign(outcome=[0.03, 0.06]))


@pytest.mark.parametrize("arms", [("A", "B"), ("1", "2"), ("control", "holdout")])
def test_asks_which_arm_is_the_control(arms):
    frame = users(effect=5, arms=arms)
    with pytest.raises(KbevalError, match="--set control"):
        judge(frame)
    assert judge(frame, control=arms[0]).scenario == "good"
    assert judge(frame, treatment=arms[0]).scenario == "bad"


@pytest.mark.parametrize("name", ["is_holdout", "no_recs", "suppressed", "is_old"])
def test_zero_is_not_the_control_of_a_column_that_marks_the_holdout(name):
    frame = users(effect=5, arms=(1, 0)).rename(columns={"arm": name})
    with pytest.raises(KbevalError, match="which-control"):
        judge(frame, columns={"arm": name})
    assert judge(frame, columns={"arm": name}, control="true").scenario == "good"


def test_a_named_arm_with_no_rows_is_an_error():
    with pytest.raises(KbevalError, match="did you mean `new`"):
        judge(users(), treatment="neww")


def test_a_unit_in_both_arms_is_counted_and_cannot_make_the_verdict():
    frame = users(effect=5)
    lift = judge(pd.concat([frame, frame.head(1).assign(arm="new")])).conditions["lift"]
    assert (lift.values, lift.units, lift.details["in_several_arms"]) == (("positive",), 599, 1)
    assert "Left out 1 unit seen in more than one arm." in lift.notes

    frame = users(20_000)
    heavy = frame[frame.arm == "new"].nlargest(700, "outcome").assign(arm="control", outcome=0)
    assert "irrelevant" in judge(pd.concat([frame, heavy])).possible


def test_arms_that_share_their_users_are_compared_by_row():
    frame = users(effect=5).drop(columns="unit").assign(user=np.arange(600) // 6)
    fit = smf.ols("outcome ~ arm", frame).fit("pinv", "cluster", {"groups": frame.user})
    lift = judge(frame).conditions["lift"]
    assert lift.estimate == pytest.approx(fit.params.iloc[1])
    assert lift.details["error"] == pytest.approx(fit.bse.iloc[1], rel=5e-3)


@pytest.mark.parametrize(
    ("frame", "margin", "reason"),
    [
        (users(2), "1%", "has 1 unit"),
        (users().assign(outcome=0), "0.5", "0 units of 600"),
        (users().assign(outcome=1), "0.5", "0 units of 600"),
        (users().assign(outcome=0.1), "0.5", "does not vary"),
        (users().assign(outcome=np.arange(600) < 4), "0.5", "4 units of 600"),
        (users().assign(outcome=np.arange(600) % 4 == 1), "1%", "plain number"),
        (users().assign(arm="new"), "1%", "only one arm"),
    ],
)
def test_declines_where_no_error_can_be_estimated(frame, margin, reason):
    verdict = judge(frame, margin=margin)
    assert verdict.possible == EVERY
    assert reason in verdict.conditions["lift"].reason
    json.dumps(verdict.to_dict(), allow_nan=False)


def test_the_sample_ratio_is_tested_against_the_plan():
    frame = users(4_000, effect=0).assign(arm=np.arange(4_000) % 20 == 0)
    assert judge(frame, split="95%").status != "contradicted"
    assert judge(frame, split="50%").status == "contradicted"
    assert "not checked" in judge(frame).conditions["sample_ratio_mismatch"].reason
    with pytest.raises(KbevalError, match="bad-split"):
        judge(frame, split="95")


def test_one_pass_over_the_units_serves_every_condition(monkeypatch):
    from kbeval.data.planner import totals

    passes, original = [], totals._gathered
    monkeypatch.setattr(totals, "_gathered", lambda *given: passes.append(1) or original(*given))
    verdict = judge(panel(), split="50%")
    measured = {name for name, found in verdict.conditions.items() if found.measured}
    assert measured > {"lift", "diff_in_diff", "change", "gap_before", "sample_ratio_mismatch"}
    assert len(passes) == 1


@pytest.mark.parametrize(
    ("arm", "expected"),
    [("Mens E-Mail", (0.770, 0.485, 1.055)), ("Womens E-Mail", (0.424, 0.169, 0.680))],
)
def test_hillstrom(shared_data, arm, expected):
    log, columns = shared_data / "hillstrom/hillstrom.csv", {"arm": "segment", "outcome": "spend"}
    verdict = judge(log, columns=columns, control="No E-Mail", treatment=arm)
    lift = verdict.conditions["lift"]
    assert (lift.estimate, *lift.interval) == pytest.approx(expected, abs=2e-3)
    assert verdict.scenario == "good"
    unassumed = judge(log, None, columns, control="No E-Mail", treatment=arm)
    assert ("randomised",) in [step.conditions for step in unassumed.next]


def test_card_and_krueger(shared_data):
    columns = {"arm": "nj", "after": "d", "outcome": "fte", "unit": "id"}
    log = shared_data / "card_krueger/card-krueger.csv"
    verdict = judge(log, "parallel_trends", columns, missing_outcome="drop")
    found = verdict.conditions["diff_in_diff"]
    assert (found.estimate, found.details["error"]) == pytest.approx((2.754, 1.31), abs=5e-3)
    assert "bad" not in verdict.possible
    unassumed = judge(log, None, columns, missing_outcome="drop")
    assert unassumed.status == "undecided"
    assert ("parallel_trends",) in [step.conditions for step in unassumed.next]


@pytest.mark.parametrize(("lift", "possible"), [(1, EVERY), (1.5, ("good",))])
@pytest.mark.parametrize("daily", [False, True])
def test_a_ramp_up_into_a_better_week_is_not_an_effect(lift, possible, daily):
    rng = np.random.default_rng(0)
    day = rng.integers(0, 14, 30_000)
    arm = rng.random(len(day)) < np.where(day < 7, 0.05, 0.5)
    bought = rng.random(len(day)) < np.where(day < 7, 0.08, 0.14) * lift**arm
    time = pd.Timestamp("2025-03-03") + pd.to_timedelta(day, "D")
    frame = pd.DataFrame({"time": time, "arm": arm * 1, "outcome": bought * 1})
    if daily:
        frame = frame.assign(trials=1).groupby(["time", "arm"], as_index=False).sum()
    else:
        frame["unit"] = frame.index
    assert judge(frame, "randomised trials_are_units").possible == possible


def test_more_buyers_with_smaller_baskets_are_not_a_loss_in_a_log_of_orders():
    rng = np.random.default_rng(0)
    arm = np.repeat([0, 1], [5_000, 6_250])
    orders = pd.DataFrame({"arm": arm, "outcome": rng.gamma(2, 5, len(arm)) * 0.9**arm})
    assert "good" in judge(orders).possible
    assert judge(orders, split="50%").status == "contradicted"
    assert judge(orders, split="44.4%").scenario == "bad"


def test_a_shorter_period_with_other_ids_is_not_a_fall():
    rng = np.random.default_rng(0)
    unit = np.repeat(np.arange(2_000), rng.poisson(np.repeat([8, 2], 1_000)))
    frame = pd.DataFrame({"unit": unit, "after": unit >= 1_000})
    frame["outcome"] = rng.gamma(2, 5, len(unit))
    assert "irrelevant" in judge(frame, "nothing_else_changed").possible


def test_an_unknown_outcome_is_not_read_as_zero_but_an_absent_row_may_be():
    frame = panel(effect=2)
    gaps = (frame.after == 1) & (frame.unit % 8 == 1)
    assert judge(frame[~gaps], "parallel_trends").status == "undecided"
    unknown = frame.assign(outcome=frame.outcome.mask(gaps))
    assert judge(unknown, "parallel_trends", missing_outcome="drop").scenario == "good"


def test_lines_of_one_order_do_not_make_its_time_a_date():
    rng = np.random.default_rng(0)
    fortnight = 14 * 86_400
    seconds = np.r_[rng.integers(-fortnight, 0, 14_000), rng.integers(0, fortnight, 18_200)]
    time = pd.Timestamp("2025-01-15") + pd.to_timedelta(seconds, "s")
    orders = pd.DataFrame({"unit": rng.integers(600, size=len(time)), "time": time})
    lines = pd.concat([orders.assign(after=seconds >= 0)] * 3)
    lines["outcome"] = rng.gamma(4, 5, len(lines))
    assert judge(lines, "nothing_else_changed", margin="10%").scenario == "good"


@pytest.mark.parametrize("settings", [{}, {"split": "90%"}])
def test_a_change_that_adds_small_visits_is_not_bad_in_any_week(settings):
    rng = np.random.default_rng(0)
    treated = np.arange(60_000) % 10 == 0
    unit = np.repeat(np.arange(len(treated)), 1 + rng.poisson(np.where(treated, 1.5, 0.5)))
    frame = pd.DataFrame({"unit": unit, "arm": treated[unit] * 1})
    frame["outcome"] = rng.gamma(2, 5, len(unit)) * np.where(treated[unit], 0.7, 1)
    frame["time"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(
        rng.integers(28, size=len(unit)), "D"
    )
    verdict = kbeval.judge(
        "experiment",
        frame,
        given=["randomised", "every_unit_logged"],
        settings=settings,
        every="week",
    )
    assert verdict.scenario == "good"
    assert ["good" in group.possible for group in verdict.groups] == [True] * 4
