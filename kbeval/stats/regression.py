"""Least squares."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from kbeval.stats.arrays import NOISE, Codes, Floats
from kbeval.stats.estimates import Estimate
from kbeval.stats.influence import by_cluster, clustered, count_clusters

# A sparse fit stops at far below any sampling error, or where it has stalled.
_TOLERANCE, _MOST_STEPS = 1e-7, 1_000


def least_squares(
    design: Any, target: Floats, weight: Floats | None = None, ridge: float = 0
) -> Floats:
    """The coefficients, for a dense or sparse design. Any will do where columns repeat."""
    weight = np.ones(len(target)) if weight is None else weight
    root = np.sqrt(weight)
    if not isinstance(design, np.ndarray):
        return _iterated(design, target, root, ridge)
    if ridge and design.shape[1] > len(target):  # the same fit, from an equation for each row
        scaled = design * root[:, None]
        kernel = scaled @ scaled.T + ridge * np.eye(len(target))
        slopes: Floats = scaled.T @ np.linalg.solve(kernel, root * target)
        return slopes
    if ridge:  # which makes the normal equations safe, and they are far quicker on many rows
        weighted = design * weight[:, None]
        information = weighted.T @ design + ridge * np.eye(design.shape[1])
        return np.linalg.solve(information, weighted.T @ target).astype(float)
    found: Floats = np.linalg.lstsq(design * root[:, None], target * root)[0]
    return found


def residuals(design: Any, values: Floats, weight: Floats | None = None) -> Floats:
    """What the design, which must span a constant, leaves of the values."""
    centred = values - np.average(values, weights=weight)
    left: Floats = centred - design @ least_squares(design, centred, weight)
    return left


def slope_influence(x: Floats, y: Floats, weight: Floats) -> tuple[float, Floats]:
    """The slope of `y` on `x`, both centred, and each row's part of its error."""
    leverage = weight * x / max(float(weight @ x**2), NOISE)
    slope = float(leverage @ y)
    return slope, leverage * (y - slope * x)


def cautious_slope(x: Floats, y: Floats, weight: Floats, cluster: Codes) -> Estimate:
    """The slope with the larger of its clustered error and the pooled one.

    The clustered error is near 0 for a small group that happened to have no event. The error
    that ignores where the events fell is not; and a perfect fit might have missed one row.
    """
    slope, influence = slope_influence(x, y, weight)
    leverage = weight * x**2
    sums, say = (by_cluster(values, cluster) for values in (influence, leverage))
    found = clustered(slope, sums, count_clusters(cluster), say)
    misfit = max(np.sum((weight * (y - slope * x)) ** 2), np.max(y**2))
    pooled = math.sqrt(misfit / (leverage.sum() * weight.sum()))
    return replace(found, error=max(found.error, pooled))


def _iterated(design: Any, target: Floats, root: Floats, ridge: float) -> Floats:
    from scipy import sparse
    from scipy.sparse.linalg import lsmr

    size = np.sqrt(design.power(2).T @ root**2 + ridge)
    scale = np.divide(1, size, out=np.zeros_like(size), where=size > 0)
    scaled = sparse.diags_array(root) @ design @ sparse.diags_array(scale)
    wanted = root * target
    if ridge:
        scaled = sparse.vstack([scaled, sparse.diags_array(scale * ridge**0.5)], format="csr")
        wanted = np.r_[wanted, np.zeros(len(scale))]
    found = lsmr(scaled, wanted, atol=_TOLERANCE, btol=_TOLERANCE, maxiter=_MOST_STEPS)[0]
    unscaled: Floats = found * scale
    return unscaled
