"""A launch's totals for each unit and period, in each way that the rows can fairly be read."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from kbeval.data.answers import Cells
from kbeval.model.text import count
from kbeval.stats.arrays import NOISE, Codes, Floats, Mask, dense
from kbeval.stats.forecasts import Calendar
from kbeval.testers.base.measurement import Unmeasurable
from kbeval.testers.base.periods import WHOLE_FROM
from kbeval.testers.launches.design import MOST_CELLS, TOO_LARGE

if TYPE_CHECKING:
    from kbeval.testers.launches.design import OfLaunch

_CALENDARS = {
    "day": Calendar(7, 364),
    "week": Calendar(1, 52),
    "month": Calendar(1, 12),
    "quarter": Calendar(1, 4),
}
_MONTHS = {1: "month", 3: "quarter", 12: "year"}
_NEAR_ZERO = 3  # standard deviations, within which a unit's period may well have had nothing
_NEARBY = 14  # periods on each side of an empty one, which show the level then
_MOSTLY = 0.8  # of those, that have rows
_STEADY = 0.9  # of the periods on one side of the launch, in which a unit has rows
_FEWEST_BEFORE = 12  # periods, over which that is seen
_MOST_UNDATED = 0.1  # of the treated units
_AS_MEANS = (
    "The mean of a period's rows gives another answer than their total. Say which counts, with "
    "`set unit_outcome = sum` or `column per = (1)`."
)
_COME_AND_GO = (
    "Units join or leave the log near the launch, and those that stay give another answer. Keep "
    "those with --where, or `set absent_units = zero` if the others' coming and going counts."
)
_EMPTY = (
    "The answer depends on what the periods with no row stand for. Say so, with "
    "`set absent_units = zero` or `unknown`."
)


# A design and its check get the same answer, and read it once.
_READ: WeakKeyDictionary[Cells, dict[object, list[Reading]]] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Panel:
    """A row for each unit, and a column for each period that has rows."""

    units: NDArray[Any]
    days: NDArray[Any]
    steps: Codes  # periods since the first
    period: str  # such as "day" or "year"
    values: Floats
    weight: Floats  # 0 where there is no value
    starts: Codes  # each unit's first period with the change; past the last if it has none
    metric: str
    notes: tuple[str, ...] = ()

    @property
    def calendar(self) -> Calendar:
        return _CALENDARS.get(self.period, Calendar())

    @property
    def treated(self) -> Mask:
        return self.starts < len(self.days)

    def labels(self, columns: Codes | slice) -> tuple[str, ...]:
        unit = {"year": "Y", "month": "M", "quarter": "M"}.get(self.period, "D")
        return tuple(self.days[columns].astype(f"datetime64[{unit}]").astype(str).tolist())

    def series(self, rows: Codes) -> Floats:
        """With a column for every period of the calendar, and NaN where there is no value."""
        if len(rows) * (self.steps[-1] + 1) > 2 * MOST_CELLS:
            raise Unmeasurable(TOO_LARGE)
        found = np.full((len(rows), self.steps[-1] + 1), np.nan)
        found[:, self.steps] = np.where(self.weight[rows] > 0, self.values[rows], np.nan)
        return found

    def mean(self, rows: Codes) -> Floats:
        """The series of these units together, in the periods that all of them have."""
        weight = self.weight[rows]
        sizes = np.where((weight > 0).all(axis=0), weight.sum(axis=0), np.nan)
        found = np.full(self.steps[-1] + 1, np.nan)
        found[self.steps] = (self.values[rows] * weight).sum(axis=0) / sizes
        return found


class Reading(NamedTuple):
    panel: Panel
    reason: str = ""  # why it is read this way too; none for the first


def read(tester: OfLaunch, cells: Cells) -> list[Reading]:
    """The main reading, and then those that must agree with it."""
    known, key = _READ.setdefault(cells, {}), (tester.absent_units, tester.unit, tester.timed)
    if key not in known:
        readings = _read(tester, cells)
        if tester.series:
            readings = [Reading(_beside(tester, cells, own), why) for own, why in readings]
        known[key] = readings
    return known[key]


def _read(tester: OfLaunch, cells: Cells) -> list[Reading]:
    grid = _Grid(cells)
    rows, afters, tops = map(grid.spread, (cells.units, cells["after"], cells["top"]))
    starts, between = _starts(rows, afters)
    cut = _cut_short(rows, tester.timed, "unit" in cells.columns)
    usable = ~between & ~cut
    notes = [f"Left out {count(cut.sum(), grid.period)} at the ends, which may be cut short."]

    def panel(bottoms: Floats, per: str) -> Panel:
        weight = bottoms * usable
        values = np.divide(tops, weight, out=np.zeros_like(tops), where=weight > 0)
        own = values, weight, starts, f"{tester.of.label} per {per}", tuple(notes[: int(cut.any())])
        return Panel(grid.units, grid.days, grid.steps, grid.period, *own)

    are_events = bool((cells.units > 1).mean() > 0.5)
    if tester.bottom:
        return [Reading(panel(grid.spread(cells["bottom"]), tester.bottom.label))]
    in_doubt = not tester.unit_outcome and cells.units.max() > 1
    if in_doubt and not tester.unit and tester.of.type == "flag":
        return [Reading(panel(rows, "row"))]
    per = f"unit and {grid.period}" if "unit" in cells.columns else grid.period
    seen, readings = rows > 0, []
    for zeros in _zeros(tops, seen, are_events, tester.absent_units):
        if zeros.any() and "unit" in cells.columns:
            _refuse_undated(starts, between & ~seen & zeros)
        own = panel((seen | zeros).astype(float), per)
        own = replace(own, notes=(*own.notes, *_empty(seen, zeros, per)))
        readings.append(Reading(own, _EMPTY))
    if in_doubt and (not tester.unit or (tester.of.type != "flag" and _is_repeated(cells))):
        readings.append(Reading(panel(rows, "row"), _AS_MEANS))
    return readings


def of_steady_units(cells: Cells, whole: Panel) -> Iterator[Reading]:
    """A series without the units that join or leave it, as a region that an export gains."""
    grid = _Grid(cells)
    rows, start = grid.spread(cells.units), int(np.searchsorted(grid.steps, whole.starts[0]))
    first = max(0, start - max(2 * (len(grid.steps) - start), _FEWEST_BEFORE))
    before, after = rows[:, first:start], rows[:, start:]
    if not before.size or not after.size:
        return
    regular = (before > 0).mean(axis=1) >= _STEADY
    steady = regular & ((after > 0).mean(axis=1) >= _STEADY)
    # Where most rows are of passing visitors, those who stay say little of the whole.
    if steady.all() or not steady.any() or 2 * before[regular].sum() < before.sum():
        return
    tops, weight = np.zeros_like(whole.values), np.zeros_like(whole.weight)
    tops[0, grid.steps] = steady @ grid.spread(cells["top"])
    has_bottom = "bottom" in cells.columns
    weight[0, grid.steps] = (
        steady @ grid.spread(cells["bottom"]) if has_bottom else steady @ rows > 0
    )
    weight *= whole.weight > 0
    values = np.divide(tops, weight, out=np.zeros_like(tops), where=weight > 0)
    yield Reading(replace(whole, values=values, weight=weight), _COME_AND_GO)


def _is_repeated(cells: Cells) -> bool:
    """Whether the cells differ, and each has one value on all its rows, as after a join."""
    means, squares = cells["top"] / cells.units, cells["squares"] / cells.units
    return bool((squares - means**2 <= NOISE**0.75 * squares).all() and np.ptp(means) > 0)


def _beside(tester: OfLaunch, cells: Cells, panel: Panel) -> Panel:
    """With a row for each control that the log holds as a column."""
    if cells.units.max() > 1:
        raise Unmeasurable("controls that are columns take one row a period")
    series = np.full((len(tester.series), len(panel.days)), np.nan)
    columns = np.searchsorted(panel.days, cells["day"].astype("datetime64[D]"))
    series[:, columns] = [cells[f"series {n}"] for n in range(len(series))]
    return replace(
        panel,
        units=np.array([field.label for field in (tester.of, *tester.series)]),
        values=np.vstack([panel.values, np.nan_to_num(series)]),
        weight=np.vstack([panel.weight, ~np.isnan(series)]),
        starts=np.r_[panel.starts, [len(panel.days)] * len(series)],
    )


class _Grid:
    """Where each cell of an answer lies, among the units and the periods."""

    def __init__(self, cells: Cells) -> None:
        if not len(cells):
            raise Unmeasurable("the arm has no rows")
        names = cells["unit"] if "unit" in cells.columns else np.zeros(len(cells))
        first = np.r_[True, names[1:] != names[:-1]]  # the cells come in order
        day = cells["day"].astype("datetime64[D]")
        since = (day - day.min()).astype(np.intp)
        self.units = names[first]
        days = day.min() + np.flatnonzero(np.bincount(since))
        self.period, steps = _periods(days)
        columns = dense(since)
        if "unit" not in cells.columns:  # a lone series has no other to show its empty periods
            days, steps, columns = _every(days, steps), np.arange(steps[-1] + 1), steps[columns]
        self.days, self.steps = days, steps
        self._cells = (first.cumsum() - 1) * len(days) + columns

    def spread(self, values: NDArray[Any]) -> Floats:
        found = np.zeros(len(self.units) * len(self.days))
        found[self._cells] = values
        return found.reshape(len(self.units), -1)


def _periods(days: NDArray[Any]) -> tuple[str, Codes]:
    """What the dates count in, and how many of that each is from the first."""
    apart, months = np.diff(days).astype(np.intp), days.astype("datetime64[M]").astype(np.intp)
    size = max(int(np.gcd.reduce(apart)), 1)
    if len(days) > 1 and size not in (7, 14) and apart.min() >= 28 and np.diff(months).min() > 0:
        size = int(np.gcd.reduce(np.diff(months)))
        if len(days) > 2 or size in _MONTHS:
            return _MONTHS.get(size, "period"), (months - months[0]) // size
    steps = (days - days[0]).astype(np.intp) // size
    return {1: "day", 7: "week"}.get(size, "period"), steps


def _every(days: NDArray[Any], steps: Codes) -> NDArray[Any]:
    """With a date for each step between them. A month's is only near its place."""
    found = np.interp(np.arange(steps[-1] + 1), steps, days.astype(float))
    return np.array(found.round().astype(np.int64), "datetime64[D]")


