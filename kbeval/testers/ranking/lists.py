"""Sampled rows, arranged as the lists that they were shown in."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from kbeval.stats import poisson
from kbeval.stats.arrays import NOISE, Codes, Floats, Mask, Runs, dense
from kbeval.stats.estimates import Estimate
from kbeval.stats.influence import by_cluster, clustered, count_clusters
from kbeval.stats.regression import slope_influence
from kbeval.testers.base.sharing import shared

# Each slot down to here has an effect of its own; deeper ones share it with their neighbours.
_OWN_SLOTS, _DEEP_RATIO = 20, 1.25


@dataclass(frozen=True)
class Lists(Runs):
    """A list is a run of rows, top first. Every array has one value a row."""

    row: Codes  # its place in the sample
    slot: Codes  # from 1, with no gaps
    outcome: Floats  # scaled to vary like a count
    weight: Floats  # 1 for a typical row that has an outcome
    cluster: Codes
    ranked: Mask  # not marked as shuffled
    stratum: Codes  # lists in one stratum have one position-bias curve
    # Rows are compared within their list, which removes all that differs between lists. That
    # fails when the outcome decides where a list ends, or there is no list id; they are then
    # pooled, and compared across lists.
    pooled: bool = False

    @cached_property
    def derived(self) -> dict[Hashable, Any]:
        return {}

    @cached_property
    def counts(self) -> poisson.Counts:
        runs = Runs(np.zeros(len(self), np.intp) if self.pooled else self.run)
        return poisson.Counts(self.outcome, self.weight, runs)

    def take(self, keep: Mask) -> Lists:
        if keep.all():
            return self
        chosen = np.flatnonzero(keep)
        arrays = (field.name for field in fields(self) if field.name != "pooled")
        return replace(self, **{name: getattr(self, name)[chosen] for name in arrays})

    @cached_property
    def height(self) -> Floats:
        height: Floats = -np.log(self.slot)
        return height

    @cached_property
    def band(self) -> Codes:
        """The slot from 0, with deep slots grouped."""
        deep = np.ceil(np.log(np.maximum(self.slot / _OWN_SLOTS, 1)) / np.log(_DEEP_RATIO))
        band: Codes = np.minimum(self.slot, _OWN_SLOTS) - 1 + deep.astype(np.intp)
        return band

    @cached_property
    def cell(self) -> Codes:
        """Rows in one cell get the same attention."""
        return dense(self.stratum * (self.band.max() + 1) + self.band)

    @cached_property
    def events(self) -> int:
        return int(np.count_nonzero(self.outcome))

    @cached_property
    def in_event_list(self) -> Mask:
        return self.spread(self.sums(self.outcome) > 0)

    @cached_property
    def compared(self) -> Lists:
        """The rows that a comparison learns from. Within lists, an empty list says nothing."""
        return self if self.pooled else self.take(self.in_event_list)

    @cached_property
    def beside_event(self) -> Mask:
        """Rows that would be in the log even if only lists with an outcome were kept."""
        events = (self.outcome > 0).astype(float)
        # A click may be a row of its own beside its impression, so go by slot and not by row.
        moved = (np.diff(self.run, prepend=-1) != 0) | (np.diff(self.slot, prepend=0) != 0)
        place = np.cumsum(moved)
        beside: Mask = self.spread(self.sums(events)) > np.bincount(place, events)[place]
        return beside

    def placings(self, items: Codes) -> Codes:
        """A code for each item in each slot, from the sample's item codes."""
        return dense(items[self.row] * (self.band.max() + 1) + self.band)

    def relative(self, values: Floats) -> Floats:
        """Less a pooled list's level: its top row, since its mean depends on the outcome."""
        return values - self.spread(values[self.starts]) if self.pooled else values


@shared
def attention(lists: Lists) -> poisson.Fit:
    """The fit of position alone, which many steps start from."""
    return poisson.fit(lists.counts, (), lists.cell)


def fit_beside_position(lists: Lists, terms: Sequence[Floats]) -> poisson.Fit:
    """On rows that are all `compared`."""
    return poisson.fit(lists.counts, terms, lists.cell, attention(lists).coefficients)


def first_effect(lists: Lists, terms: Sequence[Floats]) -> Estimate:
    return fit_beside_position(lists, terms).estimate([1], lists.cluster)


def slopes_on_height(lists: Lists, scores: Floats, clusters: int = 0) -> tuple[Floats, Floats]:
    """For each column of `scores`, its slope within lists and each cluster's influence on that."""
    height = lists.centred(lists.height)
    found = [slope_influence(height, score, lists.weight) for score in lists.centred(scores).T]
    influence = [by_cluster(rows, lists.cluster, clusters) for _, rows in found]
    return np.array([slope for slope, _ in found]), np.array(influence).T


def share_in_order(lists: Lists, score: Floats) -> float:
    """The share of the pairs of rows in a list whose upper one scores higher; a tie is half."""
    below, tied, above = _count_pairs(lists, score)
    return float((1 + (above - below) / max(below + tied + above, 1)) / 2)


def share_reversed(lists: Lists, score: Floats) -> float:
    """Of the pairs in a list whose scores are known and differ, those with the lower one on top."""
    below, _, above = _count_pairs(lists, score)
    return float(below / max(below + above, 1))


def _count_pairs(lists: Lists, score: Floats) -> Floats:
    """In how many the upper row scores lower, the same and higher."""
    counts = np.zeros(3)
    for gap in range(1, min(int(lists.sizes.max(initial=0)), _OWN_SLOTS)):
        together = lists.run[gap:] == lists.run[:-gap]
        upper, lower = score[:-gap][together], score[gap:][together]
        counts += [
            np.count_nonzero(each) for each in (upper < lower, upper == lower, upper > lower)
        ]
    return counts


def errors_above_flat(lists: Lists, score: Floats) -> float:
    """How far a score's slope on height is above 0, in standard errors."""
    slope, influence = slopes_on_height(lists, score[:, None])
    found = clustered(float(slope[0]), influence[:, 0], count_clusters(lists.cluster))
    return found.value / max(found.error, NOISE)
