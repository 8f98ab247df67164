"""Runs the grammar on one statement, and says in plain words why it does not fit."""

import unicodedata
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from lark import Lark, UnexpectedToken
from lark.lexer import Lexer

from kbeval import grammar
from kbeval.language.building import Builder
from kbeval.language.lines import Line
from kbeval.language.mistakes import FORMS, SYNTAX, refusal
from kbeval.language.quoting import RESERVED
from kbeval.language.tokens import END, Token, tokenize
from kbeval.model.errors import KbevalError, suggest
from kbeval.model.text import join

_IN_WORDS = {
    "NAME": "a name",
    "NUMBER": "a number",
    "STRING": "text in quotes",
    "PATTERN": "a pattern",
    "COMPARISON": "a comparison",
    END: "the end of the line",
}


class _Failure(NamedTuple):
    token: Token
    expected: frozenset[str]  # as it was before the token, which tells the place in the grammar


class _NoLexer(Lexer):
    """Tokens are fed to the parser one by one."""

    def __init__(self, configuration: object) -> None: ...

    def lex(self, *_: object) -> Any: ...


def parse(line: Line, start: str = "statement") -> Any:
    """What `Builder` makes of the line. `start` is statement, filter, sources or value."""
    parsed = _attempt(line, start)
    if isinstance(parsed, _Failure):
        raise _explain(parsed, start)
    return parsed


@cache
def _parser() -> tuple[Lark, dict[str, str]]:
    parser = Lark(
        Path(grammar.__file__).with_name("kb.lark").read_text(encoding="utf-8"),
        parser="lalr",
        lexer=_NoLexer,
        transformer=Builder(),
        start=["statement", "filter", "sources", "value"],
    )
    return parser, {terminal.pattern.value: terminal.name for terminal in parser.terminals}


def _attempt(line: Line, start: str, stop: int | None = None) -> Any:
    """With `stop`, the terminals that could have come at that offset."""
    parser, terminals = _parser()
    state: Any = parser.parse_interactive("", start)
    parsed = None
    for token in tokenize(line, terminals, state.choices):
        if token.start == stop:
            return _acceptable(state)
        try:
            parsed = state.feed_token(token)
        except UnexpectedToken:
            return _Failure(token, _attempt(line, start, token.start))
    return parsed


def _acceptable(state: Any) -> frozenset[str]:
    """An LALR table lists more than can follow, so each candidate is tried."""
    return frozenset(state.accepts())


@cache
def _examples() -> list[tuple[str, bool, _Failure]]:
    """How each broken snippet of the catalogue fails."""
    attempts = (
        (code, mistake.anywhere, _attempt(Line.of_argument(example, ""), "statement"))
        for code, mistake in SYNTAX.items()
        for example in mistake.examples
    )
    return list(attempts)


def _explain(failure: _Failure, start: str) -> KbevalError:
    token = failure.token
    found = token.written[:40]
    for code, anywhere, example in _examples():
        if example.token.type == token.type and (anywhere or example.expected == failure.expected):
            return refusal(code, token.span, found=found)
    if token.start == 0 and start == "statement":
        hint = suggest(found, FORMS, "A statement starts with one of")
        return refusal("unknown-statement", token.span, found=found, hint=hint)
    if (
        token.value.lower() in RESERVED
        and "NAME" in failure.expected
        and "NOT" not in failure.expected
    ):
        return refusal("reserved-word", token.span, found=found)
    if len(found) == 1 and not (found.isascii() and found.isprintable()) and token.type == found:
        name = unicodedata.name(found, "control character").lower()
        return refusal("stray-character", token.span, name=f"U+{ord(found):04X} ({name})")
    spelling = {name: f"`{text}`" for text, name in _parser()[1].items()} | _IN_WORDS
    wanted = sorted(spelling[name] for name in failure.expected)
    form = FORMS.get(token.line.text.split()[0].lower()) if start == "statement" else None
    return refusal(
        "syntax",
        token.span,
        found=_IN_WORDS[END] if token.type == END else f"`{found}`",
        expected=join(sorted(wanted, key=lambda words: words[0] != "a"), "or"),
        hint=f"Write it like this: {form}" if form else "",
    )
