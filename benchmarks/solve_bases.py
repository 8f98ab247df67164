"""Generated rule bases. A base is a list of scenarios, each a list of clauses of signed numbers.

The first scenario, s0, is the target.
"""

import random


def atomic(scenarios, conditions, share, seed=0):
    """Each scenario has a rule about that share of the conditions."""
    draw = random.Random(seed)
    return [
        [[draw.choice([c, -c])] for c in range(1, conditions + 1) if draw.random() < share]
        for _ in range(scenarios)
    ]


def sparse(rivals, conditions, each, seed=0):
    """The target has no rule, and each rival asserts a few conditions."""
    draw = random.Random(seed)
    return [
        [],
        *([[c] for c in draw.sample(range(1, conditions + 1), each)] for _ in range(rivals)),
    ]


def composite(scenarios, conditions, rules, seed=0, widths=(1, 2, 2, 3)):
    """Each rule is an `or`. A scenario's rules share a hidden world, so they are consistent."""
    draw = random.Random(seed)

    def clause(world):
        first, *others = draw.sample(world, draw.choice(widths))
        return [first, *(draw.choice([c, -c]) for c in others)]

    worlds = [[draw.choice([c, -c]) for c in range(1, conditions + 1)] for _ in range(scenarios)]
    return [[clause(world) for _ in range(rules)] for world in worlds]


def disjoint(rivals, each):
    """Each rival has conditions of its own, so there are each ** rivals sets."""
    return [[], *([[r * each + c + 1] for c in range(each)] for r in range(rivals))]


def as_kb(base):
    names = sorted({abs(c) for rules in base for clause in rules for c in clause})
    lines = ["scenarios " + ", ".join(f"s{n}" for n in range(len(base)))]
    lines += [f"condition c{c}" for c in names]
    lines += [
        f"if s{n} then " + " or ".join(f"{'not ' * (c < 0)}c{abs(c)}" for c in clause)
        for n, rules in enumerate(base)
        for clause in rules
    ]
    return "\n".join(lines) + "\n"


def edges(base):
    """For each rival of an atomic base, the statements that rule it out and fit the target."""
    target, *rivals = ({c for (c,) in rules} for rules in base)
    return [sorted(-c for c in rival - target) for rival in rivals]


def key(scenarios, conditions, seed=0, drift=0.1, stated=(0.25, 0.9), costs=(1,)):
    """An identification key, as `.kb` text. Kinds descend from one another, so kin are alike.

    A kind differs from its parent in about `drift` of the conditions. It is described by a share
    of them drawn from `stated`, and one description in eight allows a second value.
    """
    draw = random.Random(seed)
    widths = [draw.choice([2, 2, 2, 2, 3, 3, 4, 5, 8]) for _ in range(conditions)]
    kinds = [[draw.randrange(width) for width in widths]]
    while len(kinds) < scenarios:
        parent = zip(draw.choice(kinds), widths, strict=True)
        kinds.append([draw.randrange(w) if draw.random() < 1.5 * drift else v for v, w in parent])
    lines = ["scenarios " + ", ".join(f"s{n}" for n in range(scenarios))]
    for c, width in enumerate(widths):
        values = " | ".join(f"v{v}" for v in range(width))
        lines.append(f"condition c{c}: {values} cost {draw.choice(costs)}")
    usual = [draw.uniform(0.3, 1.7) for _ in widths]  # some conditions are seldom recorded
    for n, kind in enumerate(kinds):
        share = draw.uniform(*stated)
        for c, value in enumerate(kind):
            if draw.random() < share * usual[c]:
                allowed = {value, draw.randrange(widths[c]) if draw.random() < 1 / 8 else value}
                lines.append(
                    f"if s{n} then " + " or ".join(f"c{c} is v{v}" for v in sorted(allowed))
                )
    return "\n".join(lines) + "\n"
