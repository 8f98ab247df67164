"""Rows that repeat one value or share one group's luck, and so count for less than they seem."""

import math

import numpy as np

from kbeval.stats.arrays import NOISE, Codes, Floats, dense
from kbeval.stats.estimates import Estimate
from kbeval.stats.influence import by_cluster

_FEWEST_VALUES = 5  # fewer are a flag or a few grades
_FEWEST_COPIES = 5  # of the median value
_RAREST = 0.2  # of the median's copies. Amounts and counts of a row's own thin out into a tail
_SCALE_GAPS = 2  # a rating or a count takes at least every other step up from zero
_CURVED_FROM = 12  # groups, which leave eight to measure the scatter around a curve
_STEPS = 20  # of the iteration for the groups' variance, which settles in far fewer


def looks_joined(values: Floats, copies: Floats) -> bool:
    """Whether these distinct, sorted values repeat as a total that was joined onto rows does."""
    if len(values) < _FEWEST_VALUES or is_scale(values):
        return False
    rare, usual = np.quantile(copies, [0.1, 0.5])
    return bool(usual >= _FEWEST_COPIES and rare >= _RAREST * usual)


def is_scale(values: Floats) -> bool:
    """Whether these distinct, sorted values are steps from zero, as ratings and slots are."""
    step = np.diff(values.astype(float)).min(initial=math.inf)
    return bool(np.abs(values).max() <= _SCALE_GAPS * len(values) * step)


def plus(found: Estimate, variance: float, df: float) -> Estimate:
    """With a further, independent part of the error. Degrees of freedom are Satterthwaite's."""
    own, total = found.freedom, found.error**2 + variance
    if not variance:
        return found
    doubt = (found.error**2 / total) ** 2 / max(own, NOISE) + (variance / total) ** 2 / df
    return Estimate(found.value, math.sqrt(total), found.units, 1 / doubt, found.back)


def group_luck(
    lever: Floats,
    left: Floats,
    weight: Floats,
    group: Codes,
    counted: Codes,
    ordered: bool = False,
    presumed: bool = True,
) -> tuple[float, float]:
    """What a level of each group's own adds to a slope's variance, and its degrees of freedom.

    The slope is `lever` times the outcomes, and leaves `left`. Rows that share `counted` are
    already clustered. Every group has a say in how much groups differ, whereas a clustered error
    hears only the largest, through which the line passes. `ordered` groups may lie along a curve.
    Unless they are `presumed` to differ, the data must show that they do.
    """
    both = dense(group * (counted.max() + 1) + counted)
    exposure = float(np.sum(by_cluster(lever, group) ** 2) - np.sum(by_cluster(lever, both) ** 2))
    if exposure <= NOISE * float(lever @ lever):
        return 0.0, math.inf
    mass, squares = by_cluster(weight, group), by_cluster(weight**2, group)
    means, places = (by_cluster(values, group) / mass for values in (weight * left, lever))
    if (size := len(mass)) <= 2:  # a line through two groups hides all that they differ by
        return exposure * float(np.average(left**2, weights=weight)), 1
    free = float(squares @ (1 - squares / mass**2))
    within = float(np.sum((weight * (left - means[group])) ** 2)) / max(free, NOISE)
    order = np.linspace(-1, 1, size)
    curve = [order, order**2] if ordered and size >= _CURVED_FROM else []
    design = np.column_stack([np.ones(size), places / np.abs(places).max(), *curve])
    variance, error = scatter(means, within * squares / mass**2, design)
    if math.isinf(error) or (not presumed and variance < error):
        return 0.0, math.inf
    # A few groups mostly understate a skewed scatter, and an estimate of 0 does not show none.
    variance += error / 2
    return exposure * variance, 2 * (variance / error) ** 2


def scatter(means: Floats, noise: Floats, design: Floats) -> tuple[float, float]:
    """The variance of the groups' true levels around a fit, and its error, by REML."""
    variance, error = float(means.var()), math.inf
    floor = NOISE * variance
    for _ in range(_STEPS if variance else 0):
        weight = 1 / (noise + variance + floor)
        root = np.sqrt(weight)
        basis = np.linalg.qr(design * root[:, None])[0]
        free = 1 - (basis**2).sum(axis=1)
        left = means * root - basis @ (basis.T @ (means * root))
        information = float(weight**2 @ free)
        step = float(weight @ (left**2 - free)) / information
        variance, error = max(variance + step, 0), math.sqrt(2 / information)
        if abs(step) < error / 100 or not variance:
            break
    return variance, error
