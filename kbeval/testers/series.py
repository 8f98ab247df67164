"""A log's totals for each period, and what tests on such a series share."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import narwhals as nw
import numpy as np
from numpy.typing import NDArray

from kbeval.data.log import Field, Log
from kbeval.model.text import count
from kbeval.testers.inference import Vector, number
from kbeval.testers.measurement import Unmeasurable

MOST_POINTS = 400  # in a chart
_FEWEST_PERIODS = 8  # beyond one for each weekday but the first
_MOST_PERIODS = 100_000
# A first or last period with under this share of the usual rows was probably cut by the export.
_WHOLE_FROM = 0.75
_NUMPY_UNITS = {"hour": "h", "day": "D", "week": "D", "month": "M"}


@dataclass(frozen=True, slots=True)
class Periods:
    """Totals for the UTC periods that have rows, in order."""

    every: str
    starts: NDArray[Any]
    sums: Mapping[str, Vector]  # "rows" among them
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.starts)

    @property
    def steps(self) -> Vector:
        """How many periods each one starts after the first."""
        steps: Vector = (self.starts - self.starts[0]).astype(float)
        return steps / 7 if self.every == "week" else steps

    @property
    def labels(self) -> tuple[str, ...]:
        unit = "datetime64[m]" if self.every == "hour" else "datetime64[D]"
        return tuple(self.starts.astype(unit).astype(str).tolist())

    def keeping(self, keep: NDArray[np.bool_], why: str) -> "Periods":
        lost = len(self) - int(keep.sum())
        notes = (f"Left out {count(lost, self.every)} {why}.",) if lost else ()
        sums = {name: values[keep] for name, values in self.sums.items()}
        return Periods(self.every, self.starts[keep], sums, (*self.notes, *notes))

    def calendar(self) -> Vector:
        """Columns for a constant, the weekdays and hours that recur, and last a straight line."""
        columns = [np.ones(len(self))]
        days = self.starts.astype("datetime64[D]").astype(int)
        cycles = {"day": [days % 7], "hour": [days % 7, self.starts.astype(int) % 24]}
        for cycle in cycles.get(self.every, []):
            if len(np.unique(days)) > len(np.unique(days % 7)) or cycle.max() > 6:
                columns += [(cycle == value).astype(float) for value in np.unique(cycle)[1:]]
        return np.column_stack([*columns, self.steps / (self.steps[-1] or 1)])


def periods(log: Log, time: Field, every: str, **columns: Field | None) -> Periods:
    """A column that is None counts the rows."""
    named = {**{name: number(field) for name, field in columns.items()}, "rows": number(None)}
    start = time.col.dt.truncate("1h" if every == "hour" else "1d")
    rows = log.frame.drop_nulls(time.name).with_columns(start=start, **named)
    found = log.collect(rows.group_by("start").agg(nw.col(*named).sum()).head(_MOST_PERIODS + 1))
    if len(found["start"]) > _MOST_PERIODS:
        raise Unmeasurable(f"`{time.label}` spans over {count(_MOST_PERIODS, every)}")
    starts = found["start"].astype(f"datetime64[{_NUMPY_UNITS[every]}]")
    if every == "week":
        starts = np.busday_offset(starts, 0, roll="backward", weekmask="Mon")
    starts, index = np.unique(starts, return_inverse=True)
    sums = {name: np.bincount(index, found[name]).astype(float) for name in named}
    return Periods(every, starts, sums)


def whole_periods(series: Periods) -> Periods:
    """Those with a `bottom` to divide by, without a first or last one that is cut short."""
    series = series.keeping(series.sums["bottom"] > 0, "with nothing to divide by")
    keep = np.ones(len(series), bool)
    if len(series) > 2:
        rows = series.sums["rows"]
        keep[0] = rows[0] >= _WHOLE_FROM * np.median(rows[1:8])
        keep[-1] = rows[-1] >= _WHOLE_FROM * np.median(rows[-8:-1])
    series = series.keeping(keep, "at the ends with too few rows to be whole")
    needed = _FEWEST_PERIODS + (6 if series.every == "day" else 0)
    if len(series) < needed or len(series) < _FEWEST_PERIODS + series.calendar().shape[1] - 2:
        reason = f"the log has {count(len(series), series.every)}, and it takes at least {needed}"
        raise Unmeasurable(reason, too_few=True)
    return series


def residuals(values: Vector, design: Vector) -> Vector:
    centred = values - values.mean()
    left: Vector = centred - design @ np.linalg.lstsq(design, centred)[0]
    return left


def is_flat(left: Vector, values: Vector) -> bool:
    """Whether the residuals of these values are only rounding error."""
    return bool(np.abs(left).max() <= 1e-13 * np.abs(values).max())


def autocorrelations(left: Vector) -> Vector:
    """At lags 1, 2 and so on."""
    size = len(left)
    products = np.fft.irfft(np.abs(np.fft.rfft(left, 2 * size)) ** 2)[:size]
    found: Vector = products[1:] / products[0]
    return found


def thinned(size: int) -> slice:
    """Evenly spaced points for a chart."""
    return slice(None, None, max(1, math.ceil(size / MOST_POINTS)))
