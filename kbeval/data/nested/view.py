"""A table with a column for each nested value, and a row for each element of its lists."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass

from kbeval.data.engines.engine import Frame
from kbeval.data.nested.nesting import Nesting
from kbeval.data.nested.paths import Either, Path, follow
from kbeval.data.sources.table import Table, excerpt, folded
from kbeval.model.errors import error, suggest
from kbeval.model.expressions import Column
from kbeval.model.quoting import quote, spell
from kbeval.model.shaping import Unnest, index_of, indexed
from kbeval.model.spans import Span

Store = Callable[[Frame], Frame]
INDEX = "_index"
# Python and PostgreSQL put brackets round a list that they write as text, and quotes round text.
_BRACKETS = r"^\s*[\[{(]\s*|\s*[\]})]\s*$"
_QUOTES = r"""^\s*["']?|["']?\s*$"""


@dataclass(frozen=True)
class _Place:
    path: Path  # what has to be read for it
    sql: str
    untyped: bool
    unnested: bool = False  # whether it differs between the elements of a row


class View(Table):
    def __init__(self, nesting: Nesting, unnest: Unnest | None) -> None:
        base = nesting.table
        super().__init__(base.engine, base.sources, base.names)
        self.nesting = nesting
        self.notes, self.left_out = base.notes, base.left_out
        self.decimal_comma_likely = base.decimal_comma_likely
        self.lists: dict[str, _Place] = {}  # those that are unnested
        self.packed = False  # whether they are text
        self._frame: Frame | None = None
        self._store: Store | None = None
        self._places = {n: _Place(Path(n), base.alias(n), base.untyped(n)) for n in base.names}
        for name, path in nesting.values.items():
            if not path.inside:
                self._places[name] = _Place(path, nesting.sql(path), self._is_text(path))
        if unnest:
            for column in unnest.lists:
                self._open(column, unnest)
        self._closed = {n: p.inside for n, p in nesting.values.items() if n not in self._places}
        self._closed |= {index_of(name): name for name in nesting.lists if name not in self.lists}
        offered = [*self._places, *self._closed]
        self.nested = set(offered).difference(base.names)
        gone = set(base.names).difference(offered)  # lists of records, once they are unnested
        self.names = [n for n in base.names if n not in gone] + [
            n for n in offered if n in self.nested
        ]
        self.incidental = {*base.incidental, *self._closed, *map(index_of, self.lists)}

    def require(self, name: str, span: Span | None) -> None:
        """Refuses an element of a list that is not unnested, and has the rest read."""
        if items := self._closed.get(name):
            others = "Only lists that run side by side can be unnested together."
            hint = others if self.lists else f"Add the line: unnest {spell(items)}"
            raise error("not-unnested", f"`{name}` is inside the list `{items}`", span, hint)
        self.nesting.need([self._places[name].path])
        if self.is_unnested(name):
            self.require_lists()

    def require_lists(self) -> None:
        self.nesting.need(place.path for place in self.lists.values())

    def is_unnested(self, name: str) -> bool:
        return self._places[name].unnested

    def in_lists(self, name: str) -> bool:
        return any(folded(n) == folded(name) for n, at in self._places.items() if at.unnested)

    def sizes(self) -> list[str]:
        return [f"coalesce({self.engine.length(items.sql)}, 0)" for items in self.lists.values()]

    def unnest(self, frame: Frame) -> Frame:
        lists = {f"_items{i}": items.sql for i, items in enumerate(self.lists.values())}
        frame = self.engine.select(frame, lists, keep=True)  # apart, so that text is split once
        elements = {f"_element{i}": items for i, items in enumerate(lists)}
        return self.engine.unnest(frame, elements, INDEX).drop(*lists)

    def over(self, frame: Frame, carried: Collection[str], store: Store | None = None) -> "View":
        """The same columns, over some rows of `nesting.frame`, or those unnested."""
        stage = copy(self)
        stage._frame, stage.carried = frame, tuple(carried)
        stage._store, stage.parsed = store, store is not None
        return stage

    def read(self, names: Sequence[str]) -> Frame:
        assert self._frame is not None
        columns = {self.alias(name): self._places[name].sql for name in names}
        return self.engine.select(self._frame, columns | {name: name for name in self.carried})

    def alias(self, name: str) -> str:
        return f"v{self.names.index(name)}"

    def untyped(self, name: str) -> bool:
        return self._places[name].untyped

    def store(self, typed: Frame) -> Frame:
        return self._store(typed) if self._store else typed

    def shown_decimal(self) -> str | None:
        return self.nesting.table.shown_decimal()

    def locate(self, name: str, value: str) -> str:
        is_whole = not (self._places[name].path.steps or self.is_unnested(name))
        return self.nesting.table.locate(name, value) if is_whole else self.title

    def _is_text(self, path: Path) -> bool:
        return self.nesting.is_json[path.root] or isinstance(path.steps[-1], Either)

    def _open(self, column: Column, unnest: Unnest) -> None:
        nesting, element = self.nesting, f"_element{len(self.lists)}"
        name = nesting.find(column.name)
        if name is None or (name not in nesting.lists and name not in self._places):
            hint = suggest(column.name, [*nesting.lists, *self._places], "Its columns are")
            raise error(
                "missing-column", f"{self.title} has no list `{column.name}`", column.span, hint
            )
        if path := nesting.lists.get(name):
            self.lists[name] = _Place(path, nesting.sql(path), True)
            self._places.pop(name, None)
            inner = {
                n: _Place(p, follow(self.engine, element, p.split()[1]), self._is_text(p), True)
                for n, p in nesting.values.items()
                if p.inside == name
            }
        else:
            whole, self.packed = self._places[name], True
            path = whole.path
            self.lists[name] = _Place(path, self._split(whole.sql, unnest.separator), True)
            inner = {name: _Place(path, self.engine.remove(element, _QUOTES), True, True)}
        if unnest.within_pair and name in inner:
            inner |= self._halves(name, inner[name], unnest.within_pair)
        self._places |= inner | {index_of(name): _Place(path, INDEX, False, True)}

    def _split(self, value: str, separator: str) -> str:
        bare = self.engine.remove(f"trim(CAST({value} AS STRING))", _BRACKETS)
        return self.engine.split(f"nullif({bare}, '')", separator)

    def _halves(self, name: str, pair: _Place, mark: str) -> Mapping[str, _Place]:
        """Cut at the last mark, which an id may hold too."""
        engine, text = self.engine, f"CAST({pair.sql} AS STRING)"
        value = engine.remove(text, f"(?s)^.*{re.escape(mark)}")
        key = f"left({text}, length({text}) - length({value}) - {len(mark)})"
        is_pair = f"contains({text}, {engine.text(mark)})"
        halves = {
            "key": f"CASE WHEN {is_pair} THEN {key} ELSE {text} END",
            "value": f"CASE WHEN {is_pair} THEN {value} END",
        }
        return {
            f"{name}.{half}": _Place(pair.path, sql, True, True) for half, sql in halves.items()
        }


def check_packed(nesting: Nesting, unnest: Unnest) -> None:
    """Text that never holds the separator would pass for lists of one."""
    for column in unnest.lists:
        name = nesting.find(column.name)
        if name is None or name not in nesting.table.names or name in nesting.lists:
            continue
        if not len(nesting.first_values(name, unnest.separator)):
            first = [str(value) for value in nesting.first_values(name).to_pylist()[:1]]
            message = f"`{name}` is not a list, and never holds {quote(unnest.separator)}"
            starts = f" It starts: {excerpt(first[0])}" if first else ""
            hint = f'Name what stands between its items: unnest {spell(name)} by ",".{starts}'
            raise error("not-a-list", message, column.span, hint)


def implied_unnest(nesting: Nesting, columns: Iterable[Column]) -> Unnest | None:
    """Of the first list that these names reach into."""
    for column in columns:
        name = nesting.find(indexed(column.name) or column.name) or ""
        path = nesting.lists.get(name) or nesting.values.get(name)
        if path and (items := path.inside):
            return Unnest((Column(items, column.span),))
    return None
