"""Seeded random rule bases, and what they mean by brute force. Shares no code with `logic`."""

import random
from itertools import combinations, product

from kbeval.model.formulas import BOOLEAN, And, Not, Or, Scenario, Statement
from kbeval.model.rules import Condition, Given, Rule, RuleBase


def random_base(seed, most_conditions=4):
    """Composite, guarded and `always` rules, named values, assumptions and costs."""
    draw = random.Random(seed)
    scenarios = tuple(f"s{n}" for n in range(draw.choice([1, 2, 2, 3, 3, 3, 4])))
    conditions = {
        f"c{n}": Condition(
            f"c{n}",
            draw.choice([BOOLEAN, BOOLEAN, BOOLEAN, ("x", "y"), ("x", "y", "z")]),
            cost=draw.choice([0, 0.1, 0.2, 0.3, 1, 1, 40]),
        )
        for n in range(draw.randint(2, most_conditions))
    }

    def formula(depth):
        if depth == 0 or draw.random() < 0.25:
            condition = draw.choice(list(conditions.values()))
            found = Statement(condition.name, draw.choice(condition.values))
            found = scenario() if draw.random() < 0.02 else found
        else:
            operands = tuple(formula(depth - 1) for _ in range(draw.choice([2, 2, 3])))
            found = draw.choice([Or, Or, And])(operands)
        return Not(found) if draw.random() < 0.25 else found

    def scenario():
        return Scenario(draw.choice(scenarios))

    def premise():
        several, guarded = Or((scenario(), scenario())), And((scenario(), formula(0)))
        return draw.choice([*[scenario()] * 8, several, guarded, guarded, Not(scenario()), None])

    depth = draw.choice([0, 1, 1, 2])
    rules = tuple(
        Rule(premise(), formula(draw.randint(0, depth)), f"rule {n}")
        for n in range(draw.randint(len(scenarios), len(scenarios) * most_conditions * 2 // 3 + 1))
    )
    givens = {
        name: Given(name, tuple(draw.sample(c.values, draw.randint(1, len(c.values) - 1))))
        for name, c in conditions.items()
        if draw.random() < 0.1
    }
    return RuleBase("random", scenarios, conditions, rules, givens)


def true(formula, scenario, world):
    match formula:
        case Statement(condition, value):
            return world[condition] == value
        case Scenario(name):
            return name == scenario
        case Not(operand):
            return not true(operand, scenario, world)
        case And(operands):
            return all(true(operand, scenario, world) for operand in operands)
        case Or(operands):
            return any(true(operand, scenario, world) for operand in operands)


def worlds(base, scenario, rules=None, givens=None):
    """Every assignment that fits the scenario, by all the rules and assumptions or by some."""
    formulas = [rule.formula for rule in (base.rules if rules is None else rules)]
    givens = base.givens.values() if givens is None else givens
    every = product(*(condition.values for condition in base.conditions.values()))
    return [
        world
        for world in (dict(zip(base.conditions, values, strict=True)) for values in every)
        if all(world[given.condition] in given.values for given in givens)
        and all(true(formula, scenario, world) for formula in formulas)
    ]


def subsets(items):
    items = list(items)
    return (chosen for size in range(len(items) + 1) for chosen in combinations(items, size))


def minimal_sets(base):
    """Definitions 1 and 2, to the letter. A set is a frozenset of (condition, value)."""
    fits = {
        scenario: {frozenset(d) for world in worlds(base, scenario) for d in subsets(world.items())}
        for scenario in base.scenarios
    }
    answer = {}
    for scenario, own in fits.items():
        telling = own.difference(*(fits[rival] for rival in fits if rival != scenario))
        answer[scenario] = {d for d in telling if not any(other < d for other in telling)}
    return answer
