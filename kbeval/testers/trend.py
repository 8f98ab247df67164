"""Is a metric rising over time?"""

import math

import numpy as np

from kbeval.data.log import Field, Log
from kbeval.model.charts import Plot, Series
from kbeval.model.specs import Amount
from kbeval.model.text import count, figure
from kbeval.testers.inference import Vector, margin_of, metric_name
from kbeval.testers.measurement import CrossCheck, Estimate, Measurement, Unmeasurable
from kbeval.testers.series import (
    autocorrelations,
    is_flat,
    periods,
    residuals,
    thinned,
    whole_periods,
)

_MOST_COSINES = 60
_WALKS = np.geomspace(0.1, 1e6, 70)  # a walk's power in the first cosine, over the noise's
_PLAUSIBLE = 1.0  # a deviance of one standard error


def trend(
    log: Log, *, of: Field, per: Field | None, over: Field, every: str, margin: Amount
) -> Measurement:
    series = whole_periods(periods(log, over, every, top=of, bottom=per))
    values, design = series.sums["top"] / series.sums["bottom"], series.calendar()
    left, name = residuals(values, design), metric_name(of, per)
    if is_flat(values - values.mean(), values):
        raise Unmeasurable(f"{name} is the same in every {every}, so its error is unknown")
    # The rise from the first period to the last is this weighted sum of the values.
    weights = np.linalg.pinv(design)[-1]
    rise, size = float(weights @ (values - values.mean())), len(series)
    found = Estimate(rise, _error(weights, left, design), size, size - design.shape[1])
    start, drawn = float(values.mean() - rise * design[:, -1].mean()), thinned(size)
    lines = (
        Series(name, series.labels[drawn], tuple(values[drawn].tolist())),
        Series(
            "trend", (series.labels[0], series.labels[-1]), (start, start + rise), style="reference"
        ),
    )
    return Measurement(
        found,
        margin_of(margin, float(values.mean())),
        unit=every,
        summary=f"Over {count(size, every)}, the trend of {name} goes from {figure(start)} to "
        f"{figure(start + rise)}.",
        cross_checks=(_wander(found, left),),
        notes=series.notes,
        details={"slope": rise / float(series.steps[-1]), "mean": float(values.mean())},
        charts=(Plot(f"{name} over time", every, name, lines),),
    )


def _error(weights: Vector, left: Vector, design: Vector) -> float:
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
    spread = float(shocks @ shocks) / (size - 1 - design.shape[1])
    # How far each period's shock moves the sum, through its own value and all later ones.
    reach, squares = 0.0, 0.0
    for weight in weights[::-1].tolist():
        reach = weight + carry * reach
        squares += reach**2
    earlier = (carry * reach) ** 2 / (1 - carry**2) if carry < 1 else 0.0
    return math.sqrt(spread * (squares + earlier))


def _wander(found: Estimate, left: Vector) -> CrossCheck:
    """The error if a random walk hides beneath the noise, where the lag above misses it.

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
    reason = "The metric wanders slowly, by enough to explain its trend."
    return CrossCheck(Estimate(found.value, spread, size, len(speeds)), reason)
