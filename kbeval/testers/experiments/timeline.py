"""What a comparison learns from the time of its rows."""

from collections.abc import Mapping

import narwhals as nw
import numpy as np

from kbeval.data.log import Field, Log
from kbeval.model.charts import Plot, Series
from kbeval.testers.series import periods, thinned


def length_ratio(log: Log, time: Field, after: Field) -> float | None:
    """How many times as long the period after is as the one before, where that can be told."""
    is_date = (time.col == time.col.dt.truncate("1d")).cast(nw.Int32)
    rows = log.frame.drop_nulls([time.name, after.name]).with_columns(dates=is_date)
    found = log.collect(
        rows.group_by(after.name)
        .agg(
            nw.col("dates").min(),
            first=time.col.min(),
            last=time.col.max(),
            times=time.col.n_unique(),
        )
        .sort(after.name)
    )
    times = found["times"]
    if len(times) < 2 or times.min() < 2:
        return None
    if found["dates"].all():  # a calendar may skip weekends, or go by months
        return float(times[1] / times[0])
    lengths = (found["last"] - found["first"]) / np.timedelta64(1, "s") * times / (times - 1)
    return float(lengths[1] / lengths[0])


def rows_are_periods(log: Log, time: Field, arms: int) -> bool:
    """Whether rows are an arm's totals for a period, whose ups and downs the arms share."""
    times = int(log.collect(log.frame.select(times=time.col.n_unique()))["times"][0])
    return arms > 1 and times < log.rows <= times * arms


def arms_over_time(
    log: Log,
    time: Field,
    of: Field,
    per: Field | None,
    arms: Mapping[str, tuple[nw.Expr | None, int | None]],
    y_label: str,
) -> Plot:
    """Each arm has its filter, and the units to divide its totals by; with None, its rows."""
    lines = []
    for name, (inside, units) in arms.items():
        rows = log if inside is None else log.where(inside)
        series = periods(rows, time, "day", top=of, bottom=per)
        series = series.keeping(series.sums["bottom"] > 0, "")
        values, drawn = series.sums["top"] / (units or series.sums["bottom"]), thinned(len(series))
        lines.append(Series(name, series.labels[drawn], tuple(values[drawn].tolist())))
    return Plot(f"{of.label} over time", "day", y_label, tuple(lines))
