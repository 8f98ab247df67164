"""Statements as they were written, before any name in them is looked up."""

from collections.abc import Mapping
from typing import NamedTuple

from kbeval.model.formulas import And, Not, Or
from kbeval.model.roles import Derived
from kbeval.model.shaping import Unnest
from kbeval.model.spans import Span
from kbeval.rules.lines import Line


class Token(NamedTuple):
    type: str  # a terminal of the grammar
    value: str  # without its quotes
    line: Line
    start: int
    end: int

    @property
    def span(self) -> Span:
        return self.line.span(self.start, self.end)

    @property
    def written(self) -> str:
        return self.line.text[self.start : self.end]


class HasValue(NamedTuple):
    name: Token
    value: Token


class Compound(NamedTuple):
    connective: type[And] | type[Or] | type[Not]
    operands: "list[Claim]"


class Item(NamedTuple):
    """One thing after `column x =`, or in a tester's argument."""

    content: Token | Derived
    span: Span


Claim = Token | HasValue | Compound


class Passed(NamedTuple):
    """A tester's argument."""

    name: Token
    items: list[Item]


class Invocation(NamedTuple):
    tester: Token
    arguments: list[Passed]


class IncludeLine(NamedTuple):
    target: Token
    module: Token | None  # the name after `as`


class CaveatLine(NamedTuple):
    text: str


class ScenariosLine(NamedTuple):
    scenarios: list[tuple[Token, str]]  # each with its meaning


class CausesLine(NamedTuple):
    causes: list[tuple[Token, str]]


class ConditionLine(NamedTuple):
    names: list[Token]
    domain: list[Token] | Invocation  # no values: true or false
    description: str
    cost: Token | None


class RuleLine(NamedTuple):
    premise: Claim | None
    conclusion: Claim


class GivenLine(NamedTuple):
    claims: list[Claim]


class ColumnLine(NamedTuple):
    name: Token
    items: list[Item]


class RoleLine(NamedTuple):
    name: Token
    optional: bool
    description: str


class SetLine(NamedTuple):
    name: Token
    value: Token | None
    description: str


class EffectLine(NamedTuple):
    names: list[Token]


class RowsLine(NamedTuple):
    test: Derived


class UnnestLine(NamedTuple):
    unnest: Unnest


def first_token(claim: Claim) -> Token:
    while isinstance(claim, Compound):
        claim = claim.operands[0]
    return claim.name if isinstance(claim, HasValue) else claim


def renamed(claim: Claim, names: Mapping[str, str]) -> Claim:
    if isinstance(claim, Compound):
        return claim._replace(operands=[renamed(operand, names) for operand in claim.operands])
    name = first_token(claim)
    name = name._replace(value=names.get(name.value, name.value))
    return claim._replace(name=name) if isinstance(claim, HasValue) else name
