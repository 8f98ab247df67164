"""What each scenario still allows, as answers come in."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from kbeval.logic.arrays import Array
from kbeval.logic.constraints import Among, Constraint, atoms, conditions_in, conjuncts
from kbeval.logic.knowledge import Knowledge, Part
from kbeval.logic.limits import Limits
from kbeval.logic.numbering import Numbering
from kbeval.logic.sat import Sat


class Tangle(NamedTuple):
    """Composite rules that are linked by their conditions."""

    constraint: Constraint
    conditions: list[int]
    standing_for: dict[int, int]  # for each statement, the first that it does not tell from it
    barred: list[int]  # the statements that contradict it


class Prospects:
    """A prospect is a scenario with what is left of its rules. Each has a number.

    Atomic rules stay as they are whatever else is answered, so only tangles make new prospects.
    """

    def __init__(self, scenarios: Sequence[Knowledge]) -> None:
        """The scenarios must be consistent. Their first prospects are numbered in their order."""
        self._rules, self._domains = scenarios[0].rules, scenarios[0].all_values
        self.numbering = Numbering(self._rules)
        self.limits = Limits()
        spans = self.numbering.of_condition
        self._places = {name: place for place, name in enumerate(spans)}
        self.starts = np.array([span.start for span in spans.values()], np.intp)
        self.condition_of = np.arange(len(spans)).repeat([len(span) for span in spans.values()])
        self.tangles: list[Tangle] = []
        self._tangle_numbers: dict[Constraint, int] = {}
        self._untangled: dict[tuple[int, int], tuple[Array, frozenset[int]]] = {}
        # By prospect. For a statement: 0 if it is not allowed, or else how many siblings are.
        self.ways = np.zeros((len(scenarios), len(self.condition_of)), np.int32)
        self.scenario: list[int] = []
        self.tangled: list[frozenset[int]] = []
        self._numbers: dict[tuple[int, bytes, frozenset[int]], int] = {}
        for scenario, knowledge in enumerate(scenarios):
            self._prospect(scenario, np.ones(len(self.condition_of), bool), *self._read(knowledge))

    def after(self, prospect: int, statement: int) -> int:
        """The prospect once a statement that it allows is known."""
        condition, tangled = int(self.condition_of[statement]), self.tangled[prospect]
        tangle = next((t for t in tangled if condition in self.tangles[t].conditions), None)
        if tangle is None:
            return prospect
        statement = self.tangles[tangle].standing_for[statement]
        if (tangle, statement) not in self._untangled:
            said = *conjuncts(self.tangles[tangle].constraint), self.numbering.atom(statement)
            self.limits.spend(1000 + 200 * len(said) + 100 * len(self.tangles[tangle].conditions))
            known = Knowledge(self._rules, self._domains, [Part(0, part) for part in said])
            self._untangled[tangle, statement] = self._read(known)
        barred, left = self._untangled[tangle, statement]
        allowed = self.ways[prospect] > 0
        allowed[self.condition_of == condition] = False  # so that like answers end alike
        return self._prospect(self.scenario[prospect], allowed, barred, tangled - {tangle} | left)

    def _read(self, knowledge: Knowledge) -> tuple[Array, frozenset[int]]:
        """The statements that contradict it, and its tangles."""
        against = self.numbering.against
        barred = [n for pair in knowledge.narrowed.items() for n in against(Among(*pair))]
        tangled = frozenset(map(self._tangle, knowledge.clusters))
        barred += [n for tangle in tangled for n in self.tangles[tangle].barred]
        self.limits.spend(3 * len(barred))
        return np.array(barred, np.intp), tangled

    def _tangle(self, constraint: Constraint) -> int:
        if constraint not in self._tangle_numbers:
            names, sat = conditions_in(constraint), Sat(self._rules)
            self.limits.spend(3000 + 500 * len(names))
            sat.require(constraint)
            standing_for = self._alike(constraint)
            literals = {n: sat.literal(self.numbering.atom(n)) for n in standing_for.values()}
            held = sat.each_holds(list(literals.values()), ())
            barred = [n for n, first in standing_for.items() if literals[first] not in held]
            self._tangle_numbers[constraint] = len(self.tangles)
            places = [self._places[name] for name in names]
            self.tangles.append(Tangle(constraint, places, standing_for, barred))
        return self._tangle_numbers[constraint]

    def _alike(self, constraint: Constraint) -> dict[int, int]:
        """A condition may have thousands of values, of which a rule names few."""
        said = defaultdict(list)
        for atom in atoms(constraint):
            said[atom.condition].append(atom.values)
        firsts: dict[Hashable, int] = {}
        return {
            n: firsts.setdefault((name, *(value in values for values in own)), n)
            for name, own in said.items()
            for n in self.numbering.of_condition[name]
            for value in [self.numbering.statements[n].value]
        }

    def _prospect(
        self, scenario: int, allowed: Array, barred: Array, tangled: frozenset[int]
    ) -> int:
        self.limits.spend(100 + len(allowed) / 10)
        allowed[barred] = False
        number = self._numbers.setdefault(
            (scenario, allowed.tobytes(), tangled), len(self.scenario)
        )
        if number == len(self.scenario):
            self.limits.spend(len(allowed))  # which also bounds the memory
            if number == len(self.ways):
                self.ways = np.vstack([self.ways, np.zeros_like(self.ways)])
            self.ways[number] = allowed * self.by_condition(allowed)[self.condition_of]
            self.scenario.append(scenario)
            self.tangled.append(tangled)
        return number

    def by_condition(self, by_statement: Array) -> Array:
        """Sums over each condition's values."""
        sums: Array = np.add.reduceat(by_statement, self.starts)
        return sums
