import numpy as np
import pandas as pd
import pytest

import kbeval
from kbeval.data.planner import planner
from kbeval.report.html import write_report
from kbeval.simulate.launch import simulate
from kbeval.simulate.launch_worlds import WORLDS
from kbeval.testers.launches import design

REFUTED = {"drifting": "poor_fit", "stages-drifting": "stages_parting"}
REFUTED |= {"everyone-broken": "trend_broke"}


def log_of(world, units=16):
    return simulate(WORLDS[world], units, 1).table.to_pandas(date_as_object=False)


def judge(log, given, **options):
    return kbeval.judge("experiment", log, given=[given], **options)


def events(log, each=4):
    """The same totals, on several rows at different hours."""
    rows = log.loc[log.index.repeat(each)].reset_index(drop=True)
    shares = np.random.default_rng(0).dirichlet(np.ones(each), len(log)).ravel()
    hours = pd.to_timedelta(rows.index % each + 1, "h")
    return rows.assign(outcome=rows.outcome * shares, time=rows.time + hours)


@pytest.mark.parametrize("name", WORLDS)
def test_each_world_is_judged_as_it_is(name):
    world = WORLDS[name]
    table, effect = simulate(world, 40, 1)
    verdict = judge(table, world.given)
    if name in REFUTED:
        assert verdict.clash.findings == (REFUTED[name],)
        return
    low, high = verdict.effect.relative_interval
    assert low < effect < high
    assert world.truth in verdict.possible
    assert verdict.status == "decided" or not effect


@pytest.mark.parametrize("name", ["good", "stages", "everyone"])
def test_no_assumption_is_made(name):
    verdict = kbeval.judge("experiment", log_of(name))
    assert (verdict.status, verdict.effect) == ("undecided", None)
    assert any(s.conditions == (WORLDS[name].given,) and s.verdict == "good" for s in verdict.next)


def test_the_published_roll_out(shared_data):
    log = pd.read_csv(shared_data / "launches" / "mpdta.csv")
    log["after"] = (log["first.treat"] > 0) & (log.year >= log["first.treat"])
    columns = {"outcome": "lemp", "unit": "countyreal", "time": "year"}
    found = judge(log, "parallel_trends", columns=columns).conditions["rollout"]
    assert found.estimate == pytest.approx(-0.0477, abs=5e-5)
    assert found.details["error"] == pytest.approx(0.0132, abs=5e-4)
    assert [cohort["start"] for cohort in found.details["cohorts"]] == ["2004", "2006", "2007"]
    steps = {step["periods"]: step["estimate"] for step in found.details["event_study"]}
    assert [steps[n] for n in range(4)] == pytest.approx([-0.031, -0.052, -0.136, -0.105], abs=1e-3)


def test_the_published_single_state(shared_data):
    log = pd.read_csv(shared_data / "launches" / "prop99.csv")
    log["after"] = (log.state == "California") & (log.year >= 1989)
    columns = {"outcome": "packs", "unit": "state", "time": "year"}
    verdict = judge(log, "stable_controls", columns=columns, settings={"better": "lower"})
    assert verdict.scenario == "good"
    assert -23 < verdict.effect.estimate < -12
    (chart,) = verdict.conditions["against_controls"].charts
    assert [mark.x for mark in chart.marks] == ["1989"]


def test_growth_is_not_credited_to_a_roll_out_that_reaches_everyone():
    log = log_of("stages-null", 40)
    log = log[log.groupby("unit").after.transform("max") == 1]
    verdict = judge(log, "nothing_else_changed", settings={"margin": "3%"})
    assert (verdict.scenario, verdict.effect.condition) == ("irrelevant", "rollout")
    assert "Left out 14 days" in " ".join(verdict.conditions["rollout"].notes)


def test_a_trend_too_faint_to_refute_is_still_no_effect():
    rng, day = np.random.default_rng(5), np.arange(40)
    starts = np.resize([10, 12, 99], (30, 1))
    outcome = 100 + rng.normal(0, 2, (30, 40)) + 0.15 * day * (starts < 99)
    cells = {"unit": np.repeat(np.arange(30), 40), "after": (day >= starts).ravel()}
    cells |= {"time": np.tile(np.datetime64("2025-01-01") + day, 30), "outcome": outcome.ravel()}
    verdict = judge(pd.DataFrame(cells), "parallel_trends")
    assert verdict.effect.relative_interval[0] > 0.01
    assert verdict.possible == ("good", "irrelevant")


