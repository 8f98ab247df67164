"""Files stacked into one table, by column name, on the embedded engine."""

from collections.abc import Mapping, Sequence
from typing import Any

import duckdb

from kbeval.data.engines.duck import Duck
from kbeval.data.engines.engine import Frame
from kbeval.data.options import Reading
from kbeval.data.sources.copies import Readable, make_readable
from kbeval.data.sources.delimited import find_line, shown_decimal, wrong_encoding
from kbeval.data.sources.files import File, path_columns
from kbeval.data.sources.formats import compression
from kbeval.data.sources.json_lines import with_shapes
from kbeval.data.sources.lines import TOO_LONG
from kbeval.data.sources.parts import find_parts
from kbeval.data.sources.stacking import Stacking
from kbeval.data.sources.table import SOURCE_SHEET, Table, excerpt, folded
from kbeval.model.errors import error
from kbeval.model.text import count

CUT_OFF = "cut off at the end of the file"
TOTAL = "a total under the table"
_HELD_BYTES = 500e6  # of text; more goes to a file, which is slower but takes no memory
_COMPRESSION = 10  # compressed formats hold about this many times their size
_VALUES_IN_JSON = 0.5  # the rest of it is keys
_FAULTS = {
    "TOO MANY COLUMNS": "has more fields than the header",
    "MISSING COLUMNS": "has fewer fields than the header",
    "UNQUOTED VALUE": "has a quote that is not closed, or text after one",
    "LINE SIZE OVER MAXIMUM": TOO_LONG,
}
_UNCOMPUTED = "holds formulas that were saved without their results"


