"""A log's totals for each period."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kbeval.data.answers import Cells
from kbeval.data.field import Field
from kbeval.data.needs import Totals
from kbeval.data.terms import ONE, column, number
from kbeval.model.text import count
from kbeval.stats.arrays import Floats, Mask
from kbeval.testers.base.measurement import Unmeasurable

_NUMPY_UNITS = {"hour": "h", "day": "D", "week": "D", "month": "M"}
_MOST_POINTS = 400  # a chart has no more pixels for them
_FEWEST_PERIODS = 8  # to tell noise from a line, beyond one for each weekday but the first
# A first or last period with under this share of the usual rows was probably cut by the export.
WHOLE_FROM = 0.75
WEEKDAYS_FROM = 14  # days, so that weekdays recur


@dataclass(frozen=True, slots=True)
class Periods:
    """Totals for the UTC periods that have rows, in order."""

    every: str
    starts: NDArray[Any]
    sums: Mapping[str, Floats]  # "rows" among them
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.starts)

    @property
    def steps(self) -> Floats:
        """How many periods each one starts after the first."""
        steps: Floats = (self.starts - self.starts[0]).astype(float)
        return steps / 7 if self.every == "week" else steps

    @property
    def labels(self) -> tuple[str, ...]:
        unit = "datetime64[m]" if self.every == "hour" else "datetime64[D]"
        return tuple(self.starts.astype(unit).astype(str).tolist())

    def keeping(self, keep: Mask, why: str) -> "Periods":
        lost = len(self) - int(keep.sum())
        notes = (f"Left out {count(lost, self.every)} {why}.",) if lost else ()
        sums = {name: values[keep] for name, values in self.sums.items()}
        return Periods(self.every, self.starts[keep], sums, (*self.notes, *notes))

    def calendar(self) -> Floats:
        """Columns for a constant, the weekdays and hours that recur, and last a straight line."""
        columns = [np.ones(len(self))]
        days = self.starts.astype("datetime64[D]").astype(int)
        cycles = {"day": [days % 7], "hour": [days % 7, self.starts.astype(int) % 24]}
        for cycle in cycles.get(self.every, []):
            if len(np.unique(days)) > len(np.unique(days % 7)) or cycle.max() > 6:
                columns += [(cycle == value).astype(float) for value in np.unique(cycle)[1:]]
        return np.column_stack([*columns, self.steps / (self.steps[-1] or 1)])

    @property
    def drawn(self) -> slice:
        """Evenly spaced points for a chart."""
        return slice(None, None, max(1, math.ceil(len(self) / _MOST_POINTS)))

    def whole(self) -> "Periods":
        """Those with a `bottom` to divide by, without a first or last one that is cut short."""
        series = self.keeping(self.sums["bottom"] > 0, "with nothing to divide by")
        keep = np.ones(len(series), bool)
        if len(series) > 2:
            rows = series.sums["rows"]
            keep[0] = rows[0] >= WHOLE_FROM * np.median(rows[1:8])
            keep[-1] = rows[-1] >= WHOLE_FROM * np.median(rows[-8:-1])
        series = series.keeping(keep, "at the ends with too few rows to be whole")
        needed = _FEWEST_PERIODS + (6 if series.every == "day" else 0)
        if len(series) < needed or len(series) < _FEWEST_PERIODS + series.calendar().shape[1] - 2:
            reason = (
                f"the log has {count(len(series), series.every)}, and it takes at least {needed}"
            )
            raise Unmeasurable(reason, too_few=True)
        return series


def totals(time: Field, every: str, **columns: Field | None) -> Totals:
    """What `read` takes. A column that is None counts the rows."""
    sums = {"rows": ONE} | {name: number(field) for name, field in columns.items()}
    start = column(time).floor_to("hour" if every == "hour" else "day")
    return Totals(sums, by={"start": start}, where=column(time).known())


def metric_totals(time: Field, every: str, **columns: Field | None) -> Totals:
    """What `read_metrics` takes: `totals`, and each column's extremes."""
    lows, highs = ({f"{n} {end}": number(f) for n, f in columns.items()} for end in ("low", "high"))
    return totals(time, every, **columns)._replace(lows=lows, highs=highs)


def is_repeated(cells: Cells, name: str) -> bool:
    """Whether a column differs between the cells, and never among the several rows of one."""
    low, several = cells[f"{name} low"], np.count_nonzero(cells.units > 1)
    same = bool((low == cells[f"{name} high"]).all())
    return bool(same and 2 * several > len(cells) and np.ptp(low) > 0)


def once_a_day(cells: Cells, counted: bool) -> dict[str, Floats]:
    """The sums, with a value that repeats on all of a day's rows taken once.

    Its sum would mostly measure the number of rows. `counted` says that `bottom` counts the rows.
    """
    names = [name for name in cells.columns if f"{name} low" in cells.columns]
    sums = {n: cells[f"{n} low" if is_repeated(cells, n) else n].astype(float) for n in names}
    if counted and is_repeated(cells, "top"):
        sums["bottom"] = np.ones(len(cells))
    return sums


def read_metrics(cells: Cells, time: Field, every: str, counted: bool) -> Periods:
    return _gathered(cells, time, every, once_a_day(cells, counted))


def read(cells: Cells, time: Field, every: str, *names: str) -> Periods:
    return _gathered(cells, time, every, {name: cells[name] for name in names})


def _gathered(cells: Cells, time: Field, every: str, columns: Mapping[str, Floats]) -> Periods:
    if not cells.complete:
        raise Unmeasurable(f"`{time.label}` spans too many {every}s")
    starts = cells["start"].astype(f"datetime64[{_NUMPY_UNITS[every]}]")
    if every == "week":
        starts = np.busday_offset(starts, 0, roll="backward", weekmask="Mon")
    starts, index = np.unique(starts, return_inverse=True)
    named = {"rows": cells["rows"], **columns}
    sums = {name: np.bincount(index, values).astype(float) for name, values in named.items()}
    return Periods(every, starts, sums)


def span(days: NDArray[Any]) -> tuple[str, str] | None:
    """The first and the last, which may be dates or counts since 1970."""
    dates = days.astype("datetime64[D]")
    return (str(dates.min()), str(dates.max())) if len(dates) else None
