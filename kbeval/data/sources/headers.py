"""Which of a text file's first rows names the columns, if any does."""

import re
from collections import Counter
from collections.abc import Sequence

from kbeval.data.types.forms import NO_VALUE

Row = list[str]

NUMBER = re.compile(r"\s*[-+]?[\d.,]*\d\s*")
_YEAR = re.compile(r"\s*(19|20)\d\d\s*")  # which wide tables use as names


def filled(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row)


def usual_width(rows: list[Row]) -> int:
    widths = Counter(len(row) for row in rows if filled(row))
    return max(widths, key=lambda width: (widths[width], width), default=0)


def header_row(rows: list[Row]) -> int:
    """The first row that is as wide as the data and mostly filled, which a title is not."""
    used = {i: row for i, row in enumerate(rows) if filled(row)}
    reaches = Counter(map(_reach, used.values()))
    usual = max(reaches, key=lambda reach: (reaches[reach], reach), default=0)
    needed = max(usual, min(2, usual_width(rows)))
    first = above = next(iter(used), 0)
    for i, row in used.items():
        named = filled(row[1:]) + 1  # an index has no name
        if _reach(row) >= needed and 2 * named > _reach(row):
            # Where this is data already, the header is a name short.
            short = _reach(rows[above]) >= max(2, usual - 1)
            return above if short and not _names_only(row) else i
        above = i
    return first


def is_data(row: Row, below: list[Row]) -> bool:
    """Whether it holds values like those below it, and no name above a column of figures."""
    others = (other for other in below if len(other) == len(row) and other[1:] != row[1:])
    columns = list(zip(*others, strict=True)) or [()] * len(row)
    cells = []
    for cell, column in zip(row, columns, strict=True):
        if _is_present(cell):
            cells.append((cell, list(filter(_is_present, column))))
            if _is_name(*cells[-1]):
                return False
    if all(NUMBER.fullmatch(cell) for cell in row if cell.strip()):
        return True
    return any(_is_figure(*pair) for pair in cells)


def counts_columns(row: Row) -> bool:
    """0, 1, 2 is a row of data, or the header that pandas gives to columns with no name."""
    cells = [cell.strip() for cell in row if cell.strip()]
    return bool(cells) and cells == list(map(str, range(len(cells))))


def _is_present(cell: str) -> bool:
    return cell.strip().lower() not in NO_VALUE


def _shape(cell: str) -> str:
    """U12 and U345 have the same."""
    return re.sub(r"\d+", "9", cell.strip())


def _is_name(cell: str, column: Sequence[str]) -> bool:
    if not column or NUMBER.fullmatch(cell) or _shape(cell) in map(_shape, column):
        return False
    if "9" in _shape(cell):
        return all(map(NUMBER.fullmatch, column))
    return all("9" in _shape(value) for value in column)


def _is_figure(cell: str, column: Sequence[str]) -> bool:
    if NUMBER.fullmatch(cell):
        return not _YEAR.fullmatch(cell)
    return "9" in _shape(cell) and _shape(cell) in map(_shape, column)


def _reach(row: Row) -> int:
    """How far its filled cells go."""
    return max((i for i, cell in enumerate(row, 1) if cell.strip()), default=0)


def _names_only(row: Row) -> bool:
    return not any(re.match(r"\s*[-+]?\d", cell) for cell in row)
