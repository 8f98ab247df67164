"""Runs the grammar on one statement, and says in plain words why it does not fit."""

import unicodedata
from functools import cache
from pkgutil import get_data
from typing import Any, NamedTuple

from lark import Lark, UnexpectedToken
from lark.lexer import Lexer

from kbeval.model.errors import KbevalError, suggest
from kbeval.model.quoting import RESERVED
from kbeval.model.text import join
from kbeval.rules.building import Builder
from kbeval.rules.lines import Line
from kbeval.rules.mistakes import FORMS, SYNTAX, refusal
from kbeval.rules.tokens import END, Token, tokenize

_SHOWN = 40  # characters of a token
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
    start: str

    def expected(self) -> frozenset[str]:
        """What could have come instead. An LALR parser moves on before it fails, so ask anew."""
        return frozenset(_attempt(self.token.line, self.start, self.token.start))


class _NoLexer(Lexer):
    """Tokens are fed to the parser one by one."""

    def __init__(self, configuration: object) -> None: ...

    def lex(self, *_: object) -> Any: ...


def parse(line: Line, start: str = "statement") -> Any:
    """What `Builder` makes of the line. `start` is statement, filter, sources or value."""
    parsed = _attempt(line, start)
    if isinstance(parsed, _Failure):
        raise _explain(parsed)
    return parsed


def parse_or_none(line: Line, start: str) -> Any:
    try:
        parsed = _attempt(line, start)
    except KbevalError:
        return None
    return None if isinstance(parsed, _Failure) else parsed


@cache
def _parser() -> tuple[Lark, dict[str, str]]:
    parser = Lark(
        (get_data("kbeval.grammar", "kb.lark") or b"").decode(),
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
            return state.accepts()
        try:
            parsed = state.feed_token(token)
        except UnexpectedToken:
            return _Failure(token, start)
    return parsed


@cache
def _examples() -> list[tuple[str, _Failure]]:
    """How each broken snippet of the catalogue fails."""
    return [
        (code, _attempt(Line.of_argument(example, ""), "statement"))
        for code, mistake in SYNTAX.items()
        for example in mistake.examples
    ]


def _keyword(failure: _Failure) -> str:
    first = failure.token.line.text.split(maxsplit=1)
    return first[0].lower() if failure.start == "statement" else ""


def _explain(failure: _Failure) -> KbevalError:
    token, expected = failure.token, failure.expected()
    found, span = token.written[:_SHOWN], token.span
    keyword = _keyword(failure)
    for code, example in sorted(_examples(), key=lambda pair: _keyword(pair[1]) != keyword):
        same_token = example.token.type == token.type
        if same_token and (SYNTAX[code].anywhere or example.expected() == expected):
            return refusal(code, span, found=found)
    if token.type == found and len(found) == 1 and not (found.isascii() and found.isprintable()):
        name = unicodedata.name(found, "control character").lower()
        return refusal("stray-character", span, name=f"U+{ord(found):04X} ({name})")
    if "SCENARIOS" in expected:
        hint = suggest(found, FORMS, "A statement starts with one of")
        return refusal("unknown-statement", span, found=found, hint=hint)
    if found.lower() in RESERVED and "NAME" in expected and "NOT" not in expected:
        return refusal("reserved-word", span, found=found)
    spelling = {name: f"`{text}`" for text, name in _parser()[1].items()} | _IN_WORDS
    wanted = sorted((spelling[name] for name in expected), key=lambda text: (text[0] != "a", text))
    return refusal(
        "syntax",
        span,
        found=_IN_WORDS[END] if token.type == END else f"`{found}`",
        expected=join(wanted, "or"),
        hint=f"For example: {FORMS[keyword]}"
        if keyword in FORMS and "CLOSE" not in expected
        else "",
    )
