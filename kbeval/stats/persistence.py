"""The error of a sum over days, where a day's luck is shared by its rows and lasts a while.

Each day is the noise of its own rows plus a swing, part of which carries over to the next day. A
short series cannot say how large or lasting the swings are, so the error is averaged over all
that they could be, each weighted by how well it explains the series' cosines.
"""

import math

import numpy as np
from scipy.fft import dct
from scipy.special import ndtr, stdtrit

from kbeval.stats.arrays import NOISE, Floats
from kbeval.stats.estimates import Estimate

# Denser towards 1, as the reference prior is. Beyond the last, a series has no level to speak of.
_CARRIES = np.sin(np.linspace(0, math.asin(0.98), 14))
_LASTING = np.array([1, 1, 1, 0.5, 0.2])  # the share of the swing that carries over, mostly all
_SIZES = np.geomspace(2e-2, 1e3, 48)  # the swing's variance, over that of the series
_MOST_COSINES = 200  # faster ones say next to nothing about a sum
_TAILS = np.array([0.025, 0.005])  # where Student's distribution is made to match
_FREEDOMS = np.geomspace(1, 1_000, 60)
_EVEN = np.ones((len(_SIZES), len(_LASTING), len(_CARRIES)))


def summed(
    value: float, days: Floats, noise: float, cycle: Floats | None = None, prior: Floats = _EVEN
) -> Estimate:
    """`days` are each day's part of the error, of which rows alone explain `noise` in variance.

    `cycle` has columns for what recurs, such as weekdays, and is no swing.
    """
    size = len(days)
    speeds, powers = _spectrum(days, cycle)
    scale = max(float(powers.mean()), noise / size)
    if not scale:
        return Estimate(value, 0.0, size)
    floor, carry, lags = noise / size / scale, _CARRIES[:, None], np.arange(1, size)
    shapes = (1 - carry**2) / (1 - 2 * carry * np.cos(np.pi * speeds / size) + carry**2)
    of_sum = 1 + 2 * (carry**lags * (1 - lags / size)).sum(axis=1)
    lasting, sizes = _LASTING[:, None, None], _SIZES[:, None, None, None]
    expected = floor + sizes * (lasting * shapes + 1 - lasting)
    deviance = (np.log(expected) + powers / scale / expected).sum(axis=-1)
    variances = floor + sizes[..., 0] * (lasting[..., 0] * of_sum + 1 - lasting[..., 0])
    weights = (prior * np.exp((deviance.min() - deviance) / 2)).ravel()
    error, df = _as_student(np.sqrt(variances).ravel(), weights / weights.sum())
    return Estimate(value, error * math.sqrt(scale * size), size, df)


def mean_gap(gaps: Floats, weight: Floats, noise: float, calm: float) -> Estimate:
    """The weighted mean of each day's gap between two arms, whose shared luck has cancelled.

    `calm` is the chance that nothing but `noise` is left. A swing that one arm has alone is no
    weather but, say, a large customer's, so it is taken to last longer than a day's luck does.
    """
    mean, prior = float(np.average(gaps, weights=weight)), _EVEN / (1 - _CARRIES**2) ** 0.25
    prior *= (1 - calm) / prior.sum()
    prior[0, 0, 0] += calm if noise else 0
    return summed(mean, (gaps - mean) * weight / weight.sum(), noise, prior=prior)


def _spectrum(days: Floats, cycle: Floats | None) -> tuple[Floats, Floats]:
    """The speed and power of each cosine, but for those that the cycle mostly accounts for."""
    left, free = days - days.mean(), np.ones(len(days))
    if cycle is not None and cycle.size:
        basis = np.linalg.qr(cycle - cycle.mean(axis=0))[0]
        left = left - basis @ (basis.T @ left)
        free -= (dct(basis, axis=0, norm="ortho") ** 2).sum(axis=1)
    speeds = (np.flatnonzero(free[1:] > 0.5) + 1)[:_MOST_COSINES]
    return speeds.astype(float), dct(left, norm="ortho")[speeds] ** 2 / free[speeds]


def _as_student(errors: Floats, weights: Floats) -> tuple[float, float]:
    """The scale and degrees of freedom that give the tails of this mixture of normals."""
    errors, weights = errors[weights > NOISE**0.5], weights[weights > NOISE**0.5]
    reaches = np.geomspace(errors.min(), 4 * errors.max(), 60)
    beyond = np.log(ndtr(-reaches[:, None] / errors) @ weights)
    near, far = np.exp(np.interp(-np.log(_TAILS), -beyond, np.log(reaches)))
    student = -stdtrit(_FREEDOMS[:, None], _TAILS)
    best = np.abs(student[:, 1] / student[:, 0] - far / near).argmin()
    return float(near / student[best, 0]), float(_FREEDOMS[best])
