"""One pass over a text file, for the faults by which DuckDB would lose rows without a word."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from kbeval.data.sources.formats import open_text
from kbeval.model.errors import error

LONGEST_LINE = 2_000_000  # bytes; DuckDB sizes its buffers by it
TOO_LONG = f"is longer than {LONGEST_LINE / 1e6:g} MB"
_BLOCK = 250_000  # characters; the last few rows, even of a file with hundreds of columns
_ENOUGH_QUOTES = 1_000  # to show how a file uses them
_NEXT_LINE = re.compile(r"\n*(.*)")


@dataclass(frozen=True)
class Lines:
    mixed_ends: bool  # as when one system's rows are appended to another's
    tail: str
    stray_quote: int  # a line whose quote, if it opened a value, would swallow whole rows; or 0


def survey_lines(path: Path, name: str, delimiter: str, width: int) -> Lines:
    """Reads it to the end, so that a damaged archive shows too."""
    before = block = ""
    strays: Counter[bool] = Counter()
    example = ""
    with open_text(path, "latin-1", None) as text:  # a character for each byte, and no error
        while more := text.read(_BLOCK):
            rest = text.readline(LONGEST_LINE)
            if len(rest) == LONGEST_LINE:
                number = _number(path, lambda line: len(line) == LONGEST_LINE)
                raise error("broken-row", f"line {number} of {name} {TOO_LONG}")
            before, block = block, more + rest
            if strays.total() < _ENOUGH_QUOTES:
                last = before[before.rstrip("\n").rfind("\n") + 1 :]
                for line, is_stray in _open_quotes(last + block, delimiter, width):
                    strays[is_stray] += 1
                    example = example or (line if is_stray else "")
        mixed = isinstance(text.newlines, tuple)
    stray = strays[True] > strays[False] and _number(path, lambda x: x.rstrip("\n") == example)
    return Lines(mixed, (before + block).encode("latin-1").decode(errors="replace"), stray)


def _open_quotes(text: str, delimiter: str, width: int) -> Iterator[tuple[str, bool]]:
    """Each line with a quoted field that does not end in it, and if it and the next are rows."""
    if '"' not in text or (delimiter != "\t" and _quotes_pair_up(text)):
        return
    mark = re.escape(delimiter)
    opening = rf'"(?<![^{mark}\n]")(?!(?:[^"\n]++|"")*+" *(?:{mark}|$))'
    for found in islice(re.finditer(opening, text, re.MULTILINE), _ENOUGH_QUOTES):
        start, end = text.rfind("\n", 0, found.start()) + 1, text.find("\n", found.start())
        below = _NEXT_LINE.match(text, end) if end > 0 else None
        if below and below[1]:
            unquoted = f"{text[start : found.start()]}'{text[found.end() : end]}"
            yield text[start:end], all(_is_row(x, delimiter, width) for x in (unquoted, below[1]))


def _quotes_pair_up(text: str) -> bool:
    """Within each line. This is many times quicker than a search, where every value is quoted."""
    others = bytes(set(range(256)) - set(b'"\n'))
    marks = text.encode("latin-1").translate(None, others)
    return marks.count(b'"') == 2 * marks.count(b'""')


def _is_row(line: str, delimiter: str, width: int) -> bool:
    if line.count(delimiter) == width - 1:
        return True
    try:
        return len(next(csv.reader([line], delimiter=delimiter))) == width
    except csv.Error:
        return False


def _number(path: Path, test: Callable[[str], bool]) -> int:
    """Of the first line that passes. Lines are not counted on the way, as that costs most."""
    with open_text(path, "latin-1", None) as text:
        lines = enumerate(iter(lambda: text.readline(LONGEST_LINE), ""), 1)
        return next((number for number, line in lines if test(line)), 0)
