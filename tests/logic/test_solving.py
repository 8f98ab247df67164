from itertools import islice, product

import pytest

from benchmarks import solve_bases, solve_peers
from kbeval.logic import clusters, routes, solving
from kbeval.logic.definitions import distinguishes
from kbeval.logic.knowledge import knowledge_of
from kbeval.logic.limits import Limits
from kbeval.logic.search_problems import SearchProblems
from kbeval.logic.solving import iter_sets, solve
from kbeval.logic.worlds import some_sets
from kbeval.model.errors import KbevalError
from kbeval.rules.loading import parse_rules
from tests.logic.bases import minimal_sets, random_base, worlds

ROUTES = {
    "levelwise": [(routes, "TINY", 99)],
    "hitting": [(routes, "TINY", -1), (routes, "MOST_BOUNDED", 0)],
    "branching": [(routes, "TINY", -1), (routes, "MOST_CELLS", -1)],
    "sat": [(routes, "TINY", -1), (clusters, "FORM_WORK", 0)],
    "mixed": [(routes, "TINY", -1), (clusters, "FORM_WORK", 250)],
}


def pairs(statements):
    return frozenset((statement.condition, statement.value) for statement in statements)


def words(text, scenario, **options):
    answer = solve(parse_rules(text), scenario=scenario, **options).scenarios[scenario]
    return [", ".join(map(str, found)) for found in answer.sets]


def cost(base, found):
    return round(sum(base.conditions[name].cost for name, _ in found), 6)


@pytest.mark.parametrize("route", ROUTES)
def test_every_route_agrees_with_brute_force(route, monkeypatch):
    for patch in ROUTES[route]:
        monkeypatch.setattr(*patch)
    first = 1000 * list(ROUTES).index(route)
    for seed in range(first, first + 420):
        base = random_base(seed, most_conditions=5)
        listed, counted = solve(base, limit=None), solve(base, count=True, max_size=2)
        smallest, cheapest = solve(base, limit=2), solve(base, limit=2, cheapest=True, max_size=3)
        for name, truth in minimal_sets(base).items():
            answer = listed.scenarios[name]
            assert (set(map(pairs, answer.sets)), answer.count) == (truth, len(truth)), seed
            spelt_out = [pairs(d) for family in answer.factored for d in product(*family)]
            assert (set(spelt_out), len(spelt_out)) == (truth, len(truth))
            assert counted.scenarios[name].count == sum(len(d) <= 2 for d in truth)
            assert list(map(len, smallest.scenarios[name].sets)) == sorted(map(len, truth))[:2]
            assert smallest.scenarios[name].complete == (len(truth) <= 2)
            costs = sorted(cost(base, d) for d in truth if len(d) <= 3)
            assert list(cheapest.scenarios[name].costs) == costs[:2]
        assert {frozenset(d.items()) for d in iter_sets(base, name)} == truth


@pytest.mark.parametrize(
    ("rules", "sets"),
    [
        ("if s1 then a and b\nif s2 then c", ["not a, not c", "not b, not c"]),
        ("if s1 then a or b\nif s1 then not b\nalways not s2", ["not a", "b"]),
        ("if s1 or s2 then a and not a", [""]),
        ("if t then a and not a", []),
        ("if not t then ctr is not up", ["ctr is up"]),
        ("if not t then ctr is up", ["ctr is flat", "ctr is down"]),
        ("given a\nif not t and a then b", ["not b"]),
    ],
)
def test_the_faults_of_figure_1_and_the_edges_of_the_definitions(rules, sets):
    head = "scenarios t, s1, s2\ncondition a, b, c\ncondition ctr: up | flat | down\n"
    assert words(head + rules, "t") == sets


@pytest.mark.parametrize("shape", [(8, 40, 0.5), (150, 12, 0.5), (4, 100, 0.5)])
def test_large_atomic_bases_agree_with_clingo(shape):
    base = solve_bases.atomic(*shape, seed=1)
    rules = parse_rules(solve_bases.as_kb(base))
    expected = solve_peers.clingo_count(solve_bases.edges(base))
    assert solve(rules, scenario="s0", count=True).scenarios["s0"].count == expected
    assert len({frozenset(d.items()) for d in iter_sets(rules, "s0")}) == expected


