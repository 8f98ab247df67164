from kbeval.judging.verdict import Judgement
from kbeval.judging.views import grid
from kbeval.model.evidence import Evidence
from kbeval.model.rules import Clash
from kbeval.report.budget import Budget
from kbeval.rules.loading import parse_rules
from tests.report.results import example, named


def test_each_cell_of_a_good_ranker():
    verdict = example("decided")
    laid = grid.lay_out(verdict, verdict.rules, Budget())
    assert laid.tables == [["good", "bad", "irrelevant"]]
    assert {
        name: [grid.cell(verdict, verdict.rules, s, name).state for s in laid.tables[0]]
        for name in laid.conditions
    } == {
        "appeal_order": ["fits", "out", "out"],
        "rank_gradient": ["fits", "fits", "fits"],
        "beats_shuffle": ["open", "open", "open"],
        "worth_by_ties": ["open", "open", "open"],
        "worth_by_slice": ["open", "open", "fits"],
    }
    assert grid.cell(verdict, verdict.rules, "bad", "appeal_order").expects == "none or negative"


def test_findings_that_rule_out_only_together_are_marked_so():
    rules = parse_rules("scenarios s, t\ncondition a, b\nif s then a or b", {})
    judgement = Judgement(
        possible=("t",),
        conditions=dict.fromkeys("ab", Evidence((False,))),
        ruled_out={"s": Clash(rules.rules, findings=("a", "b"))},
        expected=dict.fromkeys("st", dict.fromkeys("ab", (True, False))),
    )
    states = [grid.cell(judgement, rules, s, name).state for s in "st" for name in "ab"]
    assert states == ["jointly", "jointly", "fits", "fits"]


def test_many_scenarios_are_split_evenly_into_tables_that_fit_a_phone():
    verdict = named("s", size=6)
    tables = grid.lay_out(verdict, verdict.rules, Budget()).tables
    assert tables == [["s0", "s1", "s2"], ["s3", "s4", "s5"]]
