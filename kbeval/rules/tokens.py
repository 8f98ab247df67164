"""Cuts a statement into tokens, asking the parser which words are keywords just there.

Lark's contextual lexer does the same with one regular expression for each state of the parser,
and compiling those takes longer than the rest of a small `kbeval solve`.
"""

import re
from collections.abc import Callable, Container, Iterator, Mapping
from typing import NamedTuple

from kbeval.model.quoting import LETTERS, QUOTED, QUOTES, RESERVED, WORD, unquote
from kbeval.model.spans import Span
from kbeval.rules.limits import DEEPEST, LONGEST_WORD
from kbeval.rules.lines import Line
from kbeval.rules.mistakes import refusal

END = "$END"
_SPELLINGS = {"==": "=", "<>": "!=", "≠": "!=", "≤": "<=", "≥": ">=", "−": "-"}
_COMPARISONS = ("!=", "<", "<=", ">", ">=")
_DIGITS = "[0-9]+(?:_[0-9]{3})*"
_TOKEN = re.compile(
    rf"""\s*+(?:
      (?P<word>{WORD})
    | (?P<quoted>{QUOTED})
    | (?P<date>\d{{4}}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:?\d\d)?)?\b)
    | (?P<unclear_date>(?<![*/])(?:\d{{1,4}}([-/.])\d\d?\5\d{{1,4}}|(?:19|20)\d\d-\d\d)\b)
    | (?P<NUMBER>(?>(?:{_DIGITS}(?:\.[0-9]+)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?%?)(?!\w))
    | (?P<digit_word>\d[\w.]*+)
    | (?P<unclosed_quote>[{QUOTES}].*)
    | (?P<symbol>[=!<>]=|<>|&&|\|\||[-=]>|//|\S)
    )""",
    re.VERBOSE | re.DOTALL,
)
_PATTERN = re.compile(rf"\s*+(?P<PATTERN>[{LETTERS}.-]*+[*?][\w.*?-]*+)")


class Token(NamedTuple):
    type: str  # a terminal of the grammar; anything else is a syntax error
    value: str  # without its quotes
    line: Line
    start: int
    end: int

    @property
    def span(self) -> Span:
        return self.line.span(self.start, self.end)

    @property
    def written(self) -> str:
        return self.line.text[self.start : self.end]


def tokenize(
    line: Line, terminals: Mapping[str, str], accepted: Callable[[], Container[str]]
) -> Iterator[Token]:
    """`terminals` names the grammar's keywords and symbols, and `accepted` what may come next."""
    text, end = line.text, 0
    brackets: list[Token] = []
    while True:
        expected = accepted()
        match = ("PATTERN" in expected and _PATTERN.match(text, end)) or _TOKEN.match(text, end)
        if not match:
            break
        kind = match.lastgroup or ""
        value = match[kind]
        start, end = match.span(kind)
        if kind == "word":
            word = value.lower()
            keyword = word in RESERVED or terminals.get(word, "") in expected
            kind = terminals[word] if keyword else "NAME"
        elif kind == "symbol":
            value = _SPELLINGS.get(value, value)
            kind = "COMPARISON" if value in _COMPARISONS else terminals.get(value, value)
        elif kind == "quoted":
            kind, value = "NAME" if value[0] == "`" else "STRING", unquote(value)
        elif kind == "date":
            kind = "STRING"
        token = Token(kind, value, line, start, end)
        if len(value) > LONGEST_WORD and kind in ("NAME", "NUMBER", "PATTERN"):
            raise refusal("too-long", token.span)
        if text[start] in "([":
            brackets.append(token)
            if len(brackets) > DEEPEST:
                raise refusal("too-deep", token.span)
        elif text[start] in ")]" and brackets:
            brackets.pop()
        yield token
    if brackets:
        raise refusal("unclosed-bracket", brackets[-1].span, found=brackets[-1].value)
    yield Token(END, "", line, end, end)
