"""Files stacked into one table, by column name, on the embedded engine."""

from collections.abc import Sequence

from kbeval.data.engines.duck import Duck
from kbeval.data.engines.engine import Frame
from kbeval.data.options import Reading
from kbeval.data.sources.delimited import find_line, tail, wrong_encoding
from kbeval.data.sources.files import File, path_columns
from kbeval.data.sources.parts import LONGEST_LINE, Part, find_parts
from kbeval.data.sources.table import Table, excerpt, folded
from kbeval.model.errors import error
from kbeval.model.text import count

CUT_OFF = "cut off at the end of the file"
TOTAL = "a total under the table"
_HELD_BYTES = 500e6  # of text; more goes to a file, which is slower but takes no memory
_COMPRESSION = 10  # compressed formats hold about this many times their size
_FAULTS = {
    "TOO MANY COLUMNS": "has more fields than the header",
    "MISSING COLUMNS": "has fewer fields than the header",
    "UNQUOTED VALUE": "has a quote that is not closed, or text after one",
    "LINE SIZE OVER MAXIMUM": f"is longer than {LONGEST_LINE / 1e6:g} MB",
}


class FileTable(Table):
    engine: Duck

    def __init__(self, files: list[File], reading: Reading, duck: Duck) -> None:
        super().__init__(duck, [str(file.path) for file in files], [])
        self._parts = find_parts(files, reading, duck, self.notes)
        if not self._parts:
            raise error("empty-log", f"{self.title} is empty")
        self.parsed = any(part.format != "parquet" for part in self._parts)
        self.decimal_comma_likely = any(p.layout and p.layout.delimiter == ";" for p in self._parts)
        for part in self._parts:
            known = set(map(folded, self.names))
            self.names += [name for name, _ in part.columns if folded(name) not in known]
        if totals := sum(part.totals for part in self._parts):
            self.left_out[TOTAL] = totals
        self._files = files
        self.add_path_columns(path_columns(files))

    def read(self, names: Sequence[str]) -> Frame:
        selects = []
        for part in self._parts:
            columns = (f"{self._column(part, name)} AS {self.alias(name)}" for name in names)
            selects.append(f"SELECT {', '.join(columns)} FROM {part.scan}")
        return self.engine.query(" UNION ALL BY NAME ".join(selects))

    def store(self, typed: Frame) -> Frame:
        plain = (file.format in ("text", "json") and not file.gzipped for file in self._files)
        size = sum(file.path.stat().st_size for file in self._files)
        size *= 1 if all(plain) else _COMPRESSION
        return self.engine.hold(typed) if size < _HELD_BYTES else self.engine.store(typed)

    def check_scan(self) -> None:
        texts = [part for part in self._parts if part.layout]
        if not texts:
            return
        files = {
            str(path.absolute()): (file, path)
            for part in texts
            for file, path in zip(part.files, part.paths, strict=True)
        }
        rejected = self.engine.connection.sql(
            f"""SELECT file_path, line, min(error_type::VARCHAR), trim(min(csv_line), e'\\r\\n')
            FROM reject_errors JOIN reject_scans USING (scan_id, file_id)
            WHERE file_path IN {self.engine.texts(list(files))}
                AND NOT regexp_full_match(csv_line, '[\\s,;|"\\x1a]*')
            GROUP BY ALL ORDER BY ALL"""
        ).fetchall()
        for name, line, fault, text in rejected:
            file, path = files[name]
            place = f"line {line} of {file.path}"
            if fault == "INVALID ENCODING":
                raise wrong_encoding(place)
            last = tail(path).replace(b"\r", b"\n").rpartition(b"\n")[2]
            if fault == "TOO MANY COLUMNS" or last != text.encode():
                hint = f"Mend or remove it. It starts: {excerpt(text)}"
                raise error("broken-row", f"{place} {_FAULTS.get(fault, 'is broken')}", hint=hint)
            note = f"The last line of {file.path} is cut off, and was left out."
            if note in self.notes:  # so an earlier line is broken in the same way
                raise error("broken-row", f"{file.path} has several lines with too few fields")
            self.notes.append(note)
            self.left_out[CUT_OFF] = self.left_out.get(CUT_OFF, 0) + 1

    def locate(self, name: str, value: str) -> str:
        for part in self._parts:
            places = [i for i, (own, _) in enumerate(part.columns) if folded(own) == folded(name)]
            for file, path in zip(part.files, part.paths, strict=True):
                line = part.layout and places and find_line(path, part.layout, places[0], value)
                if line:
                    return f"line {line} of {file.path}"
        return self.title

    def _column(self, part: Part, name: str) -> str:
        if name in self.from_path:
            paths = (file.path for file in self._files)
            values = dict(zip(paths, self.from_path[name], strict=True))
            listed = self.engine.texts([values[file.path] for file in part.files])
            return f"CAST(list_extract({listed}, file_index::BIGINT + 1) AS VARCHAR)"
        found = [sql for own, sql in part.columns if own == name]
        found = found or [sql for own, sql in part.columns if folded(own) == folded(name)]
        if found:
            return found[0]
        where = f"{count(len(part.files), 'file')}, such as {part.files[0].path}"
        note = f"`{name}` is absent from {where}, and counts as missing there."
        if note not in self.notes:
            self.notes.append(note)
        return "NULL"
