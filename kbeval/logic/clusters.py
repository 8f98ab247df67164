"""What it takes to contradict a cluster: composite rules that are linked by their conditions."""

from collections.abc import Callable, Collection, Iterable
from functools import cached_property

from kbeval.logic.constraints import Among, Constraint, conditions_in
from kbeval.logic.limits import Limits, OutOfWork
from kbeval.logic.numbering import Edge, Numbering, Term
from kbeval.logic.sat import Sat
from kbeval.model.rules import RuleBase

FORM_WORK = 400_000  # a normal form can be exponential; past this, a SAT solver is asked instead

Family = list[frozenset[int]]


class Cluster:
    """Either normal form can be exponentially long. Then it is None, and a SAT solver answers."""

    def __init__(self, constraint: Constraint, rules: RuleBase, numbering: Numbering) -> None:
        self._constraint, self._rules, self._numbering = constraint, rules, numbering
        self._conditions = [numbering.of_condition[name] for name in conditions_in(constraint)]
        self.statements = frozenset(n for numbers in self._conditions for n in numbers)
        self.steps = 300 + 3 * len(self.statements)  # the work of one question to the solver

    @cached_property
    def terms(self) -> list[Term] | None:
        """Every minimal set of statements that contradicts the cluster, by Tison's method."""
        limits = Limits(FORM_WORK)
        try:
            terms = self._form(self._constraint, False, limits)
            for numbers in self._conditions:
                # What contradicts it whatever value a condition has, does so without the condition.
                limits.spend(len(numbers) * len(terms))
                cases = [[term - {n} for term in terms if n in term] for n in numbers]
                if all(cases):
                    terms = minimal(terms + product(cases, self._one_value_each, limits), limits)
        except OutOfWork:
            return None
        return terms

    @cached_property
    def edges(self) -> list[Edge] | None:
        """For each way in which the cluster can hold, the statements that close that way."""
        try:
            return self._form(self._constraint, True, Limits(FORM_WORK))
        except OutOfWork:
            return None

    def fits(self, chosen: Collection[int], against: int | None = None) -> bool:
        """Whether the cluster can hold with the chosen statements, and without `against`."""
        atoms = [self._numbering.atom(n) for n in sorted(self.statements.intersection(chosen))]
        if against is not None:
            name, value = self._numbering.atom(against)
            atoms.append(Among(name, frozenset(self._rules.conditions[name].values) - value))
        return self._sat.holds(map(self._sat.literal, atoms))

    def core(self, chosen: Collection[int]) -> set[int]:
        """Some of the chosen statements that contradict the cluster, or none if they all fit."""
        own = sorted(self.statements.intersection(chosen))
        literals = {self._sat.literal(self._numbering.atom(n)): n for n in own}
        return set() if self._sat.holds(literals) else {literals[n] for n in self._sat.core()}

    def open_edge(self, chosen: Collection[int]) -> Edge:
        """One of the edges that the chosen statements miss. They must fit the cluster."""
        self.fits(chosen)
        world = self._sat.witness()

        def closing(part: Constraint) -> Edge | None:
            if isinstance(part, Among):
                holds = world[part.condition] in part.values
                return frozenset(self._numbering.against(part)) if holds else None
            edges = [edge for edge in map(closing, part.parts) if edge is not None]
            if not part.every:
                return min(edges, key=len, default=None)
            return frozenset().union(*edges) if len(edges) == len(part.parts) else None

        return closing(self._constraint) or frozenset()

    @cached_property
    def _sat(self) -> Sat:
        sat = Sat(self._rules)
        sat.require(self._constraint)
        return sat

    def _form(self, part: Constraint, as_edges: bool, limits: Limits) -> Family:
        """The two forms mirror each other: where one multiplies out, the other just collects."""
        if isinstance(part, Among):
            against = self._numbering.against(part)
            if as_edges:
                return [frozenset(against)] if part.values else []
            return [frozenset((n,)) for n in against]
        families = [self._form(inner, as_edges, limits) for inner in part.parts]
        if part.every != as_edges:
            return minimal([member for family in families for member in family], limits)
        return product(families, self._leaves_a_value if as_edges else self._one_value_each, limits)

    def _one_value_each(self, term: Term) -> bool:
        return len({self._numbering.siblings[n].start for n in term}) == len(term)

    def _leaves_a_value(self, edge: Edge) -> bool:
        return not any(edge.issuperset(self._numbering.siblings[n]) for n in edge)


def product(
    families: Iterable[Family], valid: Callable[[frozenset[int]], bool], limits: Limits
) -> Family:
    """The minimal valid unions of one member from each family."""
    unions: Family = [frozenset()]
    for family in families:
        limits.spend(10 * len(family) * sum(1 + len(union) for union in unions))
        unions = minimal(filter(valid, (a | b for a in unions for b in family)), limits)
    return unions


def minimal(sets: Iterable[frozenset[int]], limits: Limits) -> Family:
    """The sets that contain no other, shortest first."""
    kept: Family = []
    shorter: Family = []
    for candidate in sorted(dict.fromkeys(sets), key=len):
        if kept and len(kept[-1]) < len(candidate):
            shorter = kept.copy()
        limits.spend(5 + len(shorter))
        if not any(map(candidate.issuperset, shorter)):
            kept.append(candidate)
    return kept
