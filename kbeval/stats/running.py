"""Totals over the earlier rows of each row's own entry, such as an item's clicks so far."""

from dataclasses import dataclass

import numpy as np

from kbeval.stats.arrays import Codes, Floats


@dataclass(frozen=True)
class Past:
    """Rows are sorted by entry and then by moment. Rows of one moment do not see each other."""

    order: Codes
    # For each row as it was given, places in that order:
    first: Codes  # where its entry starts
    now: Codes  # where its entry's rows of its own moment start

    @classmethod
    def of(cls, entries: Codes, moments: Codes) -> "Past":
        keys = entries.astype(np.int64) * (int(moments.max()) + 1) + moments
        order = np.argsort(keys, kind="stable")

        def start(values: Codes) -> Codes:
            places = np.empty(len(order), np.intp)
            is_new = np.diff(values[order], prepend=-1) != 0
            places[order] = np.maximum.accumulate(np.arange(len(order)) * is_new)
            return places

        return cls(order, start(entries), start(keys))

    def total(self, values: Floats, last: int | None = None) -> Floats:
        """Over all the earlier rows, or the `last` few."""
        running = np.concatenate([[0.0], np.cumsum(values[self.order])])
        since = self.first if last is None else np.maximum(self.first, self.now - last)
        total: Floats = running[self.now] - running[since]
        return total

    def earliest(self, values: Floats) -> Floats:
        """The value on the entry's first row."""
        return values[self.order[self.first]]
