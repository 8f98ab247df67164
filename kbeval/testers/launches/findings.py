"""What the designs of a launch share in stating what they found."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from kbeval.model.charts import Mark, Plot, Series
from kbeval.model.formulas import DIRECTION
from kbeval.model.text import count, figure
from kbeval.stats.arrays import Codes, Floats
from kbeval.stats.estimates import FEWEST_EVENTS, Estimate
from kbeval.stats.forecasts import Counterfactual, history_from
from kbeval.testers.base import metrics
from kbeval.testers.base.claims import Move
from kbeval.testers.base.measurement import CrossCheck, Measurement, Unmeasurable
from kbeval.testers.experiments.design import CHECK_ALPHA, EITHER_WAY
from kbeval.testers.launches.panels import Panel, Reading

if TYPE_CHECKING:
    from kbeval.testers.launches.design import OfLaunch

_MOST_POINTS = 400  # a chart has no more pixels for them


class Gap(NamedTuple):
    effect: Estimate
    base: float  # what would have been


def measurement(
    tester: OfLaunch,
    panel: Panel,
    gap: Gap,
    *,
    where: str,
    unit: str,
    checks: Iterable[CrossCheck],
    notes: Iterable[str],
    details: Mapping[str, object],
    charts: tuple[Plot, ...],
) -> Measurement:
    """`where` opens the summary, as in "In the 3 units that got the change"."""
    effect, base = gap
    if tester.margin.percent and not base:
        raise Unmeasurable("it would have been 0, so the margin must be a plain amount")
    lower = tester.argument("better") == "lower"
    share = effect.value / abs(base) if base else None
    summary = (
        f"{where}, {panel.metric} was {figure(base + effect.value)} and would have been "
        f"{figure(base)}, a difference of {figure(effect.value, signed=True)}"
    )
    notes = (*["Lower is better, so a fall counts as positive."] * lower, *notes, *panel.notes)
    first, last = panel.labels(np.array([min(panel.starts.min(), len(panel.days) - 1), -1]))
    return Measurement(
        effect,
        metrics.margin_of(tester.margin, base),
        values=DIRECTION[::-1] if lower else DIRECTION,
        unit=unit,
        summary=summary + ("." if share is None else f" ({share:+.1%})."),
        cross_checks=tuple(checks),
        notes=notes,
        details={"relative": share, "error": effect.error, "counterfactual": base, **details},
        charts=charts,
        metric=panel.metric,
        claim=Move("the launch", panel.metric, "what it would have been", days=(first, last)),
        relative=metrics.relative(effect, base + effect.value, base),
    )


def at_latest_look(found: Measurement, panel: Panel) -> Measurement:
    """A launch's log grows by periods and not by units, so each period since it is one look."""
    start = panel.steps[min(panel.starts.min(), len(panel.steps) - 1)]
    look = int(panel.steps[-1] - start) + 1
    return replace(
        found,
        estimate=replace(found.estimate, look=look),
        relative=found.relative and replace(found.relative, look=look),
        cross_checks=tuple(
            replace(other, estimate=replace(other.estimate, look=look))
            for other in found.cross_checks
        ),
    )


def other_readings(
    readings: Sequence[Reading], base: float, measure: Callable[[Panel], Gap]
) -> Iterator[CrossCheck]:
    """Each as the same share of the main reading's base. One that fails rules nothing out."""
    for panel, reason in readings[1:]:
        try:
            effect, own = measure(panel)
        except Unmeasurable:
            effect, own = Estimate(0, math.inf, 2), 0
        scale = abs(base / own) if own else 1
        scaled = replace(effect, value=effect.value * scale, error=effect.error * scale)
        yield CrossCheck(scaled, reason, lasting=True)


