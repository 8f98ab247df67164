"""A comparison's totals for each day, which show how far days differ beyond their rows' chance."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from kbeval.data.answers import Answers, Cells
from kbeval.data.field import Field
from kbeval.data.needs import Totals
from kbeval.data.terms import Term, column, number
from kbeval.model.charts import Series
from kbeval.model.text import count
from kbeval.stats import series
from kbeval.stats.arrays import Floats, Mask, sums_by
from kbeval.stats.estimates import Estimate
from kbeval.stats.shares import matching_weights
from kbeval.testers.base.measurement import Unmeasurable
from kbeval.testers.base.periods import WEEKDAYS_FROM, WHOLE_FROM, Periods, span
from kbeval.testers.experiments.matching import codes
from kbeval.testers.experiments.tally import Layout

_FEWEST_BEFORE = 4  # days, for a line and its error
# How likely it is beforehand that the arms' gap is chance alone. Trials are new units each day,
# which randomising leaves no lasting gap, while the same people may be behind any day's count.
_CALM_TRIALS, _CALM_COUNTS = 0.6, 0.35
_LEAST_SCATTER = 0.2  # of the variance that counts would have


class Days(NamedTuple):
    """In order. `tops`, `bottoms` and `rows` have a line for each arm."""

    day: Floats  # since 1970
    after: Mask
    tops: Floats
    bottoms: Floats
    rows: Floats

    def keeping(self, keep: Mask) -> "Days":
        return Days(*(values[..., keep] for values in self))  # type: ignore[arg-type]

    def drawn(self, name: str, units: int | None) -> Series:
        """The first arm's totals for each of so many units, or else its ratio."""
        day, index = np.unique(self.day, return_inverse=True)
        top, bottom = (np.bincount(index, sums[0]) for sums in (self.tops, self.bottoms))
        dates = Periods("day", day.astype(int).astype("datetime64[D]"), {})
        values = (top / (units or bottom))[dates.drawn]
        return Series(name, dates.labels[dates.drawn], tuple(values.tolist()))


class Steps(NamedTuple):
    step: Estimate  # from before to after
    drift: Estimate  # what the trend before would make of it
    beyond: Estimate  # the step less a trend through both periods


def totals(layout: Layout, strata: Field | None = None) -> Totals:
    """What `read` takes; with `strata`, what `matched` does."""
    assert layout.time
    arms = layout.arms
    sums: dict[str, Term] = {}
    for arm in filter(None, (arms.control, arms.treatment)) if arms else [None]:
        inside = arms.holds(arm) if arms and arm else None
        parts = {"top": layout.top, "bottom": layout.bottom, "rows": number(None)}
        sums |= {f"{name} {arm}": term.only(inside) for name, term in parts.items()}
    time = column(layout.time)
    by = {"day": time.floor_to("day")} | ({"after": column(layout.after)} if layout.after else {})
    by |= {"stratum": column(strata)} if strata else {}
    return Totals(sums, by=by, where=time.known(), grouped=bool(layout.after or layout.daily))


def since_change(cells: Cells) -> tuple[str, str] | None:
    """The first and the last day with rows from after the change."""
    return span(cells["day"][cells["after"] == 1]) if cells.complete else None


def read(cells: Cells, arms: Sequence[str | None]) -> Days:
    """The days on which each of these arms has something to divide by."""
    if not cells.complete:
        raise Unmeasurable("the log spans too many days")
    tops, bottoms, rows = (
        np.array([cells[f"{name} {arm}"] for arm in arms]) for name in ("top", "bottom", "rows")
    )
    day = cells["day"].astype("datetime64[D]").astype(float)
    after = cells["after"] == 1 if "after" in cells.columns else np.ones(len(day), bool)
    return Days(day, after, tops, bottoms, rows).keeping(bottoms.min(axis=0) > 0)


def matched(cells: Cells, arms: tuple[str, str]) -> Days:
    """As if both arms had each day's same mix of strata."""
    own = read(cells, arms)
    cells = cells.part(np.minimum(*(cells[f"bottom {arm}"] for arm in arms)) > 0)
    weights = 2 * matching_weights(own.bottoms[0], own.bottoms[1], codes(cells, "stratum"))
    day = codes(cells, "day", "after")
    first = np.unique(day, return_index=True)[1]
    tops, bottoms, rows = (
        np.array([sums_by(day, line) for line in lines])
        for lines in (own.tops / own.bottoms * weights, [weights] * 2, own.rows)
    )
    return Days(own.day[first], own.after[first], tops, bottoms, rows)


