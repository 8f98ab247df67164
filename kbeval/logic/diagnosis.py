"""Which causes the evidence shows present or absent, and the fewest that would explain it."""

from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from kbeval.logic.causes import Causes
from kbeval.logic.clashes import Clashes, smallest_clash
from kbeval.logic.constraints import Among
from kbeval.logic.knowledge import Findings, key_of
from kbeval.logic.limits import OutOfWork
from kbeval.logic.sat import Sat
from kbeval.model.rules import Clash, RuleBase

MOST_EXPLANATIONS = 10  # they can be exponentially many, and more would not be read
_MOST_CONFLICTS = 20_000  # in the whole search for them


class Explanations(NamedTuple):
    """Sets of causes that fit with all the others absent, and of which none can be spared."""

    smallest: tuple[tuple[str, ...], ...] = ()
    complete: bool = True  # otherwise there may be more, though none smaller


class Diagnoser:
    """A Reasoner for causes. No combination of them is listed: one solver answers for all."""

    def __init__(self, rules: RuleBase) -> None:
        self._rules, self._causes = rules, Causes(rules)
        self._knowledge = self._causes.knowledge
        self._sat = Sat(self._knowledge.rules)
        for _, constraint in self._knowledge.parts:
            self._sat.require(constraint)
        self._literals = {a: self._sat.literal(atom) for a, atom in self._causes.atoms.items()}
        # The groups of one log mostly repeat a few findings.
        self._possible: dict[Hashable, tuple[str, ...]] = {}
        self._explanations: dict[Hashable, Explanations] = {}

    @cached_property
    def consulted(self) -> set[str]:
        """The conditions whose evidence could settle a cause."""
        return self._knowledge.binding(self._rules.assumable)

    def possible(self, findings: Findings) -> tuple[str, ...]:
        """The answers that are left: a cause, its absence, or both. None in a contradiction."""
        if (key := key_of(findings)) not in self._possible:
            held = self._sat.each_holds(list(self._literals.values()), self._assumed(findings))
            self._possible[key] = tuple(a for a, n in self._literals.items() if n in held)
        return self._possible[key]

    def clash(self, findings: Findings, answer: str | None) -> Clash:
        """Why an answer is ruled out. With None, the smallest reason why all are."""
        if answer is None:
            return smallest_clash([self._knowledge], findings)
        return self._clashes.find(findings, self._causes.atoms[answer])

    def explanations(self, findings: Findings) -> Explanations:
        if (key := key_of(findings)) not in self._explanations:
            self._explanations[key] = self._explain(self._assumed(findings))
        return self._explanations[key]

    @cached_property
    def _clashes(self) -> Clashes:
        return Clashes(self._knowledge)

    def _assumed(self, findings: Findings) -> list[int]:
        return [self._sat.literal(Among(name, frozenset(v))) for name, v in findings.items()]

    def _explain(self, assumed: Sequence[int]) -> Explanations:
        causes = self._rules.causes
        clauses = [*self._sat.clauses, *([literal] for literal in assumed)]
        found, complete = [], False
        with suppress(OutOfWork):
            minimal = _minimal_models(clauses, [self._literals[cause] for cause in causes])
            for places in islice(minimal, MOST_EXPLANATIONS + 1):
                found.append(places)
            complete = len(found) <= MOST_EXPLANATIONS
        listed = sorted(found[:MOST_EXPLANATIONS], key=lambda places: (len(places), places))
        return Explanations(tuple(tuple(causes[n] for n in each) for each in listed), complete)


def _minimal_models(clauses: list[Sequence[int]], literals: Sequence[int]) -> Iterator[list[int]]:
    """The places of the literals that are true in each, fewest first. May raise OutOfWork."""
    from kbeval.logic.maxsat import Optimiser

    with Optimiser(clauses, dict.fromkeys(literals, 1), _MOST_CONFLICTS) as optimiser:
        while (true := optimiser.lightest()) is not None:
            yield [place for place, literal in enumerate(literals) if literal in true]
            clauses.append([-literal for literal in literals if literal in true])
