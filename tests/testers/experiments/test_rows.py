"""What an experiment's rows mean: each kind of log is judged rightly, or waits for the fact."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy.stats import ttest_rel

import kbeval
from benchmarks import ordinary_experiments as worlds
from benchmarks.cases import outcome
from kbeval.model.errors import KbevalError


def judge(case, *given, **options):
    options = case.options | options
    return kbeval.judge(data=case.data, **options | {"given": [*options["given"], *given]})


# One seed says too little of these, which are near the limits that are promised. See below.
OVER_SEEDS = "own swings", "A switchback, bound, +12%"


@pytest.mark.parametrize("name", [n for n in worlds.WORLDS if not any(s in n for s in OVER_SEEDS)])
def test_each_kind_of_log(name):
    case = worlds.WORLDS[name](0)
    assert outcome(case) in (["right"] if case.decidable else ["undecided", "refuted"])


@pytest.mark.parametrize(
    ("case", "check", "assumption"),
    [
        (worlds.orders(1), "only_active_units", "every_unit_logged"),
        (worlds.daily(1, lift=0.1, even=True), "totals_of_arms", "equal_exposure"),
        (worlds.uneven_periods(1), "totals_of_periods", "equal_exposure"),
        (worlds.daily(1, 0.1, "visitors"), "totals_of_trials", "trials_are_units"),
    ],
)
def test_a_check_fires_and_names_the_assumption_that_overrules_it(case, check, assumption):
    waiting = judge(case, given=case.options["given"][:1])
    assert (waiting.status, waiting.conditions[check].values) == ("undecided", (True,))
    assert waiting.next[0].conditions == (check,)
    (step,) = (step for step in waiting.next if step.conditions == (assumption,))
    assert judge(case, assumption).scenario == step.verdict is not None


def test_bare_daily_totals_name_what_they_assume_of_returning_users():
    case = worlds.daily(1, lift=0.1, even=True)
    assert "few_return" in repr(judge(case, "equal_exposure"))
    doubted = judge(case, "equal_exposure", "few_return=false")
    assert (doubted.status, doubted.next[0].conditions) == ("undecided", ("totals_of_days",))
    counted = judge(worlds.daily(1, 0.1, "visitors"), "trials_are_units")
    assert "few_return" not in repr(counted)


def test_an_assumption_that_the_log_speaks_against_is_not_offered_but_can_be_given():
    case = worlds.sessions(0, "member_no", lift=0.3)
    waiting = judge(case)
    assert "`member_no`" in waiting.next[0].advice
    assert all(step.kind != "assumption" for step in waiting.next)
    assert judge(case, "rows_are_units").scenario == "good"
    assert judge(case, columns={"unit": "member_no"}).scenario == "good"


def test_a_user_clusters_and_does_not_change_the_estimate():
    case = worlds.sessions(0, "user")
    fit = smf.ols("I(outcome * 1) ~ arm", case.data).fit(
        "pinv", "cluster", {"groups": case.data.user}
    )
    lift = judge(case).conditions["lift"]
    assert lift.estimate == pytest.approx(fit.params.iloc[1])
    assert lift.details["error"] == pytest.approx(fit.bse.iloc[1], rel=0.05)


def test_more_rows_for_each_user_ask_for_the_unit():
    case = worlds.extra_visits(0, lift=0.12)
    verdict = judge(case._replace(data=case.data.rename(columns={"unit": "user"})))
    assert verdict.status == "undecided"
    assert "Bind `user` as `unit`" in verdict.next[0].advice


def test_a_ramp_up_is_a_regression_with_an_effect_for_each_first_day():
    log = worlds.ramp(3, step=(0.3, 0.3)).data
    units = log.groupby(["unit", "arm"], as_index=False).agg({"time": "min", "outcome": "sum"})
    fit = smf.ols("outcome ~ arm + C(time)", units).fit(cov_type="HC1")
    lift = kbeval.judge("experiment", log, given=["randomised"]).conditions["lift"]
    assert lift.estimate == pytest.approx(fit.params["arm[T.new]"])
    assert lift.details["error"] == pytest.approx(fit.bse["arm[T.new]"], rel=0.05)


def test_a_pretest_is_a_covariate():
    case = worlds.earlier_totals(0, 0.05)
    wide = case.data.pivot(index=["unit", "arm"], columns="after", values="outcome")
    fit = smf.ols("y1 ~ arm + y0", wide.add_prefix("y").reset_index()).fit()
    lift = judge(case).conditions["lift"]
    assert lift.estimate == pytest.approx(fit.params["arm[T.new]"], rel=0.02)
    assert lift.details["error"] == pytest.approx(fit.bse["arm[T.new]"], rel=0.1)


def test_daily_totals_are_paired_by_day():
    case = worlds.daily(0, 0.06, "split", even=True)
    wide = case.data.pivot(index="time", columns="arm", values="outcome")
    gaps, lift = wide.new - wide.control, judge(case).conditions["lift"]
    assert (lift.estimate, lift.unit) == (pytest.approx(gaps.mean()), "day")
    assert gaps.sem() * 0.999 <= lift.details["error"] < 1.5 * gaps.sem()


def test_running_totals_give_the_result_of_their_steps():
    steps, running = (judge(worlds.daily(0, 0.06, knows)) for knows in ("visitors", "running"))
    assert running.conditions["lift"].interval == pytest.approx(steps.conditions["lift"].interval)


def test_a_repeated_outcome_counts_once():
    case = worlds.flag_on_events(0, declared=True)
    rates = case.data.drop_duplicates().groupby("arm").outcome.mean()
    assert judge(case).conditions["lift"].estimate == pytest.approx(rates.new - rates.control)
    assert "unit_outcome = repeated" in judge(case, settings={}).next[0].advice


def test_a_step_and_its_interval_agree_with_a_regression_on_weekdays_and_trends():
    case = worlds.launch(0, lift=0.2)
    log = case.data.assign(weekday=case.data.time.dt.day_of_week)
    log["t"] = log.row - log.groupby("after").row.transform("mean")
    fit = smf.ols("outcome ~ after + after:t + C(weekday)", log).fit()
    change = judge(case).conditions["change"]
    assert change.estimate == pytest.approx(fit.params["after[T.True]"])
    low, high = smf.ols("outcome ~ after + row + C(weekday)", log).fit().conf_int().iloc[1]
    assert change.interval[0] <= low < high <= change.interval[1] < low + 2 * (high - low)


def test_a_change_that_takes_hold_by_degrees_is_not_taken_for_a_trend():
    day = np.arange(56)
    sales = np.random.default_rng(0).poisson(3_000 * (1 + 0.01 * (day - 27).clip(0)))
    log = pd.DataFrame({"time": worlds.dates(day), "after": day >= 28, "outcome": sales})
    assert kbeval.judge("experiment", log, given=["nothing_else_changed"]).scenario == "good"


def test_a_plain_trend_before_the_change_refutes_the_assumption():
    day = np.arange(60)
    sales = np.random.default_rng(0).poisson(5_000 * (1 + 0.01 * day))
    log = pd.DataFrame({"time": worlds.dates(day), "after": day >= 40, "outcome": sales})
    verdict = kbeval.judge("experiment", log, given=["nothing_else_changed"])
    assert verdict.clash.findings == ("trend_before",)


def test_ignored_arms_are_counted_and_false_is_no_control_among_three():
    case = worlds.single_rows(0, 0.2)
    case.data.loc[:1, "arm"] = "error"
    assert judge(case).scenario is None
    verdict = judge(case, settings={"ignored_arms": "error"})
    assert verdict.scenario == "good"
    assert "Left out 2 rows in error, as ignored arms." in verdict.conditions["lift"].notes
    with pytest.raises(KbevalError, match="which-control"):
        judge(case._replace(data=case.data.replace("control", "false")))


def test_a_time_that_only_buyers_have_is_not_their_day_of_entry():
    case = worlds.single_rows(0, 0.2)
    log = case.data.assign(time=case.data.time.where(case.data.outcome))
    assert judge(case._replace(data=log)).scenario == "good"


def test_slow_swings_of_one_arm_are_allowed_for_unless_assumed_away():
    cases = [worlds.own_swings(seed, carry=(0.8, 0.8)) for seed in range(12)]
    allowed, assumed = (
        sum("irrelevant" not in judge(case, *given).possible for case in cases)
        for given in ([], ["no_carry_over"])
    )
    assert allowed <= 1 < assumed


def test_independent_days_give_the_paired_interval_and_lasting_ones_refute_it():
    case = worlds.own_swings(0, carry=(0, 0))
    lift = judge(case, "no_carry_over").conditions["lift"]
    control, new = case.data.outcome.to_numpy().reshape(2, -1)
    assert lift.interval == pytest.approx(
        ttest_rel(new, control).confidence_interval(1 - lift.alpha)
    )
    lasting = judge(worlds.own_swings(0, days=(50, 60), carry=(0.9, 0.9)), "no_carry_over")
    assert (lasting.status, lasting.conditions["carries_over"].values) == ("contradicted", (True,))


def test_a_switchback_decides_although_carry_over_is_allowed_for():
    found = [outcome(worlds.WORLDS[OVER_SEEDS[1]](seed)) for seed in range(6)]
    assert found.count("right") >= 5
    assert "wrong" not in found
