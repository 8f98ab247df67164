"""What was known of each item when a list was shown.

A ranker that learns from clicks moves an item because it was clicked. A score learned from later
lists would then foretell that click, and pass for appeal. So what belongs to single items is
learned from earlier lists only.
"""

from dataclasses import dataclass

import numpy as np

from kbeval.stats.arrays import Codes, Floats
from kbeval.stats.running import Past
from kbeval.stats.shrinkage import table_spread, table_strength
from kbeval.testers.ranking.learning import ENOUGH_ALONE
from kbeval.testers.ranking.lists import Lists

_MOST_AT_ONCE = 0.5  # of the lists; with more at one time, most have no past to learn from
_RECENT = 6  # showings: enough to average out the item's neighbours, and few enough to be current
_PRIOR_SHOWINGS = 10  # keeps a new item's rate from being 0 or 1
_BINS = 12  # as for an attribute
_ROWS_FOR_BINS = 20_000


@dataclass(frozen=True)
class Learned:
    score: Floats
    reliability: float  # its share of the variance of the entries' true values


class History:
    def __init__(self, lists: Lists, times: Floats) -> None:
        """`times` has one for each list. A list that has none is scored blind, and teaches none."""
        self._lists = lists
        self._known = lists.spread(~np.isnan(times))
        times = np.nan_to_num(times, nan=np.nanmin(times))
        self._time = lists.spread(times)
        self._moment = lists.spread(np.unique(times, return_inverse=True)[1])
        self._pasts: dict[int, tuple[Codes, Past]] = {}

    def learn(self, ids: Codes, gradient: Floats, curvature: Floats) -> Learned | None:
        """A shrunken table by these ids of the sample, unless it fails to beat noise."""
        entries = ids[self._lists.row]
        if table_strength(entries, gradient, curvature) <= ENOUGH_ALONE:
            return None
        spread, past = table_spread(entries, gradient, curvature), self._past(ids)
        mass = spread * past.total(curvature * self._known)
        score = spread * past.total(gradient * self._known) / (mass + 1)
        return Learned(score, float(np.mean(mass / (mass + 1))))

    def age(self, items: Codes) -> Codes:
        """A table of the time since the item was first shown, by which it may go stale."""
        return self._binned(self._time - self._past(items).earliest(self._time))

    def standing(self, items: Codes) -> list[Codes]:
        """Tables of what a ranker that keeps learning may go by, and of where it last put it."""
        lists, past = self._lists, self._past(items)
        weight, height = lists.weight * self._known, lists.centred(lists.height)
        taken = past.total(weight * (lists.outcome > 0))
        usual = np.average(lists.outcome > 0, weights=lists.weight)
        rate = (taken + _PRIOR_SHOWINGS * usual) / (past.total(weight) + _PRIOR_SHOWINGS)
        lately = past.total(height * self._known, _RECENT)
        return [self._binned(values) for values in (taken, rate, lately)]

    def _past(self, ids: Codes) -> Past:
        if id(ids) not in self._pasts:
            self._pasts[id(ids)] = ids, Past.of(ids[self._lists.row], self._moment)
        return self._pasts[id(ids)][1]

    def _binned(self, values: Floats) -> Codes:
        """Indexed like the sample."""
        values = values.round(6)  # running totals that are equal differ by rounding
        some = values[:: 1 + len(values) // _ROWS_FOR_BINS]
        edges = np.unique(np.quantile(some, np.arange(1, _BINS) / _BINS, method="lower"))
        codes = np.zeros(self._lists.row.max() + 1, np.intp)
        codes[self._lists.row] = np.searchsorted(edges, values)
        return codes


def history(lists: Lists, times: Floats | None) -> History | None:
    """None unless the sample's `times` put most lists in an order."""
    if times is None:
        return None
    shown = np.fmin.reduceat(times[lists.row], lists.starts)  # a click's row may be stamped later
    at_once = np.unique(shown, return_counts=True)[1].max()
    return History(lists, shown) if at_once <= _MOST_AT_ONCE * len(shown) else None
