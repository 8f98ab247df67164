"""The lengths of the periods before and after a change."""

import numpy as np

from kbeval.data.answers import Cells
from kbeval.data.field import Field
from kbeval.data.needs import Totals
from kbeval.data.terms import column, number


def totals(time: Field, after: Field) -> Totals:
    """The different times in each period, for `length_ratio`."""
    when = column(time)
    is_date = number(when.equals(when.floor_to("day"))).lowest()
    return Totals(
        lows={"first": when.lowest(), "dates": is_date},
        highs={"last": when.lowest()},
        unit=(time,),
        by={"after": column(after).highest()},
        where=when.known(),
    )


def length_ratio(periods: Cells) -> float | None:
    """How many times as long the period after is as the one before, where that can be told."""
    times = periods.units
    if len(times) < 2 or times.min() < 2:
        return None
    if periods["dates"].all():  # a calendar may skip weekends, or go by months
        return float(times[1] / times[0])
    lengths = (periods["last"] - periods["first"]) / np.timedelta64(1, "s") * times / (times - 1)
    return float(lengths[1] / lengths[0])
