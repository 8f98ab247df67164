"""Expressions over a log's columns. They become dataframe expressions, never code."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from kbeval.model.spans import Span

Operator = Literal[
    "=", "!=", "<", "<=", ">", ">=", "+", "-", "*", "/", "and", "or", "not", "negate", "missing"
]  # fmt: skip
Function = Literal["any", "count", "sum", "min", "max", "distinct"]
USUALLY_UNMATCHED = 0.5


@dataclass(frozen=True, slots=True)
class Column:
    name: str
    span: Span | None = field(default=None, compare=False)


@dataclass(frozen=True, slots=True)
class Constant:
    """Text compared with a time column is read as a date or time."""

    value: bool | int | float | str
    span: Span | None = field(default=None, compare=False)


@dataclass(frozen=True, slots=True)
class Operation:
    """`not`, `negate` and `missing` take one operand, `and` and `or` two or more, the rest two."""

    operator: Operator
    operands: tuple[Expression, ...]
    span: Span | None = field(default=None, compare=False)


@dataclass(frozen=True, slots=True)
class Match:
    """A role or column of the rows, and the events' column that goes with it."""

    ours: Column
    theirs: Column | None = None  # None where the events call it the same


@dataclass(frozen=True, slots=True)
class Total:
    """Events, totalled for each row. Each is credited to one row at most."""

    function: Function
    of: Expression | None  # over the events' columns, as `where` is
    table: Column | None  # None for the log's own rows
    keys: tuple[Match, ...]
    where: Expression | None = None
    at: Match | None = None
    within: float | None = None  # seconds
    unmatched: float = USUALLY_UNMATCHED  # the share of events that may have no row with their key
    text: str = field(default="", compare=False)
    span: Span | None = field(default=None, compare=False)

    @property
    def name(self) -> str:
        """A few words for it, such as `click`, `orders` or `amount of purchase`."""
        match self.where:
            case Operation("=", (Column(), Constant(str(kind)))):
                events = kind
            case None if self.table:
                events = self.table.name
            case _:
                return self.text
        if isinstance(self.of, Column):
            how = "" if self.function == "sum" else f"{self.function} "
            return f"{how}{self.of.name} of {events}"
        if self.of:
            return self.text
        if self.function == "any":
            return events if self.where else f"any {events}"
        return f"{events} count" if self.where else events


Expression = Column | Constant | Operation | Total


def leaves_of(expression: Expression) -> Iterator[Expression]:
    if isinstance(expression, Operation):
        for operand in expression.operands:
            yield from leaves_of(operand)
    else:
        yield expression


def columns_in(expression: Expression) -> Iterator[Column]:
    """Without those inside a total, which may be another table's."""
    return (leaf for leaf in leaves_of(expression) if isinstance(leaf, Column))


def totals_in(expression: Expression) -> Iterator[Total]:
    return (leaf for leaf in leaves_of(expression) if isinstance(leaf, Total))
