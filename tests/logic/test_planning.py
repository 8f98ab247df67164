import json
import random
from dataclasses import replace
from fractions import Fraction
from functools import cache
from itertools import combinations

import pytest

import kbeval
from benchmarks import solve_bases
from kbeval.logic import planning, trees
from kbeval.logic.planning import next_question, plan
from kbeval.model.errors import KbevalError
from kbeval.model.formulas import Or, Scenario, as_word
from kbeval.rules.loading import parse_rules
from tests.logic.bases import random_base, worlds

DOOR = """
scenarios fuse, bulb, outage
condition street_lit cost 5 "Are the street lights on?"
condition fridge_hums cost 1
condition filament: whole | broken | missing cost 2
if outage then not street_lit and not fridge_hums
if not outage then street_lit
if fuse then not fridge_hums
if bulb then fridge_hums and filament is not whole
"""


class BruteForce:
    """Tries every tree, on every scenario's list of worlds. Shares no code with `logic`."""

    def __init__(self, base, askable=None, findings=()):
        self.base, self.names = base, list(base.conditions if askable is None else askable)
        fitting = {
            s: frozenset(
                tuple(world[name] for name in self.names)
                for world in worlds(base, s)
                if all(world[name] in values for name, values in dict(findings).items())
            )
            for s in base.scenarios
        }
        left = [s for s in fitting if fitting[s]]
        self.start = tuple((s, fitting[s], Fraction(1, len(left))) for s in left)
        self.least = cache(self.least)

    def after(self, state, name):
        place, branches = self.names.index(name), {}
        for scenario, own, chance in state:
            values = {world[place] for world in own}
            for value in values:
                left = frozenset(world for world in own if world[place] == value)
                branches.setdefault(as_word(value), []).append(
                    (scenario, left, chance / len(values))
                )
        return {value: tuple(below) for value, below in branches.items()}

    def finished(self, state):
        return len({own for _, own, _ in state}) <= 1

    def price(self, state, name):
        return self.base.conditions[name].cost * sum(chance for *_, chance in state)

    def asking(self, state, name):
        return self.price(state, name) + sum(map(self.least, self.after(state, name).values()))

    def least(self, state):
        useful = (name for name in self.names if len(self.after(state, name)) > 1)
        return 0 if self.finished(state) else min(self.asking(state, name) for name in useful)

    def cost(self, tree, state):
        """Of a tree, which must have every answer that can come, and end just when it may."""
        if "ask" not in tree:
            assert tree["possible"] == [scenario for scenario, *_ in state]
            assert self.finished(state) != tree.get("unfinished", False)
            return 0
        branches = self.after(state, tree["ask"])
        assert not self.finished(state)
        assert tree["then"].keys() == branches.keys()
        below = (self.cost(tree["then"][value], branches[value]) for value in branches)
        return self.price(state, tree["ask"]) + sum(below)


def small_key(seed):
    draw = random.Random(seed)
    stated = draw.choice([(5, 5), (0.6, 1.2)])
    costs = draw.choice([(1,), (1, 2, 3, 10), (0, 0.5, 1.5)])
    text = solve_bases.key(draw.randint(4, 9), 5, seed, drift=0.5, stated=stated, costs=costs)
    rules = parse_rules(text)
    return rules if sum(len(c.values) for c in rules.conditions.values()) < 15 else None


def small_bases():
    yield from (random_base(seed, most_conditions=5) for seed in range(250))
    yield from filter(None, map(small_key, range(90)))


def test_plans_agree_with_brute_force():
    asked = 0
    for base in small_bases():
        truth, found = BruteForce(base), plan(base)
        least = truth.least(truth.start)
        assert (found.exact, found.estimated) == (True, False)
        assert found.expected_cost == found.lower_bound == pytest.approx(least)
        assert truth.cost(found.to_dict(), truth.start) == pytest.approx(least)
        asked += least > 0
    assert asked > 120


