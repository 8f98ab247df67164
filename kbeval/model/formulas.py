"""Formulas over scenarios and conditions."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass

Value = bool | str
BOOLEAN: tuple[Value, ...] = (True, False)
DIRECTION: tuple[Value, ...] = ("positive", "none", "negative")


@dataclass(frozen=True, slots=True)
class Statement:
    """One condition with one value."""

    condition: str
    value: Value

    def __str__(self) -> str:
        if isinstance(self.value, str):
            return f"{self.condition} is {self.value}"
        return self.condition if self.value else f"not {self.condition}"


@dataclass(frozen=True, slots=True)
class Scenario:
    name: str


@dataclass(frozen=True, slots=True)
class Not:
    operand: Formula


@dataclass(frozen=True, slots=True)
class And:
    operands: tuple[Formula, ...]


@dataclass(frozen=True, slots=True)
class Or:
    operands: tuple[Formula, ...]


Formula = Statement | Scenario | Not | And | Or


def leaves(formula: Formula) -> Iterator[Statement | Scenario]:
    waiting = [formula]
    while waiting:
        part = waiting.pop()
        if isinstance(part, Statement | Scenario):
            yield part
        elif isinstance(part, Not):
            waiting.append(part.operand)
        else:
            waiting += reversed(part.operands)


def rewritten(formula: Formula, leaf: Callable[[Statement | Scenario], Formula]) -> Formula:
    if isinstance(formula, Statement | Scenario):
        return leaf(formula)
    if isinstance(formula, Not):
        return Not(rewritten(formula.operand, leaf))
    return type(formula)(tuple([rewritten(operand, leaf) for operand in formula.operands]))


def as_word(value: Value) -> str:
    """As a `.kb` file has it: `true`, not `True`."""
    return value if isinstance(value, str) else str(value).lower()
