"""Arithmetic on fields, as data. Equal terms are computed once, whoever asks for them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from kbeval.data.field import Field


class Term:
    """An operation on terms, fields and constants. `==` compares terms; `equals` their values."""

    __slots__ = ("_hash", "operands", "operation")

    def __init__(self, operation: str, *operands: Any) -> None:
        self.operation, self.operands = operation, operands
        self._hash = hash((operation, operands))

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        parts = self.operation, self.operands
        return isinstance(other, Term) and parts == (other.operation, other.operands)

    def find(self, *operations: str) -> Iterator[Term]:
        """Its parts that are one of these operations."""
        if self.operation in operations:
            yield self
        for operand in self.operands:
            if isinstance(operand, Term):
                yield from operand.find(*operations)

    def __add__(self, other: Term | float) -> Term:
        return Term("add", self, other)

    def __sub__(self, other: Term | float) -> Term:
        return Term("sub", self, other)

    def __mul__(self, other: Term | float) -> Term:
        return Term("mul", self, other)

    def __truediv__(self, other: Term) -> Term:
        """Missing where the divisor is 0."""
        return Term("divide", self, other)

    def __abs__(self) -> Term:
        return Term("abs", self)

    def __gt__(self, other: Term | float) -> Term:
        return Term("gt", self, other)

    def __lt__(self, other: Term | float) -> Term:
        return Term("lt", self, other)

    def __and__(self, other: Term) -> Term:
        return Term("and_", self, other)

    def __or__(self, other: Term) -> Term:
        return Term("or_", self, other)

    def __invert__(self) -> Term:
        return Term("invert", self)

    def equals(self, other: Term | float | str) -> Term:
        return Term("eq", self, other)

    def differs(self, other: Term | float) -> Term:
        return Term("ne", self, other)

    def known(self) -> Term:
        return Term("known", self)

    def rounded(self) -> Term:
        return Term("round", self)

    def log(self) -> Term:
        """Natural, of a value above 0."""
        return Term("log", self)

    def or_zero(self) -> Term:
        return Term("or_zero", self)

    def only(self, test: Term | None) -> Term:
        """0 where the test fails."""
        return self if test is None else Term("only", self, test)

    def place(self, values: Sequence[object]) -> Term:
        """Its index among a few values, or -1."""
        return Term("place", self, tuple(values))

    def floor_to(self, period: str) -> Term:
        """The start of its UTC "minute", "hour" or "day"."""
        return Term("floor_to", self, period)

    def days(self) -> Term:
        """A time field's column as days since 1970."""
        return Term("days", self)

    def previous(self, within: Field | None, order: Sequence[Field]) -> Term:
        """Its value on the row before, among the rows that share `within`."""
        return Term("previous", self, within, tuple(order))

    # Over the rows of one unit. Where rows are the units, each of these is the term itself.

    def total(self) -> Term:
        return Term("sum", self)

    def average(self) -> Term:
        return Term("mean", self)

    def lowest(self) -> Term:
        return Term("min", self)

    def highest(self) -> Term:
        return Term("max", self)

    def overall(self) -> Term:
        """Its sum over all the units of the group. This costs a second pass."""
        return Term("overall", self)


ONE = Term("constant", 1.0)


def column(field: Field) -> Term:
    return Term("column", field)


def number(source: Field | Term | None) -> Term:
    """As a float, whose sums cannot overflow. A test is 1 or 0, and nothing is 1 for each row."""
    if source is None:
        return ONE
    return Term("number", column(source) if isinstance(source, Field) else source)
