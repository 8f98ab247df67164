"""Finds the fewest rules, assumptions and findings that contradict one another."""

from collections.abc import Iterable, Mapping, Sequence

from kbeval.logic.constraints import TRUE, Among, Constraint, conditions_in, gate
from kbeval.logic.groups import linked
from kbeval.logic.knowledge import Findings, Knowledge, Part
from kbeval.logic.sat import Sat
from kbeval.model.rules import Clash, RuleBase

# Past this many rounds the clash still has nothing to spare, but a shorter one may exist.
MOST_ROUNDS = 100


def smallest_clash(
    scenarios: Sequence[Knowledge], findings: Findings, spare_givens: bool = False
) -> Clash:
    """What rules out all these scenarios at once.

    Among clashes of one size it has the fewest assumptions. With `spare_givens`, having few
    assumptions comes before being small.
    """
    rules = scenarios[0].rules
    givens = _givens(rules)
    names = [name for name in rules.conditions if name in findings]
    found = _found(rules, names, findings)
    sat = Sat(rules)
    switches: dict[int, int] = {}
    cases = [sat.fresh() for _ in scenarios]
    sat.add(cases)
    for case, knowledge in zip(cases, scenarios, strict=True):
        for source, constraint in _suspects(knowledge, found):
            if source not in switches:
                switches[source] = sat.fresh()
            sat.require(constraint, unless=[-case, -switches[source]])
    small, large = len(givens) + 1, (len(givens) + 1) * len(switches)
    given_weight = large if spare_givens else small + 1
    weights = {switches[n]: given_weight if n in givens else small for n in sorted(switches)}
    chosen = _lightest_core(sat, weights)
    return clash_of(rules, [n for n in switches if switches[n] in chosen], names)


def clash_of(rules: RuleBase, sources: Iterable[int], findings: Sequence[str] = ()) -> Clash:
    """Sources count the rules, then the assumptions, the observed facts and the findings."""
    order, facts = sorted(sources), rules.facts
    first_given, first_finding = len(rules.rules), len(rules.rules) + len(facts)
    first_observed = first_given + len(rules.givens)
    return Clash(
        tuple(rules.rules[n] for n in order if n < first_given),
        tuple(facts[n - first_given] for n in order if first_given <= n < first_observed),
        tuple(findings[n - first_finding] for n in order if n >= first_finding),
        tuple(facts[n - first_given] for n in order if first_observed <= n < first_finding),
    )


class Clashes:
    """Many clashes of one knowledge, from one solver. None has anything to spare."""

    def __init__(self, knowledge: Knowledge) -> None:
        self._rules = knowledge.rules
        self._sat = Sat(self._rules)
        self._switches: dict[int, int] = {}
        for source, constraint in knowledge.parts:
            if source not in self._switches:
                self._switches[source] = self._sat.fresh()
            self._sat.require(constraint, unless=[-self._switches[source]])

    def find(self, findings: Findings, supposed: Constraint = TRUE) -> Clash:
        """Why what is supposed cannot hold. Assumptions take part only where they must."""
        rules, sat = self._rules, self._sat
        names = [name for name in rules.conditions if name in findings]
        sources = {switch: source for source, switch in self._switches.items()}
        sources |= {sat.literal(part): source for source, part in _found(rules, names, findings)}
        fixed, givens = [sat.literal(supposed)], _givens(rules)
        unassumed = [switch for switch, source in sources.items() if source not in givens]
        if sat.holds([*fixed, *unassumed]) and sat.holds([*fixed, *sources]):
            raise ValueError("nothing clashes")
        core = sorted(sat.core() & sources.keys(), key=lambda n: (sources[n] not in givens, n))
        return clash_of(rules, map(sources.__getitem__, minimal_core(sat, core, fixed)), names)


def _givens(rules: RuleBase) -> range:
    return range(len(rules.rules), len(rules.rules) + len(rules.givens))


def _found(rules: RuleBase, names: Sequence[str], findings: Findings) -> list[Part]:
    return [
        Part(source, Among(name, frozenset(findings[name])))
        for source, name in enumerate(names, len(rules.rules) + len(rules.facts))
    ]


def _suspects(knowledge: Knowledge, found: Sequence[Part]) -> Iterable[Part]:
    """Leaves out the many conditions that only atomic rules speak of, and in agreement."""
    for group in linked([*knowledge.parts, *found], lambda part: conditions_in(part.constraint)):
        together = gate(True, [part.constraint for part in group])
        if not (isinstance(together, Among) and together.values):
            yield from group


def _lightest_core(sat: Sat, weights: Mapping[int, int]) -> set[int]:
    """Every clash meets each set whose removal mends the rest, so try the lightest that does."""
    from pysat.examples.hitman import Hitman

    if sat.holds(weights):
        raise ValueError("nothing clashes")
    best = minimal_core(sat, sorted(sat.core(), key=lambda switch: -weights[switch]))
    with Hitman(bootstrap_with=[], htype="sorted") as hitman:
        trial: list[int] = []
        for _ in range(MOST_ROUNDS):
            if sum(weights[n] for n in trial) >= sum(weights[n] for n in best):
                break
            if not sat.holds(trial):
                return set(trial)
            hitman.hit(_mend(sat, list(weights), trial), weights=weights)
            trial = hitman.get()
    return set(best)


def minimal_core(sat: Sat, core: list[int], fixed: Sequence[int] = ()) -> list[int]:
    """Shrinks literals that cannot hold along with the fixed ones, until none can be spared."""
    for switch in list(core):
        if switch in core and not sat.holds([*fixed, *(n for n in core if n != switch)]):
            enough = sat.core()
            core = [other for other in core if other in enough]
    return core


def _mend(sat: Sat, switches: Sequence[int], kept: Sequence[int]) -> list[int]:
    """Switches outside `kept` without which the rest hold; none of them could be put back."""
    on, off = list(kept), []
    spared = set(kept)
    waiting = [[switch for switch in switches if switch not in spared]]
    while waiting:
        batch = waiting.pop()
        if sat.holds(on + batch):
            on += batch
        elif len(batch) == 1:
            off += batch
        else:
            waiting += [batch[: len(batch) // 2], batch[len(batch) // 2 :]]
    return off
