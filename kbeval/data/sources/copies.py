"""Each file as DuckDB can read it: itself where possible, or else a copy in the scratch folder."""

import codecs
import shutil
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

import pyarrow as pa

from kbeval.data.engines.duck import Duck
from kbeval.data.options import EVERY_SHEET, NAMED_SHEETS, Reading
from kbeval.data.sources.columnar import copy_arrow
from kbeval.data.sources.delimited import (
    Layout,
    find_layout,
    find_total,
    wrong_encoding,
)
from kbeval.data.sources.files import File, naming
from kbeval.data.sources.formats import compression, open_bytes, open_text
from kbeval.data.sources.lines import survey_lines
from kbeval.data.sources.table import FIRST_ROWS, SOURCE_SHEET, folded
from kbeval.model.errors import error
from kbeval.model.text import shortened

_IN_PLACE = {".gz": "gzip", ".zst": "zstd"}  # DuckDB goes by the suffix


@dataclass(frozen=True)
class Readable:
    file: File
    path: Path
    format: str  # csv, json or parquet
    layout: Layout | None = None
    total: list[str] | None = None  # a last row that sums the table up
    open_line: str = ""  # a last line that has no line end
    uncomputed: frozenset[int] = frozenset()  # the columns of formulas that have no results
    beside: list[str] = field(default_factory=list)  # the sheets of its workbook


def make_readable(file: File, reading: Reading, duck: Duck, notes: list[str]) -> list[Readable]:
    """One for each sheet that is read, and none for an empty file."""
    copier = _Copier(reading, duck, notes)
    try:
        with naming(file):
            return list(getattr(copier, file.format)(file))
    except UnicodeError as cause:
        raise wrong_encoding(str(file), reading.encoding.upper()) from cause


