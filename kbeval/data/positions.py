"""Tells a column of positions from a score that is made of whole numbers."""

import narwhals as nw
import numpy as np

from kbeval.data.engines.engine import Engine, Frame
from kbeval.data.field import Field

UNPLACED = -1  # what loggers write for a row whose slot they don't know
LAST_POSITION = 100_000  # no list is that long, so a larger number is an id or a score
FEW_SLOTS = 20  # fewer values than this have no shape to go by
_LEAST_ROWS = 200  # so that the first tenth of the slots is due 20 rows


def why_a_score(engine: Engine, frame: Frame, field: Field) -> str | None:
    """Every list has a top, so the first slots are the commonest, and lie side by side."""
    placed = frame.filter(field.col.is_between(0, LAST_POSITION))
    found = engine.collect(placed.group_by(field.name).agg(_rows=nw.len()).sort(field.name))
    values, rows = found[field.name].astype(np.int64), found["_rows"]
    if len(values) < FEW_SLOTS or rows.sum() < _LEAST_ROWS:
        return None
    span = f"runs from {values[0]:,} to {values[-1]:,}"
    first = len(values) // 10
    if rows[:first].mean() < rows.mean() / 3:  # a third leaves room for top slots sold as ads
        return f"{span} and its lowest values are rare"
    steps = np.diff(values)
    unit = np.gcd.reduce(steps)  # slots may be numbered in tens
    if values[0] > unit and np.median(steps[: FEW_SLOTS // 2]) > unit:
        return f"{span} in uneven steps"
    return None
