"""A rate's totals, with a row for each day and a column for each combination of segments."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from kbeval.stats.arrays import Codes, Floats, Mask, dense
from kbeval.stats.influence import by_cluster
from kbeval.testers.base.measurement import Unmeasurable

MOST_ENTRIES = 2_000_000
TOO_FINE = "the segments have too many combinations; bind fewer columns, or coarser ones"
BLANK = "(blank)"
FEWEST_WEEKS = 3  # before the change
_MOST_WEEKS = 26  # older ones say more about seasons than about the swing
_PRIOR_EVENTS = 5  # how far a combination's rate leans on those of its segments
_RAKINGS = 10


class Column(NamedTuple):
    name: str
    levels: list[str]
    codes: Codes  # of each cell


class Segments(NamedTuple):
    """Each value of one column, and each pair of values of two."""

    names: list[str]
    cells: Any  # a sparse matrix, with a row of ones for each
    is_pair: Mask
    family: Codes  # the column, or the two, that it is a value of

    def sums(self, values: Floats) -> Floats:
        """From a column for each cell, to one for each segment."""
        return np.asarray(self.cells @ values.T).T

    def holds(self, segment: int) -> Mask:
        return np.asarray(self.cells[[segment]].toarray()[0] > 0)


@dataclass(frozen=True)
class Table:
    days: NDArray[np.int64]  # since 1970
    after: Mask
    columns: Sequence[Column]
    # "trials", "outcome" and its "squares"; the trials with a "blank" outcome; and, where users
    # are known, the "repeated trials" and "repeated outcome".
    sums: Mapping[str, Floats]

    def __getitem__(self, name: str) -> Floats:
        return self.sums[name]

    def on(self, days: Mask) -> "Table":
        sums = {name: values[days] for name, values in self.sums.items()}
        return replace(self, days=self.days[days], after=self.after[days], sums=sums)

    @cached_property
    def weekday(self) -> NDArray[np.int64]:
        """In a log of weeks or of months, every date is alike."""
        return self.days % 7 * self.is_daily

    @cached_property
    def is_daily(self) -> bool:
        return bool(np.diff(self.days).min(initial=7) < 7)

    @cached_property
    def weeks(self) -> Floats:
        """Weights on the days: a row for each whole week before, and last the mean week after.

        Each row counts once each weekday that was seen after the change, and no other.
        """
        if not self.after.any():
            raise Unmeasurable("no day is wholly after the change")
        seen = np.bincount(self.weekday[self.after], minlength=7)
        week = (self.days - self.days[self.after][0]) // 7 if self.is_daily else self.days
        earlier = (week == np.unique(week)[:, None]) & ~self.after & (seen[self.weekday] > 0)
        whole = earlier[earlier.sum(axis=1) == np.count_nonzero(seen)][-_MOST_WEEKS:]
        if len(whole) < FEWEST_WEEKS:
            raise Unmeasurable(
                f"the usual swing takes {FEWEST_WEEKS} whole weeks before the change, and the log "
                f"has {len(whole)}"
            )
        return np.vstack([whole, self.after / seen[self.weekday].clip(1)])

    @cached_property
    def segments(self) -> Segments:
        groups = [*combinations(self.columns, 1), *combinations(self.columns, 2)]
        names: list[str] = []
        blocks, is_pair = [], []
        for group in groups:
            code = dense(group[0].codes * len(group[-1].levels) + group[-1].codes)
            firsts = np.unique(code, return_index=True)[1]
            names += [
                " and ".join(f"{c.name} = {c.levels[c.codes[cell]]}" for c in group)
                for cell in firsts
            ]
            is_pair += [len(group) > 1] * len(firsts)
            blocks.append(sparse.csr_array((np.ones(len(code)), (code, np.arange(len(code))))))
        family = np.repeat(np.arange(len(blocks)), [block.shape[0] for block in blocks])
        return Segments(names, sparse.vstack(blocks, format="csr"), np.array(is_pair), family)

    @cached_property
    def event(self) -> float:
        """The amount of outcome that is as noisy as one event: 1 for yes or no."""
        return float(self["squares"].sum() / self["outcome"].sum())

    @cached_property
    def usual(self) -> tuple[Floats, Floats]:
        """Each cell's rate before the change, and the trials that it rests on."""
        days = self.weeks[:-1].sum(axis=0)
        trials, outcome = days @ self["trials"], days @ self["outcome"]
        if not outcome.sum() > 0:
            raise Unmeasurable("there was no outcome before the change")
        overall = outcome.sum() / trials.sum()
        rate, half = np.full(len(trials), overall), self.event / 2
        for column in [*self.columns] * _RAKINGS:
            seen, due = (np.bincount(column.codes, x) + half for x in (outcome, trials * rate))
            rate *= (seen / due)[column.codes]
        prior = _PRIOR_EVENTS * self.event / overall
        return (outcome + prior * rate) / (trials + prior), trials + prior


def tabulate(
    days: NDArray[Any],
    after: Mask,
    labels: Mapping[str, NDArray[Any]],
    sums: Mapping[str, Floats],
) -> Table:
    """From totals with one entry for each day, side of the change and combination of labels."""
    dates, day = np.unique(days.astype("datetime64[D]").astype(np.int64), return_inverse=True)
    coded = {n: pd.factorize(v, sort=True, use_na_sentinel=False) for n, v in labels.items()}
    cell = np.zeros(len(day), np.intp)
    for codes, levels in coded.values():
        cell = dense(cell * len(levels) + codes)
    firsts = np.unique(cell, return_index=True)[1]
    if (size := len(dates) * len(firsts)) > MOST_ENTRIES:
        raise Unmeasurable(TOO_FINE)
    columns = [Column(n, [*map(_text, v)], codes[firsts]) for n, (codes, v) in coded.items()]
    place, shape = day * len(firsts) + cell, (len(dates), len(firsts))
    grids = {n: by_cluster(np.nan_to_num(v), place, size).reshape(shape) for n, v in sums.items()}
    is_after, is_before = (np.bincount(day, side) > 0 for side in (after, ~after))
    if np.count_nonzero(is_after & is_before) > 2:
        raise Unmeasurable(
            "many days have rows from both before and after, so there is no one date"
        )
    return Table(dates, is_after, columns, grids).on(is_after != is_before)


def _text(level: object) -> str:
    if pd.isna(level) or level == "":
        return BLANK
    return f"{level:.15g}" if isinstance(level, float) else str(level)
