"""CSV and its kin. The dialect is settled here, and DuckDB is left nothing to guess."""

import csv
import gzip
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import IO

from kbeval.data.sources.headers import (
    NUMBER,
    Row,
    counts_columns,
    filled,
    header_row,
    is_data,
    usual_width,
)
from kbeval.data.sources.table import FIRST_ROWS
from kbeval.model.errors import KbevalError, error

DELIMITERS = ",;\t|"
_HEAD_CHARACTERS = 500_000  # the first rows, even of a file with hundreds of columns
_TAIL_BYTES = 100_000  # the last few rows, even of such a file
_UTF16_CHARACTERS = 100  # UTF-16 shows a zero byte this early; a later one may be in a value
_TOTAL = re.compile(r"(grand )?totals?:?|sum:?", re.IGNORECASE)


@dataclass(frozen=True)
class Layout:
    delimiter: str
    skip: int  # the rows above the data
    header: tuple[str, ...]  # blanks, if the file has none

    @property
    def has_header(self) -> bool:
        return self.skip > 0


def open_bytes(path: Path) -> IO[bytes] | gzip.GzipFile:
    return gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb")


def open_text(path: Path, encoding: str = "utf-8-sig", newline: str | None = "") -> IO[str]:
    return io.TextIOWrapper(open_bytes(path), encoding, newline=newline)


def wrong_encoding(place: str, encoding: str = "UTF-8") -> KbevalError:
    hint = "Name its encoding, as in --encoding cp1252 or --encoding utf-16, or save it as UTF-8."
    return error("wrong-encoding", f"{place} is not {encoding} text", hint=hint)


def find_layout(
    path: Path, name: str, header: bool | None, delimiters: str = DELIMITERS
) -> Layout | None:
    """None for a file with nothing in it."""
    with open_text(path) as text:
        head = text.read(_HEAD_CHARACTERS)
    if "\0" in head[:_UTF16_CHARACTERS]:
        raise wrong_encoding(name)
    if not head.strip(DELIMITERS + ' "\r\n'):
        return None
    if len(head) == _HEAD_CHARACTERS:
        head = head.rpartition("\n")[0] or head
    tables = {delimiter: _rows(head, delimiter) for delimiter in delimiters}
    delimiter = _delimiter(tables)
    rows = tables[delimiter]
    skip = header_row(rows)
    first = rows[skip] if rows else []
    if header is None and counts_columns(first):
        hint = "Say which with --header or --no-header."
        raise error("unclear-header", f"the first row of {name} may be names or data", hint=hint)
    if header is None:
        header = not is_data(first, rows[skip + 1 :])
    if header:
        return Layout(delimiter, skip + 1, tuple(first))
    return Layout(delimiter, 0, ("",) * usual_width(rows))


def find_line(path: Path, layout: Layout, column: int, value: str) -> int | None:
    """The first line that holds this value in this column."""
    with open_text(path) as text:
        reader = csv.reader(text, delimiter=layout.delimiter, skipinitialspace=True)
        try:
            rows = islice(reader, layout.skip, None)
            found = any(len(row) > column and row[column].strip() == value for row in rows)
        except (csv.Error, UnicodeError):
            return None
        return reader.line_num if found else None


def tail(path: Path) -> bytes:
    with open_bytes(path) as file:
        file.seek(max(0, file.seek(0, io.SEEK_END) - _TAIL_BYTES))
        return file.read()


def find_total(path: Path, layout: Layout) -> list[str] | None:
    """The cells of a last row that sums the table up, as spreadsheets add."""
    if path.suffix.lower() == ".gz":  # its end is too dear to reach
        return None
    lines = tail(path).decode(errors="replace").splitlines()
    rows = (row for line in reversed(lines) for row in _rows(line, layout.delimiter))
    upward = ([cell.strip(" \u00a0") for cell in row] for row in rows if filled(row))
    last = next(upward, [])
    labels = [i for i, cell in enumerate(last) if any(map(str.isalpha, cell))]
    if len(last) != len(layout.header) or len(labels) != 1:
        return None
    place = labels[0]
    if any(last[:place]) or not _TOTAL.fullmatch(last[place]):
        return None
    # A label that other rows have too is a value of the column.
    return None if any(row[place : place + 1] == [last[place]] for row in upward) else last


def mixes_line_ends(path: Path) -> bool:
    """As when one system's rows are appended to another's."""
    with open_bytes(path) as file:
        pieces = [file.read(_HEAD_CHARACTERS)]
    if path.suffix.lower() != ".gz":
        pieces.append(tail(path))
    return len({end for piece in pieces for end in re.findall(rb"[^\r\n](\r*\n)", piece)}) > 1


def _rows(head: str, delimiter: str) -> list[Row]:
    def rows() -> Iterator[Row]:
        lines = io.StringIO(head, newline="")
        try:
            yield from csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        except csv.Error:  # a quote that never closes under this delimiter
            return

    return list(islice(rows(), FIRST_ROWS))


def _delimiter(tables: dict[str, list[Row]]) -> str:
    """The one that splits the header and the most rows into equally many cells."""
    best = max(tables, key=lambda delimiter: _fit(tables[delimiter]))
    even = {
        delimiter: rows
        for delimiter, table in tables.items()
        if len(set(map(len, rows := list(filter(filled, table))))) == 1 and len(rows[0]) > 1
    }
    # With no header, a list or a decimal comma in each row splits evenly too.
    bare = {
        delimiter: (delimiter == "\t", sum(bool(NUMBER.fullmatch(cell)) for cell in first))
        for delimiter, (first, *below) in even.items()
        if is_data(first, below)
    }
    return max(bare, key=bare.__getitem__, default=best)


def _fit(rows: list[Row]) -> tuple[bool, int, int]:
    width = usual_width(rows)
    agreeing = [row for row in rows if len(row) == width and filled(row)]
    if width < 2:
        return False, 0, 0
    return not any(map(NUMBER.fullmatch, agreeing[0][1:])), len(agreeing), width
