"""Causes and observed facts, held to brute force over every combination."""

import random
from dataclasses import replace
from itertools import product

import pytest

from kbeval.logic import contests
from kbeval.logic.checking import check
from kbeval.logic.diagnosis import MOST_EXPLANATIONS, Diagnoser
from kbeval.model.errors import KbevalError
from kbeval.model.formulas import And, Not, Or, Scenario, Statement
from kbeval.model.rules import Given, Rule
from kbeval.rules.loading import parse_rules
from tests.logic.bases import random_base, subsets


def random_causes(seed):
    """Rules from causes to symptoms, from symptoms back to causes, and between causes."""
    base, draw = random_base(seed), random.Random(-seed)

    def cause():
        found = Scenario(draw.choice(base.scenarios))
        return Not(found) if draw.random() < 0.2 else found

    def symptom():
        condition = draw.choice(list(base.conditions.values()))
        return Statement(condition.name, draw.choice(condition.values))

    more = [
        Rule(draw.choice([symptom, symptom, cause])(), Or((cause(), cause())), f"more {n}")
        for n in range(draw.randint(0, 3))
    ]
    fact = draw.choice([symptom(), Statement(base.scenarios[0], draw.random() < 0.5)])
    observed = {fact.condition: Given(fact.condition, (fact.value,))} if seed % 4 == 0 else {}
    return replace(base, exclusive=False, rules=(*base.rules[::2], *more), observed=observed)


def holds(formula, world):
    match formula:
        case Statement(condition, value):
            return world[condition] == value
        case Scenario(name):
            return world[name]
        case Not(operand):
            return not holds(operand, world)
    each = (holds(operand, world) for operand in formula.operands)
    return all(each) if isinstance(formula, And) else any(each)


def worlds(base, findings, rules=None, facts=None):
    domains = {name: findings.get(name, each.values) for name, each in base.conditions.items()}
    domains |= dict.fromkeys(base.causes, (True, False))
    return [
        world
        for world in (dict(zip(domains, row, strict=True)) for row in product(*domains.values()))
        if all(world[f.condition] in f.values for f in (base.facts if facts is None else facts))
        and all(holds(rule.formula, world) for rule in (base.rules if rules is None else rules))
    ]


def answers_in(world, base):
    return {cause if world[cause] else f"not {cause}" for cause in base.causes}


def random_findings(base, seed):
    draw = random.Random(seed)
    return {
        name: tuple(draw.sample(each.values, draw.randint(1, len(each.values))))
        for name, each in base.conditions.items()
        if draw.random() < 0.7
    }


def test_states_and_explanations_match_brute_force():
    several = 0
    for seed in range(400):
        base = random_causes(seed)
        findings = random_findings(base, seed)
        left, diagnoser = worlds(base, findings), Diagnoser(base)
        assert set(diagnoser.possible(findings)) == {a for w in left for a in answers_in(w, base)}
        if left:
            fitting = {frozenset(c for c in base.causes if world[c]) for world in left}
            minimal = {each for each in fitting if not any(other < each for other in fitting)}
            listed, complete = diagnoser.explanations(findings)
            assert (set(map(frozenset, listed)), complete) == (minimal, True), seed
            assert list(map(len, listed)) == sorted(map(len, minimal))
            several += len(minimal) > 1
    assert several > 20


def test_each_reason_is_enough_and_has_nothing_to_spare():
    for seed in range(120):
        base = random_causes(seed)
        findings, diagnoser = random_findings(base, seed), Diagnoser(base)
        for answer in set(base.answers) - set(diagnoser.possible(findings)):
            clash = diagnoser.clash(findings, answer)
            parts = [*clash.rules, *clash.givens, *clash.observed, *clash.findings]
            for spared in (None, *range(len(parts))):
                kept = [part for place, part in enumerate(parts) if place != spared]
                found = {name: findings[name] for name in kept if isinstance(name, str)}
                rules, facts = ([p for p in kept if isinstance(p, k)] for k in (Rule, Given))
                left = worlds(base, found, rules, facts)
                assert any(answer in answers_in(w, base) for w in left) == (spared is not None)


def test_sets_and_notes_match_brute_force():
    noted = 0
    for seed in range(150):
        base = random_causes(seed)
        fits = {answer: set() for answer in base.answers}
        for world in worlds(base, {}):
            seen = [(name, world[name]) for name in base.conditions]
            for answer in answers_in(world, base):
                fits[answer].update(map(frozenset, subsets(seen)))
        solved = contests.solve(base, limit=None, explain=seed % 5 == 0).to_dict()["scenarios"]
        found = {(finding.code, finding.scenario) for finding in check(base).findings}
        for cause in base.causes:
            pair = {"never-present": cause, "never-absent": f"not {cause}"}
            for (code, answer), rival in zip(pair.items(), reversed(pair.values()), strict=True):
                telling = fits[answer] - fits[rival]
                minimal = {each for each in telling if not any(other < each for other in telling)}
                assert {frozenset(s.items()) for s in solved[answer]["sets"]} == minimal, seed
                assert ((code, cause) in found) == (bool(fits[cause]) and not telling), seed
                noted += (code, cause) in found
            impossible = bool({("inconsistent", cause), ("inconsistent", None)} & found)
            assert impossible == (not fits[cause])
    assert noted > 20


def test_options_keep_to_the_same_sets():
    for seed in range(60):
        base, size = random_causes(seed), seed % 3

        def solved(base=base, **options):
            return contests.solve(base, **options).to_dict()["scenarios"]

        counts, cheapest = solved(count=True), solved(cheapest=True, max_size=size + 1)
        for answer, own in solved().items():
            sets = own["sets"]
            small = [each for each in sets if len(each) <= size]
            assert counts[answer] == {"count": len(sets), "complete": True}
            assert sorted(map(str, contests.iter_sets(base, answer, size))) == sorted(
                map(str, small)
            )
            costs = (sum(base.conditions[c].cost for c in d) for d in sets if len(d) <= size + 1)
            assert cheapest[answer]["costs"] == pytest.approx(sorted(costs))


@pytest.mark.parametrize("order", [1, -1])
def test_the_other_causes_combinations_are_not_gone_through(order):
    lines = [f"causes c{n}\ncondition s{n}\nif c{n} then s{n} and down" for n in range(40)]
    lines += ["condition down", "if down then " + " or ".join(f"c{n}" for n in range(40))]
    own = contests.solve(parse_rules("\n".join(lines[::order])), scenario="c0").to_dict()[
        "scenarios"
    ]["c0"]
    rest = {f"s{n}": False for n in range(1, 40)}
    assert (own["sets"], own["complete"]) == ([{**rest, "down": True}], True)


def test_only_the_smallest_of_a_million_explanations_are_listed():
    lines = [f"causes a{n}, b{n}\ncondition s{n}\nif s{n} then a{n} or b{n}" for n in range(20)]
    diagnoser = Diagnoser(parse_rules("\n".join(lines)))
    listed, complete = diagnoser.explanations({f"s{n}": (True,) for n in range(20)})
    assert (len(set(listed)), complete) == (MOST_EXPLANATIONS, False)
    assert all(sorted(int(cause[1:]) for cause in each) == [*range(20)] for each in listed)


def test_causes_is_still_a_name():
    rules = parse_rules("scenarios causes, luck\ncondition as\nif causes then as")
    assert (rules.scenarios, rules.causes) == (("causes", "luck"), ())


def test_an_unknown_cause_is_refused():
    with pytest.raises(KbevalError, match="did you mean `leak`"):
        contests.solve(parse_rules("causes leak, frost"), scenario="laek")
