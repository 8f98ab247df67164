import random

import pytest

from kbeval.logic.elimination import Reasoner
from tests.logic.bases import random_base, subsets, worlds


def random_findings(base, seed):
    draw = random.Random(seed)
    return {
        name: draw.sample(condition.values, draw.randint(1, len(condition.values)))
        for name, condition in base.conditions.items()
        if draw.random() < 0.7
    }


def fitting(base, scenario, findings, rules=None, givens=None):
    return [
        world
        for world in worlds(base, scenario, rules, givens)
        if all(world[name] in values for name, values in findings.items())
    ]


def test_possible_scenarios_and_allowed_values_agree_with_brute_force():
    for seed in range(500):
        base = random_base(seed)
        findings, reasoner = random_findings(base, seed), Reasoner(base)
        fits = {scenario: fitting(base, scenario, findings) for scenario in base.scenarios}
        assert reasoner.possible(findings) == tuple(name for name in fits if fits[name])
        for scenario, own in fits.items():
            for name in base.conditions:
                assert set(reasoner.allowed(scenario, name, findings)) == {w[name] for w in own}


def clashes(base, scenarios, findings):
    """The (size, assumptions) of every clash."""
    return {
        (len(rules) + len(givens) + len(names), len(givens))
        for rules in subsets(base.rules)
        for givens in subsets(base.givens.values())
        for names in subsets(findings)
        if not any(
            fitting(base, scenario, {name: findings[name] for name in names}, rules, givens)
            for scenario in scenarios
        )
    }


def test_a_clash_is_real_and_none_is_smaller():
    tried = 0
    for seed in range(150):
        base = random_base(seed, most_conditions=3)
        findings, reasoner = random_findings(base, seed), Reasoner(base)
        left = reasoner.possible(findings)
        out = [name for name in base.scenarios if name not in left] + ([] if left else [None])
        for scenario in out if len(base.rules) <= 5 else []:
            against = [scenario] if scenario else base.scenarios
            clash = reasoner.clash(findings, scenario)
            used = {name: findings[name] for name in clash.findings}
            assert not any(fitting(base, name, used, clash.rules, clash.givens) for name in against)
            size = len(clash.rules) + len(clash.givens) + len(used)
            order = (lambda pair: pair[::-1]) if scenario else None
            assert (size, len(clash.givens)) == min(clashes(base, against, findings), key=order)
            tried += 1
    assert tried > 100


def test_a_possible_scenario_has_no_clash():
    base = random_base(1)
    reasoner = Reasoner(base)
    with pytest.raises(ValueError, match="nothing clashes"):
        reasoner.clash({}, reasoner.possible({})[0])
