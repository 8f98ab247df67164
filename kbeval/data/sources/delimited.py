"""CSV and its kin. The dialect is settled here, and DuckDB is left nothing to guess."""

import _csv
import csv
import io
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from kbeval.data.sources.formats import open_text
from kbeval.data.sources.headers import (
    NUMBER,
    Row,
    counts_columns,
    filled,
    header_row,
    is_data,
    usual_width,
)
from kbeval.data.sources.lines import LONGEST_LINE
from kbeval.data.sources.table import FIRST_ROWS
from kbeval.model.errors import KbevalError, error

DELIMITERS = ",;\t|"
_HEAD_CHARACTERS = 500_000  # the first rows, even of a file with hundreds of columns
_WIDE, _MOST_COLUMNS = 1_000, 50_000
_UTF16_CHARACTERS = 100  # about half of them are zero bytes in UTF-16; a few may be in a value
_TOTAL = re.compile(r"(grand )?totals?:?|sum:?", re.IGNORECASE)
# For each decimal mark: a number that is written with it, and one that no other mark explains.
_AMOUNTS = {
    mark: (
        re.compile(rf"[-+]?(\d+|\d{{1,3}}([{other}]\d{{3}})+)([{mark}]\d+)?"),
        re.compile(rf"[{mark}](\d\d?|\d{{4,}})$|^-?0[{mark}]|[{other}].*[{mark}]"),
    )
    for mark, other in ((".", ","), (",", "."))
}


@dataclass(frozen=True)
class Layout:
    delimiter: str
    quotes: bool  # whether they enclose values, or are plain text
    skip: int  # the rows above the data
    header: tuple[str, ...]  # blanks, if the file has none

    @property
    def has_header(self) -> bool:
        return self.skip > 0

    @property
    def is_wide(self) -> bool:
        """Its blank rows are emptied in a copy. A query would take memory for every column."""
        return len(self.header) > _WIDE


def wrong_encoding(place: str, encoding: str = "UTF-8") -> KbevalError:
    hint = "Name its encoding, as in --encoding cp1252 or --encoding utf-16, or save it as UTF-8."
    return error("wrong-encoding", f"{place} is not {encoding} text", hint=hint)


def find_layout(
    path: Path, name: str, header: bool | None, quotes: bool | None = None,
    delimiters: str = DELIMITERS,
) -> Layout | None:  # fmt: skip
    """None for a file with nothing in it."""
    head, quotes = _head(path), quotes is not False
    start = head[:_UTF16_CHARACTERS]
    if 4 * start.count("\0") > len(start):
        raise wrong_encoding(name)
    if not head.strip(DELIMITERS + ' "\r\n'):
        return None
    tables = {delimiter: _rows(head, delimiter, quotes) for delimiter in delimiters}
    delimiter = _delimiter(tables)
    rows = tables[delimiter]
    if not (width := usual_width(rows)):
        message = f"the first row of {name} has a quote that is not closed, or a very long value"
        raise error("broken-row", message, hint="If quotes are plain text here, pass --no-quotes.")
    if width > _MOST_COLUMNS:
        message = f"{name} has {width:,} columns, and a text file may have {_MOST_COLUMNS:,}"
        raise error("too-many-columns", message, hint="Export fewer, or save it as Parquet.")
    skip = header_row(rows)
    first = rows[skip]
    if header is None and counts_columns(first):
        hint = "Say which with --header or --no-header."
        raise error("unclear-header", f"the first row of {name} may be names or data", hint=hint)
    if header is None:
        header = not is_data(first, rows[skip + 1 :])
    if header:
        return Layout(delimiter, quotes, skip + 1, tuple(first))
    return Layout(delimiter, quotes, 0, ("",) * width)


def find_line(path: Path, layout: Layout, column: int, value: str) -> int | None:
    """The first line that holds this value in this column."""
    with open_text(path) as text:
        reader = _reader(text, layout.delimiter, layout.quotes)
        try:
            rows = islice(reader, layout.skip, None)
            found = any(len(row) > column and row[column].strip() == value for row in rows)
        except (csv.Error, UnicodeError):
            return None
        return reader.line_num if found else None


def find_total(tail: str, layout: Layout) -> Row | None:
    """The cells of a last row that sums the table up, as spreadsheets add."""
    lines = reversed(tail.split("\n"))
    rows = (row for line in lines for row in _rows(line, layout.delimiter, layout.quotes))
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


def shown_decimal(path: Path, layout: Layout) -> str | None:
    """The mark in columns of amounts such as 19.99, if the first rows show just one."""
    rows = _rows(_head(path), layout.delimiter, layout.quotes)[layout.skip :]
    shown = set()
    for column in zip(*(row for row in rows if len(row) == len(layout.header)), strict=True):
        values = [cell.strip(" $£¥€₹%") for cell in column if any(map(str.isdigit, cell))]
        for mark, (fits, proves) in _AMOUNTS.items():
            if all(map(fits.fullmatch, values)) and any(map(proves.search, values)):
                shown.add(mark)
    # Among commas, "12,45" is as likely a list.
    return shown.pop() if len(shown) == 1 and layout.delimiter not in shown else None


def _head(path: Path) -> str:
    with open_text(path) as text:
        return text.read(_HEAD_CHARACTERS) + text.readline(LONGEST_LINE)


def _reader(lines: Iterable[str], delimiter: str, quotes: bool) -> "_csv.Reader":
    quoting: Any = csv.QUOTE_MINIMAL if quotes else csv.QUOTE_NONE
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, quoting=quoting)


def _rows(head: str, delimiter: str, quotes: bool) -> list[Row]:
    rows: list[Row] = []
    with suppress(csv.Error):  # a quote that never closes under this delimiter
        rows += islice(_reader(io.StringIO(head, newline=""), delimiter, quotes), FIRST_ROWS)
    return rows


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
