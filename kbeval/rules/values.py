"""What a single token stands for: a number, a setting's value or a source of columns."""

import math

from kbeval.model.expressions import Column
from kbeval.model.roles import Derived, Pattern, Source
from kbeval.model.specs import Amount
from kbeval.rules.mistakes import refusal
from kbeval.rules.syntax import Item, Token


def amount(token: Token) -> Amount:
    percent = token.value.endswith("%")
    value = float(token.value.removesuffix("%"))
    if not math.isfinite(value):
        raise refusal("huge-number", token.span)
    return Amount(value / 100 if percent else value, percent, token.value)


def setting_value(token: Token) -> Amount | str:
    return amount(token) if token.type == "NUMBER" else token.value


def source(item: Item) -> Source:
    if isinstance(item.content, Derived):
        return item.content
    kind = Pattern if item.content.type == "PATTERN" else Column
    return kind(item.content.value, item.span)
