"""Splits a rate's move among its causes. Each part is a fraction of the rate before."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kbeval.stats.arrays import Floats, Mask
from kbeval.stats.swings import Picked, Swung
from kbeval.testers.base.measurement import Unmeasurable
from kbeval.testers.movements import rates
from kbeval.testers.movements.breaks import Breaks, find_breaks
from kbeval.testers.movements.table import Table

_MOST_NEW = 0.5  # of the traffic after the change


@dataclass(frozen=True)
class Causes:
    logged: Table
    unlabelled: Collection[str]
    margin: float
    clustering: float = 1.0  # how much users' own habits add to the variance

    @cached_property
    def rate_by_week(self) -> Floats:
        table = self.logged
        outcome, trials = (table.weeks @ table[n].sum(axis=1) for n in ("outcome", "trials"))
        if not trials.all():
            raise Unmeasurable("a week has no row with a known outcome")
        return np.asarray(outcome / trials)

    @property
    def before(self) -> float:
        if not (rate := float(self.rate_by_week[:-1].mean())) > 0:
            raise Unmeasurable("there was no outcome before the change")
        return rate

    @property
    def move(self) -> float:
        return float(self.rate_by_week[-1]) / self.before - 1

    @cached_property
    def breaks(self) -> Breaks:
        return find_breaks(self.logged, self.unlabelled)

    @cached_property
    def mix(self) -> list[Picked]:
        """The move if every cell had kept its usual rate.

        Where rows lost a label, it is read both without them and with them at their own rate.
        """
        lost, kept = self.breaks.unlabelled | self._renamed, ~self.breaks.gone
        readings = [self._mix(kept & ~lost, self._new)]
        return readings + ([self._mix(kept, self._new | lost)] if lost.any() else [])

    @cached_property
    def shift(self) -> tuple[str, float, float]:
        """The segment whose share did most for the mix, with that share before and after."""
        segments, share = self._table.segments, self._shares(~self.breaks.gone & ~self._renamed)
        rate, before = self._rates(self._new)[0], share[:-1].mean(axis=0)
        pulls = segments.sums((share[-1] - before) * (rate - before @ rate))
        was, now = segments.sums(before), segments.sums(share[-1])
        # What a segment's growth does, if it takes from the others in proportion.
        gap = segments.sums(share[-1] * (rate - before @ rate)) / now.clip(1e-9)
        merit = np.sign(self.mix[0].value) * np.where(now > 0, (now - was) * gap, pulls)
        at = int(np.where(segments.is_pair, -np.inf, merit).argmax())
        return segments.names[at], float(was[at]), float(now[at])

    @property
    def segments(self) -> list[rates.Found]:
        if not self._searched[0]:
            raise Unmeasurable("no segment has enough outcomes in each week, and a rest to match")
        return self._searched[0]

    @cached_property
    def across(self) -> list[Picked]:
        return rates.across(self._weeks, self._table.segments, self._searched[1], self._scale)

    @property
    def logging(self) -> float:
        """What the other causes leave of the move."""
        try:
            found = (each.part.value for each in self._searched[0] if each.stands_out)
            return self.move - self.mix[0].value - self.across[0].value - sum(found)
        except Unmeasurable:
            return self.move

    @property
    def _table(self) -> Table:
        if not self.breaks.table.after.any():
            raise Unmeasurable("the break in logging leaves no day to compare")
        return self.breaks.table

    @cached_property
    def _spread(self) -> float:
        trials, outcome, squares = (self._table[n].sum() for n in ("trials", "outcome", "squares"))
        level = float(outcome**2 / trials / squares)
        return self.clustering * (1 - level if level <= 1 else 1)

    @cached_property
    def _weeks(self) -> rates.Weeks:
        return rates.by_week(self._table, self._spread)

    @property
    def _scale(self) -> float:
        return 1 / (float(self._weeks.trials[-1].sum()) * self.before)

    @cached_property
    def _new(self) -> Mask:
        """The cells with a value that did not occur before. They have no usual rate."""
        trials = self._weeks.trials
        new = np.zeros(trials.shape[1], bool)
        for column in self._table.columns:
            unseen = (np.bincount(column.codes, trials[:-1].sum(axis=0)) == 0)[column.codes]
            if trials[-1] @ (unseen & ~self.breaks.unlabelled) > _MOST_NEW * trials[-1].sum():
                raise Unmeasurable(
                    f"most rows after the change have a new value of `{column.name}`, so there is "
                    "no like to compare; leave it out of the segments"
                )
            new |= unseen
        return new

    @property
    def _renamed(self) -> Mask:
        """Where rows stopped, those with a new value may be the same rows."""
        return np.asarray(self._new & self.breaks.gone.any())

    @property
    def _sound(self) -> Mask:
        found = self.breaks
        return ~(found.silent | found.gone | found.unlabelled | self._new)

    @cached_property
    def _searched(self) -> tuple[list[rates.Found], Mask]:
        return rates.search(
            self._weeks, self._table.segments, self._sound, self._scale, self.margin
        )

    def _shares(self, cells: Mask) -> Floats:
        traffic = self._traffic * cells
        if not traffic.sum(axis=1).all():
            raise Unmeasurable("the break in logging leaves no rows to compare")
        return np.asarray(traffic / traffic.sum(axis=1, keepdims=True))

    @cached_property
    def _traffic(self) -> Floats:
        return self._weeks.trials + self._table.weeks @ self._table["blank"]

    def _rates(self, own: Mask) -> tuple[Floats, Floats]:
        """The usual rates and their variances. `own` cells get what they have now, less the
        change that the others have seen."""
        weeks, table, (rate, known) = self._weeks, self._table, self._table.usual
        others, trials = weeks.total(self._sound), weeks.trials[-1].clip(1)
        change = float(others.ratio[-1, 0]) if others.outcome[-1, 0] > 0 else 1.0
        size = self._spread * table.event
        variances = size * np.where(own, np.maximum(rate, self.before) / trials, rate / known)
        now = weeks.outcome[-1] / trials / change
        return np.where(own & (weeks.trials[-1] > 0), now, rate), variances

    def _mix(self, cells: Mask, own: Mask) -> Picked:
        share, (rate, variances) = self._shares(cells), self._rates(own)
        level = share @ rate
        level[:-1] = share[:-1] @ self._table.usual[0]
        spread = (share @ rate**2 - (share @ rate) ** 2).clip(0)
        noise = self.clustering * spread / (self._traffic @ cells)
        noise[-1] += (share[-1] - share[:-1].mean(axis=0)) ** 2 @ variances
        swung = Swung.of(level / self.before, noise / self.before**2)
        return Picked(float(swung.change), float(swung.error), swung.periods)
