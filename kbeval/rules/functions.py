"""Checks the arguments of `index` and of the totals, and makes expressions of them."""

from collections.abc import Sequence
from typing import NamedTuple, cast, get_args

from kbeval.model.errors import KbevalError, suggest
from kbeval.model.expressions import (
    USUALLY_UNMATCHED,
    Column,
    Constant,
    Expression,
    Function,
    Match,
    Operation,
    Total,
    totals_in,
)
from kbeval.model.shaping import index_of
from kbeval.model.spans import Span
from kbeval.rules.mistakes import refusal
from kbeval.rules.syntax import Token
from kbeval.rules.values import amount

_TOTALS = get_args(Function)
_COUNTING = ("any", "count")  # these take no value
_TAKES = {
    "of": "a column or an expression of the events",
    "from": "the name of a --table",
    "on": "keys, as in `on: [list, item = item_id]`",
    "where": "a test of the events",
    "at": "the events' time, as in `at: clicked_at` or `at: shown_at = clicked_at`",
    "within": "a length of time, as in `30 minutes`",
    "unmatched": "a share, as in `90%`",
}
_SECONDS = {"second": 1, "minute": 60, "hour": 3_600, "day": 86_400, "week": 604_800}
_LONGEST_WINDOW = 100 * 365 * _SECONDS["day"]


class Operand(NamedTuple):
    name: Token | None
    values: list[Expression]
    span: Span
    seconds: float | None = None  # for a length of time


def duration(name: Token, number: Token, unit: Token) -> Operand:
    span = name.line.span(number.start, unit.end)
    scale = _SECONDS.get(unit.value.lower().removesuffix("s"))
    size = amount(number)
    if scale is None or size.percent or not 0 < size.value * scale <= _LONGEST_WINDOW:
        raise refusal("bad-window", span)
    return Operand(name, [], span, size.value * scale)


def function(name: Token, operands: Sequence[Operand], text: str, span: Span) -> Expression:
    called = name.value.lower()
    if called == "index":
        match operands:
            case [Operand(None, [Column(items)])]:
                return Column(index_of(items), span)
        raise refusal("bad-operand", span, name="`index`", what="a list, as in `index(hits)`")
    if called not in _TOTALS:
        hint = suggest(called, ["index", *_TOTALS], "The functions are")
        raise refusal("unknown-function", name.span, name=name.value, hint=hint)
    given = _by_name(called, operands)
    for needed in ("on",) if called in _COUNTING else ("of", "on"):
        if needed not in given:
            raise refusal("missing-argument", span, tester=called, name=needed, what=_TAKES[needed])
    return _Arguments(called, given).total(text, span)


def _by_name(called: str, operands: Sequence[Operand]) -> dict[str, Operand]:
    known = [name for name in _TAKES if name != "of" or called not in _COUNTING]
    given: dict[str, Operand] = {}
    for operand in operands:
        if operand.name is None and (given or called in _COUNTING):
            raise refusal("unnamed-argument", operand.span)
        name = operand.name.value.lower() if operand.name else "of"
        span = operand.name.span if operand.name else operand.span
        if name not in known:
            hint = suggest(name, known, "Its arguments are")
            raise refusal("unknown-argument", span, tester=called, name=name, hint=hint)
        if name in given:
            raise refusal("duplicate", span, name=name, what="passed", first=given[name].span)
        given[name] = operand
    return given


class _Arguments(NamedTuple):
    called: str
    given: dict[str, Operand]

    def total(self, text: str, span: Span) -> Total:
        keys = tuple(self._match("on", value) for value in self.given["on"].values)
        if not keys:
            raise self._refusal("on")
        return Total(
            cast(Function, self.called),
            self._one("of"),
            self._table(),
            keys,
            self._one("where"),
            self._time(),
            self._window(),
            self._share(),
            text,
            span,
        )

    def _one(self, name: str) -> Expression | None:
        if name not in self.given:
            return None
        values = self.given[name].values
        if len(values) != 1 or any(totals_in(values[0])):
            raise self._refusal(name)
        return values[0]

    def _table(self) -> Column | None:
        match self._one("from"):
            case None:
                return None
            case Column(name, span) | Constant(str(name), span):
                return Column(name, span)
        raise self._refusal("from")

    def _match(self, name: str, value: Expression) -> Match:
        match value:
            case Column():
                return Match(value)
            case Operation("=", (Column() as ours, Column() as theirs)):
                return Match(ours, theirs)
        raise self._refusal(name)

    def _time(self) -> Match | None:
        """A lone name is the events' column, and the rows' is then their `time`."""
        if value := self._one("at"):
            found = self._match("at", value)
            return found if found.theirs else Match(Column("time", value.span), found.ours)
        window = self.given.get("within")
        return window and Match(Column("time", window.span))

    def _window(self) -> float | None:
        window = self.given.get("within")
        if window and window.seconds is None:
            raise refusal("bad-window", window.span)
        return window and window.seconds

    def _share(self) -> float:
        match self._one("unmatched"):
            case None:
                return USUALLY_UNMATCHED
            case Constant(int() | float() as share) if 0 <= share <= 1:
                return float(share)
        raise self._refusal("unmatched")

    def _refusal(self, name: str) -> KbevalError:
        span, which = self.given[name].span, f"`{name}` of `{self.called}`"
        return refusal("bad-operand", span, name=which, what=_TAKES[name])
