import pandas as pd

import kbeval
from kbeval.judging.questions import assumptions
from kbeval.rules.shipped import shipped
from tests.logic.test_planning import DOOR


def asked(verdict):
    return [step.conditions for step in verdict.next if step.kind == "question"]


def test_an_undecided_verdict_asks_what_the_plan_would(tmp_path):
    (path := tmp_path / "door.kb").write_text(DOOR)
    for observed in ([], ["fridge_hums=false"], ["filament=whole"]):
        verdict = kbeval.judge(path, observed=observed)
        assert asked(verdict) == [(kbeval.plan(path, observed=observed).tree.ask.name,)]
    assert "If `street_lit`: fuse. If `not street_lit`: outage." in verdict.next[0].advice


def test_an_assumption_is_no_question_but_a_condition_of_ones_own_is(tmp_path):
    log = pd.DataFrame({"arm": ["control", "treatment"] * 100, "outcome": range(200)})
    assert asked(kbeval.judge("experiment", log)) == []
    (path := tmp_path / "own.kb").write_text(
        "scenarios up, flat\ncondition rose = level(of: outcome, against: 99.5)\ncondition told\n"
        "if up then told\nif flat then not told and rose is not positive"
    )
    assert asked(kbeval.judge(path, log)) == [("told",)]


def test_all_that_shipped_scenarios_leave_to_the_user_is_an_assumption():
    for rules in map(kbeval.load, shipped()):
        if rules.exclusive and rules.calls:
            assert assumptions(rules) == rules.assumable.keys(), rules.name
