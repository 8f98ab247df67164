"""Expressions over a log's columns. They become dataframe expressions, never code."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from kbeval.model.spans import Span

Operator = Literal[
    "=", "!=", "<", "<=", ">", ">=", "+", "-", "*", "/", "and", "or", "not", "negate", "missing"
]  # fmt: skip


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


Expression = Column | Constant | Operation


def columns_in(expression: Expression) -> Iterator[Column]:
    if isinstance(expression, Column):
        yield expression
    elif isinstance(expression, Operation):
        for operand in expression.operands:
            yield from columns_in(operand)
