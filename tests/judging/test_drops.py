import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from statsmodels.stats.meta_analysis import combine_effects

import kbeval
from kbeval.cli.judge import command
from kbeval.stats.swings import last_against_earlier, narrowest, swing_of

RULES = """
scenarios {scenarios}
condition rate = level(of: value, against: 0.5)
if {high} then rate is positive
if not {high} then rate is not positive
"""


@pytest.fixture
def rules(tmp_path):
    def written(scenarios="good, bad", high="good"):
        path = tmp_path / f"{high}.kb"
        path.write_text(RULES.format(scenarios=scenarios, high=high))
        return str(path)

    return written


def days(levels, rows=200, seed=0):
    """A day for each level, from a Monday."""
    day = np.arange(len(levels) * rows) / rows
    value = np.random.default_rng(seed).normal(np.repeat(levels, rows), 0.5)
    time = pd.Timestamp("2025-03-03") + pd.to_timedelta(day, unit="D")
    return pd.DataFrame({"time": time.floor("s"), "value": value})


def weeks(*levels, **options):
    return days(np.repeat(levels, 7), **options)


def test_the_swing_is_paule_and_mandels():
    random = np.random.default_rng(1)
    values, noise = random.normal(size=9), random.uniform(0.05, 0.5, 9)
    expected = combine_effects(values, noise, method_re="pm").tau2
    assert swing_of(values, noise, np.ones((9, 1))) == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize(("swing", "carry"), [(0, 0), (5, 0), (5, 0.5)])
def test_periods_that_swing_by_themselves_seldom_alarm(swing, carry):
    random, alarms = np.random.default_rng(2), 0
    for _ in range(250):
        errors, swings = np.exp(0.4 * random.normal(size=6)), random.normal(size=6)
        for week in range(1, 6):
            swings[week] = carry * swings[week - 1] + swings[week] * (1 - carry**2) ** 0.5
        values = swing * swings + errors * random.normal(size=6)
        readings = (last_against_earlier(values, errors, steady=s) for s in (False, True))
        alarms += narrowest(*readings, 0.05)[1] < 0
    assert alarms <= 0.05 * 250


@pytest.mark.parametrize(
    ("levels", "status"),
    [
        ((2, 2, 2, 2, 1.5), "dropped"),
        ((2, 2, 2, 2, 2.5), "not shown"),
        ((2, 2.6, 1.5, 2.3, 1.5), "not shown"),
        (np.linspace(3, 2, 9), "dropped"),
        ((2, 1), "not compared"),
    ],
)
def test_the_latest_week_is_held_against_the_swing(rules, levels, status):
    verdict = kbeval.judge(rules(), weeks(*levels), every="week")
    assert {group.scenario for group in verdict.groups} == {"good"}
    assert verdict.to_dict()["drop"]["status"] == status
    assert bool(verdict.failures(fail_on_drop=True)) == (status == "dropped")
    assert ("is worse than those before" in str(verdict)) == (status == "dropped")
    assert verdict.failures() == []


@pytest.mark.parametrize(
    ("scenarios", "high"), [("bad, good", "bad"), ("bad, fine", "bad"), ("quick, slow", "slow")]
)
def test_the_rules_say_which_way_is_worse(rules, scenarios, high):
    found = kbeval.judge(rules(scenarios, high), weeks(2, 2, 2, 2, 2.5), every="week").drop
    assert (found.status, found.changes[0].better) == ("dropped", "lower")


def test_a_week_that_has_not_ended_is_passed_over(rules):
    found = kbeval.judge(rules(), days([2] * 28 + [1] * 5), every="week").drop
    assert (found.status, found.period) == ("not shown", "2025-03-24")


def test_a_day_is_held_against_its_weekday(rules):
    usual = [2, 2, 2, 2, 2, 2, 1] * 3
    assert kbeval.judge(rules(), days(usual), every="day").drop.status == "not shown"
    assert kbeval.judge(rules(), days([*usual, 1.5]), every="day").drop.status == "dropped"


def test_segments_and_reruns_share_alpha(rules):
    levels = {"a": (2, 2, 2, 2, 1), "b": (2, 2, 2, 2, 2), "c": (2, 2, 2, 2)}
    log = pd.concat(weeks(*own, seed=ord(shop)).assign(shop=shop) for shop, own in levels.items())
    found = kbeval.judge(rules(), log, every="week", by="shop", sequential=True).drop
    assert [change.segment for change in found.falls] == ["a"]
    assert [change.alpha for change in found.changes] == pytest.approx([0.05 / 3 / 6] * 2)
    assert found.reasons == ("in `c`, that week has no rows",)


def test_each_arm_is_watched_once_its_design_is_given():
    log = weeks(2, 2, 2, 2, 2, rows=600).rename(columns={"value": "outcome"})
    log["arm"] = np.random.default_rng(3).choice(["control", "x", "y"], len(log))
    log["outcome"] += 0.5 * ((log.arm == "x") | (log.arm == "y") & (log.time < "2025-03-31"))
    found = kbeval.judge("experiment", log, every="week", given=["randomised"]).drop
    assert [(change.condition, change.arm) for change in found.falls] == [("lift", "y")]
    assert kbeval.judge("experiment", log, every="week").drop.status == "not compared"


def test_the_gate_says_when_it_is_idle_and_needs_periods(rules, tmp_path):
    weeks(2, 1).to_csv(tmp_path / "log.csv", index=False)
    words = [rules(), str(tmp_path / "log.csv"), "--fail-on-drop"]
    idle = CliRunner().invoke(command, [*words, "--every", "week"])
    assert (idle.exit_code, "1 earlier week, too few" in idle.stderr) == (0, True)
    assert CliRunner().invoke(command, words).exit_code == 2
    with pytest.raises(kbeval.KbevalError, match="needs periods"):
        kbeval.judge(rules(), weeks(2)).failures(fail_on_drop=True)
