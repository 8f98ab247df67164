"""Percentiles from counts in narrow bins, and the interval of a difference between two."""

import math
from typing import NamedTuple

import numpy as np

from kbeval.stats.arrays import Floats
from kbeval.stats.estimates import Estimate


class Histogram(NamedTuple):
    """The least and the greatest value at known ranks. The others are taken to lie evenly."""

    ranks: Floats
    values: Floats

    @staticmethod
    def of(lows: Floats, highs: Floats, counts: Floats) -> "Histogram":
        """Of bins that don't overlap, in any order."""
        order = np.argsort(lows)
        last = np.cumsum(counts[order]) - 1.0
        ranks = np.column_stack([last - counts[order] + 1, last])
        return Histogram(ranks.ravel(), np.column_stack([lows[order], highs[order]]).ravel())

    @property
    def size(self) -> int:
        return int(self.ranks[-1]) + 1

    def at(self, share: float) -> float:
        """Infinite where the share is past either end."""
        rank = share * self.ranks[-1]
        return float(np.interp(rank, self.ranks, self.values, -math.inf, math.inf))


class Percentile(NamedTuple):
    histogram: Histogram
    share: float
    worth: float  # how many independent values its own are as good as

    @property
    def beyond(self) -> float:
        """How many of those lie on its thinner side."""
        return self.worth * min(self.share, 1 - self.share)

    def moved(self, errors: float) -> float:
        """Woodruff's bound: the value at a share that is so many of its errors away."""
        error = math.sqrt(self.share * (1 - self.share) / self.worth)
        return self.histogram.at(self.share + errors * error)


def difference(first: Percentile, second: Percentile, units: int, ratio: bool = False) -> Estimate:
    """The second less the first, or as a fraction of it.

    Each one's bounds are lopsided, so their reaches are combined for each end apart (Zou and
    Donner). The estimate is counted in errors, and `back` gives the value at any of them.
    """

    def scaled(value: float) -> float:
        return value if not ratio else math.log(value) if value > 0 else -math.inf

    base, other = scaled(first.moved(0)), scaled(second.moved(0))

    def back(errors: float) -> float:
        reach = math.hypot(
            scaled(second.moved(errors)) - other, scaled(first.moved(-errors)) - base
        )
        end = other - base + math.copysign(reach, errors)
        return math.expm1(min(end, 700)) if ratio and end < math.inf else end

    return Estimate(0, 1, units, first.beyond + second.beyond, back)


def design_effect(share: float, shares: Floats, effects: Floats) -> float | None:
    """The larger of those measured at the nearest share on each side; None where none was."""
    known = np.isfinite(effects)
    sides = (known & (shares <= share), known & (shares >= share))
    near = [effects[side][np.abs(shares[side] - share).argmin()] for side in sides if side.any()]
    return float(max(*near, 1)) if near else None
