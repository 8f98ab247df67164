"""Rows as a source holds them, before any column has been given a type."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

from kbeval.data.engines.engine import Engine, Frame

SOURCE_FILE, SOURCE_SHEET = ORIGINS = "source_file", "source_sheet"
FIRST_ROWS = 200  # enough to show a header and the usual form of a value, and quick to read
_EXCERPT = 80  # characters; about a line of a message
_BREAK = re.compile(r"\s*[\r\n]\s*")


class Table(ABC):
    """Text files, Parquet files or a frame."""

    parsed = False  # whether each scan parses text, so that it should be scanned once
    decimal_comma_likely = False
    telling: frozenset[str] = frozenset()  # the origins that fill a role, and so tell rows apart
    carried: tuple[str, ...] = ()  # further columns of `read`, which conversion passes on

    def __init__(self, engine: Engine, sources: Sequence[str], names: Sequence[str]) -> None:
        self.engine = engine
        self.sources = tuple(sources)
        self.names = list(names)
        self.from_path: dict[str, list[str | None]] = {}  # columns with one value for each file
        self.origins: dict[str, list[str]] = {}  # by their column, the files and the sheets
        self.nested: set[str] = set()  # values inside columns, which only a dotted pattern finds
        self.notes: list[str] = []
        self.left_out: dict[str, int] = {}

    @abstractmethod
    def read(self, names: Sequence[str]) -> Frame:
        """These columns, each under its `alias`."""

    def alias(self, name: str) -> str:
        return f"c{self.names.index(name)}"

    def untyped(self, name: str) -> bool:
        """Whether the source leaves it open if this column's text means a number or a time."""
        return name not in ORIGINS if name in self.from_path else self.parsed

    def add_path_columns(self, columns: Mapping[str, list[str | None]]) -> None:
        """A column that the files hold themselves comes first."""
        known = set(map(folded, self.names))
        self.from_path = {name: v for name, v in columns.items() if folded(name) not in known}
        self.names += self.from_path
        if SOURCE_FILE in self.from_path:
            self.origins[SOURCE_FILE] = list(filter(None, self.from_path[SOURCE_FILE]))

    @cached_property
    def incidental(self) -> set[str]:
        """Columns that patterns skip: the file's name, and an index, the one with no name."""
        own = [name for name in self.names if name not in self.from_path]
        unnamed = {name for i, name in enumerate(own, 1) if name == _unnamed(i)}
        return set(ORIGINS) | (unnamed if len(unnamed) < len(own) else set())

    def store(self, typed: Frame) -> Frame:
        """Computes a frame made from `read`, once."""
        return self.engine.store(typed)

    def store_parsed(self, names: Sequence[str], shapes: Mapping[str, Any]) -> Frame | None:
        """`read` and `store`, with these columns' JSON parsed in the same pass as the file.

        None where the source can't, or a value does not fit its shape.
        """
        return None

    def check_scan(self) -> None:  # noqa: B027
        """After a scan of a parsed table: refuses or counts the lines that were not rows."""

    def shown_decimal(self) -> str | None:
        """The mark in its other columns, for numbers that could have either."""
        return None

    def locate(self, name: str, value: str) -> str:
        """Where a value first stands, for a message."""
        return self.title

    @property
    def title(self) -> str:
        first, *others = self.sources
        return f"{first} and {len(others):,} more" if others else first


def folded(name: str) -> str:
    """Names match whatever their case and padding."""
    return " ".join(name.split()).casefold()


def excerpt(text: str) -> str:
    return text.strip()[:_EXCERPT]


def renamed(call: str, names: Sequence[str]) -> tuple[str, list[tuple[str, str]]]:
    """A scan and each name's SQL, in which a column called `file_index` can't hide DuckDB's."""
    cells = [f"f{i}" for i in range(len(names))]
    return f"{call} AS files({', '.join(cells)})", list(zip(names, cells, strict=True))


def _unnamed(number: int) -> str:
    return f"column_{number}"


def header_names(header: Iterable[object]) -> list[str]:
    """Trimmed, on one line, and with a name where one lacks. A repeated name stays repeated."""
    return [_BREAK.sub(" ", str(x).strip()) or _unnamed(i) for i, x in enumerate(header, 1)]
