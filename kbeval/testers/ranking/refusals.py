"""Attributes that would carry position bias, or a list's level, into appeal."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from kbeval.stats.arrays import Codes, Floats, dense
from kbeval.stats.leaks import reveals_outcome
from kbeval.stats.traces import Trace, trace
from kbeval.testers.ranking.lists import Lists, attention, errors_above_flat

LEAKING = "for seeming, by their values, to record what the shopper then did"
FIXED = "for being tied to position, so that their pull cannot be told from the slot's"
LEVELLED = "for differing between lists, which lists that are cut short cannot allow for"

_LEAK_ROWS = 100_000  # a give-away shows in far fewer
_STRONGEST_FLAG = 3.5  # times the outcome rate; few badges do more, and most cart flags do
_PLAINLY = 3.0  # standard errors
_BEYOND_DOUBT = 3.7  # likewise; one of fifty honest attributes reaches it in one log of 200
_LEAST_LEAN = 0.02  # as a slope; less could not carry an order past the usual margin
# Of the pull's variance. Clicks that ignore the item take this much if they are half of slot 1's.
_MOST_BY_TRUST = 0.25
_MOST_BY_POSITION = 0.9  # of a value's variance; the rest is too little to compare within
_MOST_BY_LIST = 0.03  # likewise; up to this is noise in a few thousand lists


class Screen:
    """Looks for the shopper's response in an attribute. `codes` are its few bins, by sample row."""

    def __init__(self, lists: Lists) -> None:
        self._with_events = _first_rows(lists.take(lists.in_event_list))
        rows = self._rows = _first_rows(lists) if lists.pooled else self._with_events
        self._events = (rows.outcome > 0) * 1.0
        # A row counts by the outcomes beside it, since its own is why its list is here.
        beside = rows.spread(rows.sums(self._events)) * rows.beside_event - self._events
        self._exposure = rows.weight if lists.pooled else np.maximum(beside, 0)
        height = np.bincount(rows.cell, rows.height) / np.bincount(rows.cell)
        # Surfaces hold different items, so each one's slots are compared with each other.
        stratum = np.zeros(len(height), np.intp)
        stratum[rows.cell] = rows.stratum
        events = np.bincount(rows.cell, self._events)
        usual = np.bincount(stratum, events * height) / np.maximum(np.bincount(stratum, events), 1)
        self._height = height - usual[stratum]

    def gives_away(self, values: NDArray[Any], codes: Codes) -> bool:
        """Whether it all but settles the outcome, or is a strong flag that is not ranked by."""
        rows = self._with_events
        if reveals_outcome(values[rows.row], rows.outcome, attention(rows).expected):
            return True
        used = np.flatnonzero(np.bincount(codes[rows.row]))
        if len(used) != 2:
            return False
        found = self._trace(codes)
        seen, due = found.seen * np.sign(found.due), abs(found.due)
        ranked_by = seen > max(_PLAINLY * found.error, due / 2)
        return bool(np.ptp(found.pull[used]) > np.log(_STRONGEST_FLAG)) and not ranked_by

    def follows_attention(self, codes: Codes, items: Codes | None) -> bool:
        """Whether its good values lean to the top, but not among the rows that were taken.

        A trace has none of the lean that is due, and an honest attribute all; half divides them.
        """
        found, rows = self._trace(codes), self._rows
        lacking = found.due - found.seen
        if found.due < _LEAST_LEAN or abs(found.seen) > found.due / 2:
            return False
        entries = rows.cell, codes[rows.row]
        parts = (self._events - self._exposure * found.rates[entries]) * found.influence[entries]
        # The same users, or the same items, may come again and again.
        groupings = [rows.cluster] if items is None else [rows.cluster, items[rows.row]]
        errors = [float(np.linalg.norm(np.bincount(groups, parts))) for groups in groupings]
        return lacking > _BEYOND_DOUBT * max(found.error, *errors)

    def beyond_trust(self, codes: Codes) -> bool:
        """Whether more of that lean is lacking than people's blind trust in the top would take."""
        found = self._trace(codes)
        return found.due - found.seen > _MOST_BY_TRUST * found.variance

    def avoided_on_top(self, codes: Codes) -> bool:
        """Whether the values that shoppers pass over lean to the top."""
        pull = self._trace(codes).pull[codes[self._rows.row]]
        return errors_above_flat(self._rows, pull) < -_PLAINLY

    def _trace(self, codes: Codes) -> Trace:
        shape = len(self._height), int(codes.max()) + 1
        entries = self._rows.cell * shape[1] + codes[self._rows.row]
        events, exposure = (
            np.bincount(entries, weights, shape[0] * shape[1]).reshape(shape).astype(float)
            for weights in (self._events, self._exposure)
        )
        return trace(events, exposure, self._height)


def _first_rows(lists: Lists) -> Lists:
    return lists.take(lists.spread(lists.starts < _LEAK_ROWS))


def is_fixed(lists: Lists, codes: Codes) -> bool:
    """Whether some common value all but fills its slots, and is seen in no others."""
    levels, cells = int(codes.max()) + 1, lists.cell.max() + 1
    table = np.bincount(lists.cell * levels + codes, minlength=cells * levels)
    table = table.reshape(cells, levels).astype(float)
    rows = table.sum(axis=0)
    by_chance = rows**2 / len(lists)
    by_position = (table**2 / table.sum(axis=1, keepdims=True)).sum(axis=0)
    common = (rows >= 0.01 * len(lists)) & (rows <= 0.99 * len(lists))
    return bool((by_position - by_chance > _MOST_BY_POSITION * (rows - by_chance))[common].any())


def fills_avoided_slots(lists: Lists, codes: Codes) -> bool:
    """Whether the outcome jumps up at a slot where a fixed attribute changes, as below ads.

    Attention does not grow down a list, so such a jump is the attribute's.
    """
    below = np.flatnonzero((np.diff(codes) != 0) & (np.diff(lists.run) == 0)) + 1
    taken = lists.outcome > 0
    gain: Floats = taken[below] * 1.0 - taken[below - 1]
    jump, variance = (np.bincount(lists.cell[below], values) for values in (gain, gain**2))
    return bool((jump > _PLAINLY * np.sqrt(variance)).any())


def has_levels(lists: Lists, codes: Codes) -> bool:
    """Whether two rows of one long list share a value more often than any two rows do."""
    long = lists.take(lists.spread(lists.sizes >= np.quantile(lists.sizes, 0.9)))
    values = codes[long.row].astype(np.intp)
    alike = np.bincount(dense(long.run * (values.max() + 1) + values))
    within = alike @ (alike - 1) / max(int(long.sizes @ (long.sizes - 1)), 1)
    by_chance = ((np.bincount(values) / len(values)) ** 2).sum()
    return bool(within - by_chance > _MOST_BY_LIST * (1 - by_chance))