class _Copier:
    """A method for each format."""

    def __init__(self, reading: Reading, duck: Duck, notes: list[str]) -> None:
        self._reading, self._duck, self._notes = reading, duck, notes

    def parquet(self, file: File) -> Iterator[Readable]:
        yield Readable(file, self._unpacked(file.path), "parquet")

    def arrow(self, file: File) -> Iterator[Readable]:
        copy = self._duck.scratch()
        try:
            copy_arrow(self._unpacked(file.path), copy)
        except pa.ArrowException as cause:
            raise error("unreadable-log", f"cannot read {file} as Arrow: {cause}") from cause
        yield Readable(file, copy, "parquet")

    def json(self, file: File) -> Iterator[Readable]:
        path = self._utf8(file.path)
        with open_bytes(path) as start:
            has_mark = start.read(len(codecs.BOM_UTF8)) == codecs.BOM_UTF8
        yield Readable(file, self._recoded(path) if has_mark else path, "json")

    def csv(self, file: File) -> Iterator[Readable]:
        path = self._utf8(file.path)
        layout = find_layout(path, str(file), self._reading.header, self._reading.quotes)
        yield from self._text(file, path, layout, self._reading.quotes)

    def xlsx(self, file: File) -> Iterator[Readable]:
        from kbeval.data.sources.workbook import Workbook, open_workbook

        def names(book: Workbook, sheet: str) -> set[str]:
            book.copy(sheet, head := self._duck.scratch(), FIRST_ROWS)
            layout = find_layout(head, str(file), True, delimiters=",")
            return set(map(folded, layout.header if layout else ())) - {""}

        asked = self._reading.sheet
        with open_workbook(self._unpacked(file.path), str(file)) as book:
            if asked == NAMED_SHEETS:
                asked = None if SOURCE_SHEET in names(book, book.visible[0]) else EVERY_SHEET
            chosen = [asked] if asked and asked != EVERY_SHEET else [book.visible[0]]
            if asked == EVERY_SHEET:
                first = names(book, chosen[0])
                chosen += [sheet for sheet in book.visible[1:] if names(book, sheet) == first]
            copies = {sheet: self._duck.scratch() for sheet in chosen}
            formulas = {sheet: book.copy(sheet, path) for sheet, path in copies.items()}
        self._notes += _unread_sheets(file, asked, chosen, book.visible)
        for sheet, path in copies.items():
            one = replace(file, sheet=sheet)
            layout = find_layout(path, str(one), self._reading.header, delimiters=",")
            for text in self._text(one, path, layout, quotes=True):
                assert text.layout
                below = [cell for cell in formulas[sheet] if cell.line > text.layout.skip]
                places = {cell.place for cell in below if not (text.total and cell.is_last)}
                yield replace(text, uncomputed=frozenset(places), beside=book.visible)

    def _text(
        self, file: File, path: Path, layout: Layout | None, quotes: bool | None
    ) -> Iterator[Readable]:
        if layout is None:
            self._notes.append(
                f"There is nothing in {file}." if file.sheet else f"{file} is empty."
            )
            return
        lines = survey_lines(path, str(file), layout.delimiter, len(layout.header))
        if lines.stray_quote and quotes is None:
            layout = self._unquoted(file, path, layout, lines.stray_quote)
        if lines.mixed_ends or layout.is_wide:
            path = self._recoded(path, blank=layout.delimiter if layout.is_wide else "")
        total, open_line = find_total(lines.tail, layout), lines.tail.rpartition("\n")[2]
        yield Readable(file, path, "csv", layout, total, open_line)

    def _unquoted(self, file: File, path: Path, layout: Layout, line: int) -> Layout:
        """Most writers of tabs quote nothing. With other delimiters it could be either."""
        plain = find_layout(path, str(file), self._reading.header, False, "\t")
        if plain and (plain.delimiter, plain.header) == (layout.delimiter, layout.header):
            return plain
        message = f"line {line} of {file} has a quote that would join several rows into one"
        hint = "Pass --no-quotes if quotes are plain text here, or --quotes if values span lines."
        raise error("stray-quote", message, hint=hint)

    def _utf8(self, path: Path) -> Path:
        if _codec(self._reading.encoding) != "utf-8":
            return self._recoded(path, self._reading.encoding)
        is_in_place = compression(path) == _IN_PLACE.get(path.suffix)
        return path if is_in_place else self._copied(path)

    def _recoded(self, path: Path, encoding: str = "utf-8-sig", blank: str = "") -> Path:
        """As UTF-8, with one kind of line end. Rows of nothing but `blank` become empty lines."""
        target = self._duck.scratch()
        with (
            open_text(path, encoding, None) as text,
            target.open("w", encoding="utf-8", newline="") as copy,
        ):
            if blank:
                copy.writelines(
                    x if x.replace('""', "").strip(f"{blank} \n") else "\n" for x in text
                )
            else:
                shutil.copyfileobj(text, copy)
        return target

    def _unpacked(self, path: Path) -> Path:
        return self._copied(path) if compression(path) else path

    def _copied(self, path: Path) -> Path:
        target = self._duck.scratch()
        with open_bytes(path) as contents, target.open("wb") as copy:
            shutil.copyfileobj(contents, copy)
        return target


def _unread_sheets(file: File, asked: str | None, read: list[str], sheets: list[str]) -> list[str]:
    others = shortened([f"`{sheet}`" for sheet in sheets if sheet not in read], 5)
    if others and asked == EVERY_SHEET:
        return [f"These sheets of {file} have other columns, and were not read: {others}."]
    if others and not asked:
        return [
            f"Only the sheet `{read[0]}` of {file} was read; --sheet picks another, or '*' all."
        ]
    return []


def _codec(encoding: str) -> str:
    try:
        "".encode(encoding)
        return codecs.lookup(encoding).name
    except LookupError as cause:
        hint = "Common ones are utf-8, utf-16, cp1252 and latin-1."
        raise error("unknown-encoding", f"`{encoding}` is not an encoding", hint=hint) from cause
