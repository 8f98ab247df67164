"""Intervals drawn one under another on a shared axis, each against its margin."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from kbeval.model.evidence import Evidence
from kbeval.report import axes


@dataclass(frozen=True)
class Strip:
    estimate: float | None
    low: float
    high: float
    runs_low: bool  # the interval goes on past that end of the axis
    runs_high: bool
    margin: tuple[float, float] | None = None


@dataclass(frozen=True)
class Forest:
    axis: axes.Axis
    strips: list[Strip | None]  # None where nothing was measured


def of_evidence(findings: Sequence[Evidence], suffix: str = "") -> Forest:
    measured = [found for found in findings if found.interval]
    margins = [side * (found.margin or 0) for found in measured for side in (-1, 1)]
    axis = axes.numbers(
        [0, *margins, *(found.estimate or 0 for found in measured)],
        [end for found in measured for end in found.interval or ()],
        suffix=suffix,
    )
    strips = [
        _strip(axis, found.estimate or 0, *found.interval, found.margin) if found.interval else None
        for found in findings
    ]
    return Forest(axis, strips)


def of_shares(findings: Sequence[Evidence]) -> Forest:
    """In percent, if all that were measured have a base."""
    if not have_shares(findings):
        return of_evidence(findings)
    return of_evidence([_in_percent(found) for found in findings], "%")


def have_shares(findings: Sequence[Evidence]) -> bool:
    return all(found.relative_interval for found in findings if found.interval)


def _in_percent(found: Evidence) -> Evidence:
    if found.relative is None or found.relative_interval is None:
        return found
    low, high = (100 * end for end in found.relative_interval)
    margin = 100 * (found.share(found.margin or 0) or 0)
    return replace(found, estimate=100 * found.relative, interval=(low, high), margin=margin)


def of_percentages(rows: Sequence[tuple[float, float, float]]) -> Forest:
    """Each row is an estimate and the two ends of its interval."""
    axis = axes.numbers([0, *(figure for row in rows for figure in row)], suffix="%")
    return Forest(axis, [_strip(axis, *row) for row in rows])


def _strip(
    axis: axes.Axis, estimate: float, low: float, high: float, margin: float | None = None
) -> Strip:
    if math.isnan(low) or math.isnan(high):
        low, high = -math.inf, math.inf
    return Strip(
        estimate=axis.at(estimate) if math.isfinite(estimate) else None,
        low=axis.at(low),
        high=axis.at(high),
        runs_low=low < axis.low,
        runs_high=high > axis.high,
        margin=(axis.at(-margin), axis.at(margin)) if margin else None,
    )
