"""Hit rates and their differences, with intervals that are clustered by session."""

import math
from dataclasses import dataclass
from itertools import product

import numpy as np

from kbeval.comparing.clicks import Steps
from kbeval.comparing.comparison import Rate
from kbeval.comparing.filling import Filling
from kbeval.comparing.pairs import Floats, Ints, Lists, listed
from kbeval.stats.estimates import critical, wilson
from kbeval.stats.influence import clustered


@dataclass(frozen=True)
class Hits:
    """1 for a hit, else 0. In a difference of two models, -1 where only the second hits."""

    steps: Ints
    pairs: Ints  # the filled-in ones

    def __sub__(self, other: "Hits") -> "Hits":
        return Hits(self.steps - other.steps, self.pairs - other.pairs)


class Scorer:
    """Scores lists on some test steps, and on the clicks that are filled in beside them."""

    def __init__(self, steps: Steps, alpha: float, filling: Filling | None = None) -> None:
        self._steps, self._filling = steps, filling
        self._session = np.cumsum(np.diff(steps.session, prepend=-1) != 0) - 1
        self._leaving = np.maximum(np.bincount(steps.page, minlength=steps.items), 1)
        everything = Hits(np.ones(len(steps), np.int8), np.ones(1, np.int8))
        self._clicks = self._by_session(everything)
        self._z = critical(alpha / 2, max(len(self._clicks) - 1, 1))

    def hits(self, lists: Lists) -> Hits:
        steps = listed(lists, self._steps.page, self._steps.target).astype(np.int8)
        if not self._filling:
            return Hits(steps, np.zeros(0, np.int8))
        pairs = self._filling.pairs
        return Hits(steps, listed(lists, pairs.page, pairs.target).astype(np.int8))

    def rate(self, hits: Hits) -> Rate:
        """Wilson's interval, on as many independent clicks as would give the clustered error."""
        value, error = self._estimate(hits)
        spread = value * (1 - value)
        clicks = min(spread / error**2, len(self._steps)) if error > 0 else len(self._clicks)
        least, most = self._range(hits, value)
        low, high = wilson(least, clicks, self._z)[0], wilson(most, clicks, self._z)[1]
        return Rate(value, min(low, value), max(high, value))

    def gap(self, hits: Hits, other: Hits) -> Rate:
        difference = hits - other
        value, error = self._estimate(difference)
        if difference.steps.any() or difference.pairs.any():
            # One more session that disagrees each way keeps a handful of clicks from deciding.
            error = math.hypot(error, math.sqrt(2) / len(self._steps), 1 / len(self._clicks))
        least, most = self._range(difference, value)
        return Rate(value, max(least - self._z * error, -1), min(most + self._z * error, 1))

    def filled_in(self, hits: Hits) -> float | None:
        """The share of the hits that were not observed."""
        if not self._filling:
            return None
        filled = float(self._filling.clicks @ hits.pairs)
        return filled / (filled + int(hits.steps.sum())) if filled else 0.0

    def _by_session(self, hits: Hits) -> Floats:
        """A page's filled-in clicks are shared among the steps that they were scaled from."""
        weight = hits.steps.astype(np.float64)
        if self._filling:
            clicks = self._filling.clicks * hits.pairs
            filled = np.bincount(self._filling.pairs.page, clicks, self._steps.items)
            weight += (filled / self._leaving)[self._steps.page]
        return np.bincount(self._session, weight).astype(np.float64)

    def _estimate(self, hits: Hits) -> tuple[float, float]:
        found, total, sessions = self._by_session(hits), self._clicks.sum(), len(self._clicks)
        value = float(found.sum() / total)
        return value, clustered(value, (found - value * self._clicks) / total, sessions).error

    def _range(self, hits: Hits, value: float) -> tuple[float, float]:
        """The extremes, when hits and misses among the filled-in clicks err independently."""
        if not (filling := self._filling):
            return value, value
        low, high, observed = (
            np.bincount(hits.pairs + 1, clicks, 3)
            for clicks in (filling.low, filling.high, filling.observed)
        )
        ends = zip(np.minimum(low, observed), np.minimum(high, observed), strict=True)
        seen = int(hits.steps.sum())
        values = [
            float((seen + won - lost) / (len(self._steps) + won + even + lost))
            for lost, even, won in product(*ends)
        ]
        return min(*values, value), max(*values, value)
