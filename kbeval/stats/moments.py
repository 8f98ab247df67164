"""Means over independent units, and arithmetic on them that carries their errors along.

With rows added up for each unit, any mean or ratio is a smooth function of such means, and its
clustered error follows from their covariances by the delta method.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from kbeval.stats.arrays import NOISE, Codes, Floats, dense, sums_by
from kbeval.stats.estimates import Estimate

_COLLINEAR = 1e-9  # a covariate that the others leave less of than this adds nothing


@dataclass(frozen=True, slots=True, eq=False)
class Moments:
    """The means and sample covariances of some named numbers, over independent units."""

    names: tuple[str, ...]
    units: int
    means: Floats
    covariances: Floats

    def __getitem__(self, name: str) -> Quantity:
        """The mean of one of them."""
        place, slopes = self.names.index(name), np.zeros(len(self.names))
        slopes[place] = 1
        return Quantity(float(self.means[place]), {self: slopes})

    def __add__(self, other: Moments) -> Moments:
        """The moments of both sets of units together."""
        return Strata.of([self, other]).pooled()

    def variance(self, weights: Floats) -> float:
        """Of one unit's weighted sum of the numbers."""
        size = np.abs(weights) @ np.abs(self.covariances) @ np.abs(weights)
        variance = weights @ self.covariances @ weights
        return float(variance) if variance > NOISE * size else 0.0


class Strata(NamedTuple):
    """The moments of several sets of units, one entry a set."""

    names: tuple[str, ...]
    units: Floats
    means: Floats
    covariances: Floats

    @staticmethod
    def of(sets: Sequence[Moments]) -> Strata:
        parts = zip(*((m.units, m.means, m.covariances) for m in sets), strict=True)
        return Strata(sets[0].names, *map(np.array, parts))

    def pooled(self) -> Moments:
        units = int(self.units.sum())
        if len(self.units) == 1:
            return Moments(self.names, units, self.means[0], self.covariances[0])
        means = self.units @ self.means / units
        gaps = self.means - means
        squares = self._within() + (gaps.T * self.units) @ gaps
        return Moments(self.names, units, means, squares / (units - 1))

    def gathered(self, sets: Codes) -> Strata:
        """With the entries of each set pooled, in the order of the sets."""
        sets = dense(sets)
        units = sums_by(sets, self.units)
        means = np.zeros((len(units), len(self.names)))
        np.add.at(means, sets, self.means * (self.units / units[sets].clip(1))[:, None])
        gaps, each = self.means - means[sets], self.units[:, None, None]
        squares = np.zeros((len(units), *self.covariances.shape[1:]))
        own = (each - 1) * self.covariances + each * gaps[:, :, None] * gaps[:, None, :]
        np.add.at(squares, sets, own)
        return Strata(self.names, units, means, squares / (units - 1).clip(1)[:, None, None])

    def reweighted(self, weights: Floats) -> Moments:
        """With these weights for the strata, in place of their sizes (post-stratification).

        Each stratum borrows one unit's worth of the common spread, since a small one has none.
        """
        units, shares = int(self.units.sum()), weights / weights.sum()
        free = units - len(self.units)
        common = self._within() / free if free else self.pooled().covariances
        own = self.covariances * (self.units - 1)[:, None, None] + common
        spread = np.tensordot((shares / self.units) ** 2, own, 1)
        return Moments(self.names, units, shares @ self.means, spread * units)

    def _within(self) -> Floats:
        return np.tensordot(self.units - 1, self.covariances, 1)


@dataclass(frozen=True, slots=True)
class Quantity:
    """A smooth function of the means of independent sets of units."""

    value: float
    slopes: Mapping[Moments, Floats] = field(default_factory=dict)  # its gradient in each set

    @property
    def variance(self) -> float:
        return sum(group.variance(slope) / group.units for group, slope in self.slopes.items())

    def covariance(self, other: Quantity) -> float:
        return sum(
            float(slope @ group.covariances @ other.slopes[group]) / group.units
            for group, slope in self.slopes.items()
            if group in other.slopes
        )

    def estimate(self) -> Estimate:
        units = sum(group.units for group in self.slopes)
        return Estimate(self.value, math.sqrt(self.variance) if units > 1 else math.inf, units)

    def __add__(self, other: Quantity | float) -> Quantity:
        other = _lifted(other)
        value = self.value + other.value
        # What is left when equal means cancel depends on the order of the engine's additions.
        return self._mixed(
            value if abs(value) > NOISE / 100 * abs(self.value) else 0.0, 1, other, 1
        )

    def __sub__(self, other: Quantity | float) -> Quantity:
        return self + _lifted(other) * -1

    def __mul__(self, other: Quantity | float) -> Quantity:
        other = _lifted(other)
        return self._mixed(self.value * other.value, other.value, other, self.value)

    def __truediv__(self, other: Quantity) -> Quantity:
        ratio = self.value / other.value
        return self._mixed(ratio, 1 / other.value, other, -ratio / other.value)

    def __pow__(self, power: float) -> Quantity:
        return self._mixed(self.value**power, power * self.value ** (power - 1), Quantity(0), 0)

    def _mixed(self, value: float, weight: float, other: Quantity, other_weight: float) -> Quantity:
        slopes = {group: weight * slope for group, slope in self.slopes.items()}
        for group, slope in other.slopes.items():
            slopes[group] = slopes.get(group, 0) + other_weight * slope
        return Quantity(value, slopes)


