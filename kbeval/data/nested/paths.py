"""The way from a column to a value inside it, as SQL and as the shape of JSON to parse."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from kbeval.data.engines.engine import Engine

_TEXT = "VARCHAR"


@dataclass(frozen=True)
class Member:
    """A field of a record, or a key of a map."""

    name: str


@dataclass(frozen=True)
class Each:
    """Every element of a list."""


@dataclass(frozen=True)
class Entry:
    """The `value` of the record in a list whose `field` holds this key."""

    field: str
    key: str


@dataclass(frozen=True)
class Either:
    """The first of these fields that is there, as in `string_value` or `int_value`."""

    names: tuple[str, ...]


Step = Member | Each | Entry | Either


@dataclass(frozen=True)
class Path:
    root: str  # a column of the table
    steps: tuple[Step, ...] = ()
    inside: str | None = None  # the list whose elements it passes through
    has_fractions: bool = False  # whether its first values are numbers, and not all whole
    variety: int = field(default=0, compare=False)  # of a list: its different first elements

    def then(self, step: Step) -> "Path":
        return Path(self.root, (*self.steps, step), self.inside)

    def split(self) -> tuple[Sequence[Step], Sequence[Step]]:
        """The steps to its list, and those from an element on."""
        at = self.steps.index(Each())
        return self.steps[:at], self.steps[at + 1 :]


def follow(engine: Engine, value: str, steps: Iterable[Step]) -> str:
    for step in steps:
        match step:
            case Member(name):
                value = f"{value}[{engine.text(name)}]"
            case Entry(holder, key):
                value = f"{engine.find(value, holder, key)}['value']"
            case Either(names):
                texts = (f"CAST({value}[{engine.text(name)}] AS STRING)" for name in names)
                value = f"coalesce({', '.join(texts)})"
    return value


def shape_of(paths: Iterable[Path], typed: bool = False) -> Any:
    """No more than these paths need, for `Engine.parse_json`. Values are text unless `typed`."""
    shape: Any = _TEXT
    for path in paths:
        shape = _widened(shape, path.steps, "DOUBLE" if typed and path.has_fractions else _TEXT)
    return shape


def _widened(shape: Any, steps: Sequence[Step], leaf: str) -> Any:
    if not steps:
        return leaf if shape == _TEXT else shape
    step, *rest = steps
    if isinstance(step, Member | Either):
        fields = shape if isinstance(shape, dict) else {}
        names = step.names if isinstance(step, Either) else (step.name,)
        return fields | {name: _widened(fields.get(name, _TEXT), rest, leaf) for name in names}
    element = shape[0] if isinstance(shape, list) else _TEXT
    if isinstance(step, Entry):
        element, rest = _widened(element, [Member(step.field)], _TEXT), [Member("value"), *rest]
    return [_widened(element, rest, leaf)]