class FileTable(Table):
    engine: Duck

    def __init__(self, files: list[File], reading: Reading, duck: Duck) -> None:
        super().__init__(duck, [str(file.name) for file in files], [])
        readable = [one for file in files for one in make_readable(file, reading, duck, self.notes)]
        self._has_more_sheets = not reading.sheet and any(len(f.beside) > 1 for f in readable)
        self.notes += _without_header(readable)
        self._parts = find_parts(readable, duck)
        if not self._parts:
            is_book = any(file.format == "xlsx" for file in files)
            hint = "If its rows are on another sheet, name it with --sheet." if is_book else ""
            raise error("empty-log", f"{self.title} is empty", hint=hint)
        self._files = [one for part in self._parts for one in part.files]
        self._stacking = Stacking(self._parts, duck)
        self._checked = False
        self.parsed = any(one.format != "parquet" for one in readable)
        self.decimal_comma_likely = any(f.layout and f.layout.delimiter == ";" for f in readable)
        known: set[str] = set()
        for part in self._parts:
            self.names += [name for name, _ in part.columns if folded(name) not in known]
            known.update(folded(name) for name, _ in part.columns)
        if totals := sum(bool(one.total) for one in readable):
            self.left_out[TOTAL] = totals
        self.add_path_columns(path_columns([one.file for one in self._files]))
        if SOURCE_SHEET in self.from_path:
            self.origins[SOURCE_SHEET] = list(dict.fromkeys(s for f in readable for s in f.beside))
        self._uncomputed = {
            folded(part.columns[place][0]): one.file
            for part in self._parts
            for one in part.files
            for place in one.uncomputed
        }
        for name in self.names:
            if file := self._uncomputed.get(folded(name)):
                self.incidental.add(name)
                self.notes.append(f"`{name}` in {file} {_UNCOMPUTED}, and was not read.")

    def read(self, names: Sequence[str]) -> Frame:
        return self._select(names, [part.scan for part in self._parts])

    def store_parsed(self, names: Sequence[str], shapes: Mapping[str, Any]) -> Frame | None:
        scans = [with_shapes(part.scan, shapes, self.engine) for part in self._parts]
        try:
            return self.store(self._select(names, [*filter(None, scans)])) if all(scans) else None
        except duckdb.InvalidInputException:
            return None

    def _select(self, names: Sequence[str], scans: Sequence[str]) -> Frame:
        columns = [self._column(name) for name in names]
        aliases = [self.alias(name) for name in names]
        selects = []
        for scan, *values in zip(scans, *columns, strict=True):
            listed = (f"{value} AS {alias}" for value, alias in zip(values, aliases, strict=True))
            selects.append(f"SELECT {', '.join(listed)} FROM {scan}")
        return self.engine.query(" UNION ALL BY NAME ".join(selects))

    def untyped(self, name: str) -> bool:
        return super().untyped(name) or self._stacking.by_text(name)

    def shown_decimal(self) -> str | None:
        if any(one.file.format != "csv" for one in self._files):
            return None  # a stored number says nothing of how text beside it was typed
        marks = {shown_decimal(one.path, one.layout) for one in self._files if one.layout}
        return marks.pop() if len(marks) == 1 else None

    def store(self, typed: Frame) -> Frame:
        size = sum(
            one.path.stat().st_size
            * (_COMPRESSION if one.format == "parquet" or compression(one.path) else 1)
            * (_VALUES_IN_JSON if one.format == "json" else 1)
            for one in self._files
        )
        return self.engine.hold(typed) if size < _HELD_BYTES else self.engine.store(typed)

    def check_scan(self) -> None:
        texts = {str(one.path.absolute()): one for one in self._files if one.layout}
        if not texts or self._checked:
            return
        self._checked = True
        rejected = self.engine.connection.sql(
            f"""SELECT file_path, line, min(error_type::VARCHAR), trim(min(csv_line), e'\\r\\n')
            FROM reject_errors JOIN reject_scans USING (scan_id, file_id)
            WHERE file_path IN {self.engine.texts(list(texts))}
                AND NOT regexp_full_match(csv_line, '[\\s,;|"\\x1a]*')
            GROUP BY ALL ORDER BY ALL"""
        ).fetchall()
        for path, line, fault, text in rejected:
            file = texts[path].file
            place = f"line {line} of {file}"
            if fault == "INVALID ENCODING":
                raise wrong_encoding(place)
            if fault == "TOO MANY COLUMNS" or text != texts[path].open_line:
                way = "If quotes are plain text in this file, pass --no-quotes. " * ('"' in text)
                hint = f"Mend or remove it. {way}It starts: {excerpt(text)}"
                raise error("broken-row", f"{place} {_FAULTS.get(fault, 'is broken')}", hint=hint)
            note = f"The last line of {file} is cut off, and was left out."
            if note in self.notes:  # so an earlier line is broken in the same way
                raise error("broken-row", f"{file} has several lines with too few fields")
            self.notes.append(note)
            self.left_out[CUT_OFF] = self.left_out.get(CUT_OFF, 0) + 1

    def locate(self, name: str, value: str) -> str:
        for part in self._parts:
            place = part.place(name)
            for one in part.files if place is not None else ():
                if line := one.layout and find_line(one.path, one.layout, place or 0, value):
                    return f"line {line} of {one.file}"
        return self.title

    @property
    def title(self) -> str:
        """A column that is not found may be on another sheet."""
        if self._has_more_sheets:
            return f"the first sheet of {super().title} (--sheet picks another)"
        return super().title

    def _column(self, name: str) -> list[str]:
        """Its SQL in each part."""
        if file := self._uncomputed.get(folded(name)):
            hint = "Open the workbook in a spreadsheet program, and save it again."
            raise error("uncomputed-formula", f"`{name}` in {file} {_UNCOMPUTED}", hint=hint)
        if name in self.from_path:
            values = iter(self.from_path[name])
            lists = (self.engine.texts([next(values) for _ in part.files]) for part in self._parts)
            return [f"CAST(list_extract({x}, file_index::BIGINT + 1) AS VARCHAR)" for x in lists]
        found = [self._stacking.column(number, name) for number in range(len(self._parts))]
        pairs = zip(self._parts, found, strict=True)
        if lacking := [one.file for part, sql in pairs if sql is None for one in part.files]:
            where = f"{count(len(lacking), 'file')}, such as {lacking[0]}"
            note = f"`{name}` is absent from {where}, and counts as missing there."
            if note not in self.notes:
                self.notes.append(note)
        return [sql or "NULL" for sql in found]


def _without_header(files: list[Readable]) -> list[str]:
    """Stacked by name, rows with no names would be missing in every named column."""
    bare = [one.file for one in files if one.layout and not one.layout.has_header]
    named = [one.file for one in files if not one.layout or one.layout.has_header]
    if bare and named:
        message = f"{bare[0]} has no header row, but {named[0]} names its columns"
        hint = "Give every file a header. If all have one, or none, pass --header or --no-header."
        raise error("no-header", message, hint=hint)
    called = "so its columns are called column_1, column_2 and so on"
    return [f"There is no header row in {file}, {called}." for file in bare[:1]]
