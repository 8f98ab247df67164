"""Do two metrics move together, from period to period or from unit to unit?"""

import math
from collections.abc import Sequence

import narwhals as nw
import numpy as np

from kbeval.data.log import Field, Log
from kbeval.model.charts import Plot, Series
from kbeval.model.errors import error
from kbeval.model.specs import Amount
from kbeval.model.text import count
from kbeval.testers import inference
from kbeval.testers.inference import FEWEST_EVENTS, Vector, number
from kbeval.testers.measurement import CrossCheck, Estimate, Measurement, Unmeasurable
from kbeval.testers.series import (
    autocorrelations,
    is_flat,
    periods,
    residuals,
    thinned,
    whole_periods,
)

_NEARLY_ONE = 1 - 1e-9  # keeps Fisher's z finite
# Where the periods count for less than this share of their number, a slow wander dominates.
_WANDERS_BELOW = 1 / 3


def correlation(
    log: Log,
    *,
    of: Field,
    with_: Field,
    per: Sequence[Field],
    over: Field | None,
    every: str,
    margin: Amount,
    user: Field | None,
    list_: Field | None,
) -> Measurement:
    """`per` divides `of` if it is a quantity, and else says what the points are."""
    if not 0 <= margin.value < 1:
        raise error("bad-margin", f"a correlation's margin is from 0 to below 1, not {margin}")
    if len(per) > 1:
        raise error("several-columns", "`per` takes one column")
    if not per:
        if over:
            return _over_time(log, of, None, with_, over, every, margin.value)
        noun = inference.unit_name(user, list_)
        return _across_units(log, of, with_, (user, list_), noun, margin.value)
    (key,) = per
    if key.type == "time" or (over and over.label == key.label):
        time = key if key.type == "time" else over
        assert time
        return _over_time(log, of, None, with_, time, every, margin.value)
    if key.type == "text" or key.label in [field.label for field in (user, list_) if field]:
        return _across_units(log, of, with_, (key,), key.label, margin.value)
    if not over:
        raise Unmeasurable(
            f"`{key.label}` is a number, so it divides `{of.label}` in each period, and the log "
            "has no time. If it is an id, bind it as `user`",
            lacks=("over",),
        )
    return _over_time(log.where(~key.col.is_null()), of, key, with_, over, every, margin.value)


def _over_time(
    log: Log, of: Field, per: Field | None, other: Field, time: Field, every: str, margin: float
) -> Measurement:
    series = whole_periods(periods(log, time, every, top=of, bottom=per, other=other))
    raw = series.sums["top"] / (series.sums["bottom"] if per else 1), series.sums["other"]
    names, design, size = (
        (inference.metric_name(of, per), other.label),
        series.calendar(),
        len(series),
    )
    x, y = (residuals(values, design) for values in raw)
    for name, left, values in zip(names, (x, y), raw, strict=True):
        if is_flat(left, values):
            raise Unmeasurable(f"{name} does not vary beyond its trend and weekdays")
    found = _fisher(x, y, design.shape[1])
    checks = []
    if found.error**-2 < _WANDERS_BELOW * (size - design.shape[1] - 2):
        reason = (
            f"Both wander slowly, and their changes from {every} to {every} tell another story."
        )
        checks.append(CrossCheck(_fisher(np.diff(x), np.diff(y), design.shape[1]), reason))
    r, plain, drawn = math.tanh(found.value), _pearson(*raw), thinned(size)
    points = Series(
        f"{every}s", tuple(raw[0][drawn].tolist()), tuple(raw[1][drawn].tolist()), style="points"
    )
    caption = f"Each point is one {every}, with trend and weekdays left in."
    return Measurement(
        found,
        margin,
        unit=every,
        summary=f"Over {count(size, every)}, {names[0]} and {names[1]} correlate at {r:+.2f} "
        f"(R² {r**2:.3f}) once trend and weekdays are taken out, and at {plain:+.2f} with them.",
        cross_checks=tuple(checks),
        notes=series.notes,
        details={"r_squared": r**2, "raw_correlation": plain, "raw_r_squared": plain**2},
        charts=(Plot(f"{names[0]} against {names[1]}", *names, (points,), caption),),
    )


def _fisher(x: Vector, y: Vector, fitted: int) -> Estimate:
    """The correlation of two series of residuals, as Fisher's z."""
    size = len(x)
    # Bartlett's formula: series that both move slowly hold fewer independent points.
    lags = size // 2
    overlap = 1 + 2 * max(0.0, float(autocorrelations(x)[:lags] @ autocorrelations(y)[:lags]))
    free = (size - fitted - 2) / overlap
    # The jackknife is the larger where a few days, such as a sale, make the correlation.
    x, y, weight = x - x.mean(), y - y.mean(), size / (size - 1)
    spreads = (x @ x - weight * x**2) * (y @ y - weight * y**2)
    without = (x @ y - weight * x * y) / np.sqrt(np.maximum(spreads, 1e-12 * spreads.max()))
    jackknife = float(np.arctanh(without.clip(-_NEARLY_ONE, _NEARLY_ONE)).var()) * (size - 1)
    spread = math.sqrt(max(1 / free, jackknife))
    return Estimate(_z(_pearson(x, y)), spread, size, max(free, 1), math.tanh)


def _across_units(
    log: Log, of: Field, other: Field, ids: Sequence[Field | None], noun: str, margin: float
) -> Measurement:
    units = inference.totals(log.frame, {"x": number(of), "y": number(other)}, ids)
    first = inference.moments(log, units, ["x", "y"])[()]
    if first.units < FEWEST_EVENTS:
        reason = f"the log has {count(first.units, noun)}, and it takes {FEWEST_EVENTS}"
        raise Unmeasurable(reason, too_few=True)
    spreads = np.sqrt(first.covariances.diagonal())
    for field, spread, centre in zip((of, other), spreads, first.means, strict=True):
        if spread <= inference.NOISE * abs(centre):
            raise Unmeasurable(f"`{field.label}` does not vary")
    r = float(first.covariances[0, 1] / spreads.prod())
    x, y = ((nw.col(n) - first.mean(n)) / float(s) for n, s in zip("xy", spreads, strict=True))
    # Each unit's influence on r gives an error that holds for skewed metrics too.
    influences = units.select(influence=x * y - r / 2 * (x * x + y * y))
    variance = inference.moments(log, influences, ["influence"])[()].covariances[0, 0]
    robust = math.sqrt(variance / first.units) / max(1 - r**2, 1 - _NEARLY_ONE)
    found = Estimate(_z(r), max(robust, (first.units - 3) ** -0.5), first.units, back=math.tanh)
    return Measurement(
        found,
        margin,
        unit=noun,
        summary=f"Across {count(first.units, noun)}, {of.label} and {other.label} correlate at "
        f"{r:+.2f} (R² {r**2:.3f}).",
        details={"r_squared": r**2},
    )


def _pearson(x: Vector, y: Vector) -> float:
    return float(np.corrcoef(x, y)[0, 1])


def _z(r: float) -> float:
    return math.atanh(max(-_NEARLY_ONE, min(r, _NEARLY_ONE)))