def less_trend(found: Estimate, effect: float, lasting: bool = False) -> CrossCheck:
    """It can only take from the effect: to hide one, a trend would have to match it by chance."""
    low, high = sorted((0, effect))
    reason = "A trend that the time before the change cannot exclude would explain the difference."
    clamped = replace(found, back=lambda value: min(max(value, low), high))
    return CrossCheck(clamped, reason, lasting=lasting)


def less_latest(effect: Estimate, owed: float) -> CrossCheck:
    """A level follows the last periods most, and an outage in them would pass for a gain after."""
    reason = (
        "The difference rests on the last periods before the launch, which were unlike those "
        "before them. If that was an outage or a sale, leave them out with --where."
    )
    return CrossCheck(replace(effect, value=effect.value - owed), reason, lasting=True)


def drifted(drift: Estimate, margin: float, unit: str) -> Measurement:
    size = figure(drift.value, signed=True)
    summary = f"The trend away from the others before the change would alone make {size}."
    return check(drift, margin, unit, summary)


def check(found: Estimate, margin: float, unit: str, summary: str) -> Measurement:
    """True where the estimate is beyond the margin on either side."""
    return Measurement(found, margin, EITHER_WAY, unit, summary, alpha=CHECK_ALPHA)


def plainest(checks: Iterable[Measurement], too_short: str) -> Measurement:
    """The one that comes nearest to being true."""

    def excess(found: Measurement) -> float:
        value = found.estimate.value
        reach = found.estimate.interval(CHECK_ALPHA)[1] - value
        size = abs(value) if found.values == EITHER_WAY else value
        return (size - found.margin) / reach if reach else size - found.margin

    if (found := max(checks, key=excess, default=None)) is None:
        raise Unmeasurable(f"not checked, since there are too few {too_short} before the change")
    return found


def backdated(tester: OfLaunch, panel: Panel, found: Counterfactual, periods: int) -> Measurement:
    """The check by a launch that was made up so many periods before the real one."""
    summary = (
        f"A launch made up {count(periods, panel.period)} before the real one shows "
        f"{figure(found.effect.value, signed=True)}."
    )
    margin = metrics.margin_of(tester.margin, float(np.nanmean(found.path[-periods:])))
    return check(found.effect, margin, panel.period, summary)


def require_history(series: Floats, start: int, needed: int, period: str) -> None:
    """Says how much history it takes, and refuses a series that has next to nothing in it."""
    if np.isnan(series[start:]).all():
        raise Unmeasurable(f"there is no whole {period} after the launch", too_few=True)
    past, after = series[history_from(series, start) : start], len(series) - start
    if len(past) < needed:
        raise Unmeasurable(
            f"it takes {count(needed, period)} before the launch to judge the {after:,} after it, "
            f"and the log has {len(past):,}",
            too_few=True,
        )
    past = past[~np.isnan(past)]
    if np.count_nonzero(past != np.median(past)) < min(FEWEST_EVENTS, len(past) / 2):
        raise Unmeasurable("the outcome hardly varies before the launch, so its error is unknown")


def has_history(series: Floats, start: int, needed: int) -> bool:
    try:
        require_history(series, start, needed, "period")
    except Unmeasurable:
        return False
    return True


def chart(panel: Panel, happened: Floats, would_have: Floats, starts: Codes, first: int) -> Plot:
    """Of the panel's periods from `first` on, with each start marked."""
    stride = math.ceil((len(panel.days) - first) / _MOST_POINTS)
    drawn = slice(first, None, stride + (stride % 7 == 0))  # so that it meets every weekday
    labels, (earliest, *later) = panel.labels(drawn), panel.labels(np.unique(starts))
    lines = (
        Series("what happened", labels, tuple(happened[drawn].tolist())),
        Series("without the change", labels, tuple(would_have[drawn].tolist())),
    )
    marks = [Mark(earliest, "first launch" if later else "launch"), *map(Mark, later)]
    title = "What happened, and what would have"
    return Plot(title, panel.period, panel.metric, lines, marks=tuple(marks))
