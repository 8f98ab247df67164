"""CSV and its kin. The dialect is settled here, and DuckDB is left nothing to guess."""

import csv
import gzip
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import IO

from kbeval.data.sources.table import FIRST_ROWS
from kbeval.model.errors import KbevalError, error

DELIMITERS = ",;\t|"
_HEAD_CHARACTERS = 500_000  # the first rows, even of a file with hundreds of columns
_TAIL_BYTES = 100_000  # the last few rows, even of such a file
_UTF16_CHARACTERS = 100  # UTF-16 shows a zero byte this early; a later one may be in a value
_NUMBER = re.compile(r"\s*[-+]?[\d.,]*\d\s*")
_TOTAL = re.compile(r"(grand )?totals?:?|sum:?", re.IGNORECASE)


@dataclass(frozen=True)
class Layout:
    delimiter: str
    skip: int  # the rows above the header
    header: tuple[str, ...]


def open_bytes(path: Path) -> IO[bytes] | gzip.GzipFile:
    return gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb")


def open_text(path: Path, encoding: str = "utf-8-sig", newline: str | None = "") -> IO[str]:
    return io.TextIOWrapper(open_bytes(path), encoding, newline=newline)


def wrong_encoding(place: str, encoding: str = "UTF-8") -> KbevalError:
    hint = "Name its encoding, as in --encoding cp1252 or --encoding utf-16, or save it as UTF-8."
    return error("wrong-encoding", f"{place} is not {encoding} text", hint=hint)


def find_layout(path: Path, name: str, delimiters: str = DELIMITERS) -> Layout | None:
    """None for a file with nothing in it."""
    with open_text(path) as text:
        head = text.read(_HEAD_CHARACTERS)
    if "\0" in head[:_UTF16_CHARACTERS]:
        raise wrong_encoding(name)
    if not head.strip(DELIMITERS + ' "\r\n'):
        return None
    tables = {delimiter: _rows(head, delimiter) for delimiter in delimiters}
    delimiter = max(tables, key=lambda candidate: _fit(tables[candidate]))
    rows = tables[delimiter]
    skip = _header_row(rows)
    header = rows[skip] if rows else []
    if all(_NUMBER.fullmatch(cell) for cell in header if cell.strip()):
        hint = "Add a first line that names the columns."
        raise error("no-header", f"{name} has no header row", hint=hint)
    return Layout(delimiter, skip, tuple(header))


def find_line(path: Path, layout: Layout, column: int, value: str) -> int | None:
    """The first line that holds this value in this column."""
    with open_text(path) as text:
        reader = csv.reader(text, delimiter=layout.delimiter, skipinitialspace=True)
        try:
            rows = islice(reader, layout.skip + 1, None)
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
    upward = ([cell.strip(" \u00a0") for cell in row] for row in rows if _filled(row))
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


def _rows(head: str, delimiter: str) -> list[list[str]]:
    def rows() -> Iterator[list[str]]:
        lines = io.StringIO(head, newline="")
        try:
            yield from csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        except csv.Error:  # a quote that never closes under this delimiter
            return

    return list(islice(rows(), FIRST_ROWS))


def _filled(row: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _usual_width(rows: list[list[str]]) -> int:
    widths = Counter(len(row) for row in rows if _filled(row))
    return max(widths, key=lambda width: (widths[width], width), default=0)


def _fit(rows: list[list[str]]) -> tuple[bool, int, int]:
    """The right delimiter splits the header and the most rows into equally many cells."""
    width = _usual_width(rows)
    agreeing = [row for row in rows if len(row) == width and _filled(row)]
    if width < 2:
        return False, 0, 0
    return not any(map(_NUMBER.fullmatch, agreeing[0][1:])), len(agreeing), width


def _reach(row: list[str]) -> int:
    """How far its filled cells go."""
    return max((i for i, cell in enumerate(row, 1) if cell.strip()), default=0)


def _header_row(rows: list[list[str]]) -> int:
    """The first row that is as wide as the data and mostly filled, which a title is not."""
    filled = {i: row for i, row in enumerate(rows) if _filled(row)}
    reaches = Counter(map(_reach, filled.values()))
    usual = max(reaches, key=lambda reach: (reaches[reach], reach), default=0)
    needed = max(usual, min(2, _usual_width(rows)))
    first = above = next(iter(filled), 0)
    for i, row in filled.items():
        named = _filled(row[1:]) + 1  # an index has no name
        if _reach(row) >= needed and 2 * named > _reach(row):
            # Where this is data already, the header is a name short.
            short = _reach(rows[above]) >= max(2, usual - 1)
            return above if short and not _names_only(row) else i
        above = i
    return first


def _names_only(row: list[str]) -> bool:
    return not any(re.match(r"\s*[-+]?\d", cell) for cell in row)
