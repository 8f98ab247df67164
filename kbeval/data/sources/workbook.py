"""The sheets of an Excel workbook, copied to CSV so that they are read like any other export."""

import csv
import math
import re
import warnings
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

from openpyxl import load_workbook
from openpyxl.worksheet._reader import FORMULA_TAG, WorkSheetParser

from kbeval.model.errors import error, suggest

_NEAR_COLUMNS = 200  # an empty column further out is dropped: a note in XFD1 makes 16,000 of them
_LAST_ROW = 2**20
_SETTINGS = "xl/workbook.xml"


@dataclass
class Cells:
    """Only those that hold something. Formatting alone can stretch a sheet over billions."""

    rows: dict[int, dict[int, Any]] = field(default_factory=dict)
    formulas: list[tuple[int, int]] = field(default_factory=list)


@dataclass(frozen=True)
class Uncomputed:
    """A formula that was saved without its result."""

    line: int
    place: int  # among the columns of the copy, from 0
    is_last: bool  # in the last row, where totals stand


class Workbook:
    def __init__(self, book: Any, name: str) -> None:
        self._book, self._name = book, name
        self._sheets = {page.title: page for page in book.worksheets}
        self.visible = [n for n, page in self._sheets.items() if page.sheet_state == "visible"]

    def copy(self, sheet: str, target: Path, most_rows: float = math.inf) -> list[Uncomputed]:
        """Each row keeps its number as a line."""
        if sheet not in self._sheets:
            hint = suggest(sheet, self._sheets, "Its sheets are")
            raise error("unknown-sheet", f"{self._name} has no sheet `{sheet}`", hint=hint)
        cells = self._read(self._sheets[sheet], most_rows)
        used = {column for row in cells.rows.values() for column in row}
        columns = sorted(used.union(range(1, min(max(used, default=0), _NEAR_COLUMNS))))
        with target.open("w", encoding="utf-8", newline="") as text:
            writer, above = csv.writer(text), 0
            for number, row in sorted(cells.rows.items()):
                text.write("\r\n" * min(number - above - 1, _LAST_ROW))
                writer.writerow(map(row.get, columns))
                above = number
        places = {column: place for place, column in enumerate(columns)}
        return [
            Uncomputed(row, places[column], row == above) for row, column in self._uncomputed(cells)
        ]

    def _read(self, page: Any, most_rows: float) -> Cells:
        """The parser behind openpyxl's rows, since those lack merged cells and formulas."""
        book, cells = self._book, Cells()
        with page._get_source() as source:
            parser = _Parser(
                source, page._shared_strings, True, book.epoch, book._date_formats,
                book._timedelta_formats,
            )  # fmt: skip
            for number, row in parser.parse():
                if number > most_rows:
                    break
                cells.formulas += [(number, c["column"]) for c in row if c["is_formula"]]
                held = (c for c in row if c["value"] not in (None, "") or c["is_formula"])
                if values := {cell["column"]: cell["value"] for cell in held}:
                    cells.rows[number] = values
        _fill_merged(cells, parser.merged_cells.mergeCell if parser.merged_cells else ())
        return cells

    def _uncomputed(self, cells: Cells) -> list[tuple[int, int]]:
        """Libraries save no result, or 0 for each with a request to compute them on opening."""
        results = {at: cells.rows[at[0]][at[1]] for at in cells.formulas}
        archive = self._book._archive
        settings = archive.read(_SETTINGS) if _SETTINGS in archive.namelist() else b""
        if not any(results.values()) and re.search(rb'fullCalcOnLoad="(1|true)"', settings):
            return cells.formulas
        return [at for at, result in results.items() if result is None]


@contextmanager
def open_workbook(path: Path, name: str) -> Iterator[Workbook]:
    try:
        with (
            warnings.catch_warnings(action="ignore"),  # about styles and extensions
            path.open("rb") as file,  # given a path, openpyxl would insist on its suffix
            closing(load_workbook(file, read_only=True, data_only=True)) as book,
        ):
            yield Workbook(book, name)
    except (BadZipFile, LookupError, ValueError, SyntaxError) as cause:
        raise error("unreadable-log", f"{name} is not an xlsx workbook: {cause}") from cause


class _Parser(WorkSheetParser):  # type: ignore[misc]
    def parse_cell(self, element: Any) -> dict[str, Any]:
        cell: dict[str, Any] = super().parse_cell(element)
        cell["is_formula"] = element.find(FORMULA_TAG) is not None
        if cell["value"] is None and element.get("t") == "str":  # a result that is empty text
            cell["value"] = ""
        return cell


def _fill_merged(cells: Cells, spans: Any) -> None:
    """Downwards only: a title that is spread across the table would pass for its header."""
    numbers = sorted(cells.rows)
    for span in spans:
        value = cells.rows.get(span.min_row, {}).get(span.min_col)
        below = slice(bisect_right(numbers, span.min_row), bisect_right(numbers, span.max_row))
        for number in numbers[below] if value is not None else ():
            cells.rows[number][span.min_col] = value
