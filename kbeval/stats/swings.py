"""How far the last of some periods lies from those before, when periods also swing by themselves.

Each period is a level, a swing of unknown size and its own known error, as in a random-effects
meta-analysis. The swing is Paule and Mandel's, and Student's tails pay for not knowing it.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kbeval.stats.arrays import NOISE, Floats
from kbeval.stats.estimates import Estimate

_HALVINGS = 40
_STEADY_SHARE = 0.1  # of alpha, for the reading that looks for a slow slide


def last_against_earlier(
    values: Floats, errors: Floats, cycle: Floats | None = None, steady: bool = False
) -> Estimate | None:
    """The last value, less the mean of the earlier ones that share its place in the `cycle`.

    With `steady`, the swing is taken about a line, so that a slow slide does not hide itself.
    None where the earlier periods are too few to show a swing.
    """
    places = np.zeros(len(values)) if cycle is None else cycle
    earlier, alike = values[:-1], places[:-1] == places[-1]
    design = (places[:-1, None] == np.unique(places[:-1])).astype(float)
    if steady:
        design = np.column_stack([design, np.arange(len(earlier))])
    df = len(earlier) - design.shape[1]
    if df < 1 or not alike.any():
        return None
    noise = np.maximum(errors, NOISE * max(float(np.abs(values).max()), NOISE)) ** 2
    swing = swing_of(earlier, noise[:-1], design)
    weights = alike / (swing + noise[:-1])
    usual = float(weights @ earlier / weights.sum())
    # A swing could hide in the noise of earlier periods, so the last counts as no surer than they.
    own = max(noise[-1], alike.sum() / weights.sum() - swing)
    error = math.sqrt(swing + own + 1 / weights.sum())
    return Estimate(float(values[-1]) - usual, error, len(values), df)


class Swung(NamedTuple):
    """Several series, one a column, each with its last value held against the earlier ones."""

    change: Floats
    swing: Floats  # a period's variance beyond its noise
    noise: Floats  # the variance of the change from noise alone
    periods: int  # the earlier ones

    @classmethod
    def of(cls, values: Floats, noise: Floats) -> "Swung":
        """By moments, which serve where the periods are about equally large."""
        earlier, usual = values[:-1], noise[:-1].mean(axis=0)
        swing = (earlier.var(axis=0, ddof=1) - usual).clip(0)
        own = np.maximum(noise[-1], usual) + usual / len(earlier)
        return cls(values[-1] - earlier.mean(axis=0), swing, own, len(earlier))

    @property
    def error(self) -> Floats:
        return np.sqrt(self.noise + self.swing * (1 + 1 / self.periods))


@dataclass(frozen=True, slots=True)
class Picked(Estimate):
    """The best of several tries, against a swing that more rows would not narrow."""

    tries: float = 1

    def interval(self, alpha: float, sequential: bool = False) -> tuple[float, float]:
        return Estimate.interval(self, alpha / self.tries, sequential)

    def grown(self, factor: float) -> Estimate:
        return self


def narrowest(plain: Estimate, steady: Estimate | None, alpha: float) -> tuple[float, float]:
    """What both readings allow, with alpha shared between them."""
    if steady is None:
        return plain.interval(alpha)
    ends = plain.interval(alpha * (1 - _STEADY_SHARE)), steady.interval(alpha * _STEADY_SHARE)
    return max(low for low, _ in ends), min(high for _, high in ends)


def swing_of(values: Floats, noise: Floats, design: Floats) -> float:
    """The variance to add to each value's own, for the residuals to be as large as expected."""

    def squares(variances: Floats) -> float:
        scale = np.sqrt(variances)
        fitted = design @ np.linalg.lstsq(design / scale[:, None], values / scale, rcond=None)[0]
        return float(np.sum((values - fitted) ** 2 / variances))

    df = len(values) - len(design.T)
    if squares(noise) <= df:
        return 0.0
    low, high = 0.0, squares(np.ones(len(values))) / df
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        low, high = (middle, high) if squares(noise + middle) > df else (low, middle)
    return high