@pytest.mark.parametrize("first_work", [0, trees.FIRST_WORK])
def test_without_a_search_the_tree_is_sound_and_the_bound_is_a_bound(first_work, monkeypatch):
    for name, work in {"FIRST": first_work, "TRIAL": 0, "EXACT": 0}.items():
        monkeypatch.setattr(trees, f"{name}_WORK", work)
    monkeypatch.setattr(trees, "_rise", lambda start, cost: None)
    short = 0
    for base in filter(None, map(small_key, range(100, 170))):
        truth, found = BruteForce(base), plan(base)
        least = truth.least(truth.start)
        assert truth.cost(found.to_dict(), truth.start) == pytest.approx(found.expected_cost)
        assert found.lower_bound <= least + 1e-9
        assert not found.exact or found.expected_cost == pytest.approx(least)
        short += found.expected_cost > least + 1e-9
    assert short


def test_the_next_question_starts_a_best_plan_on_what_can_be_asked():
    for seed in range(300, 520):
        base = random_base(seed, most_conditions=5)
        measured, *askable = base.conditions
        findings = {measured: base.conditions[measured].values[: 1 + seed % 2]}
        truth, asked = BruteForce(base, askable, findings), next_question(base, findings, askable)
        assert (asked is None) == truth.finished(truth.start), seed
        if asked:
            assert truth.asking(truth.start, asked.name) == pytest.approx(truth.least(truth.start))


def test_a_tree_that_is_cut_has_a_sampled_cost_near_the_whole(monkeypatch):
    rules = parse_rules(solve_bases.key(12, 12, seed=2, drift=0.3))
    for name in ("TRIAL_WORK", "EXACT_WORK", "BOUND_WORK"):
        monkeypatch.setattr(trees, name, 0)
    whole = plan(rules)
    monkeypatch.setattr(planning, "MOST_QUESTIONS", 5)
    assert (plan(rules).expected_cost, plan(rules).estimated) == (whole.expected_cost, False)
    monkeypatch.setattr(trees, "FIRST_WORK", 0)
    cut = plan(rules)
    assert (cut.estimated, cut.exact) == (True, False)
    assert cut.expected_cost == pytest.approx(whole.expected_cost, rel=0.05)
    assert json.dumps(cut.to_dict()).count('"ask"') == 5
    assert sum(row["chance"] for row in cut.to_rows()) == pytest.approx(1)


def test_a_symptom_each_is_asked_cheapest_first_however_many():
    size = 120
    lines = ["scenarios " + ", ".join(f"s{n}" for n in range(size))]
    for n in range(size):
        lines += [f"condition c{n} cost {size - n}", f"if s{n} then c{n}", f"if c{n} then s{n}"]
    found = plan(parse_rules("\n".join(lines)))
    least = sum(cost * (size - cost + 1) for cost in range(1, size)) / size
    assert (found.expected_cost, found.exact) == (pytest.approx(least), True)
    assert (
        len(repr(found).splitlines()) < 70 < len(repr(replace(found, abridged=False)).split("\n"))
    )


def test_the_arctic_flora_stays_readable(shared_data, monkeypatch):
    monkeypatch.setattr(trees, "FIRST_WORK", 0)  # which it would only run out of
    found = kbeval.plan(shared_data / "arctic_flora" / "key.kb")
    assert 1 < found.lower_bound < found.expected_cost < 7
    text = repr(found).splitlines()
    assert (len(text) < 70, max(map(len, text)) < 100) == (True, True)