def test_hitting_and_branching_agree_on_a_composite_base(monkeypatch):
    rules = parse_rules(solve_bases.as_kb(solve_bases.composite(5, 30, 7, seed=1)))
    found = {frozenset(d.items()) for d in iter_sets(rules, "s0")}
    monkeypatch.setattr(routes, "MOST_CELLS", -1)
    assert len(found) > 100
    assert {frozenset(d.items()) for d in iter_sets(rules, "s0")} == found


def test_a_vast_answer_is_cut_short_counted_and_streamed():
    rules = parse_rules(solve_bases.as_kb(solve_bases.disjoint(12, 6)))
    answer = solve(rules, scenario="s0").scenarios["s0"]
    assert (answer.count, answer.complete, answer.ordered) == (100, False, True)
    counted = solve(rules, scenario="s0", count=True).to_dict()
    assert counted == {"scenarios": {"s0": {"count": 6**12, "complete": True}}}
    assert len({frozenset(d) for d in islice(iter_sets(rules, "s0"), 2000)}) == 2000


def test_an_or_of_many_pairs_does_not_blow_up():
    names = ", ".join(f"a{n}, b{n}" for n in range(30))
    either = " or ".join(f"(a{n} and b{n})" for n in range(30))
    rules = parse_rules(f"scenarios t, r\ncondition {names}\nif r then {either}")
    assert solve(rules, scenario="t", count=True).scenarios["t"].count == 2**30
    assert solve(rules, scenario="r", count=True).scenarios["r"].count == 0


@pytest.mark.parametrize("work", [0, 50_000])
def test_a_search_that_runs_out_of_work_says_so_and_lists_true_sets(work, monkeypatch):
    monkeypatch.setattr(solving, "LIST_WORK", work)
    monkeypatch.setattr(solving, "WORK_A_SET", 0)
    monkeypatch.setattr(solving, "COUNT_WORK", work)
    rules = parse_rules(solve_bases.as_kb(solve_bases.composite(20, 60, 12, seed=1)))
    answer = solve(rules, scenario="s0", limit=5).scenarios["s0"]
    assert (bool(answer.sets), answer.complete, answer.ordered) == (True, False, False)
    target, *rivals = knowledge_of(rules).values()
    for found in answer.sets:
        assert distinguishes(found, target, rivals)
        assert not any(distinguishes(set(found) - {spare}, target, rivals) for spare in found)
    assert not solve(rules, scenario="s0", count=True).scenarios["s0"].complete


@pytest.mark.parametrize("form_work", [0, clusters.FORM_WORK])
def test_the_sat_fallback_finds_true_sets_exactly_when_there_are_any(form_work, monkeypatch):
    monkeypatch.setattr(clusters, "FORM_WORK", form_work)
    for seed in range(150):
        base = random_base(seed)
        problems = SearchProblems(base)
        for name, truth in minimal_sets(base).items():
            found = list(some_sets(problem, Limits())) if (problem := problems.of(name)) else []
            assert {pairs(problems.numbering.named(numbers)) for numbers in found} <= truth
            assert bool(found) == bool(truth)


def test_each_reason_rules_its_rival_out():
    for seed in range(80):
        base = random_base(seed)
        for answer in solve(base, explain=True, limit=3).scenarios.values():
            for found, reasons in zip(answer.sets, answer.reasons, strict=True):
                assert len(reasons) == len(base.scenarios) - 1
                for why in reasons:
                    left = worlds(base, why.rival, why.clash.rules, why.clash.givens)
                    assert set(why.statements) <= set(found)
                    assert not any(pairs(why.statements) <= set(w.items()) for w in left)


@pytest.mark.parametrize(
    "options", [{"scenario": "s9"}, {"limit": 0}, {"max_size": -1}, {"count": 1, "explain": 1}]
)
def test_bad_options_are_refused(options):
    with pytest.raises(KbevalError):
        solve(random_base(0), **options)
