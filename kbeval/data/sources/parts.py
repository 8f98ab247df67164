"""Files of each format as parts of one table. A part is the files that one DuckDB call reads."""

import codecs
import shutil
from dataclasses import dataclass, field
from pathlib import Path

import duckdb

from kbeval.data.engines.duck import Duck
from kbeval.data.options import Reading
from kbeval.data.sources.delimited import (
    Layout,
    find_layout,
    find_total,
    mixes_line_ends,
    open_text,
    wrong_encoding,
)
from kbeval.data.sources.files import File
from kbeval.data.sources.json_lines import scan_json
from kbeval.data.sources.table import header_names
from kbeval.model.errors import error

LONGEST_LINE = 2_000_000  # bytes; DuckDB sizes its buffers by it
_MOST_REJECTS = 10_000  # broken lines that are kept, so that a wholly broken file fits in memory


@dataclass
class Part:
    format: str
    layout: Layout | None = None
    files: list[File] = field(default_factory=list)
    paths: list[Path] = field(default_factory=list)  # each file, or its copy as UTF-8 text
    columns: list[tuple[str, str]] = field(default_factory=list)  # each name, with its SQL
    scan: str = ""  # what follows FROM
    totals: int = 0  # the rows of totals that the scan leaves out


def find_parts(files: list[File], reading: Reading, duck: Duck, notes: list[str]) -> list[Part]:
    parts: dict[object, Part] = {}
    for file in files:
        try:
            path, layout = _prepare(file, reading, duck, notes)
        except UnicodeError as cause:
            raise wrong_encoding(str(file.path), reading.encoding.upper()) from cause
        except (OSError, EOFError) as cause:
            raise error("unreadable-log", f"cannot read {file.path}: {cause}") from cause
        kind = "text" if file.format == "workbook" else file.format
        if kind == "text" and layout is None:
            notes.append(f"{file.path} is empty.")
            continue
        part = parts.setdefault((kind, layout), Part(kind, layout))
        part.files.append(file)
        part.paths.append(path)
    notes += _without_header(list(parts.values()))
    for part in parts.values():
        try:
            _DESCRIBE[part.format](part, duck)
        except duckdb.Error as cause:
            raise _unreadable(part, cause) from cause
    return [part for part in parts.values() if part.columns]


def _without_header(parts: list[Part]) -> list[str]:
    """Stacked by name, rows with no names would be missing in every named column."""
    bare = [part for part in parts if part.layout and not part.layout.has_header]
    if not bare:
        return []
    path = bare[0].files[0].path
    if named := [part for part in parts if part not in bare]:
        message = f"{path} has no header row, but {named[0].files[0].path} names its columns"
        hint = "Give every file a header. If all have one, or none, pass --header or --no-header."
        raise error("no-header", message, hint=hint)
    return [f"{path} has no header row, so its columns are called column_1, column_2 and so on."]


def _prepare(
    file: File, reading: Reading, duck: Duck, notes: list[str]
) -> tuple[Path, Layout | None]:
    path, name = file.path, str(file.path)
    if file.format == "parquet":
        return path, None
    if file.format == "workbook":
        from kbeval.data.sources.workbook import copy_sheet

        path = duck.scratch(".csv")
        notes += copy_sheet(file.path, reading.sheet, path)
        return path, find_layout(path, name, reading.header, ",")
    if _codec(reading.encoding) != "utf-8" or mixes_line_ends(path):
        path = duck.scratch(file.suffix)
        with (
            open_text(file.path, reading.encoding, None) as text,
            path.open("w", encoding="utf-8", newline="") as copy,
        ):
            shutil.copyfileobj(text, copy)
    return path, find_layout(path, name, reading.header) if file.format == "text" else None


def _codec(encoding: str) -> str:
    try:
        "".encode(encoding)
        return codecs.lookup(encoding).name
    except LookupError as cause:
        hint = "Common ones are utf-8, utf-16, cp1252 and latin-1."
        raise error("unknown-encoding", f"`{encoding}` is not an encoding", hint=hint) from cause


def _text(part: Part, duck: Duck) -> None:
    assert part.layout
    header = part.layout.header
    part.columns = [(name, f"f{i}") for i, name in enumerate(header_names(header))]
    cells = [sql for _, sql in part.columns]
    types = ", ".join(f"{cell}: 'VARCHAR'" for cell in cells)
    blank = " AND ".join(f"coalesce(trim({cell}), '') = ''" for cell in cells)
    # `cat` repeats the header. Its first cell may carry a byte-order mark.
    named = [(cell, name) for cell, name in zip(cells, header, strict=True) if name.strip()][-2:]
    repeat = " AND ".join(f"{cell} = {duck.text(name)}" for cell, name in named) or "false"
    part.scan = f"""read_csv({duck.paths(part.paths)}, auto_detect = false,
        header = {part.layout.has_header}, skip = {max(part.layout.skip - 1, 0)},
        delim = {duck.text(part.layout.delimiter)}, quote = '"',
        escape = '"', columns = {{{types}}}, hive_partitioning = false,
        max_line_size = {LONGEST_LINE}, store_rejects = true, rejects_limit = {_MOST_REJECTS})
        WHERE NOT ({blank}) AND ({repeat}) IS NOT TRUE"""
    for index, path in enumerate(part.paths):
        if total := find_total(path, part.layout):
            pairs = zip(cells, map(duck.text, total), strict=True)
            same = " AND ".join(f"coalesce(trim({cell}), '') = {text}" for cell, text in pairs)
            part.scan += f" AND NOT (file_index = {index} AND {same})"
            part.totals += 1


def _parquet(part: Part, duck: Duck) -> None:
    part.scan = (
        f"read_parquet({duck.paths(part.paths)}, union_by_name = true, hive_partitioning = false)"
    )
    stored = duck.connection.sql(f"FROM {part.scan}").columns
    part.columns = list(zip(header_names(stored), map(_quoted, stored), strict=True))


def _json(part: Part, duck: Duck) -> None:
    part.scan, part.columns = scan_json(part.paths, duck)


_DESCRIBE = {"text": _text, "parquet": _parquet, "json": _json}


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _unreadable(part: Part, cause: duckdb.Error) -> Exception:
    reason = str(cause).splitlines()[0].partition("Error: ")[2]
    if "UTF" in reason or "byte order mark" in reason:
        return wrong_encoding(str(part.files[0].path))
    return error("unreadable-log", f"cannot read the log as {part.format.title()}: {reason}")
