"""Runs the grammar on one statement, and says in plain words why it does not fit."""

import unicodedata
from collections.abc import Iterator
from functools import cache
from pkgutil import get_data
from typing import Any, NamedTuple

from lark import Lark, UnexpectedToken
from lark.lark import PostLex

from kbeval.model.errors import KbevalError, suggest
from kbeval.model.quoting import QUOTES, RESERVED, unquote
from kbeval.model.text import join
from kbeval.rules.building import Builder
from kbeval.rules.limits import DEEPEST, LONGEST_WORD
from kbeval.rules.lines import Line
from kbeval.rules.mistakes import FORMS, SYNTAX, refusal
from kbeval.rules.syntax import Token

_END = "$END"
_MOST_QUOTED = 40  # characters of a token in a message, which should fit on one line
_SPELLINGS = {"<>": "!=", "≠": "!=", "≤": "<=", "≥": ">=", "−": "-"}
_IN_WORDS = {
    "NAME": "a name",
    "NUMBER": "a number",
    "STRING": "text in quotes",
    "PATTERN": "a pattern",
    "COMPARISON": "a comparison",
    "MINUS": "`-`",
    "_EQUALS": "`=`",
    _END: "the end of the line",
}


class _Failure(NamedTuple):
    token: Token
    start: str

    @property
    def culprit(self) -> str:
        """What tells one mistake from another: the terminal, or a stray character itself."""
        return self.token.value if self.token.type == "STRAY" else self.token.type

    def expected(self) -> frozenset[str]:
        """What could have come instead. An LALR parser moves on before it fails, so ask anew."""
        return frozenset(_attempt(self.token.line, self.start, self.token.start))


class _Everywhere(PostLex):
    """The terminals that Lark's lexer looks for even where the parser cannot take them.

    That reserves the six words, and names what stands in the wrong place.
    """

    always_accept = (
        *(word.upper() for word in RESERVED),
        *("NAME", "STRING", "NUMBER"),
        *("OPEN", "CLOSE", "LSQB", "CLOSE_LIST", "COMMA", "COLON", "VBAR"),
        *("PLUS", "MINUS", "TIMES", "OVER", "_EQUALS", "COMPARISON"),
        *("UNCLEAR_DATE", "DIGIT_FIRST", "SYMBOL_FOR_WORD", "NOT_A_COMMENT", "UNCLOSED_QUOTE"),
        "STRAY",
    )

    def process(self, stream: Iterator[Any]) -> Iterator[Any]:
        return stream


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
def _parser() -> Lark:
    return Lark(
        (get_data("kbeval.grammar", "kb.lark") or b"").decode(),
        parser="lalr",
        lexer="contextual",
        postlex=_Everywhere(),
        transformer=Builder(),
        start=["statement", "filter", "sources", "value"],
    )


def _attempt(line: Line, start: str, stop: int | None = None) -> Any:
    """With `stop`, the terminals that could have come at that offset."""
    parser: Any = _parser().parse_interactive(line.text, start)
    parsed, state = None, parser.parser_state
    for token in _placed(parser.lexer_thread.lex(state), line):
        if token.start == stop:
            return parser.accepts()
        try:
            parsed = state.feed_token(token, token.type == _END)
        except UnexpectedToken:
            return _Failure(token, start)
    return parsed


def _placed(stream: Iterator[Any], line: Line) -> Iterator[Token]:
    """Lark's tokens with their values and their place in the file, held to the limits."""
    brackets: list[Token] = []
    end = 0
    for lexed in stream:
        kind, value, end = lexed.type, lexed.value, lexed.end_pos
        if not value.isascii() and value.isalpha():
            kind = "NAME"  # ignoring case, `re` takes a Turkish dotless i for that of a keyword
        value = unquote(value) if value[0] in QUOTES else _SPELLINGS.get(value, value)
        token = Token(kind, value, line, lexed.start_pos, end)
        if len(value) > LONGEST_WORD and kind in ("NAME", "NUMBER", "PATTERN"):
            raise refusal("too-long", token.span)
        if kind in ("OPEN", "LSQB"):
            brackets.append(token)
            if len(brackets) > DEEPEST:
                raise refusal("too-deep", token.span)
        elif brackets and kind in ("CLOSE", "CLOSE_LIST"):
            brackets.pop()
        yield token
    if brackets:
        raise refusal("unclosed-bracket", brackets[-1].span, found=brackets[-1].value)
    yield Token(_END, "", line, end, end)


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
    found, span = token.written[:_MOST_QUOTED], token.span
    keyword = _keyword(failure)
    for code, example in sorted(_examples(), key=lambda pair: _keyword(pair[1]) != keyword):
        same_token = example.culprit == failure.culprit
        if same_token and (SYNTAX[code].anywhere or example.expected() == expected):
            return refusal(code, span, found=found)
    if token.type == "STRAY" and not (found.isascii() and found.isprintable()):
        name = unicodedata.name(found, "control character").lower()
        return refusal("stray-character", span, name=f"U+{ord(found):04X} ({name})")
    if "SCENARIOS" in expected:
        hint = suggest(found, [*FORMS, "causes", "effect"], "A statement starts with one of")
        return refusal("unknown-statement", span, found=found, hint=hint)
    if found.lower() in RESERVED and "NAME" in expected and "NOT" not in expected:
        return refusal("reserved-word", span, found=found)
    spelling = {term.name: f"`{term.pattern.value}`" for term in _parser().terminals} | _IN_WORDS
    wanted = sorted((spelling[name] for name in expected), key=lambda text: (text[0] != "a", text))
    return refusal(
        "syntax",
        span,
        found=_IN_WORDS[_END] if token.type == _END else f"`{found}`",
        expected=join(wanted, "or"),
        hint=f"For example: {FORMS[keyword]}"
        if keyword in FORMS and "CLOSE" not in expected
        else "",
    )
