"""Expressions of the rule language as Narwhals expressions, with their types checked."""

import operator
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime

import narwhals as nw

from kbeval.data.engines.engine import Engine, Frame
from kbeval.data.field import FieldType
from kbeval.data.types.forms import Want
from kbeval.model.errors import KbevalError, error
from kbeval.model.expressions import Column, Constant, Expression, Operation, Total

_COMPARE = {
    "=": operator.eq, "!=": operator.ne, "<": operator.lt,
    "<=": operator.le, ">": operator.gt, ">=": operator.ge,
}  # fmt: skip
_TESTS = ("and", "or", "not", "missing", *_COMPARE)
_ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul}
_NOUNS = {"flag": "yes or no", "time": "a time", "text": "text"}
_MOST_DAYS = 1_000_000  # past any calendar, and within what both engines can add
_DATE = re.compile(r"\d{4}-\d\d-\d\d([T ].+)?")


@dataclass(frozen=True)
class Compiled:
    value: nw.Expr  # a flag is a 0/1 integer
    holds: FieldType


def wanted(expression: Expression, want: Want) -> Iterator[tuple[Column, Want]]:
    """Each column in an expression, with the type that its place there needs."""
    if isinstance(expression, Column):
        yield expression, want
    elif isinstance(expression, Operation):
        for pair in zip(expression.operands, _operand_wants(expression, want), strict=True):
            yield from wanted(*pair)


def compared_words(expression: Expression) -> Iterator[tuple[Column, Constant]]:
    """Each column that is tested for being some text, with that text."""
    if isinstance(expression, Operation):
        columns = [side for side in expression.operands if isinstance(side, Column)]
        constants = [side for side in expression.operands if isinstance(side, Constant)]
        if columns and _operand_want(expression) == "label":
            yield columns[0], constants[0]
        for operand in expression.operands:
            yield from compared_words(operand)


def _operand_wants(operation: Operation, want: Want) -> list[Want]:
    """Where a time is wanted, a sum is a time and a number of days."""
    if want == "time" and operation.operator in ("+", "-"):
        return ["time", "number"]
    return [_operand_want(operation)] * len(operation.operands)


def _operand_want(operation: Operation) -> Want:
    if operation.operator in ("and", "or", "not"):
        return "flag"
    constants = [side.value for side in operation.operands if isinstance(side, Constant)]
    if operation.operator in _COMPARE and constants and isinstance(constants[0], str):
        if _DATE.fullmatch(constants[0]):
            return "time"
        return "label" if operation.operator in ("=", "!=") else "any"
    if operation.operator in _COMPARE:
        return "number" if constants else "any"
    # Only a difference can be of times.
    return "any" if operation.operator in ("missing", "-") and not constants else "number"