@pytest.mark.parametrize("name", ["good", "stages", "everyone"])
def test_event_rows_are_their_days_totals(name):
    log, given = log_of(name), WORLDS[name].given
    inner = log[(log.time > log.time.min()) & (log.time < log.time.max())]
    found = judge(events(log), given).effect
    assert found.estimate == pytest.approx(judge(inner, given).effect.estimate, rel=0.01)


def test_more_rows_of_less_each_wait_for_what_counts():
    log = log_of("everyone")
    rows = pd.concat([events(log[log.after == 0], 4), events(log[log.after == 1], 6)])
    verdict = judge(rows, "trend_continues")
    assert verdict.status == "undecided"
    assert "unit_outcome = sum" in verdict.conditions["against_past"].notes[0]
    assert judge(rows, "trend_continues", settings={"unit_outcome": "sum"}).scenario == "good"
    assert judge(rows.assign(per=1), "trend_continues").scenario == "bad"


def test_a_total_that_a_join_repeats_is_not_added_up_unasked():
    log = log_of("irrelevant")
    verdict = judge(log.loc[log.index.repeat(3 + 2 * log.after)], "stable_controls")
    assert "irrelevant" in verdict.possible


def test_a_rate_is_weighted_by_its_trials():
    log = log_of("stages").rename(columns={"outcome": "trials"})
    log["outcome"] = np.random.default_rng(0).binomial(log.trials, 0.2 - 0.02 * log.after)
    found = judge(log, "parallel_trends").effect
    assert found.metric == "outcome per trials"
    assert found.interval[0] < -0.02 < found.interval[1] < 0


def test_running_totals_are_judged_by_their_steps():
    log = log_of("good")
    running = log.assign(outcome=log.groupby("unit").outcome.cumsum())
    found = judge(running, "stable_controls", settings={"running_totals": "yes"}).effect
    assert found.estimate == pytest.approx(judge(log, "stable_controls").effect.estimate)


@pytest.mark.parametrize("name", ["good", "stages", "everyone"])
def test_gaps_in_a_table_far_from_zero_are_left_out(name):
    log = log_of(name, 24).sample(frac=0.95, random_state=0)
    verdict = judge(log, WORLDS[name].given)
    assert verdict.scenario == "good"
    assert "with no row" in " ".join(verdict.conditions[verdict.effect.condition].notes)


def test_days_without_orders_may_be_zeros():
    """Orders halve in number and keep their size, so only the empty days show the loss."""
    log, rng = log_of("irrelevant"), np.random.default_rng(0)
    log["outcome"] = rng.exponential(20, len(log))
    orders = log[rng.random(len(log)) < np.where(log.after, 0.15, 0.9)]
    orders = pd.concat([orders, log[(log.after == 1)].head(1)]).drop_duplicates(["unit", "time"])
    zero = judge(orders, "stable_controls", settings={"absent_units": "zero"})
    assert zero.effect.relative < -0.6
    assert "bad" in judge(orders, "stable_controls").possible


def test_units_seen_too_seldom_to_date_their_change_are_refused():
    log, rng = log_of("stages-null", 80), np.random.default_rng(0)
    orders = log.assign(outcome=rng.exponential(20, len(log))).sample(frac=0.2, random_state=0)
    verdict = judge(orders, "parallel_trends", settings={"absent_units": "zero"})
    assert "does not show when" in verdict.conditions["rollout"].reason


def test_a_change_that_is_taken_away_is_refused():
    log = log_of("good")
    log.loc[log.time == log.time.max(), "after"] = 0
    assert "goes back to 0" in judge(log, "stable_controls").conditions["poor_fit"].reason


def test_too_short_a_history_says_how_much_is_needed():
    verdict = judge(log_of("everyone").tail(58), "trend_continues")
    wanted = "it takes 56 days before the launch to judge the 28 after it, and the log has 30"
    assert any(wanted in step.action for step in verdict.next)


def test_one_treated_arm_beside_a_common_date():
    log = log_of("good")
    arms = log.assign(
        arm=np.where(log.unit == "region 1", "new", "control"),
        after=log.groupby("time").after.transform("max"),
    )
    assert judge(arms, "stable_controls").effect == judge(log, "stable_controls").effect


def test_two_arms_daily_totals_are_two_series():
    log = log_of("good").query("unit in ['region 1', 'region 2']")
    arms = log.assign(after=log.groupby("time").after.transform("max"))
    options = {"columns": {"arm": "market"}, "settings": {"control": "region 2"}}
    found = judge(arms.rename(columns={"unit": "market"}), "stable_controls", **options).effect
    assert found.interval == pytest.approx(judge(log, "stable_controls").effect.interval)