def _starts(rows: Floats, afters: Floats) -> tuple[Codes, Mask]:
    """Each unit's first period with the change, and the cells that may lie on either side."""
    size, on, off = rows.shape[1], afters > 0, afters < rows
    starts = np.where(on.any(axis=1), on.argmax(axis=1), size)
    last_off = np.where(off.any(axis=1), size - 1 - off[:, ::-1].argmax(axis=1), -1)
    if lost := int((last_off > starts).sum()):
        raise Unmeasurable(
            f"`after` goes back to 0 in {count(lost, 'unit')}, where it must stay 1 once a unit "
            "has the change; keep the rows until it was taken away, with --where"
        )
    periods = np.arange(size)
    between = (periods > last_off[:, None]) & (periods < starts[:, None]) & (starts < size)[:, None]
    return starts, between | (on & off)


def _cut_short(rows: Floats, timed: bool, has_units: bool) -> Mask:
    """The first and last period, where an export may have begun or ended within them."""
    cut = np.zeros(rows.shape[1], bool)
    if len(cut) > 4:
        sizes = rows.sum(axis=0)
        if has_units:  # which come and go
            sizes /= (rows > 0).sum(axis=0)
        usual = np.array([np.median(sizes[1:8]), np.median(sizes[-8:-1])])
        cut[[0, -1]] = (timed and rows.max() > 1) | (sizes[[0, -1]] < WHOLE_FROM * usual)
    return cut