class Compiler:
    """Its expressions are over `frame`, which may gain columns for them."""

    def __init__(
        self, engine: Engine, frame: Frame, column: Callable[[Column, Want], Compiled]
    ) -> None:
        self.frame = frame
        self.totals: dict[Total, Compiled] = {}
        self._engine = engine
        self._column = column

    def term(self, expression: Expression, want: Want = "any") -> Compiled:
        if isinstance(expression, Column):
            return self._column(expression, want)
        if isinstance(expression, Constant):
            return _constant(expression, want)
        if isinstance(expression, Total):
            return self.totals[expression]
        if expression.operator in _TESTS:
            return Compiled(self.test(expression).cast(nw.Int32), "flag")
        wants = _operand_wants(expression, want)
        terms = list(map(self.term, expression.operands, wants))
        if wants == ["time", "number"] and terms[0].holds == "time":
            days = _number(terms[1], expression.operands[1])
            return self._later(terms[0].value, days if expression.operator == "+" else days * -1.0)
        if expression.operator == "-" and all(term.holds == "time" for term in terms):
            return Compiled(_days(terms[0].value) - _days(terms[1].value), "float")
        first, *rest = map(_number, terms, expression.operands)
        if expression.operator == "negate":
            return Compiled(first * -1.0, "float")
        if expression.operator == "/":
            return Compiled(first / nw.when(rest[0] != 0).then(rest[0]), "float")
        return Compiled(_ARITHMETIC[expression.operator](first, rest[0]), "float")

    def test(self, expression: Expression) -> nw.Expr:
        """True, false, or null where a value that it needs is missing."""
        if not isinstance(expression, Operation) or expression.operator not in _TESTS:
            term = self.term(expression, "flag")
            if isinstance(expression, Operation) or term.holds in ("text", "time"):
                hint = "Compare it with something, as in `price > 0`."
                raise _wrong(expression, f"this is {_noun(term)}, not yes or no", hint)
            return term.value != 0
        if expression.operator == "missing":
            return self.term(expression.operands[0]).value.is_null()
        if expression.operator in _COMPARE:
            return self._compare(expression)
        tests = [self.test(operand) for operand in expression.operands]
        if expression.operator == "not":
            return ~tests[0]
        return _fold(operator.or_ if expression.operator == "or" else operator.and_, tests)

    def _later(self, time: nw.Expr, days: nw.Expr) -> Compiled:
        """Narwhals can add only a constant to a time."""
        engine, name = self._engine, f"_later{len(self.frame.columns)}"
        shift = f"CASE WHEN abs(_days) < {_MOST_DAYS} THEN round(_days * 86400e6) END"
        later = engine.from_micros(f"{engine.to_micros('_start')} + CAST({shift} AS BIGINT)")
        parts = self.frame.with_columns(_start=time, _days=days)
        self.frame = engine.select(parts, {name: later}, keep=True).drop("_start", "_days")
        return Compiled(nw.col(name), "time")

    def _compare(self, comparison: Operation) -> nw.Expr:
        want = _operand_want(comparison)
        left, right = (self.term(side, want) for side in comparison.operands)
        compare: Callable[[nw.Expr, nw.Expr], nw.Expr] = _COMPARE[comparison.operator]
        kinds = {left.holds, right.holds}
        if len(kinds) == 1 or kinds <= {"integer", "float", "flag"}:
            return compare(left.value, right.value)
        if kinds == {"integer", "text"} and comparison.operator in ("=", "!="):  # ids
            return compare(left.value.cast(nw.String), right.value.cast(nw.String))
        hint = 'Write a number without quotes, and a date as "2024-03-01".'
        raise _wrong(comparison, f"cannot compare {_noun(left)} with {_noun(right)}", hint)


def _fold(both: Callable[[nw.Expr, nw.Expr], nw.Expr], tests: list[nw.Expr]) -> nw.Expr:
    """As a balanced tree, since a list of 5,000 values would be too deep as a chain."""
    half = len(tests) // 2
    return both(_fold(both, tests[:half]), _fold(both, tests[half:])) if half else tests[0]


def _constant(constant: Constant, want: Want) -> Compiled:
    value = constant.value
    if isinstance(value, bool):
        return Compiled(nw.lit(int(value)), "flag")
    if isinstance(value, int) and abs(value) < 2**63:
        return Compiled(nw.lit(value), "integer")
    if not isinstance(value, str):
        return Compiled(nw.lit(float(value)), "float")
    if want != "time":
        return Compiled(nw.lit(value), "text")
    try:
        time = datetime.fromisoformat(value)
    except ValueError as cause:
        raise _wrong(constant, f"`{value}` is not a date: {cause}", "") from cause
    time = time.astimezone(UTC).replace(tzinfo=None) if time.tzinfo else time
    # As text, since Spark would read a datetime in the machine's zone.
    return Compiled(nw.lit(time.isoformat(" ")).cast(nw.Datetime("us")), "time")


def _number(term: Compiled, expression: Expression) -> nw.Expr:
    if term.holds in ("text", "time"):
        hint = (
            "Arithmetic takes numbers; one time minus another gives days, and a time may gain days."
        )
        raise _wrong(expression, f"this is {_noun(term)}, not a number", hint)
    return term.value.cast(nw.Float64)  # integers could overflow


def _days(time: nw.Expr) -> nw.Expr:
    """Since a fixed day. Narwhals has no duration or epoch that both engines support."""
    years = time.dt.year().cast(nw.Int64) - 1
    leap_days = years // 4 - years // 100 + years // 400
    clock = (time.dt.hour() * 3_600 + time.dt.minute() * 60 + time.dt.second()).cast(nw.Float64)
    return years * 365 + leap_days + time.dt.ordinal_day() + clock / 86_400


def _noun(term: Compiled) -> str:
    return _NOUNS.get(term.holds, "a number")


def _wrong(expression: Expression, message: str, hint: str) -> KbevalError:
    if isinstance(expression, Column):
        message = message.replace("this", f"`{expression.name}`", 1)
    return error("wrong-type", message, expression.span, hint)
