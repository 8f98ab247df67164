"""Cuts a file into statements, so that a fault in one does not hide those in the next."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from kbeval.model.quoting import QUOTED, QUOTES
from kbeval.model.spans import Span

_ROW = re.compile(r"([^\r\n]*+)(?:\r\n?|\n|\Z)")
_MARK = re.compile(rf"{QUOTED}|[{QUOTES}].*|[#()\[\]]")
# No continuation starts like this, so a bracket that is still open here was never closed.
_OPENING = (
    r"(?i)if\b|(include|scenarios|condition|always|given|column|role|set|caveat)"
    r"\s+(?!(and|or|is|in|not\s+in)\b)[\w\"`]"
)


class Piece(NamedTuple):
    """The part of a statement that is on one row of its file."""

    offset: int  # in the statement's text
    number: int
    indent: int
    row: str


class Line(NamedTuple):
    """One statement: its rows joined, without comments."""

    text: str
    file: str
    pieces: tuple[Piece, ...]

    @classmethod
    def of_argument(cls, text: str, origin: str, prefix: str = "") -> "Line":
        """A value from the command line, which messages quote after `prefix`."""
        return cls(text, origin, (Piece(0, 1, len(prefix), prefix + text),))

    def span(self, start: int, end: int) -> Span:
        """Where `text[start:end]` is, up to the end of the row that it starts on."""
        following = bisect_right(self.pieces, start, key=lambda piece: piece.offset)
        if following < len(self.pieces):
            end = min(end, self.pieces[following].offset - 1)
        offset, number, indent, row = self.pieces[following - 1]
        return Span(self.file, number, start - offset + indent + 1, end - start, row)

    @property
    def whole(self) -> Span:
        return self.span(0, len(self.text))


def split_lines(text: str, file: str) -> Iterator[Line]:
    """A statement goes on while a bracket is open, and after a row that ends with a comma."""
    parts: list[str] = []
    pieces: list[Piece] = []
    depth = offset = 0
    for number, match in enumerate(_ROW.finditer(text), 1):
        row = match[1]
        code, opened = _without_comment(row)
        if not (part := code.strip()):
            continue
        continues = parts and (depth > 0 or parts[-1].endswith(","))
        if parts and (not continues or re.match(_OPENING, part)):
            yield Line(" ".join(parts), file, tuple(pieces))
            parts, pieces, depth, offset = [], [], 0, 0
        parts.append(part)
        pieces.append(Piece(offset, number, len(code) - len(code.lstrip()), row))
        offset += len(part) + 1
        depth += opened
    if parts:
        yield Line(" ".join(parts), file, tuple(pieces))


def _without_comment(row: str) -> tuple[str, int]:
    """The code on a row, and how many more brackets it opens than it closes."""
    opened = 0
    for mark in _MARK.finditer(row):
        if mark[0] == "#":
            return row[: mark.start()], opened
        opened += (mark[0] in "([") - (mark[0] in ")]")
    return row, opened
