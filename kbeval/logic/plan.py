"""The result of `plan`."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from kbeval.model.formulas import Statement, Value, as_word
from kbeval.model.rules import Clash, Condition, Given
from kbeval.report.results import Result


@dataclass(eq=False, slots=True)
class Node:
    """A question with what follows each answer, or a leaf."""

    possible: tuple[str, ...]
    chance: float  # of getting here, by any of the answers that share this node
    unfinished: bool = False  # a leaf only because the tree is too large to write out
    ask: Condition | None = None
    then: dict[tuple[Value, ...], Node] = field(default_factory=dict)

    def to_dict(self) -> dict[str, Any]:
        if self.ask is None:
            more = {"unfinished": True} if self.unfinished else {}
            return {"possible": list(self.possible), **more}
        below: dict[Value, dict[str, Any]] = {}
        for values, node in self.then.items():
            below |= dict.fromkeys(values, node.to_dict())
        then = {as_word(value): below[value] for value in self.ask.values if value in below}
        return {"ask": self.ask.name, "then": then}

    def leaves(self) -> Iterator[tuple[tuple[str, ...], Node]]:
        """Each with the answers that lead to it, in words."""
        if self.ask is None:
            yield (), self
            return
        for values, node in self.then.items():
            said = " or ".join(str(Statement(self.ask.name, value)) for value in values)
            for path, leaf in node.leaves():
                yield (said, *path), leaf


@dataclass(frozen=True, slots=True, repr=False)
class Plan(Result):
    name: str
    tree: Node
    expected_cost: float = 0.0
    lower_bound: float = 0.0  # no tree has a lower expected cost
    exact: bool = True  # the bound is met
    estimated: bool = False  # the cost below unfinished leaves comes from sampled paths
    observed: tuple[Given, ...] = ()
    clash: Clash | None = None  # where no scenario is left
    of_causes: bool = False  # what it tells apart are then their combinations
    supposed: tuple[Condition, ...] = ()  # shipped checks and assumptions that are taken as false
    abridged: bool = True  # the text has only the likeliest part of a large tree

    @property
    def not_assumed(self) -> list[str]:
        return [each.name for each in self.supposed if not each.call]

    def text_view(self) -> Iterator[str]:
        from kbeval.logic.views.plan import lines

        return lines(self)

    def to_dict(self) -> dict[str, Any]:
        return {
            "rules": self.name,
            "expected_cost": self.expected_cost,
            "lower_bound": self.lower_bound,
            "exact": self.exact,
            "estimated": self.estimated,
            "observed": list(map(str, self.observed)),
            "not_assumed": self.not_assumed,
            "clash": self.clash.to_dict() if self.clash else None,
            **self.tree.to_dict(),
        }

    def to_rows(self) -> list[dict[str, Any]]:
        """One row for each leaf."""
        return [
            {
                "answers": ", ".join(path),
                "possible": leaf.possible,
                "chance": leaf.chance,
                "unfinished": leaf.unfinished,
            }
            for path, leaf in self.tree.leaves()
        ]