def _zeros(tops: Floats, seen: Mask, are_events: bool, absent: str | None) -> Iterator[Mask]:
    """The empty cells that count as 0, in each reading."""
    none = np.zeros_like(seen)
    if absent or seen.all():
        yield ~seen if absent == "zero" else none
        return
    sizes = seen.sum(axis=1)
    means = tops.sum(axis=1) / sizes
    variances = np.where(seen, (tops - means[:, None]) ** 2, 0).sum(axis=1) / sizes
    # A table that writes its zeros out, or has values on both sides of 0, does not leave them out.
    likely = ~seen & ((means**2 <= _NEAR_ZERO**2 * variances) | (variances == 0))[:, None]
    likely &= ~_far_from_zero(tops, seen)
    if not are_events and (tops[seen] <= 0).any():
        likely = none
    each = [likely, none, ~seen] if are_events else [none, likely]
    yield from {int(zeros.sum()): zeros for zeros in each}.values()


def _far_from_zero(tops: Floats, seen: Mask) -> Mask:
    """By the periods nearby. Over a whole history, growth would pass for scatter."""
    periods = np.arange(seen.shape[1])
    low, high = np.maximum(periods - _NEARBY, 0), np.minimum(periods + _NEARBY + 1, len(periods))

    def nearby(cells: Floats) -> Floats:
        running = np.pad(cells, ((0, 0), (1, 0))).cumsum(axis=1)
        sums: Floats = running[:, high] - running[:, low]
        return sums

    sizes, sums, squares = map(nearby, (seen.astype(float), tops, tops**2))
    spread = sizes * squares - sums**2
    # Equal values show no scatter, and among many empty periods the rest show too little.
    is_known = (sizes >= _MOSTLY * (high - low)) & (spread > NOISE**0.5 * sums**2)
    far: Mask = is_known & (sums**2 > _NEAR_ZERO**2 * spread)
    return far


def _refuse_undated(starts: Codes, unknown: Mask) -> None:
    """A unit's first row with the change is never empty, which would pass for an effect."""
    treated, undated = np.count_nonzero(starts < unknown.shape[1]), int(unknown.any(axis=1).sum())
    if undated > max(_MOST_UNDATED * treated, 1):
        raise Unmeasurable(
            f"{count(undated, 'unit')} have no row just before their first with the change, so "
            "the log does not show when they got it; add their empty periods, bind a coarser "
            "`unit`, or `set absent_units = unknown`"
        )


def _empty(seen: Mask, zeros: Mask, per: str) -> Iterator[str]:
    noun = "unit-period" if per.startswith("unit") else per
    if taken := int(zeros.sum()):
        yield f"Counted {count(taken, noun)} with no row as 0."
    if left := int((~seen).sum()) - taken:
        yield f"Left out {count(left, noun)} with no row."
