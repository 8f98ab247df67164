import json

import pytest

from benchmarks import solve_bases
from benchmarks.solve_highs import Highs
from kbeval import load
from kbeval.logic import ordering, routes, solving
from kbeval.logic.definitions import distinguishes
from kbeval.logic.knowledge import knowledge_of
from kbeval.logic.limits import Fund
from kbeval.logic.solving import solve
from kbeval.rules.loading import parse_rules
from tests.logic.bases import minimal_sets, random_base

COSTS = [(1,), (0, 0.1, 0.2, 0.3, 1), (0.001, 1, 7, 5000)]


def assert_minimal(rules, scenario, found):
    rivals = knowledge_of(rules)
    target, rivals = rivals.pop(scenario), list(rivals.values())
    assert distinguishes(found, target, rivals)
    assert not any(distinguishes(set(found) - {spare}, target, rivals) for spare in found)


@pytest.fixture(params=["whole", "undominated"])
def bounded(request, monkeypatch):
    """Every search that can be is by branch and bound, with or without its shortcut."""
    monkeypatch.setattr(routes, "TINY", -1)
    monkeypatch.setattr(routes, "_FEW_RIVALS", -1)
    monkeypatch.setattr(routes, "FEW_EDGES", 0)
    if request.param == "undominated":
        monkeypatch.setattr(ordering, "_QUICK_WORK", 0)


def test_the_lightest_sets_agree_with_brute_force(bounded):
    for seed in range(9000, 9150):
        base = random_base(seed, most_conditions=5)
        limit, size = 1 + seed % 3, [None, 1, 2, 3][seed % 4]
        smallest = solve(base, limit=limit, max_size=size).scenarios
        cheapest = solve(base, limit=limit, max_size=size, cheapest=True).scenarios
        for name, every in minimal_sets(base).items():
            truth = [d for d in every if size is None or len(d) <= size]
            costs = sorted(round(sum(base.conditions[c].cost for c, _ in d), 6) for d in truth)
            assert list(map(len, smallest[name].sets)) == sorted(map(len, truth))[:limit], seed
            assert list(cheapest[name].costs) == costs[:limit], seed
            for answer in (smallest[name], cheapest[name]):
                assert (answer.ordered, answer.complete) == (True, len(truth) <= limit), seed
                assert all({(s.condition, s.value) for s in d} in truth for d in answer.sets)


@pytest.mark.parametrize("costs", COSTS)
def test_the_lightest_set_of_a_key_agrees_with_highs(costs, bounded):
    rules = parse_rules(solve_bases.key(60, 25, seed=len(costs), costs=costs))
    highs = Highs(rules)
    for name in rules.scenarios[::12]:
        answer = solve(rules, scenario=name, limit=1, cheapest=True).scenarios[name]
        assert answer.ordered
        assert next(iter(answer.costs), None) == highs.least(name, cheapest=True)
        for found in answer.sets:
            assert_minimal(rules, name, found)


@pytest.mark.parametrize("costs", COSTS)
def test_the_first_hundred_are_the_lightest_of_all(costs):
    rules = parse_rules(solve_bases.key(25, 14, seed=3, drift=0.3, costs=costs))
    every = solve(rules, scenario="s3", limit=None, cheapest=True).scenarios["s3"]
    first = solve(rules, scenario="s3", cheapest=True).scenarios["s3"]
    assert (every.complete, first.ordered, every.count > 300) == (True, True, True)
    assert first.costs == every.costs[:100]
    assert set(first.sets) <= set(every.sets)


def test_the_arctic_flora(shared_data):
    folder = shared_data / "arctic_flora"
    answers = solve(load(folder / "key.kb"), limit=1).scenarios
    sizes = {name: len(answer.sets[0]) for name, answer in answers.items() if answer.ordered}
    assert sizes == json.loads((folder / "smallest.json").read_text())


def test_a_key_of_500_scenarios_that_needs_eleven_statements():
    rules = parse_rules(solve_bases.key(500, 50, seed=7))
    answer = solve(rules, scenario="s16", limit=1).scenarios["s16"]
    assert (len(answer.sets[0]), answer.ordered) == (Highs(rules).least("s16"), True)
    assert len(answer.sets[0]) == 11


def test_a_search_that_outruns_its_fund_says_so(monkeypatch):
    monkeypatch.setattr(ordering, "_QUICK_WORK", 1000)
    monkeypatch.setattr(solving, "FIRST_WORK", 1000)
    rules = parse_rules(solve_bases.key(120, 60, seed=1))
    answer = solve(rules, scenario="s5", limit=1).scenarios["s5"]
    assert (answer.count, answer.ordered) == (1, False)
    assert_minimal(rules, "s5", answer.sets[0])


def test_a_fund_passes_on_what_a_search_leaves():
    fund, granted = Fund(total=150, most=100), []
    for spent in (5, 80, 85, 0):
        with fund.drawn(size=3, least=10) as limits:
            granted.append(limits.work)
            limits.spend(spent)
    assert granted == [110, 110, 90, 15]


@pytest.mark.parametrize("work", [0, solving.LIST_WORK])
def test_many_rivals_on_few_statements_get_the_smallest_sets_either_way(work, monkeypatch):
    rules = parse_rules(solve_bases.as_kb(solve_bases.sparse(120, 14, 4)))
    sizes = sorted(map(len, solving.iter_sets(rules, "s0")))
    monkeypatch.setattr(solving, "LIST_WORK", work)
    monkeypatch.setattr(solving, "WORK_A_SET", 0)
    found = solving.solve(rules, scenario="s0", limit=20).scenarios["s0"]
    assert (list(map(len, found.sets)), found.ordered) == (sizes[:20], True)
