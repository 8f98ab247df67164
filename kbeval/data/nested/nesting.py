"""What lies inside a table's columns. It is looked into only where a name asks for it."""

from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Any, NamedTuple

from kbeval.data.engines.engine import Frame
from kbeval.data.nested.exploring import as_objects, walk
from kbeval.data.nested.paths import Path, follow, shape_of
from kbeval.data.sources.table import Table, folded
from kbeval.data.types.forms import NO_TEXT
from kbeval.model.shaping import indexed

FIRST_VALUES = 2_000
_NOTHING = (*NO_TEXT, "NA", "[]", "{}")


class Inside(NamedTuple):
    values: list[str]  # those outside any list
    lists: dict[str, list[str]]  # each list with the values of its elements; not keys and values
    variety: dict[str, int]  # how many different elements each list's first 500 are


class Nesting:
    """Shared by the rows and the events that come from one table, so that it is read once."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self.values: dict[str, Path] = {}  # the plain values, by name
        self.lists: dict[str, Path] = {}  # each leads to the list's elements
        self.is_json: dict[str, bool] = {}  # for each column that was looked into
        self._objects: dict[str, list[Any]] = {}
        self._columns = {folded(name): name for name in reversed(table.names)}
        self._needed: dict[Path, None] = {}
        self._stored: Frame | None = None

    def explore(self, name: str, whole: bool = False) -> None:
        """Looks into the column that a dotted name or pattern starts with, or is if `whole`."""
        if items := indexed(name):
            name, whole = items, True
        key = folded(name)
        if key in self._columns:
            roots = [self._columns[key]] if whole else []
        else:
            starts = [key[:at].replace("[", "[[]") for at, sign in enumerate(key) if sign == "."]
            roots = [n for k, n in self._columns.items() if any(fnmatchcase(k, s) for s in starts)]
        for root in roots:
            if root not in self.is_json:
                self.learn(root, self.first_values(root))
            if self._objects[root] and not self.find(name) and not {"*", "?"} & set(name):
                # It may first come late in the log.
                self.learn(root, self.first_values(root, name.rpartition(".")[2]))

    def find(self, name: str) -> str | None:
        known = (*self.table.names, *self.values, *self.lists)
        return (
            name if name in known else next((n for n in known if folded(n) == folded(name)), None)
        )

    def inside(self) -> Inside:
        def within(items: str | None) -> list[str]:
            return [name for name, path in self.values.items() if path.inside == items]

        keyed = {name.rpartition(".")[0] for name in within(None)}
        lists = {name: within(name) for name in self.lists if name not in keyed}
        return Inside(within(None), lists, {name: self.lists[name].variety for name in lists})

    def learn(self, root: str, column: Any) -> None:
        """Names what these values of a column hold, an Arrow array of them."""
        objects, is_json = as_objects(column)
        if self.is_json.setdefault(root, is_json) == is_json:
            self._objects.setdefault(root, []).extend(objects)
        for name, path, is_plain in walk(root, Path(root), self._objects[root]):
            if name == path.inside:
                self.lists[name] = path
            if is_plain and (name == root or folded(name) not in self._columns):
                self.values[name] = path

    def first_values(self, root: str, holding: str = "") -> Any:
        """As an Arrow column, without the missing ones."""
        engine, column = self.table.engine, self.table.alias(root)
        text = f"CAST({column} AS STRING)"
        test = " AND ".join(f"{text} <> {engine.text(word)}" for word in _NOTHING)
        if holding:
            test = f"contains(lower({text}), {engine.text(holding.lower())})"
        marked = engine.select(self.table.read([root]), {"_kept": test}, keep=True)
        return engine.arrow(marked.filter("_kept").select(column).head(FIRST_VALUES))[column]

    def need(self, paths: Iterable[Path]) -> None:
        """All that will be read must be named before `frame` is."""
        self._needed |= dict.fromkeys(paths)

    def sql(self, path: Path) -> str:
        """Over `frame`: the value, or the list if the path goes through one."""
        if not path.steps:
            return self.table.alias(path.root)
        steps = path.split()[0] if path.inside else path.steps
        return follow(self.table.engine, self._opened(path.root), steps)

    @cached_property
    def frame(self) -> Frame:
        table, alias = self.table, self.table.alias
        roots = list(dict.fromkeys(path.root for path in self._needed))
        whole = {path.root for path in self._needed if not path.steps}
        opened = {path.root for path in self._needed if path.steps}
        columns = {alias(root): alias(root) for root in roots if root in whole}
        shapes = {root: self._shape(root, True) for root in roots if root in opened}
        if (
            shapes
            and not whole & opened
            and (stored := table.store_parsed(roots, shapes)) is not None
        ):
            self._stored = stored
            return table.engine.select(
                stored, columns | {self._opened(r): alias(r) for r in shapes}
            )
        columns |= {self._opened(root): self._parsed(root) for root in shapes}
        frame = table.engine.select(table.read(roots), columns)
        if table.parsed or any(self.is_json[root] for root in opened):
            frame = self._stored = table.store(frame)
            table.check_scan()
        return frame

    def release(self) -> None:
        if self._stored is not None:
            self.table.engine.release(self._stored)

    def _shape(self, root: str, typed: bool = False) -> Any:
        return shape_of((path for path in self._needed if path.root == root), typed)

    def _opened(self, root: str) -> str:
        return f"{self.table.alias(root)}_opened"

    def _parsed(self, root: str) -> str:
        column = self.table.alias(root)
        if not self.is_json[root]:
            return column
        shape = self._shape(root)
        start = "[" if isinstance(shape, list) else "{"  # anything else, such as `NULL`, is missing
        text = f"CASE WHEN {column} LIKE '{start}%' THEN {column} END"
        return self.table.engine.parse_json(text, shape)
