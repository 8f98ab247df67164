"""How a raw export becomes the rows that are judged."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from kbeval.model.expressions import Column
from kbeval.model.roles import Derived, Role


@dataclass(frozen=True, slots=True)
class Unnest:
    """A row for each element of these lists, which run side by side."""

    lists: tuple[Column, ...]
    separator: str = "|"  # for a list that is packed into text
    within_pair: str | None = None  # splits each element into `key` and `value`


@dataclass(frozen=True, slots=True)
class Shaping:
    rows: Derived | None = None
    unnest: Unnest | None = None
    roles: Mapping[str, Role] = field(default_factory=dict)  # which a total's keys may name
    implied: bool = False  # whether naming a list's elements unnests it, with no line


def index_of(name: str) -> str:
    """The column that numbers a list's elements from 1."""
    return f"index({name})"


def indexed(name: str) -> str | None:
    """The list whose elements this column numbers."""
    match = re.fullmatch(r"index\((.+)\)", name)
    return match[1] if match else None
