"""The result of `solve`."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from kbeval.model.formulas import Statement, Value
from kbeval.model.rules import Clash, Given
from kbeval.report.results import Result

Statements = tuple[Statement, ...]
Family = tuple[Statements, ...]  # stands for every set that takes one statement from each part


def as_dict(statements: Statements) -> dict[str, Value]:
    return {statement.condition: statement.value for statement in statements}


@dataclass(frozen=True, slots=True)
class Reason:
    """Why a set rules out one rival."""

    rival: str
    statements: Statements  # none where the rival's own rules clash
    clash: Clash
    fails_when: str = ""  # the negation of the rules, where they are composite and short

    def to_dict(self) -> dict[str, object]:
        negation = {"fails_when": self.fails_when} if self.fails_when else {}
        return {"statements": as_dict(self.statements), **self.clash.to_dict(), **negation}


@dataclass(frozen=True, slots=True)
class Answer:
    """The minimal distinguishing sets of one scenario."""

    sets: tuple[Statements, ...] = ()
    count: int = 0  # of the sets, whether listed or only counted
    complete: bool = True  # otherwise there may be more
    ordered: bool = True  # no set that was left out is smaller, or cheaper
    consistent: bool = True
    factored: tuple[Family, ...] = ()  # exactly the listed sets
    costs: tuple[float, ...] = ()
    reasons: tuple[tuple[Reason, ...], ...] = ()


@dataclass(frozen=True, slots=True, repr=False)
class Solution(Result):
    scenarios: Mapping[str, Answer]
    max_size: int | None = None
    counted: bool = False
    cheapest: bool = False
    explained: bool = False
    observed: tuple[Given, ...] = ()  # the sets are what is left to measure beside these

    def text_view(self) -> Iterator[str]:
        from kbeval.logic.views.solution import lines

        return lines(self)

    def to_dict(self) -> dict[str, Any]:
        bound = {} if self.max_size is None else {"max_size": self.max_size}
        facts = {"observed": list(map(str, self.observed))} if self.observed else {}
        scenarios = {name: self._keys(answer) for name, answer in self.scenarios.items()}
        return {"scenarios": scenarios, **bound, **facts}

    def to_rows(self) -> list[dict[str, Any]]:
        """One row for each set, or for each scenario where sets were counted."""
        if self.counted:
            return [{"scenario": name, **self._keys(a)} for name, a in self.scenarios.items()]
        return [
            {"scenario": name, "set": ", ".join(map(str, found)), "size": len(found), "cost": cost}
            for name, answer in self.scenarios.items()
            for found, cost in zip(answer.sets, answer.costs, strict=True)
        ]

    def _keys(self, answer: Answer) -> dict[str, object]:
        if self.counted:
            return {"count": answer.count, "complete": answer.complete}
        keys: dict[str, object] = {
            "sets": [as_dict(found) for found in answer.sets],
            "complete": answer.complete,
            "ordered": answer.ordered,
            "consistent": answer.consistent,
            "factored": [
                [[as_dict((option,)) for option in part] for part in family]
                for family in answer.factored
            ],
        }
        if self.cheapest:
            keys["costs"] = list(answer.costs)
        if self.explained:
            keys["explanations"] = [
                {reason.rival: reason.to_dict() for reason in own} for own in answer.reasons
            ]
        return keys