def test_the_command_goes_on_from_what_was_observed(cli, tmp_path):
    (path := tmp_path / "door.kb").write_text(DOOR)
    found = json.loads(cli("plan", path, "--format", "json").stdout)
    assert (found["ask"], found["then"]["true"]) == ("fridge_hums", {"possible": ["bulb"]})
    assert found["expected_cost"] == pytest.approx(1 + 5 * 2 / 3)
    later = cli("plan", path, "--observed", "fridge_hums=false").stdout
    assert "Expected cost 5, for 2 equally" in later
    assert "street_lit?  (cost 5: Are the street lights on?)\n  true: fuse\n" in later
    assert "only bulb is left" in cli("plan", path, "--observed", "fridge_hums").stdout
    none = cli("plan", path, "--observed", "fridge_hums", "--observed", "filament=whole")
    assert (none.exit_code, "cannot all hold" in none.stdout) == (1, True)


def test_a_module_is_one_question(tmp_path):
    (tmp_path / "door.kb").write_text(DOOR)
    (path := tmp_path / "call.kb").write_text(
        'include "door.kb" as dark\nscenarios wait, mend\n'
        "if wait then dark is outage\nif mend then dark is not outage"
    )
    assert kbeval.plan(path).to_dict()["then"]["outage"] == {"possible": ["wait"]}
    assert kbeval.plan(path, observed="dark.fridge_hums").to_dict()["possible"] == ["mend"]


def as_scenarios(base):
    """The same rules, with a scenario for each combination of the causes."""
    sizes = range(len(base.causes) + 1)
    each = {" + ".join(c) or "no cause": c for n in sizes for c in combinations(base.causes, n)}

    def leaf(said):
        if not isinstance(said, Scenario):
            return said
        return Or(tuple(Scenario(name) for name in each if said.name in each[name]))

    rules = tuple(rule.with_leaves(leaf) for rule in base.rules)
    return replace(base, scenarios=tuple(each), exclusive=True, rules=rules)


def test_plans_for_causes_agree_with_brute_force():
    asked = 0
    for seed in range(120):
        base = replace(random_base(seed, most_conditions=4), exclusive=False)
        if len(base.causes) > 3:
            continue
        truth, found = BruteForce(as_scenarios(base)), plan(base)
        least = truth.least(truth.start)
        assert (found.expected_cost, found.exact) == (pytest.approx(least), True)
        assert truth.cost(found.to_dict(), truth.start) == pytest.approx(least)
        asked += least > 0
    assert asked > 30


def test_a_modules_causes_are_found_by_their_symptoms(tmp_path):
    (tmp_path / "why.kb").write_text(
        "causes leak\ncondition wet cost 7\nif leak then wet\nif wet then leak"
    )
    (path := tmp_path / "call.kb").write_text(
        'include "why" as why\nscenarios call, wait\n'
        "if call then why.leak\nif wait then not why.leak"
    )
    assert kbeval.plan(path).to_dict()["ask"] == "why.wet"


def test_shipped_checks_and_assumptions_are_not_questions(cli):
    bare = kbeval.plan("experiment").to_dict()
    assert (bare["possible"], bare["not_assumed"][0]) == (
        ["good", "bad", "irrelevant"],
        "randomised",
    )
    found = json.loads(
        cli("plan", "experiment", "--given", "randomised", "--format", "json").stdout
    )
    assert (found["ask"], found["then"]["positive"]) == ("lift", {"possible": ["good"]})
    withheld = kbeval.plan("experiment", given="randomised", observed="rows_grouped")
    assert (withheld.tree.ask, "rows_are_units" in withheld.not_assumed) == (None, True)
    assert kbeval.plan("movement").expected_cost == 4


def test_too_many_combinations_or_scenarios_are_refused(monkeypatch):
    many = parse_rules(f"causes {', '.join(f'c{n}' for n in range(40))}\ncondition s")
    with pytest.raises(KbevalError, match="too-large"):
        plan(many)
    assert len(kbeval.plan(many, observed=[f"c{n}" for n in range(38)]).tree.possible) == 4
    monkeypatch.setattr(planning, "MOST_SCENARIOS", 2)
    with pytest.raises(KbevalError, match="too-large"):
        plan(parse_rules(DOOR))
