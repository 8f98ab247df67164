"""Tells an attribute that drew the outcome from one that recorded it, by a table of slots.

What a ranker puts on top is commoner on top among the rows that were taken too. A trace of the
shopper's attention is not: every row that was taken was looked at, wherever it stood.
"""

from typing import NamedTuple

import numpy as np

from kbeval.stats.arrays import NOISE, Floats

_PRIOR_EVENTS = 3  # so that a rare value is not strong by chance
_SWEEPS = 20  # of a table of a few hundred numbers


class Trace(NamedTuple):
    pull: Floats  # each value's log outcome rate, slot aside
    variance: float  # of that, among the rows that are due to be taken in one slot
    # The slope on height of the pull of the rows that were taken:
    seen: float
    due: float  # if the attribute was there beforehand
    error: float
    # For each slot and value, the events that are due for each unit of exposure, and what one
    # more than that would add to `seen`.
    rates: Floats
    influence: Floats


def trace(events: Floats, exposure: Floats, height: Floats) -> Trace:
    """Both tables have a line for each slot, whose `height` is given, and a column a value."""
    by_slot, by_value = events.sum(axis=1), events.sum(axis=0)
    rate = np.ones(len(by_value))
    for _ in range(_SWEEPS):
        attention = by_slot / np.maximum(exposure @ rate, NOISE)
        rate = (by_value + _PRIOR_EVENTS) / (attention @ exposure + _PRIOR_EVENTS)
    pull = np.log(rate)
    rates = np.outer(by_slot / np.maximum(exposure @ rate, NOISE), rate)
    expected = rates * exposure
    mean = expected @ pull / np.maximum(expected.sum(axis=1), NOISE)
    lever = height - by_slot @ height / by_slot.sum()
    lever /= max(by_slot @ lever**2, NOISE)
    influence = lever[:, None] * (pull - mean[:, None])
    error = float(np.sqrt((expected * influence**2).sum()))
    seen, due = lever @ events @ pull, (by_slot * lever) @ mean
    variance = float((expected * (pull - mean[:, None]) ** 2).sum() / by_slot.sum())
    return Trace(pull, variance, float(seen), float(due), error, rates, influence)
