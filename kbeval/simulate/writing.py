"""Writes a simulated or exported log to a file."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pyarrow as pa
from pyarrow import compute, csv, parquet

from kbeval.model.errors import error
from kbeval.report.saving import replacing, writing

_DELIMITERS = {".csv": ",", ".tsv": "\t"}
SUFFIXES = (*_DELIMITERS, ".parquet")
# A spreadsheet runs a cell that starts like a formula, quoted or not. A sign before a plain word
# or number, as in `-7` or `@ann`, calls nothing.
_FORMULA = r"^\s*(=|[-+@](?s:.*)[^\pL\pN_.-])"


def check_target(path: Path, *, force: bool = False) -> None:
    """Refuse a path that `write_log` would refuse, before any time is spent on simulating."""
    if path.suffix.lower() not in SUFFIXES:
        hint = f"End its name with one of {', '.join(SUFFIXES)}."
        raise error("unknown-format", f"cannot tell which format `{path}` should have", hint=hint)
    if _exists(path) and not force:
        hint = "Choose another name, or pass --force to replace it."
        raise error("file-exists", f"`{path}` already exists", hint=hint)


def write_log(table: pa.Table, path: Path, *, force: bool = False) -> None:
    """Write in the format that the suffix names. The file appears whole or not at all."""
    check_target(path, force=force)
    target = Path(os.path.expanduser(path))
    if delimiter := _DELIMITERS.get(path.suffix.lower()):
        _refuse_formulas(table, path)
    with writing(path):
        target.parent.mkdir(parents=True, exist_ok=True)
        with replacing(target) as draft:
            if delimiter:
                options = csv.WriteOptions(delimiter=delimiter, quoting_header="none")
                csv.write_csv(table, draft, options)
            else:
                parquet.write_table(table, draft)


def new_file_writer(path: Path) -> Callable[[pa.Table], None]:
    """Checks the path now and writes later. It can't be forced, since the path may be an input."""
    if _exists(path):
        raise error("file-exists", f"`{path}` already exists", hint="Export to another name.")
    check_target(path)
    return partial(write_log, path=path)


def _refuse_formulas(table: pa.Table, path: Path) -> None:
    """Escaping one would change an id, which then matches nothing."""
    for name, column in zip(table.column_names, table.columns, strict=True):
        if column.type in (pa.string(), pa.large_string(), pa.string_view()):
            values = compute.unique(column.cast(pa.large_string()))
            if found := values.filter(compute.match_substring_regex(values, _FORMULA)):
                message = f"a spreadsheet would run the {name} `{found[0]}` as a formula"
                hint = f"Write `{path.with_suffix('.parquet')}` instead, which keeps ids exact."
                raise error("formula-in-export", message, hint=hint)


def _exists(path: Path) -> bool:
    return os.path.lexists(os.path.expanduser(path))
