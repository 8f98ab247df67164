"""The effect of a roll-out in stages, by imputation (Borusyak, Jaravel and Spiess, 2024).

Units and periods are fitted to the untreated cells alone, which then predict the treated ones. So
no treated cell is ever a control, and effects may differ between units and over time.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from kbeval.stats.arrays import NOISE, Codes, Floats, Mask, sums_by
from kbeval.stats.estimates import Estimate
from kbeval.stats.influence import clustered

_FEWEST_ALIKE = 5  # units, among which the scatter of effects is taken as noise
_MOST_ROUNDS = 500
_MOST_STEPS = 60  # of an event study


class Disconnected(ValueError):
    """No chain of untreated cells links some treated unit to the period that it is judged in."""


@dataclass(frozen=True)
class Rollout:
    """A row for each unit and a column for each period. A missing cell has the weight 0."""

    values: Floats
    weight: Floats
    starts: Codes  # each unit's first treated period; past the last if it has none
    times: Floats

    @cached_property
    def after(self) -> Mask:
        return np.arange(len(self.times)) >= self.starts[:, None]

    @cached_property
    def treated(self) -> Floats:
        return self.weight * self.after

    @cached_property
    def untreated(self) -> Floats:
        return self.weight - self.treated

    def comparable(self) -> "Rollout":
        """Without periods that have under two untreated units, and units never untreated in one."""
        seen = self.untreated > 0
        periods = seen.sum(axis=0) > 1
        units = seen[:, periods].any(axis=1)
        if periods.all() and units.all():
            return self
        cells, starts = np.ix_(units, periods), np.r_[0, periods.cumsum()][self.starts[units]]
        return Rollout(self.values[cells], self.weight[cells], starts, self.times[periods])


class Step(NamedTuple):
    periods: int  # since the unit got the change, from 0
    gap: Estimate


class _Part(NamedTuple):
    """An estimate, with each unit's part of its error and each unit's say in it."""

    value: float
    influence: Floats
    say: Floats

    def estimate(self) -> Estimate:
        units = len(self.say)
        return clustered(self.value, self.influence, units, self.say if self.say.any() else None)


class _TwoWay:
    """Weighted least squares with an effect for each row and each column."""

    def __init__(self, weight: Floats) -> None:
        self._flipped = weight.shape[0] < weight.shape[1]  # so that the smaller side is solved for
        self._weight = weight.T if self._flipped else weight
        sums = _row_sums(self._weight)[:, None]
        self._sums = np.where(sums > 0, sums, np.inf)
        shared = self._weight.T @ (self._weight / self._sums)
        self._normal = np.diag(_row_sums(self._weight.T)) - shared
        self._inverse = np.linalg.pinv(self._normal, NOISE * 100, hermitian=True)

    def solve(self, rows: Floats, columns: Floats) -> tuple[Floats, Floats]:
        """The effects whose weighted totals are these, for each of their columns."""
        long, short = (columns, rows) if self._flipped else (rows, columns)
        left = short - self._weight.T @ (long / self._sums)
        second = self._inverse @ left
        if np.abs(self._normal @ second - left).max() > 1e-5 * np.abs(short).max() + NOISE:
            raise Disconnected
        first = (long - self._weight @ second) / self._sums
        return (second, first) if self._flipped else (first, second)

    def spread(self, totals: Floats) -> Floats:
        """In each cell, the sum of the effects that give the row and column totals of these."""
        rows, columns = self.solve(_row_sums(totals)[:, None], _row_sums(totals.T)[:, None])
        cells: Floats = rows + columns.T
        return cells


class Imputed:
    """Units move by the same amounts or, if `relative`, by the same percentages (as Poisson's)."""

    def __init__(self, rollout: Rollout, relative: bool) -> None:
        self.rollout, self.relative = rollout, relative
        values, untreated = rollout.values, rollout.untreated
        if relative:
            self.due = _proportional(values * untreated, untreated)
            self._pull = rollout.weight * self.due  # how far a cell's total follows its effects
            self._held = untreated * self.due
            self._fit = _TwoWay(self._held)
        else:
            self._pull, self._held, self._fit = rollout.weight, untreated, _TwoWay(untreated)
            mean = float(np.vdot(values, untreated) / untreated.sum())
            self.due = mean + self._fit.spread((values - mean) * untreated)
        self._gaps = (values - self.due) * rollout.weight
        self._left = self._gaps * (untreated > 0)
        self._size = float(rollout.treated.sum())
        self._target = self._pull - self._held if relative else rollout.treated
        self._gained = _row_sums(self._gaps) - _row_sums(self._left)  # by each unit
        self.base = float(np.vdot(self.due, rollout.treated)) / self._size

    @property
    def effect(self) -> Estimate:
        """The mean over the treated cells."""
        return self._effect.estimate()

    @cached_property
    def misfits(self) -> Floats:
        """Each unit's sum of squares over its untreated cells."""
        return _row_products(self._left, self._left)

    @cached_property
    def drift(self) -> tuple[Estimate, Estimate] | None:
        """What a trend before the change would make of the effect, and the effect less that.

        The trend is the steeper, the longer a unit has the change.
        """
        times, exposure = self.rollout.times, len(self.rollout.times) - self.rollout.starts
        trend = np.outer(exposure - exposure.mean(), times - times.mean())
        if not (found := self._coefficient(trend, self._target)):
            return None
        own = self._effect
        less = _Part(own.value - found.value, own.influence - found.influence, own.say).estimate()
        return found.estimate(), replace(less, df=min(less.freedom, found.estimate().freedom))

    def early(self, periods: int) -> Estimate | None:
        """The effect of a launch that is made up so many periods before each real one."""
        starts, size = self.rollout.starts, len(self.rollout.times)
        marked = (np.arange(size) >= starts[:, None] - periods) & (starts < size)[:, None]
        found = self._coefficient(marked.astype(float), None)
        return found.estimate() if found else None

    def cohorts(self) -> dict[int, tuple[int, float]]:
        """For each first period, the number of units and their mean gap."""
        sizes, starts = _row_sums(self.rollout.treated), self.rollout.starts
        units, weights = sums_by(starts, sizes > 0), sums_by(starts, sizes)
        gaps = sums_by(starts, self._gained)
        return {int(n): (int(units[n]), float(gaps[n] / weights[n])) for n in np.flatnonzero(units)}

    def event_study(self) -> list[Step]:
        """The mean gap by the time since the change; in a long log, for several periods at once."""
        rollout, (units, size) = self.rollout, self._gaps.shape
        rows = np.flatnonzero(rollout.starts < size)
        since = np.arange(size) - rollout.starts[rows, None]
        width = math.ceil((since.max() - since.min() + 1) / _MOST_STEPS)
        first = int(since.min() // width)
        step = since // width - first
        steps = int(step.max()) + 1

        def totals(cells: Floats, keys: Codes, length: int) -> Floats:
            index = (keys * steps + step).ravel()
            sums = np.bincount(index, cells[rows].ravel(), length * steps).astype(float, copy=False)
            return sums.reshape(length, steps)

        gaps, pulls, weights = (
            totals(cells, rows[:, None], units)
            for cells in (self._gaps, self._pull, rollout.weight)
        )
        periods = self._fit.solve(pulls, totals(self._pull, np.arange(size), size))[1]
        total, pulled, weight = gaps.sum(axis=0), pulls.sum(axis=0), weights.sum(axis=0)
        influence = gaps - pulls * (total / np.where(pulled, pulled, 1)) - self._left @ periods
        squares, seen = _row_products(influence.T, influence.T), (weights > 0).sum(axis=0).tolist()
        sizes = np.maximum(weight, NOISE)
        means, errors = (total / sizes).tolist(), (np.sqrt(squares) / sizes).tolist()
        return [
            Step((first + k) * width, Estimate(means[k], errors[k] * n / (n - 1), n))
            for k, n in enumerate(seen)
            if n > 1
        ]

    @cached_property
    def _effect(self) -> _Part:
        """A unit's residuals hide the part of its error that the fit followed, so they are scaled
        as the jackknife would."""
        reach = self._fit.spread(self._target)
        gaps, pulls = self._gained, _row_sums(self._target)
        group = _alike(self.rollout.starts, pulls > 0)
        shares = pulls / np.maximum(sums_by(group, pulls), NOISE**2)[group]
        own = (gaps - shares * sums_by(group, gaps)[group]) / _unfollowed(shares)
        asked = _row_sums(self._target.T)
        followed = self._held @ (asked / np.maximum(_row_sums(self._held.T), NOISE**2))
        followed /= np.maximum((self._held > 0) @ asked, NOISE**2)
        lent = _row_products(self._left, reach) / _unfollowed(followed)
        say = self._target - self._held * reach
        return _Part(
            float(gaps.sum()) / self._size, (own - lent) / self._size, _row_products(say, say)
        )

    def _coefficient(self, column: Floats, over: Floats | None) -> _Part | None:
        """Of one more column in the fit: as it carries `over` the treated cells, or else itself."""
        whole = float(np.vdot(self._held * column, column))
        column = column - self._fit.spread(self._held * column)
        weighted = self._held * column
        says = _row_products(weighted, column)
        if (total := float(says.sum())) <= NOISE**0.5 * whole:
            return None
        scale = (self._target.sum() if over is None else np.vdot(over, column)) / self._size
        pulls = _row_products(self._left, column)
        influence = (pulls - says / total * pulls.sum()) / _unfollowed(says / total)
        factor = float(scale) / total
        return _Part(float(pulls.sum()) * factor, influence * factor, says)


def better_fit(first: Imputed, second: Imputed) -> float:
    """By how many standard errors the second fits the units' untreated cells better."""
    floor = NOISE * float(first.misfits.mean() + second.misfits.mean()) + NOISE**2
    gains = np.log((first.misfits + floor) / (second.misfits + floor))
    return float(gains.mean() / (gains.std(ddof=1) + NOISE**0.5) * math.sqrt(len(gains)))


def _proportional(totals: Floats, weight: Floats) -> Floats:
    """The products of a row's and a column's factor that match every row's and column's total."""
    by_row, by_column = _row_sums(totals), _row_sums(totals.T)
    columns = np.ones(len(by_column))
    for _ in range(_MOST_ROUNDS):
        rows = by_row / np.maximum(weight @ columns, NOISE**2)
        last, columns = columns, by_column / np.maximum(rows @ weight, NOISE**2)
        if np.allclose(last, columns, rtol=1e-9, atol=0):
            break
    return np.outer(rows, columns)


def _alike(starts: Codes, treated: Mask) -> Codes:
    """Groups of neighbouring cohorts, each with enough treated units to show their scatter."""
    sizes = np.bincount(starts, treated)
    groups, group, held, left = np.zeros(len(sizes), np.intp), 0, 0, sizes.sum()
    for start in np.flatnonzero(sizes):
        if min(held, left) >= _FEWEST_ALIKE:
            group, held = group + 1, 0
        groups[start], held, left = group, held + sizes[start], left - sizes[start]
    return groups[starts]


def _unfollowed(shares: Floats) -> Floats:
    return np.maximum(1 - shares, NOISE)


def _row_sums(cells: Floats) -> Floats:
    """Several times as fast as `sum` where the rows are short."""
    return cells @ np.ones(cells.shape[1])


def _row_products(first: Floats, second: Floats) -> Floats:
    products: Floats = np.einsum("ij,ij->i", first, second)
    return products
