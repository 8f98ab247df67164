"""Whether kinds of unit were split between two arms alike, and what it looks like if not."""

import math

import numpy as np

from kbeval.stats.arrays import NOISE, Codes, Floats, Mask, sums_by

_STEP = 0.05  # people plan shares in such steps, or else in thirds, or at 1% or 2%
_PLANS = np.r_[np.arange(0, 1 + NOISE, _STEP), 1 / 3, 2 / 3, 0.01, 0.02, 0.98, 0.99]
_FEWEST_DUE = 2.5  # in variance; below it, a count is far from normal


def unevenness(control: Floats, treated: Floats, kind: Codes, block: Codes) -> float:
    """In standard errors, how far the kinds' shares differ within blocks (Mantel and Haenszel).

    There is an entry for each kind in each block.
    """
    size = control + treated
    among, share = (sums_by(block, counts)[block] for counts in (size, treated))
    share = share / np.maximum(among, NOISE)
    spread = size * share * (1 - share) * among / np.maximum(among - 1, 1)
    excess, scale, variance = (
        sums_by(kind, values)
        for values in (treated - size * share, spread, spread * (1 - size / np.maximum(among, 1)))
    )
    used = variance >= _FEWEST_DUE
    if not used.any():
        return 0.0
    # Each kind's squared error counts by how free it is to differ from its blocks.
    free = max(float((variance[used] / scale[used]).sum()), 1)
    squares = float((excess[used] ** 2 / scale[used]).sum())
    wobble = 2 / (9 * free)  # Wilson and Hilferty's normal form of chi-squared
    return float(((squares / free) ** (1 / 3) - 1 + wobble) / math.sqrt(wobble))


def look_planned(control: Floats, treated: Floats, errors: float, plan: float | None) -> Mask:
    """Whether each of the control's shares is within so many errors of the plan, or of any."""
    plans, size = _PLANS if plan is None else np.array([plan]), (control + treated)[:, None]
    reach = errors * np.sqrt(size * plans * (1 - plans))
    near: Mask = (np.abs(control[:, None] - size * plans) <= reach + NOISE * size).any(axis=1)
    return near


def apart(control: Floats, treated: Floats) -> float:
    """The share of one arm that would have to change kind for the arms to match."""
    return float(np.abs(control / control.sum() - treated / treated.sum()).sum() / 2)


def matching_weights(control: Floats, treated: Floats, stratum: Codes) -> Floats:
    """For cells that hold both arms. A stratum counts by its size, and its cells by precision."""
    size = control + treated
    precision = control * treated / size
    scale = sums_by(stratum, size)[stratum] / sums_by(stratum, precision)[stratum]
    weights: Floats = precision * scale * precision.sum() / size.sum()
    return weights
