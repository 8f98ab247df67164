"""Cuts a file into statements, so that a fault in one does not hide those in the next."""

from bisect import bisect_right
from collections.abc import Iterator
from functools import cache
from itertools import groupby
from operator import attrgetter
from pkgutil import get_data
from typing import NamedTuple

from lark import Lark, Token
from lark.lark import PostLex

from kbeval.model.spans import Span

_BREAKS = ("BREAK", "HARD_BREAK")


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


class _Joiner(PostLex):
    """A statement goes on while a bracket is open, and after a row that ends with a comma."""

    def process(self, stream: Iterator[Token]) -> Iterator[Token]:
        depth, last = 0, ""
        for token in stream:
            if token.type == "BREAK" and (depth > 0 or last.rstrip().endswith(",")):
                continue
            if token.type in _BREAKS:
                depth = 0
            elif token.type != "CODE":
                depth += 1 if token.type == "OPEN" else -1
            last = token
            yield token


@cache
def _lexer() -> Lark:
    grammar = get_data("kbeval.grammar", "lines.lark") or b""
    return Lark(grammar.decode(), parser=None, lexer="basic", postlex=_Joiner())


def split_lines(text: str, file: str) -> Iterator[Line]:
    text = text.replace("\r\n", "\n").replace("\r", "\n")  # Lark counts rows by "\n" alone
    rows = text.split("\n")
    for is_break, tokens in groupby(_lexer().lex(text), lambda token: token.type in _BREAKS):
        if is_break:
            continue
        parts, pieces, offset = [], [], 0
        for number, code in groupby(tokens, attrgetter("line")):
            row = rows[number - 1]
            parts.append("".join(code).rstrip())
            pieces.append(Piece(offset, number, len(row) - len(row.lstrip()), row))
            offset += len(parts[-1]) + 1
        yield Line(" ".join(parts), file, tuple(pieces))
