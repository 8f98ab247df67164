"""Trends and correlations of series whose periods resemble their neighbours."""

import math
from dataclasses import replace

import numpy as np

from kbeval.stats.arrays import NOISE, Floats, Mask
from kbeval.stats.estimates import Estimate
from kbeval.stats.regression import residuals, slope_influence
from kbeval.stats.repeats import plus

NEARLY_ONE = 1 - 1e-9  # keeps Fisher's z finite
_MOST_COSINES = 60  # faster ones hold next to none of a walk's power
_WALKS = np.geomspace(0.1, 1e6, 70)  # a walk's power in the first cosine, over the noise's
_STRETCHES = 15  # lengths to try, each about a third longer than the last
_PLAUSIBLE = 1.0  # a deviance of one standard error
_UNLIKE = 2.5  # standard errors between two slopes, at which the later one counts half as much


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


def beyond(sampling: Estimate, scatter: Estimate) -> Estimate:
    """An estimate whose error is known to be at least that of `sampling`.

    Only the excess rests on the few things whose scatter was measured, so it has more freedom.
    """
    excess = _excess(sampling.error, scatter.error)
    df = sampling.freedom
    if excess:
        df = 1 / ((1 - excess) ** 2 / df + excess**2 / max(scatter.freedom, NOISE))
    return Estimate(scatter.value, max(sampling.error, scatter.error), sampling.units, df)


def weighted_mean(values: Floats, weight: Floats, sampling: Estimate | None = None) -> Estimate:
    """Of independent values whose noise has a variance in proportion to 1 / weight."""
    mean, size = float(np.average(values, weights=weight)), len(values)
    variance = np.average((values - mean) ** 2, weights=weight) / (size - 1)
    found = Estimate(mean, math.sqrt(variance), size)
    return beyond(sampling, found) if sampling else found


def step_and_trend(
    values: Floats, times: Floats, after: Mask, cycle: Floats, sampling: Estimate | None
) -> tuple[Estimate, Estimate, Estimate]:
    """The step between two periods, what the earlier trend makes of it, and the step less a trend.

    `cycle` has the columns to hold fixed, and `sampling` the step's least error.
    """
    sides = [~after, after] if after.sum() > 2 else [~after]
    lines = [np.where(side, times - times[side].mean(), 0) for side in sides]
    design = np.column_stack([after, *lines, cycle, np.ones(len(values))])
    step, *slopes = np.linalg.pinv(design)[: 1 + len(lines)]
    centred, left = values - values.mean(), residuals(design, values)
    fitted, span = int(np.linalg.matrix_rank(design)), times[after].mean() - times[~after].mean()
    noise = float(left @ left) / max(len(left) - fitted, 1)
    drift, lasting = slopes[0] * span, _lasting_slope(slopes[0], slopes[-1], centred, noise) * span
    wanted = [step, drift, step - lasting]
    found = _contrasts(wanted, left, fitted, len(lines), sampling)
    if sampling:
        # Units whose effects differ in size widen the step's error, but not that of the trend.
        alone = _contrasts([drift, lasting], left, fitted, len(lines), None)
        if alone[0].error < found[1].error:
            found[1:] = alone[0], plus(found[0], alone[1].error ** 2, max(alone[1].freedom, NOISE))
    first, second, third = (
        replace(estimate, value=float(weights @ centred))
        for estimate, weights in zip(found, wanted, strict=True)
    )
    return first, second, third


def _lasting_slope(before: Floats, after: Floats, values: Floats, noise: float) -> Floats:
    """The weights of a trend through both periods, from those of each period's own slope.

    The later slope counts for half at most, so that a trend which levels off is still taken out.
    It fades out where it plainly differs, as when the change takes hold by degrees.
    """
    gap = after - before
    if not (variance := noise * float(gap @ gap)):
        return before
    share = min(-float(before @ gap / (gap @ gap)), 0.5)
    unlike = min(float(gap @ values) ** 2 / variance / _UNLIKE**2, 1 / NOISE)
    weights: Floats = before + gap * share / (1 + unlike**3)
    return weights


def _contrasts(
    wanted: list[Floats], left: Floats, fitted: int, lines: int, sampling: Estimate | None
) -> list[Estimate]:
    """The errors of weighted sums of a series. Only noise beyond `sampling` can carry over."""
    size, df = len(left), len(left) - fitted
    plain = [math.sqrt(left @ left / df * (weights @ weights)) for weights in wanted]
    carried = [_carried_error(weights, left, fitted, lines) for weights in wanted]
    if sampling is None:
        return [Estimate(0, max(pair), size, df) for pair in zip(plain, carried, strict=True)]
    first, excess = (
        beyond(sampling, Estimate(0, plain[0], size, df)),
        _excess(sampling.error, plain[0]),
    )
    # Lines that were fitted hide part of a slow wander, so the excess counts by its error's share.
    carrying = math.sqrt(excess)
    scale = first.error**2 / (wanted[0] @ wanted[0])
    return [
        replace(first, error=math.sqrt(own + carrying * max(error**2 - own, 0)))
        for weights, error in zip(wanted, carried, strict=True)
        for own in [float(scale * (weights @ weights))]
    ]


def _excess(least: float, error: float) -> float:
    """The share of the variance that is beyond the least."""
    return 1 - (least / error) ** 2 if error > least else 0.0


def shortfall(values: Floats, design: Floats) -> tuple[int, float]:
    """The length of the last stretch that best fits a slide or a drop, and its depth in errors."""
    size, fitted = design.shape
    lengths = np.unique(np.geomspace(1, max(size // 3, 1), _STRETCHES).round())
    slides = (1 - np.arange(size)[::-1, None] / lengths).clip(0)
    basis = np.linalg.qr(design)[0]
    shapes, left = np.hstack([slides, slides > 0]), residuals(design, values)
    shapes = shapes - basis @ (basis.T @ shapes)
    depths = -(left @ shapes) / np.sqrt(np.maximum((shapes**2).sum(axis=0), NOISE))
    best, squares = int(depths.argmax()), float(left @ left)
    if not depths[best] > 0:
        return 0, 0.0
    noise = max(squares - depths[best] ** 2, NOISE * squares) / (size - fitted - 1)
    return int(lengths[best % len(lengths)]), float(depths[best] / math.sqrt(noise))


def beside_traffic(totals: Floats, traffic: Floats, design: Floats) -> Floats:
    """The totals as at even traffic, by the power of it that they follow.

    Subtracting traffic's part would leave the busy periods with all of the variance.
    """
    known = totals > 0
    if 2 * known.sum() <= len(totals):
        return totals
    x, y = (residuals(design[known], np.log(values[known])) for values in (traffic, totals))
    power = slope_influence(x, y, np.ones(len(x)))[0]
    even: Floats = totals / (traffic / traffic.mean()) ** min(max(power, 0), 1)
    return even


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


def _carried_error(weights: Floats, left: Floats, fitted: int, lines: int = 1) -> float:
    """The error of the weighted sum, if each period's noise carries over part of the last one's.

    The carry-over is measured too low around a fitted line, and a slope's error grows steeply
    with it. So it is corrected for that bias and taken one standard error higher, up to the
    random walk, in which a drift is no evidence of a trend.
    """
    size = len(left)
    if not left.any():
        return 0.0
    measured = max(0.0, float(autocorrelations(left)[0]))
    carry = measured + (2 + 4 * measured) * lines / size + math.sqrt((1 - measured**2) / size)
    carry = min(carry, 1.0)
    shocks = left[1:] - measured * left[:-1]
    spread = float(shocks @ shocks) / max(size - 1 - fitted, 1)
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
