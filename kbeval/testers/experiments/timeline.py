"""What a comparison learns from the time of its rows."""

import numpy as np

from kbeval.data.answers import Answers, Cells
from kbeval.data.field import Field
from kbeval.data.needs import Need, Totals
from kbeval.data.terms import column, number
from kbeval.testers.experiments.tally import Layout


def needs(layout: Layout, time: Field) -> dict[str, Need]:
    """The different times before and after the change, where their number can matter."""
    if not (layout.by_trial or (layout.unit and layout.after and not layout.per)):
        return {}
    when = column(time)
    is_date = number(when.equals(when.floor_to("day"))).lowest()
    times = Totals(
        lows={"first": when.lowest(), "dates": is_date},
        highs={"last": when.lowest()},
        unit=(time,),
        by={"after": column(layout.after).highest()} if layout.after else {},
        where=when.known(),
    )
    return {"times": times}


def length_ratio(periods: Cells) -> float | None:
    """How many times as long the period after is as the one before, where that can be told."""
    times = periods.units
    if len(times) < 2 or times.min() < 2:
        return None
    if periods["dates"].all():  # a calendar may skip weekends, or go by months
        return float(times[1] / times[0])
    lengths = (periods["last"] - periods["first"]) / np.timedelta64(1, "s") * times / (times - 1)
    return float(lengths[1] / lengths[0])


def rows_are_periods(layout: Layout, got: Answers) -> bool:
    """Whether rows are an arm's totals for a period, whose ups and downs the arms share."""
    if not (layout.arms and "times" in got):
        return False
    times = int(got["times"].units.sum())
    return times < got.census.rows <= times * len(layout.arms.values)