def test_a_stray_early_date_is_no_history():
    log = log_of("everyone").tail(58)
    stray = pd.concat([log.head(1).assign(time=pd.Timestamp("1970-01-01")), log])
    assert "the log has 30" in judge(stray, "trend_continues").conditions["against_past"].reason


def test_a_few_treated_series_on_their_own_dates():
    log = log_of("good", 24)
    second = (log.unit == "region 2") & (log.time > log.time.max() - pd.Timedelta(days=14))
    log = log.assign(after=log.after | second, outcome=log.outcome * (1 + 0.1 * second))
    low, high = judge(log, "stable_controls").effect.relative_interval
    assert 0.01 < low < 0.1 < high


@pytest.mark.parametrize(
    ("name", "form"), [("month", "%Y-%m"), ("month", "%b %Y"), ("month", "%Y%m"), ("year", "%Y")]
)
def test_bare_months_and_years_are_times(name, form):
    times = pd.date_range("1975", periods=48, freq={"month": "MS", "year": "YS"}[name])
    outcome = np.random.default_rng(0).normal(100, 1, 48) + 20 * (np.arange(48) >= 44)
    log = pd.DataFrame({"time": times.strftime(form), "after": outcome > 110, "outcome": outcome})
    verdict = judge(log, "trend_continues")
    assert (verdict.scenario, verdict.effect.metric) == ("good", f"outcome per {name}")


def test_controls_may_be_columns():
    log = log_of("good")
    wide = log.pivot(index="time", columns="unit", values="outcome")
    wide = wide.rename(columns=lambda name: name.replace(" ", "_")).reset_index()
    wide["after"] = log.groupby("time").after.max().to_numpy()
    columns = {"outcome": "region_1", "covariates": [f"region_{n}" for n in range(2, 17)]}
    found, long = (judge(wide, "stable_controls", columns=columns), judge(log, "stable_controls"))
    assert found.effect.interval == pytest.approx(long.effect.interval)


def test_means_are_weighted_by_their_size():
    log = log_of("stages").assign(n=lambda log: 50 + log.index % 9, spread=1.0)
    means = log.assign(outcome=log.outcome / log.n)
    found = judge(means, "parallel_trends", columns={"size": "n", "variance": "spread"}).effect
    ratio = judge(log, "parallel_trends", columns={"per": "n"}).effect
    assert found.interval == pytest.approx(ratio.interval)


def test_a_quantile_is_not_answered_with_a_mean():
    verdict = judge(log_of("good"), "stable_controls", settings={"quantile": "95%"})
    assert "`quantile`" in verdict.conditions["against_controls"].reason


def test_too_large_a_panel_is_refused_before_it_is_read(monkeypatch):
    monkeypatch.setattr(design, "MOST_CELLS", 1_000)
    verdict = judge(log_of("stages"), "parallel_trends")
    assert "coarser `unit`" in verdict.conditions["rollout"].reason


def test_each_segment_has_its_own_launch():
    logs = [log_of(name).assign(shop=name) for name in ("good", "bad")]
    verdict = judge(pd.concat(logs), "stable_controls", by="shop")
    assert {group.key: group.scenario for group in verdict.groups} == {"good": "good", "bad": "bad"}


def test_a_lone_series_counts_its_days_without_orders():
    rng, day = np.random.default_rng(0), np.arange(400)
    days = np.repeat(day, rng.poisson(np.where(day < 340, 3, 0.4)))
    orders = pd.DataFrame({"time": np.datetime64("2025-01-01") + days, "after": days >= 340})
    settings = {"unit_outcome": "sum"}
    found = judge(orders.assign(outcome=10), "trend_continues", settings=settings).effect
    assert found.relative == pytest.approx(orders.after.sum() / 60 / 3 - 1, abs=0.03)


def test_the_report_marks_the_launch(tmp_path):
    write_report(judge(log_of("stages"), "parallel_trends"), tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text("utf-8")
    assert ">first launch</text>" in page
    assert "without the change" in page


def test_a_test_with_a_pretest_takes_no_query_more(monkeypatch):
    log = log_of("stages-null", 40)
    log["arm"], log["after"] = log.index // 84 % 2, log.time >= log.time.median()
    asked, answer = [], planner.answer_totals

    def recording(engine, frame, needs, *others):
        asked.append([{*need.lows, *need.by} for need in needs])
        return answer(engine, frame, needs, *others)

    monkeypatch.setattr(planner, "answer_totals", recording)
    judge(log, "randomised")
    assert not any({"unit", "day"} <= names or names == {"day"} for q in asked for names in q)
    (survey,) = (query for query in asked if {"after", "label"} in query)
    assert {"label"} in survey
