"""Trends and correlations of series whose periods resemble their neighbours."""

import math

import numpy as np

from kbeval.stats.arrays import NOISE, Floats
from kbeval.stats.estimates import Estimate
from kbeval.stats.regression import residuals, slope_influence

NEARLY_ONE = 1 - 1e-9  # keeps Fisher's z finite
_MOST_COSINES = 60  # faster ones hold next to none of a walk's power
_WALKS = np.geomspace(0.1, 1e6, 70)  # a walk's power in the first cosine, over the noise's
_PLAUSIBLE = 1.0  # a deviance of one standard error


def is_flat(left: Floats, values: Floats) -> bool:
    """Whether the residuals of these values are only rounding error."""
    return bool(np.abs(left).max() <= NOISE / 10 * np.abs(values).max())


def autocorrelations(left: Floats) -> Floats:
    """At lags 1, 2 and so on."""
    size = len(left)
    products = np.fft.irfft(np.abs(np.fft.rfft(left, 2 * size)) ** 2)[:size]
    found: Floats = products[1:] / products[0]
    return found


def last_coefficient(values: Floats, design: Floats) -> tuple[Estimate, Estimate]:
    """With its error if noise carries over between periods, and if a walk hides beneath it."""
    column, left = residuals(design[:, :-1], design[:, -1]), residuals(design, values)
    size, fitted = design.shape
    value = slope_influence(column, values - values.mean(), np.ones(size))[0]
    error = _carried_error(column / (column @ column), left, fitted)
    return Estimate(value, error, size, size - fitted), _wandering(value, left)


def pearson(x: Floats, y: Floats) -> float:
    return float(np.corrcoef(x, y)[0, 1])


def fisher_z(r: float) -> float:
    return math.atanh(max(-NEARLY_ONE, min(r, NEARLY_ONE)))


def correlation(x: Floats, y: Floats, fitted: int) -> Estimate:
    """Of two series of residuals, as Fisher's z."""
    size = len(x)
    # Bartlett's formula: series that both move slowly hold fewer independent points.
    lags = size // 2
    overlap = 1 + 2 * max(0.0, float(autocorrelations(x)[:lags] @ autocorrelations(y)[:lags]))
    free = (size - fitted - 2) / overlap
    # The jackknife is the larger where a few days, such as a sale, make the correlation.
    x, y, weight = x - x.mean(), y - y.mean(), size / (size - 1)
    spreads = (x @ x - weight * x**2) * (y @ y - weight * y**2)
    without = (x @ y - weight * x * y) / np.sqrt(np.maximum(spreads, NOISE * spreads.max()))
    jackknife = float(np.arctanh(without.clip(-NEARLY_ONE, NEARLY_ONE)).var()) * (size - 1)
    spread = math.sqrt(max(1 / free, jackknife))
    return Estimate(fisher_z(pearson(x, y)), spread, size, max(free, 1), math.tanh)


def _carried_error(weights: Floats, left: Floats, fitted: int) -> float:
    """The error of the weighted sum, if each period's noise carries over part of the last one's.

    The carry-over is measured too low around a fitted line, and a slope's error grows steeply
    with it. So it is corrected for that bias and taken one standard error higher, up to the
    random walk, in which a drift is no evidence of a trend.
    """
    size = len(left)
    if not left.any():
        return 0.0
    measured = max(0.0, float(autocorrelations(left)[0]))
    carry = measured + (2 + 4 * measured) / size + math.sqrt((1 - measured**2) / size)
    carry = min(carry, 1.0)
    shocks = left[1:] - measured * left[:-1]
    spread = float(shocks @ shocks) / (size - 1 - fitted)
    # How far each period's shock moves the sum, through its own value and all later ones.
    reach, squares = 0.0, 0.0
    for weight in weights[::-1].tolist():
        reach = weight + carry * reach
        squares += reach**2
    earlier = (carry * reach) ** 2 / (1 - carry**2) if carry < 1 else 0.0
    return math.sqrt(spread * (squares + earlier))


def _wandering(rise: float, left: Floats) -> Estimate:
    """A rise over the whole series, if a random walk that one lag misses hides beneath the noise.

    In the j-th slowest cosine, noise has the same power for every j and a walk has power in
    proportion to 1 / j². The first cosine is the trend, so the others say how strong a walk may be.
    """
    size = len(left)
    speeds = np.arange(2, min(size // 2, _MOST_COSINES) + 2)
    waves = np.cos(np.pi * np.outer(speeds, np.arange(size) + 0.5) / size)
    powers = (waves @ left) ** 2 * 2 / size
    shapes = 1 + _WALKS[:, None] / speeds**2
    noise = np.maximum((powers / shapes).mean(axis=1), np.finfo(float).tiny)
    deviance = len(speeds) * np.log(noise) + np.log(shapes).sum(axis=1)
    strongest = np.flatnonzero(deviance <= deviance.min() + _PLAUSIBLE)[-1]
    spread = math.sqrt(12 / size * noise[strongest] * (1 + _WALKS[strongest]))
    return Estimate(rise, spread, size, len(speeds))
