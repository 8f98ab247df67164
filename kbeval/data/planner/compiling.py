"""Terms as Narwhals expressions."""

import operator
from collections.abc import Callable, Mapping
from typing import Any

import narwhals as nw

from kbeval.data.terms import Term

OF_UNIT = ("sum", "mean", "min", "max")


def compiled(term: Term, computed: Mapping[Term, str]) -> nw.Expr:
    """`computed` names the columns that already hold some of its parts."""
    if term in computed:
        return nw.col(computed[term])
    operands = (compiled(o, computed) if isinstance(o, Term) else o for o in term.operands)
    operation = _OPERATIONS.get(term.operation) or getattr(operator, term.operation)
    return operation(*operands)


def _place(value: nw.Expr, among: tuple[Any, ...]) -> nw.Expr:
    place = nw.lit(-1, nw.Int8)
    for index, candidate in enumerate(among):
        place = nw.when(value == candidate).then(nw.lit(index, nw.Int8)).otherwise(place)
    return place


# The others are functions of the module `operator`.
_OPERATIONS: dict[str, Callable[..., nw.Expr]] = {
    **dict.fromkeys(OF_UNIT, lambda value: value),
    "constant": lambda value: nw.lit(value, nw.Float64),
    "column": lambda field: field.col,
    "number": lambda value: value.cast(nw.Float64),
    "divide": lambda top, bottom: top / nw.when(bottom != 0).then(bottom),
    "abs": lambda value: value.abs(),
    "round": lambda value: value.round(),
    "log": lambda value: value.log(),
    "known": lambda value: ~value.is_null(),
    "or_zero": lambda value: value.fill_null(0.0),
    "only": lambda value, test: nw.when(test).then(value).otherwise(0.0),
    "place": _place,
    "floor_to": lambda time, period: time.dt.truncate(f"1{period[0]}"),
}