class Gaps(NamedTuple):
    """Between two arms, on each day."""

    levels: Floats  # a line for each arm
    weight: Floats
    chance: float  # the variance of their mean, if the totals are counts of independent events

    @property
    def values(self) -> Floats:
        found: Floats = self.levels[1] - self.levels[0]
        return found

    def independent(self, trials: Estimate | None) -> Estimate:
        """Their mean, if nothing lasts from one day into the next."""
        if len(self.weight) < 2:
            reason = f"the arms have {count(len(self.weight), 'day')} in common"
            raise Unmeasurable(reason, too_few=True)
        found = series.weighted_mean(self.values, self.weight, trials)
        if not found.error:
            raise Unmeasurable("the outcome does not vary, so its error cannot be estimated")
        return found

    def lasting(self, trials: Estimate | None) -> Estimate:
        """Their mean, with the slow swings that so few days cannot exclude."""
        from kbeval.stats.persistence import mean_gap  # SciPy, which other logs are spared

        if trials:
            found = mean_gap(self.values, self.weight, trials.error**2, _CALM_TRIALS)
            return replace(found, units=trials.units)
        # Rounded means are whole numbers too, but scatter far less than counts would.
        are_counts = self.independent(None).error ** 2 > _LEAST_SCATTER * self.chance
        return mean_gap(self.values, self.weight, self.chance * are_counts, _CALM_COUNTS)


def gaps(days: Days, layout: Layout) -> Gaps:
    scale = 1 / days.bottoms
    if layout.split and not layout.per:  # as if the treated arm were the control's size
        scale[1] *= layout.split / (1 - layout.split)
    weight = (
        days.bottoms.prod(axis=0) / days.bottoms.sum(axis=0) if layout.per else days.day * 0 + 1
    )
    are_whole = (days.tops == np.abs(days.tops.round())).all()
    chance = (days.tops * (scale * weight / weight.sum()) ** 2).sum() if are_whole else 0
    return Gaps(days.tops * scale, weight, float(chance))


def paired(layout: Layout, got: Answers, arms: tuple[str, str], after: bool) -> Gaps:
    own = matched(got["strata"], arms) if layout.strata else read(got["days"], arms)
    return gaps(own.keeping(own.after == after), layout)


def whole_days(days: Days) -> Days | None:
    """Those that lie in one period and were not cut by the export; None if they are too few."""
    if days.after.all() or not days.after.any():
        return None
    shared = (days.day >= days.day[days.after].min()) & (days.day <= days.day[~days.after].max())
    if (overlap := len(np.unique(days.day[shared]))) > 1:
        raise Unmeasurable(
            f"rows from before and after the change overlap for {count(overlap, 'day')}, as in a "
            "roll-out in stages, so the later ones would be credited with the passing of time"
        )
    keep, rows = ~shared, days.rows.sum(axis=0)
    keep[[0, -1]] &= rows[[0, -1]] >= WHOLE_FROM * np.array(
        [np.median(rows[1:8]), np.median(rows[-8:-1])]
    )
    days = days.keeping(keep)
    return days if (~days.after).sum() >= _FEWEST_BEFORE and days.after.any() else None


def steps(days: Days, levels: Floats, sampling: Estimate | None) -> list[Steps]:
    """Of one arm's daily levels; or of two arms' gap, in amounts and then in percent."""
    gaps = [levels[-1] if len(levels) == 1 else levels[1] - levels[0]]
    before = levels[:, ~days.after].mean(axis=1)
    if len(levels) == 2 and (before > 0).all():
        gaps.append(levels[1] - levels[0] * before[1] / before[0])
    weekday = days.day % 7
    weekdays = np.unique(weekday)[1 : 7 if len(weekday) >= WEEKDAYS_FROM else 1]
    cycle = np.equal.outer(weekday, weekdays)
    return [
        Steps(*series.step_and_trend(gap, days.day, days.after, cycle, sampling)) for gap in gaps
    ]
