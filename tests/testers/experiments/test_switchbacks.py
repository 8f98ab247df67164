"""Arms that take turns over blocks of time."""

import pytest
import statsmodels.formula.api as smf

import kbeval
from benchmarks import compared_arms as worlds
from benchmarks import ordinary_experiments
from benchmarks.cases import judged
from kbeval.testers.experiments import blocks


def assuming(case, *given, **options):
    return kbeval.judge(
        data=case.data, **case.options | {"given": ["randomised", *given]} | options
    )


def test_blocks_are_compared_within_days_and_hours():
    case = worlds.turns(0, 0.1, totals=True)
    log = case.data.assign(hour=case.data.time.dt.hour, day=case.data.time.dt.day)
    fit = smf.wls("I(outcome / per) ~ arm + C(hour) + C(day)", log, weights=log.per).fit()
    found = judged(case).conditions["lift"]
    assert found.estimate == pytest.approx(fit.params["arm[T.new]"])
    assert found.details["error"] == pytest.approx(fit.bse["arm[T.new]"], rel=0.1)


@pytest.mark.parametrize("options", [{"hours": 24, "days": 56}, {"hours": 3, "cities": 4}])
def test_whole_days_and_several_cities_decide(options):
    assert judged(worlds.turns(0, 0.3, **options)).scenario == "good"


def test_a_gain_that_is_borrowed_from_the_next_block_is_no_gain():
    case = worlds.turns(0, 0.1, after=-0.1)
    assert "irrelevant" in judged(case).possible
    assert assuming(case, "no_carry_over").clash.findings == ("carries_over",)


def test_strict_alternation_cannot_show_carry_over_and_waits_for_the_assumption():
    case = worlds.turns(0, 0.2, hours=8, schedule="alternating")
    waiting = judged(case)
    assert waiting.status == "undecided"
    assert "no_carry_over" in waiting.conditions["lift"].notes[0]
    assert assuming(case, "no_carry_over").scenario == "good"


def test_a_schedule_that_follows_the_clock_was_not_drawn_by_chance():
    assert judged(worlds.turns(0, schedule="evenings")).clash.findings == ("follows_clock",)


def test_each_week_is_judged_by_its_own_blocks():
    case = worlds.turns(0, 0.1, after=-0.1)
    weeks = assuming(case, every="week").groups
    assert [week.conditions["lift"].units for week in weeks] == [168, 168]
    assert all("irrelevant" in week.possible for week in weeks)


def test_logs_of_users_are_not_asked_for_their_blocks(monkeypatch):
    asked, original = [], blocks.follow_up
    monkeypatch.setattr(blocks, "follow_up", lambda *given: asked.append(original(*given)) or {})
    judged(ordinary_experiments.extra_visits(0))
    assert asked
    assert not any(asked)
