import csv
import re
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import pytest
from constraint import Problem

from kbeval.logic import adequacy
from kbeval.logic.checking import check
from kbeval.logic.checkup import SEVERITIES
from kbeval.rules.loading import parse_rules
from tests.logic.bases import minimal_sets, random_base, true, worlds


def satisfiable(base, scenario):
    problem = Problem()
    for name, condition in base.conditions.items():
        problem.addVariable(name, base.givens.get(name, condition).values)

    def holds(*values):
        world = dict(zip(base.conditions, values, strict=True))
        return all(true(rule.formula, scenario, world) for rule in base.rules)

    problem.addConstraint(holds, list(base.conditions))
    return problem.getSolution() is not None


@pytest.mark.parametrize("most_worlds", [0, adequacy.MOST_WORLDS])
def test_findings_agree_with_brute_force_and_python_constraint(most_worlds, monkeypatch):
    monkeypatch.setattr(adequacy, "MOST_WORLDS", most_worlds)
    for seed in range(most_worlds, most_worlds + 400):
        base = random_base(seed)
        checkup, sets = check(base), minimal_sets(base)
        found = {code: [f for f in checkup.findings if f.code == code] for code in SEVERITIES}
        clashing = {name for name in base.scenarios if not satisfiable(base, name)}
        assert {f.scenario for f in found["inconsistent"]} == clashing
        assert {f.scenario for f in found["inadequate"]} == {
            s for s in sets if not sets[s]
        } - clashing
        for f in found["inadequate"]:
            own, theirs = worlds(base, f.scenario), [worlds(base, rival) for rival in f.rivals]
            assert f.witness in own
            assert f.witness in theirs[0]
            assert all(any(world in some for some in theirs) for world in own)
        fits = {name: worlds(base, name) for name in base.scenarios}
        meeting = {
            frozenset((a, b))
            for a, b in combinations(fits, 2)
            if any(w in fits[b] for w in fits[a])
        }
        assert {
            frozenset((f.scenario, f.rivals[0])) for f in checkup.findings if f.rivals
        } == meeting
        assert all(
            f.witness in fits[s] for f in found["inseparable"] for s in (f.scenario, *f.rivals)
        )
        used = {name for own in sets.values() for d in own for name, _ in d}
        assert not used & {f.condition for f in checkup.findings}
        spare = {f.message.split("`")[1] for f in found["redundant-rule"]}
        kept = [rule for rule in base.rules if rule.text not in spare]
        assert meaning(base, kept) == meaning(base, base.rules)
        for rule in kept if not clashing else ():
            assert meaning(base, [r for r in kept if r is not rule]) != meaning(base, kept)


def meaning(base, rules):
    return [worlds(replace(base, givens={}), name, rules) for name in base.scenarios]


def test_idle_and_unused_conditions_are_notes():
    checkup = check(
        parse_rules("scenarios s, t\ncondition a, b, c\nalways b\nif s then a\nif t then not a")
    )
    notes = [(finding.code, finding.condition) for finding in checkup.findings]
    assert (checkup.ok, notes) == (True, [("unused-condition", "c"), ("idle-condition", "b")])


def test_the_zoo_has_two_inseparable_pairs(shared_data):
    with (shared_data / "zoo" / "rules.csv").open() as file:
        rows = list(csv.reader(file))[1:]
    lines = ["scenarios " + ", ".join(dict.fromkeys(row[0] for row in rows))]
    lines += [f"condition {name}" for name in sorted({row[1] for row in rows} - {"legs"})]
    lines += ["condition legs: 0 | 2 | 4 | 5 | 6 | 8"]
    for scenario, name, value in rows:
        said = {"true": name, "false": f"not {name}"}.get(value, f"{name} is {value}")
        lines.append(f"if {scenario} then {said}")
    findings = check(parse_rules("\n".join(lines))).findings
    pairs = {frozenset((f.scenario, *f.rivals)) for f in findings if f.rivals}
    assert pairs == {frozenset(("amphibian", "reptile")), frozenset(("insect", "invertebrate"))}


def test_the_manual_lists_every_finding():
    docs = Path(__file__).parents[2] / "docs"
    page = "".join((docs / name).read_text("utf-8") for name in ("solving.md", "language.md"))
    assert dict(re.findall(r"^\| `([a-z-]+)` \| (fault|note) \|", page, re.M)) == SEVERITIES
