"""The pieces of the language that a command line or a Python caller passes on their own."""

import re
from collections.abc import Iterable, Iterator, Sequence

from kbeval.model.expressions import Column
from kbeval.model.quoting import QUOTED, WORD, unquote
from kbeval.model.roles import Derived, Pattern, Source
from kbeval.model.spans import Span
from kbeval.model.specs import Amount
from kbeval.rules.lines import Line
from kbeval.rules.mistakes import refusal
from kbeval.rules.parsing import parse, parse_or_none
from kbeval.rules.values import setting_value, source

# Any other text that does not parse, such as `spend (USD)`, is a column's name.
_COMPUTED = r"[(`]|\w+\(.*\bon\s*:"


def option(flag: str, name: str, value: object) -> Span:
    """The place of `--flag name=value`, for a message to quote."""
    return Line.of_argument(name if value is True else f"{name}={value}", flag).whole


def parse_filter(text: str, origin: str = "--where") -> Derived:
    derived: Derived = parse(Line.of_argument(text, origin), "filter").content
    return derived


def parse_sources(role: str, given: str | Sequence[str], origin: str = "-c") -> tuple[Source, ...]:
    """The right-hand side of a `column` line, where names need no backticks; or literal names."""
    text = given if isinstance(given, str) else ",".join(map(str, given))
    line = Line.of_argument(text, origin, f"{role}=")
    if not text.strip(", "):
        raise refusal("bad-option", line.whole, found=f"{role}=", form="a column after the `=`")
    if not isinstance(given, str):
        return tuple(Column(name, line.whole) for name in dict.fromkeys(map(str, given)))
    sources: list[Source] = []
    for start, piece in _pieces(text):
        part = Line(piece, origin, (line.pieces[0]._replace(indent=len(role) + 1 + start),))
        if items := (parse if re.match(_COMPUTED, piece) else parse_or_none)(part, "sources"):
            sources += map(source, items)
        else:
            sources.append((Pattern if "*" in piece else Column)(piece, part.whole))
    return tuple(dict.fromkeys(sources))


def parse_setting(name: str, given: str | float, origin: str = "--set") -> Amount | str:
    """A number, or else a word, which needs no quotes."""
    text = str(given).lower() if isinstance(given, bool) else str(given).strip()
    line = Line.of_argument(text, origin, f"{name}=")
    if not text:
        raise refusal("bad-option", line.whole, found=f"{name}=", form="a value after the `=`")
    token = parse_or_none(line, "value")
    return setting_value(token) if token else text


def split_columns(flags: Sequence[str]) -> dict[str, str]:
    """Each role of `-c list=id,product=p*,price` with its columns."""
    columns: dict[str, list[str]] = {}
    for flag in flags:
        line = Line.of_argument(flag, "-c")
        role = None
        for start, piece in _pieces(flag) if flag.strip(", ") else [(0, flag)]:
            span = line.span(start, start + len(piece))
            if binding := re.match(rf"({WORD}(?:\.{WORD})*+|(?=`){QUOTED})\s*=\s*", piece):
                role = unquote(binding[1]) if piece[0] == "`" else binding[1]
                if role in columns:
                    raise refusal("duplicate", span, name=role, what="bound", first="an earlier -c")
                columns[role] = [piece[binding.end() :]]
            elif role is None:
                form = "ROLE=COLUMN, as in `-c outcome=clicked`"
                raise refusal("bad-option", span, found=piece, form=form)
            else:
                columns[role].append(piece)
    return {role: ",".join(pieces) for role, pieces in columns.items()}


def split_pairs(flags: Iterable[str], option: str, default: str | None = None) -> dict[str, str]:
    """Each name of `--set margin=1%` or `--given randomised` with its value."""
    pairs: dict[str, str] = {}
    for flag in flags:
        name, equals, value = map(str.strip, flag.partition("="))
        span = Line.of_argument(flag, option).whole
        if not equals:
            if default is None:
                raise refusal("bad-option", span, found=flag, form="NAME=VALUE")
            value = default
        if pairs.setdefault(name, value) != value:
            raise refusal("duplicate", span, name=name, what="set", first=f"an earlier {option}")
    return pairs


def _pieces(text: str) -> Iterator[tuple[int, str]]:
    """What lies between the commas that are outside quotes and brackets, and where it starts."""
    depth = start = 0
    # A quote in the middle of a word is an apostrophe.
    for mark in re.finditer(rf"(?<!\w){QUOTED}|[,()\[\]]|\Z", text):
        if not mark[0] or (mark[0] == "," and depth <= 0):
            piece = text[start : mark.start()]
            if piece.strip():
                yield mark.start() - len(piece.lstrip()), piece.strip()
            start = mark.end()
        else:
            depth += (mark[0] in "([") - (mark[0] in ")]")
