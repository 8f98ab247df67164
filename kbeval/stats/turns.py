"""The effect of arms that take turns over blocks of time, and what lasts into the next block."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, log_ndtr, ndtri_exp

from kbeval.stats import additive
from kbeval.stats.arrays import Codes, Floats, dense, sums_by
from kbeval.stats.estimates import Estimate
from kbeval.stats.regression import residuals, slope_influence

_BLOCKS_A_LEVEL = 4  # with fewer, holding a level fixed costs more than it saves
_LEAST_LEFT = 1e-4  # of a column's variance; with less, the others stand for it


class Effects(NamedTuple):
    own: Estimate  # on the block itself
    carried: Estimate  # on the block after
    lasting: Estimate  # both, as when the change stays on


def effects(
    values: Floats, weight: Floats, arm: Floats, previous: Floats, held: Sequence[Codes]
) -> Effects:
    """Blocks are in order. Each kind of code is held fixed, while there are blocks enough."""
    size, used, fitted = len(values), [np.zeros(len(values), np.intp)], 1
    for codes in map(dense, held):
        if (fitted + codes.max()) * _BLOCKS_A_LEVEL <= size:
            used, fitted = [*used, codes], fitted + int(codes.max())
    design, weight = additive.design(used), weight / weight.mean()
    y, now, before = (residuals(design, own, weight) for own in (values, arm, previous))

    def slope(x: Floats, *others: Floats) -> Estimate:
        left, free = y, size - fitted - 1 - len(others)
        for other in others:
            x, left = (own - other * slope_influence(other, own, weight)[0] for own in (x, left))
        if weight @ x**2 < _LEAST_LEFT * size:
            return Estimate(0, math.inf, size)
        value, parts = slope_influence(x, left, weight)
        # A block and the next share an arm in these columns, and may share their luck too.
        robust = parts @ parts + 2 * max(float(parts[1:] @ parts[:-1]), 0) * len(others)
        pooled = weight @ (left - value * x) ** 2 / size / (weight @ x**2)
        return Estimate(value, math.sqrt(max(robust, pooled) * size / free), size, free)

    return Effects(slope(now), slope(before, now), slope(now, before - now))


def one_sided(found: Estimate) -> Estimate:
    """With all of alpha at each end, for a reading that can only confirm another's side."""

    def back(errors: float) -> float:
        tail = min(log_ndtr(-abs(errors)) + math.log(2), math.log(0.5))
        return found.value + math.copysign(ndtri_exp(tail), errors) * found.error

    return replace(found, value=0, error=1, back=back) if math.isfinite(found.error) else found


def chance_of_schedule(arm: Floats, slot: Codes) -> float:
    """That chance would tie the arms to these slots, such as hours of the day, so closely."""
    slot, share = dense(slot), arm.mean()
    sizes = np.bincount(slot)
    squares = ((sums_by(slot, arm) - sizes * share) ** 2 / sizes).sum() / (share * (1 - share))
    return float(chdtrc(len(sizes) - 1, squares)) if len(sizes) > 1 else 1.0
