"""Samples of a log or a table, as some lines of a draft would shape it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any

from kbeval.data.dataset import Dataset
from kbeval.data.nested.nesting import FIRST_VALUES, Inside
from kbeval.data.opening import Opened
from kbeval.data.options import Reading
from kbeval.data.roles import MOST_COLUMNS
from kbeval.drafting.columns import EVERYTHING, Profile, survey
from kbeval.model.errors import KbevalError, error
from kbeval.model.expressions import Column
from kbeval.model.quoting import quote, spell
from kbeval.model.roles import Input, Kind, Role
from kbeval.model.shaping import Shaping, Unnest, index_of
from kbeval.model.vocabulary import words_of
from kbeval.rules.arguments import parse_filter

_VAGUE = {"id", "uuid", "guid", "key", "name", "type", "value", "code", "category"}


@dataclass(frozen=True)
class Cut:
    """Some rows of the log or of a further table."""

    table: str | None = None
    rows: str = ""  # a filter
    unnest: Unnest | None = None

    @property
    def lists(self) -> list[str]:
        return [column.name for column in self.unnest.lists] if self.unnest else []


@dataclass
class Look:
    cut: Cut
    log: Dataset
    called: dict[str, str]
    elements: set[str]  # the columns that come from the lists

    @cached_property
    def columns(self) -> list[Profile]:
        return self.sampled()

    def sampled(self, by: Profile | None = None) -> list[Profile]:
        """Other kinds of row may have hundreds of nested values that these never hold."""
        return [
            c for c in survey(self.log, by, self.called) if c.distinct or c.name not in self.called
        ]

    def __getitem__(self, name: str) -> Profile:
        return next(column for column in self.columns if column.name == name)

    @property
    def index(self) -> str | None:
        return index_of(self.cut.lists[0]) if self.cut.lists else None


class Looker:
    def __init__(self, opened: Opened, reading: Reading, further: Sequence[Input] = ()) -> None:
        self.tables = list(reading.tables)
        self._opened, self._reading, self._further = opened, reading, further
        self.flat = cache(self._flat)
        self.inside = cache(self._inside)
        self.look = cache(self._look)

    def _flat(self, table: str | None) -> Look:
        """As it is stored. A filter or a join on a list's elements has to wait for the rest."""
        cut, inputs = Cut(table), [EVERYTHING, *(() if table else self._further)]
        try:
            log = self._dataset(cut, inputs, bare=table is not None)
        except KbevalError as fault:
            if fault.problems[0].code == "too-many-columns":
                message = f"`init` looks at {MOST_COLUMNS:,} columns at most"
                hint = "Write the rules by hand, with patterns such as `column product = item_*`."
                raise error("too-many-columns", message, hint=hint) from fault
            if fault.problems[0].code != "not-unnested":
                raise
            log = self._dataset(cut, inputs, bare=True)
        return Look(cut, log, {}, set())

    def _inside(self, table: str | None) -> Inside:
        texts = (column for column in self.flat(table).columns if column.is_text)
        nested = (c for c in texts if any(text.startswith(("{", "[")) for text in c.ends))
        return self._opened.inside({column.name: _spread(column) for column in nested}, table)

    def _look(self, cut: Cut) -> Look | None:
        """Without the user's filter and joins. None where the lines don't fit the data."""
        if cut == Cut(cut.table) and not any(self.inside(cut.table)):
            return self.flat(cut.table)
        try:
            return self.read(cut, bare=True)
        except KbevalError as fault:
            if fault.problems[0].code not in ("uneven-lists", "empty-log", "not-a-list"):
                raise
            return None

    def read(self, cut: Cut, roles: Iterable[Role] = (), bare: bool = False) -> Look:
        """Every plain value. An `outcome` among these roles is a column too."""
        inside, bound = self.inside(cut.table), {role.name: role for role in roles}
        elements = [name for items in cut.lists for name in _elements(items, cut, inside)]
        nested = [*inside.values, *elements, *map(index_of, cut.lists[:1])]
        holders = [*inside.lists, *cut.lists, *(name.partition(".")[0] for name in inside.values)]
        own = {column.name for column in self.flat(cut.table).columns}
        skips = frozenset(Role(name) for name in holders if name in own and name not in elements)
        named = Role("nested", tuple(Column(name) for name in nested if name not in own))
        inputs = [replace(EVERYTHING, skips=skips), *(() if cut.table else self._further)]
        inputs += [Input(named, Kind.ATTRIBUTES)] if named.sources else []
        inputs += [Input(bound["outcome"], Kind.ATTRIBUTES)] if "outcome" in bound else []
        called = {name: _telling(name) for name in nested if name not in own}
        return Look(cut, self._dataset(cut, inputs, bare, bound), called, set(elements))

    def _dataset(
        self, cut: Cut, inputs: Sequence[Input], bare: bool, roles: dict[str, Role] | None = None
    ) -> Dataset:
        shaping = Shaping(parse_filter(cut.rows) if cut.rows else None, cut.unnest, roles or {})
        reading = replace(self._reading, shaping=shaping)
        reading = replace(reading, where=None, joins=(), tables={}) if bare else reading
        return self._opened.dataset(inputs, reading, cut.table)


def unnest_line(unnest: Unnest) -> str:
    line = f"unnest {', '.join(spell(column.name) for column in unnest.lists)}"
    if unnest.within_pair:
        return f"{line} by {quote(unnest.separator)} and {quote(unnest.within_pair)}"
    return line if unnest == Unnest(unnest.lists) else f"{line} by {quote(unnest.separator)}"


def _spread(column: Profile) -> Any:
    """Texts from all through the log, since each kind of row has keys of its own."""
    texts = column.sample.dictionaries[column.field.name]
    return texts[:: 1 + len(texts) // FIRST_VALUES]


def _elements(items: str, cut: Cut, inside: Inside) -> list[str]:
    if cut.unnest and cut.unnest.within_pair:
        return [f"{items}.key", f"{items}.value"]
    return inside.lists.get(items, [items])


def _telling(name: str) -> str:
    """`event_params.ga_session_id` is a session's id, and `items.id` an item's."""
    *parents, last = name.split(".")
    if not parents or not words_of(last) <= _VAGUE:
        return last
    return f"{parents[-1].removesuffix('s')} {last.replace('category', 'type')}"
