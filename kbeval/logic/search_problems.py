"""One scenario against its rivals, cut down to the statements that can matter."""

from collections import defaultdict
from collections.abc import Iterable, Set
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain

from kbeval.logic.clusters import Cluster
from kbeval.logic.constraints import Among, Constraint
from kbeval.logic.groups import linked
from kbeval.logic.knowledge import Knowledge, knowledge_of
from kbeval.logic.numbering import Numbering, Term
from kbeval.model.rules import RuleBase


@dataclass(frozen=True, eq=False)
class Side:
    """A scenario, as the ways to contradict its knowledge."""

    knowledge: Knowledge
    singles: frozenset[int]  # each does it alone
    terms: dict[Cluster, list[Term]]  # each does it with two statements or more
    hard: tuple[Cluster, ...]  # those with too many terms to list

    @property
    def atomic(self) -> bool:
        return not (self.terms or self.hard)

    @cached_property
    def all_terms(self) -> list[Term]:
        return [term for terms in self.terms.values() for term in terms]

    @property
    def statements(self) -> frozenset[int]:
        return self.singles if self.atomic else self._statements

    @cached_property
    def _statements(self) -> frozenset[int]:
        return self.singles.union(*self.all_terms, *(cluster.statements for cluster in self.hard))

    def fits(self, chosen: Set[int]) -> bool:
        return (
            self.singles.isdisjoint(chosen)
            and not any(term <= chosen for term in self.all_terms)
            and all(cluster.fits(chosen) for cluster in self.hard)
        )

    def core(self, chosen: Set[int]) -> Set[int]:
        """A few of the chosen statements that are enough to contradict it, as together they do."""
        singles = ({n} for n in sorted(self.singles & chosen))
        terms = (term for term in self.all_terms if term <= chosen)
        cores = (cluster.core(chosen) for cluster in self.hard)
        return next(filter(None, chain(singles, terms, cores)))


@dataclass(frozen=True, eq=False)
class SearchProblem:
    """Find the minimal sets that contradict every rival and not the target."""

    numbering: Numbering
    target: Side
    rivals: tuple[Side, ...]

    @cached_property
    def statements(self) -> list[int]:
        useful = frozenset[int]().union(*(rival.statements for rival in self.rivals))
        return sorted(useful - self.target.singles)

    @cached_property
    def forbidden(self) -> list[Term]:
        """The target's terms that a set could contain."""
        return list(filter(frozenset(self.statements).issuperset, self.target.all_terms))

    def split(self) -> list["SearchProblem"]:
        """Problems with nothing in common. A set for the whole is one set from each."""
        if self._plainly_one():
            return [self]
        key = {n: self.numbering.siblings[n].start for n in self.statements}
        ties = [*self.forbidden, *(cluster.statements for cluster in self.target.hard)]

        def conditions(item: Side | Term) -> set[int | None]:
            return set(map(key.get, item.statements if isinstance(item, Side) else item)) - {None}

        items: list[Side | Term] = [*self.rivals, *ties]
        groups = linked(items, conditions)
        parts = [tuple(item for item in group if isinstance(item, Side)) for group in groups]
        parts = [rivals for rivals in parts if rivals]
        return [replace(self, rivals=rivals) for rivals in parts] if len(parts) > 1 else [self]

    def _plainly_one(self) -> bool:
        """Whether a few rivals link all the others, as in a key. That is far quicker to see."""
        reached = set(max((rival.singles for rival in self.rivals), key=len, default=()))
        left = self.rivals
        for _ in range(3):
            linked_to = [rival for rival in left if not reached.isdisjoint(rival.singles)]
            left = tuple(rival for rival in left if reached.isdisjoint(rival.singles))
            if not left:
                return True
            reached.update(*(rival.singles for rival in linked_to[:20]))
        return False


class SearchProblems:
    """One for each scenario of a rule base. Each scenario's rules are worked through once."""

    def __init__(self, rules: RuleBase) -> None:
        self.rules = rules
        self.numbering = Numbering(rules)
        self.knowledge = knowledge_of(rules)
        self._clusters: dict[Constraint, Cluster] = {}
        # A scenario whose own rules clash is out already, and needs no statement.
        self._sides = {
            name: self._side(known) for name, known in self.knowledge.items() if known.consistent
        }

    def of(self, scenario: str) -> SearchProblem | None:
        """None where the scenario's own knowledge cannot hold."""
        target = self._sides.get(scenario)
        if target is None:
            return None
        forbidden = defaultdict(list)
        for term in target.all_terms:
            forbidden[min(term)].append(term)

        def usable(terms: Iterable[Term]) -> list[Term]:
            return [
                term
                for term in terms
                if target.singles.isdisjoint(term)
                and not any(bar <= term for n in term for bar in forbidden.get(n, ()))
            ]

        rivals = [
            Side(
                rival.knowledge,
                rival.singles - target.singles,
                {key: left for key, terms in rival.terms.items() if (left := usable(terms))},
                tuple(cluster for cluster in rival.hard if cluster not in target.hard),
            )
            for rival in self._sides.values()
            if rival is not target
        ]
        return SearchProblem(self.numbering, target, tuple(rivals))

    def _side(self, knowledge: Knowledge) -> Side:
        against = self.numbering.against
        singles = {n for pair in knowledge.narrowed.items() for n in against(Among(*pair))}
        terms, hard = {}, []
        for constraint in knowledge.clusters:
            if constraint not in self._clusters:
                self._clusters[constraint] = Cluster(constraint, self.rules, self.numbering)
            cluster = self._clusters[constraint]
            if cluster.terms is None:
                hard.append(cluster)
            else:
                singles.update(*(term for term in cluster.terms if len(term) == 1))
                terms[cluster] = [term for term in cluster.terms if len(term) > 1]
        return Side(knowledge, frozenset(singles), terms, tuple(hard))
