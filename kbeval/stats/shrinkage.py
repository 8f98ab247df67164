"""A value for each of many categories, pulled towards the whole as far as it lacks data."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from kbeval.stats.arrays import Codes, Floats

# A category's mean is pulled to the overall one as if by this many average non-zero rows.
_PRIOR_HITS = 5


def prior_weight(target: Floats, weight: Floats) -> float:
    """The weight of those rows, which also serves as a ridge."""
    return float(_PRIOR_HITS * weight.sum() / max(weight @ (target != 0), 1))


def shrunk_means(codes: Codes, levels: int, target: Floats, weight: Floats) -> Floats:
    """Each category's mean target less the overall one. Rows of weight 0 are not seen."""
    centred = weight * (target - weight @ target / weight.sum())
    mass = np.bincount(codes, weight, levels) + prior_weight(target, weight)
    return np.bincount(codes, centred, levels) / mass


def held_out_means(
    codes: Codes, levels: int, target: Floats, weight: Floats, folds: Codes
) -> Floats:
    """For each row, `shrunk_means` of the other folds, which a model cannot overfit."""
    means = np.zeros(len(target))
    for fold in np.flatnonzero(np.bincount(folds)):
        inside = folds == fold
        seen = np.where(inside, 0.0, weight)
        if seen.any():
            means[inside] = shrunk_means(codes, levels, target, seen)[codes[inside]]
    return means


def table_strength(entries: Codes, gradient: Floats, curvature: Floats) -> float:
    """How far the entries' summed errors exceed noise, in standard deviations.

    The statistic is the sum of products of different rows' errors within an entry, so it is
    zero on average however few rows an entry has.
    """
    sums, squares = np.bincount(entries, gradient), np.bincount(entries, gradient**2)
    mass = np.bincount(entries, curvature)
    weight = _evenness(mass)
    spread = 2 * ((weight * np.maximum(mass, squares)) ** 2).sum()
    return float(weight @ (sums**2 - squares) / np.sqrt(spread))


def table_step(entries: Codes, values: Floats, gradient: Floats, curvature: Floats) -> Floats:
    """Newton's step for a table's values, under a prior whose spread the entries show."""
    mass = np.bincount(entries, curvature, len(values))
    sums = np.bincount(entries, gradient, len(values)) + mass * values
    spread = _spread(sums, np.bincount(entries, gradient**2, len(values)), mass)
    step: Floats = np.clip(sums * spread / (mass * spread + 1) - values, -1, 1)
    return step


def table_spread(entries: Codes, gradient: Floats, curvature: Floats) -> float:
    """The variance of the entries' true values."""
    return _spread(*(np.bincount(entries, v) for v in (gradient, gradient**2, curvature)))


def _spread(sums: NDArray[Any], noise: NDArray[Any], mass: NDArray[Any]) -> float:
    """Empirical Bayes: what the sums have beyond noise."""
    weight = _evenness(mass) ** 2
    return max(float(weight @ (sums**2 - noise)), 0) / float(weight @ mass**2)


def _evenness(mass: NDArray[Any]) -> Floats:
    """Weights that keep the largest entries from having all the say."""
    weight: Floats = 1 / (mass + mass.sum() / np.count_nonzero(mass))
    return weight