def _lifted(number: Quantity | float) -> Quantity:
    return number if isinstance(number, Quantity) else Quantity(number)


class Level(NamedTuple):
    mean: Quantity
    units: int  # how many it averages over


def contrast_of(effect: Quantity, levels: Sequence[Level]) -> Estimate | None:
    """A contrast of levels with the larger of Welch's error and the pooled one; None if flat.

    A small arm that missed the rare large values has both a low mean and a low spread, which
    Welch's error takes for a loss. The pooled error borrows the spread of the large arm.
    """
    raw = [mean.variance for mean, _ in levels]
    sizes = [units for _, units in levels]
    size, variance = max(abs(mean.value) for mean, _ in levels), effect.variance
    if not variance or math.sqrt(sum(raw)) <= NOISE / 1000 * size:
        return None
    among = [max(group.units for group in mean.slopes) for mean, _ in levels]
    welch = [v * (of - 1) / of * n / (n - 1) for v, of, n in zip(raw, among, sizes, strict=True)]
    parts = list(zip(welch, sizes, strict=True))
    spread = sum(part * n * (n - 1) for part, n in parts) / (sum(sizes) - len(sizes))
    pooled = spread * sum(1 / n for n in sizes)
    # As a factor, it leaves the effect the benefit of units that appear in both periods.
    variance *= max(sum(welch), pooled) / sum(raw)
    units = min(sum(sizes), sum(group.units for group in effect.slopes))
    df = sum(welch) ** 2 / sum(part**2 / (n - 1) for part, n in parts)
    return Estimate(effect.value, math.sqrt(variance), units, min(df, units - len(effect.slopes)))


def common_slopes(
    levels: Sequence[Level], covariates: Sequence[Sequence[Quantity]]
) -> list[float] | None:
    """Of the units' outcome on their covariates, within the levels; None if those are flat."""
    spread = np.sqrt([sum(c.variance for c in same) for same in zip(*covariates, strict=True)])
    if not spread.any():
        return None
    parts = zip(levels, covariates, strict=True)
    products = np.sum(
        [_covariances([*own, mean]) * n * (n - 1) for (mean, n), own in parts], axis=0
    )
    scale = np.divide(1, spread, out=np.zeros_like(spread), where=spread > 0)
    among = products[:-1, :-1] * np.outer(scale, scale)
    slopes = np.linalg.lstsq(among, products[:-1, -1] * scale, rcond=_COLLINEAR)[0] * scale
    return [float(slope) for slope in slopes]


def weighted(quantities: Sequence[Quantity], weights: Sequence[float]) -> Quantity:
    return sum((q * weight for q, weight in zip(quantities, weights, strict=True)), Quantity(0))


def adjusted(
    levels: Sequence[Level], covariates: Sequence[Sequence[Quantity]], slopes: Sequence[float]
) -> list[Level]:
    """Less what each level's centred covariates predict (CUPED)."""
    units = sum(level.units for level in levels)
    # Each further slope hides a unit's worth of the variance, and adds as much of its own.
    stretch = units / (units - len(slopes) + 1)
    return [
        Level(Quantity(left.value, (left * stretch).slopes), n)
        for (mean, n), own in zip(levels, covariates, strict=True)
        for left in [mean - weighted(own, slopes)]
    ]


def _covariances(quantities: Sequence[Quantity]) -> Floats:
    return np.array([[one.covariance(other) for other in quantities] for one in quantities])


def relative(effect: Quantity, found: Estimate, base: Quantity) -> Estimate | None:
    """`found` as a fraction of the base, whose error counts too. `effect` is what it estimates."""
    if not base.value:
        return None
    share = effect / (base if base.value > 0 else base * -1)
    widened = found.error / math.sqrt(effect.variance) if effect.variance else 0
    value = found.value / abs(base.value)
    error = math.sqrt(share.variance) * widened or found.error / abs(base.value)
    if base.value < 0 or value <= -1:
        return Estimate(value, error, found.units, found.df)
    # A ratio's error is nearer normal on the scale of its logarithm.
    return Estimate(math.log1p(value), error / (1 + value), found.units, found.df, _ratio_less_one)


def _ratio_less_one(logarithm: float) -> float:
    return math.expm1(logarithm) if logarithm < 700 else math.inf
