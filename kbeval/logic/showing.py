"""The minimal sets of statements that show a cause present, or absent, whatever the others are.

The search proposes the lightest set that fits a world with the answer. If a world with the rival
answer fits the set too, the changes from one world to the other are a way out, and every later
proposal must close it. A way out touches few rules, so the other causes' combinations are never
gone through.
"""

from collections.abc import Iterator, Mapping, Sequence
from math import inf

from kbeval.logic.causes import Causes
from kbeval.logic.constraints import Among, gate, negate, simplify
from kbeval.logic.limits import Limits
from kbeval.logic.numbering import Numbering
from kbeval.logic.sat import MOST_CONFLICTS, Sat
from kbeval.logic.search import Numbers
from kbeval.model.formulas import Value


class Showing:
    def __init__(self, causes: Causes) -> None:
        self._causes, self._knowledge = causes, causes.knowledge
        # Causes are numbered last, so the conditions' statements have their usual numbers.
        self.numbering = Numbering(self._knowledge.rules)
        self._visible = range(len(self.numbering.statements) - 2 * len(causes.rules.causes))
        self._rival, self._literals = self._solver()

    def can_hold(self, answer: str) -> bool:
        return self._rival.holds([self._rival.literal(self._causes.atoms[answer])])

    def sets(
        self, answer: str, limits: Limits, weights: Sequence[int] | None = None
    ) -> Iterator[Numbers]:
        """Lightest first. Each proposal is one step of the work, and weights are positive."""
        from kbeval.logic.maxsat import Optimiser

        if not self.can_hold(answer):
            return
        sat, _ = self._solver()
        sat.require(self._causes.atoms[answer])
        chosen = [sat.fresh() for _ in self._visible]
        for number, literal in enumerate(chosen):
            sat.add([-literal, self._literals[number]])
        if limits.size < inf:
            sat.at_most(chosen, int(limits.size))
        rival = self._rival.literal(self._causes.atoms[self._causes.rival(answer)])
        priced = {literal: weights[n] if weights else 1 for n, literal in enumerate(chosen)}
        with Optimiser(sat.clauses, priced, MOST_CONFLICTS) as optimiser:
            while (world := optimiser.lightest()) is not None:
                limits.spend(1)
                found = tuple(n for n, literal in enumerate(chosen) if literal in world)
                fixed = [rival, *(self._literals[n] for n in found)]
                if self._rival.holds(fixed):
                    self._close(sat, chosen, self._changes(world, fixed))
                else:
                    yield found
                    sat.add([-chosen[n] for n in found])

    def _solver(self) -> tuple[Sat, list[int]]:
        """With a literal for each statement, which is the same in every such solver."""
        sat = Sat(self._knowledge.rules)
        numbers = range(len(self.numbering.statements))
        literals = [sat.literal(self.numbering.atom(number)) for number in numbers]
        for _, constraint in self._knowledge.parts:
            sat.require(constraint)
        return sat, literals

    def _changes(self, world: set[int], fixed: Sequence[int]) -> dict[str, frozenset[Value]]:
        """Few that make the fixed literals hold, since a short way out closes on most proposals."""
        kept = [literal for literal in self._literals if literal in world and literal not in fixed]
        self._rival.prefer(kept)
        while not self._rival.holds([*fixed, *kept]):
            core = self._rival.core()
            kept.remove(next(literal for literal in reversed(kept) if literal in core))
        changed = self._rival.true_literals() - world
        return dict(self.numbering.atom(n) for n, x in enumerate(self._literals) if x in changed)

    def _close(
        self, sat: Sat, chosen: Sequence[int], changes: Mapping[str, frozenset[Value]]
    ) -> None:
        """The changes must break a rule, or go against a statement of the set."""
        known = self._knowledge
        domains = {**known.all_values, **changes}
        touched = dict.fromkeys(p for name in changes for _, p in known.parts_on.get(name, ()))
        kept = gate(True, [simplify(part, domains) for part in touched])
        against = (n for change in changes.items() for n in self.numbering.against(Among(*change)))
        closing = [chosen[number] for number in against if number in self._visible]
        sat.add([*closing, sat.literal(negate(kept, known.all_values))])
