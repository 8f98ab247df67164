"""A sheet of an Excel workbook, copied to CSV so that it is read like any other export."""

import csv
import warnings
from contextlib import closing
from pathlib import Path
from zipfile import BadZipFile

from openpyxl import load_workbook

from kbeval.model.errors import error, suggest


def copy_sheet(path: Path, sheet: str | None, target: Path) -> list[str]:
    """Returns a note where there were other sheets to choose from."""
    try:
        with (
            warnings.catch_warnings(action="ignore"),  # about styles and extensions
            closing(load_workbook(path, read_only=True, data_only=True)) as book,
        ):
            sheets = {page.title: page for page in book.worksheets}
            visible = [name for name, page in sheets.items() if page.sheet_state == "visible"]
            chosen = sheet or visible[0]
            if chosen not in sheets:
                hint = suggest(chosen, sheets, "Its sheets are")
                raise error("unknown-sheet", f"{path} has no sheet `{chosen}`", hint=hint)
            sheets[chosen].reset_dimensions()  # some writers state them wrongly
            rows = list(sheets[chosen].iter_rows(values_only=True))
    except (BadZipFile, LookupError, ValueError, SyntaxError) as cause:
        raise error("unreadable-log", f"{path} is not an xlsx workbook: {cause}") from cause
    width = max(map(len, rows), default=0)
    with target.open("w", encoding="utf-8", newline="") as text:
        csv.writer(text).writerows([*row, *[None] * (width - len(row))] for row in rows)
    if sheet is None and len(visible) > 1:
        return [f"Only the sheet `{chosen}` of {path} was read; --sheet picks another."]
    return []
