"""The part of an error that comes from days: their rows share weather, news and campaigns."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kbeval.data.answers import Cells
from kbeval.data.field import Field
from kbeval.data.needs import Totals
from kbeval.data.terms import number
from kbeval.stats.arrays import Floats
from kbeval.stats.estimates import Estimate
from kbeval.stats.persistence import summed
from kbeval.stats.repeats import plus
from kbeval.testers.base import periods
from kbeval.testers.base.measurement import CrossCheck


def totals(time: Field, of: Field, per: Field | None) -> Totals:
    """What `checks` takes."""
    need = periods.metric_totals(time, "day", top=of, bottom=per)
    return need._replace(moments={"top": number(of), "bottom": number(per)})


def is_daily(cells: Cells) -> bool:
    """Whether the metric is a day's figure, repeated on that day's rows."""
    return cells.complete and periods.is_repeated(cells, "top")


def checks(cells: Cells, found: Estimate) -> Iterator[CrossCheck]:
    """A ratio that is clustered by units, clustered by days as well."""
    if not cells.complete or len(cells) < 2 or not (bottom := cells.sum("bottom")) > 0:
        return
    level, rows = cells.sum("top") / bottom, cells.units
    pulls = (cells["top"] - level * cells["bottom"]) / bottom
    slopes = np.array([1, -level]) / bottom
    spreads = np.array([cells.moments(day).variance(slopes) for day in range(len(cells))])
    by_rows = float(spreads @ (rows - 1) + np.sum(pulls**2 / rows))
    daily = over_days(found.value, cells["start"], pulls, float(spreads @ rows))
    yield check(plus(daily, max(found.error**2 - by_rows, 0), found.units), found)


def check(daily: Estimate, found: Estimate) -> CrossCheck:
    """It keeps the count of units, by which a sequential interval is tuned."""
    reason = "Days differ, and may resemble their neighbours, by enough to change the answer."
    estimate = replace(daily, units=found.units)
    return CrossCheck(estimate, reason, widens=True, rests_on=(daily.units, "day"))


def over_days(value: float, starts: NDArray[Any], pulls: Floats, noise: float) -> Estimate:
    """`summed`, with the weekly cycle counted only where the days are not whole weeks."""
    weekday = np.unique(starts.astype("datetime64[D]").astype(int) % 7, return_inverse=True)[1]
    if len(pulls) < periods.WEEKDAYS_FROM:
        return summed(value, pulls, noise)
    found = summed(value, pulls, noise, np.eye(weekday.max() + 1)[weekday, 1:])
    uneven = len(pulls) * float(np.mean(np.bincount(weekday, pulls) / np.bincount(weekday)))
    return replace(found, error=math.hypot(found.error, uneven))
