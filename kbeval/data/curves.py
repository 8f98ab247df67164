"""Reads the user's own attention curve into the text of a setting."""

import json
import math
from collections.abc import Mapping
from typing import Any

from kbeval.data.opening import open_log
from kbeval.data.options import Reading
from kbeval.data.planner.groups import segment_text
from kbeval.model.errors import KbevalError, error
from kbeval.model.roles import Input, Kind, Role

MOST_ROWS = 100_000
_COLUMNS = {
    "position": Input(Role("position", description="the slot"), Kind.NUMBER),
    "attention": Input(Role("attention", description="how much the slot gets"), Kind.NUMBER),
    "lower": Input(Role("lower", optional=True), Kind.NUMBER),
    "upper": Input(Role("upper", optional=True), Kind.NUMBER),
    "surface": Input(Role("surface", optional=True), Kind.LABEL),
}


def read_curve(source: Any) -> str:
    """As JSON: for each surface, rows of a position, its attention, and the limits of that."""
    try:
        found = _read_columns(source)
    except KbevalError as cause:  # the usual hint is to bind a role, which is for logs alone
        if cause.problems[0].code == "missing-column":
            raise _fault("needs columns called `position` and `attention`") from cause
        raise
    curves: dict[str, dict[float, list[float]]] = {}
    for values in zip(*(column.tolist() for column in found.values()), strict=True):
        row = {name: value for name, value in zip(found, values, strict=True) if value == value}
        position, limited = _checked(row)
        if curves.setdefault(row.get("surface", ""), {}).setdefault(position, limited) != limited:
            raise _fault(f"gives position {position:g} twice")
    return json.dumps(
        [(name, sorted([p, *row] for p, row in curves[name].items())) for name in sorted(curves)]
    )


def _read_columns(source: Any) -> Mapping[str, Any]:
    with open_log(source, _COLUMNS.values(), Reading()) as dataset:
        engine, frame = dataset.engine, dataset.frame
        if engine.count(frame) > MOST_ROWS:
            raise _fault(f"has over {MOST_ROWS:,} rows")
        texts = {
            name: segment_text(engine, field) if name == "surface" else field.name
            for name, given in _COLUMNS.items()
            for field in dataset.fields[given]
        }
        return engine.collect(engine.select(frame, texts))


def _checked(row: dict[str, Any]) -> tuple[float, list[float]]:
    if "position" not in row or row["position"] % 1:
        raise _fault("has a row whose position is not a whole number")
    position, attention = row["position"], row.get("attention", math.nan)
    lower, upper = row.get("lower", attention), row.get("upper", attention)
    if not attention > 0:
        raise _fault(f"gives position {position:g} no attention above 0")
    if not 0 < lower <= attention <= upper:
        raise _fault(f"has limits at position {position:g} that are not above 0, and around it")
    return float(position), [float(attention), float(lower), float(upper)]


def _fault(what: str) -> KbevalError:
    hint = "It has a row for each `position`, with `attention`, and perhaps `lower` and `upper`."
    return error("bad-attention", f"the attention curve {what}", hint=hint)
