"""Spots an attribute that was written after the outcome, and so gives it away."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from kbeval.stats.estimates import FEWEST_EVENTS

_NEARLY_ALL = 0.98  # logging slips keep a give-away from being exact
_LARGE_SHARE = 0.2  # of the events; no real attribute rules out so many
_NO_LUCK = 1e-6  # for each of many values, of many attributes


def reveals_outcome(
    values: NDArray[Any], outcome: NDArray[Any], expected: NDArray[Any] | None = None
) -> bool:
    """Whether numbers (NaN for missing) or codes all but rule the outcome in or out.

    `expected` is each row's chance of an outcome for other reasons, such as its position.
    """
    event = outcome != 0
    events = np.count_nonzero(event)
    if min(events, len(event) - events) < FEWEST_EVENTS:
        return False
    chance = np.ones(len(event)) if expected is None else expected
    chance = chance * events / chance.sum()
    distinct, codes = np.unique(values, return_inverse=True)
    rows, found, due = (np.bincount(codes, weights) for weights in (None, event, chance))

    # A click column is 0, and a price paid is missing, on a mass of rows with no outcome at all.
    barren = (due >= max(_LARGE_SHARE * events, FEWEST_EVENTS)) & (found <= (1 - _NEARLY_ALL) * due)
    # A booking column is set only on rows that were clicked.
    certain = _certain(found, rows, due)
    if values.dtype.kind == "f" and len(distinct) > 2:
        # A strong attribute also reaches certainty, but by degrees.
        rate = np.pad((found + 1) / (rows + 1), 1, constant_values=1)
        beside = np.minimum(rate[:-2], rate[2:])
        certain &= (beside <= 0.5) & (beside**found < _NO_LUCK) | np.isnan(distinct)
    certain |= _certain(events - found, len(event) - rows, events - due)
    if barren.any() or certain.any():
        return True
    if values.dtype.kind != "f" or len(distinct) < 3:
        return False
    # Time on the page has no such value, but sorts the rows almost perfectly.
    others = rows - found
    area = np.sum(found * (np.cumsum(others) - others / 2)) / (events * others.sum())
    return bool(max(area, 1 - area) >= _NEARLY_ALL)


def _certain(found: NDArray[Any], rows: NDArray[Any], due: NDArray[Any]) -> NDArray[np.bool_]:
    enough = found >= FEWEST_EVENTS
    surprising: NDArray[np.bool_] = enough & (found >= _NEARLY_ALL * rows) & (due <= rows / 2)
    return surprising
