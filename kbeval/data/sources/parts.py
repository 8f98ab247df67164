"""Files as parts of one table. A part is the files that one DuckDB call reads."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

import duckdb

from kbeval.data.engines.duck import Duck
from kbeval.data.sources.columnar import kinds_of, scan_parquet
from kbeval.data.sources.copies import Readable
from kbeval.data.sources.delimited import Layout, wrong_encoding
from kbeval.data.sources.json_lines import scan_json
from kbeval.data.sources.lines import LONGEST_LINE
from kbeval.data.sources.table import folded, header_names
from kbeval.model.errors import error

_MOST_PARTS = 500  # each is a branch of every query
_MOST_REJECTS = 10_000  # broken lines that are kept, so that a wholly broken file fits in memory


@dataclass
class Part:
    files: list[Readable]
    scan: str  # what follows FROM
    columns: list[tuple[str, str]]  # each name, with its SQL

    def place(self, name: str) -> int | None:
        """Of the column with this name, or else with this name in another case."""
        return self._places.get(name, self._places.get(folded(name)))

    @cached_property
    def _places(self) -> dict[str, int]:
        names = list(enumerate(name for name, _ in self.columns))[::-1]
        return {folded(name): i for i, name in names} | {name: i for i, name in names}


def find_parts(files: list[Readable], duck: Duck) -> list[Part]:
    """Files share a part only if they agree in their types, which DuckDB would round to fit."""
    typed = [file for file in files if file.format == "parquet"]
    with _reading(typed):
        kinds = iter(kinds_of([file.path for file in typed], duck) if typed else ())
    alike: dict[object, list[Readable]] = defaultdict(list)
    for file in files:
        alike[next(kinds) if file.format == "parquet" else file.layout].append(file)
    if len(alike) > _MOST_PARTS:
        message = (
            f"the log's files have {len(alike):,} different headers, and may have {_MOST_PARTS}"
        )
        raise error("too-many-headers", message, hint="Export them with the same columns.")
    parts = []
    for group in alike.values():
        with _reading(group):
            parts.append(Part(group, *_scan(group, duck)))
    return [part for part in parts if part.columns]


def _scan(files: list[Readable], duck: Duck) -> tuple[str, list[tuple[str, str]]]:
    if layout := files[0].layout:
        return _scan_text(files, layout, duck)
    scan = scan_json if files[0].format == "json" else scan_parquet
    return scan([file.path for file in files], duck)


def _scan_text(
    files: list[Readable], layout: Layout, duck: Duck
) -> tuple[str, list[tuple[str, str]]]:
    cells = [f"f{i}" for i in range(len(layout.header))]
    types = ", ".join(f"{cell}: 'VARCHAR'" for cell in cells)
    tests = (f"coalesce(trim({cell}), '') = ''" for cell in cells)
    blank = "false" if layout.is_wide else " AND ".join(tests)
    # `cat` repeats the header. Its first cell may carry a byte-order mark.
    named = [(cell, name) for cell, name in zip(cells, layout.header, strict=True) if name.strip()]
    repeat = " AND ".join(f"{cell} = {duck.text(name)}" for cell, name in named[-2:]) or "false"
    quote = duck.text('"' if layout.quotes else "")
    scan = f"""read_csv({duck.paths([file.path for file in files])}, auto_detect = false,
        header = {layout.has_header}, skip = {max(layout.skip - 1, 0)},
        delim = {duck.text(layout.delimiter)}, quote = {quote}, escape = {quote},
        columns = {{{types}}}, hive_partitioning = false, max_line_size = {LONGEST_LINE},
        store_rejects = true, rejects_limit = {_MOST_REJECTS})
        WHERE NOT ({blank}) AND ({repeat}) IS NOT TRUE"""
    for index, file in enumerate(files):
        if file.total:
            pairs = zip(cells, map(duck.text, file.total), strict=True)
            same = " AND ".join(f"coalesce(trim({cell}), '') = {text}" for cell, text in pairs)
            scan += f" AND NOT (file_index = {index} AND {same})"
    return scan, list(zip(header_names(layout.header), cells, strict=True))


@contextmanager
def _reading(files: list[Readable]) -> Iterator[None]:
    """DuckDB names the copy that it read, and not the user's file."""
    try:
        yield
    except (duckdb.OutOfMemoryException, duckdb.InterruptException):
        raise
    except duckdb.Error as cause:
        reason = str(cause).splitlines()[0].partition("Error: ")[2]
        one = next((f for f in files[::-1] if str(f.path.absolute()) in reason), files[0])
        if "UTF" in reason or "byte order mark" in reason:
            raise wrong_encoding(str(one.file)) from cause
        reason = reason.replace(str(one.path.absolute()), str(one.file))
        message = f"cannot read the log as {one.format.title()}: {reason}"
        raise error("unreadable-log", message) from cause
