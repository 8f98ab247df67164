"""A batch of lists as they were shown, and the totals that need no source of attention."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from kbeval.data.answers import Batch
from kbeval.data.field import Field
from kbeval.stats.arrays import Codes, Floats, Mask, Runs
from kbeval.testers.attention.slots import Slots
from kbeval.testers.base.sharing import shared

# Errors come from how totals differ between this many buckets of users, so one pass is enough.
BUCKETS = 100


class Listing(NamedTuple):
    """How to read a log's lists."""

    of: Field
    position: Field
    list_: Field | None
    user: Field | None
    shuffled: Field | None
    surfaces: tuple[tuple[str, Slots], ...]
    amounts: bool  # whether the outcome's size is a price or the like, which no slot changes

    def cases(self, outcome: Floats) -> Floats:
        return (outcome > 0).astype(float) if self.amounts else outcome


@dataclass(frozen=True)
class Shown(Runs):
    """A list is a run of rows, one for each slot. Every array has one value a row."""

    slots: Slots
    place: Codes  # among the surface's positions
    outcome: Floats
    cases: Floats  # what attention multiplies: the outcome, or whether there was one
    bucket: Codes
    ranked: Mask
    merged: Runs | None = None  # the batch's rows by slot, where a slot has several
    derived: dict[Hashable, Any] = field(default_factory=dict)

    @cached_property
    def band(self) -> Codes:
        return self.slots.bands[self.place]

    @cached_property
    def events(self) -> Codes:
        return np.flatnonzero(self.outcome)

    def of_slots(self, values: Floats) -> Floats:
        """A column of the batch. A click that is a row of its own may lack what its slot has."""
        return values if self.merged is None else np.fmax.reduceat(values, self.merged.starts)

    def clashes(self, values: Floats) -> int:
        """How many slots have rows that differ in this column, and so are not one showing."""
        if self.merged is None:
            return 0
        return int((np.fmin.reduceat(values, self.merged.starts) < self.of_slots(values)).sum())


@shared
def shown(batch: Batch, listing: Listing) -> Shown:
    assert listing.list_
    slots, run = dict(listing.surfaces)[batch.label], batch.run
    place, outcome = slots.places(batch.numbers[listing.position]), batch.numbers[listing.of]
    draw = batch.draws[listing.list_]
    if listing.user:
        draw = np.where(np.isnan(batch.draws[listing.user]), draw, batch.draws[listing.user])
    ranked = np.ones(len(run), bool)
    if listing.shuffled:
        ranked = batch.spread(batch.sums(batch.numbers[listing.shuffled]) == 0)
    is_new = (np.diff(run, prepend=-1) != 0) | (np.diff(place, prepend=-1) != 0)
    merged = None if is_new.all() else Runs(np.cumsum(is_new) - 1)
    if merged:
        outcome, draw = merged.sums(outcome), np.maximum.reduceat(draw, merged.starts)
        run, place, ranked = run[is_new], place[is_new], ranked[is_new]
    return Shown(run, slots, place, outcome, listing.cases(outcome), buckets(draw), ranked, merged)


def buckets(draws: Floats) -> Codes:
    return (np.nan_to_num(draws) * BUCKETS).astype(np.intp)


def table(shape: tuple[int, ...], indices: tuple[Codes, ...], values: Floats | None) -> Floats:
    """The sum of the values, or the count, at each index."""
    cells = np.ravel_multi_index(indices, shape)
    return np.bincount(cells, values, int(np.prod(shape))).astype(float).reshape(shape)


def count_lists(batch: Batch, listing: Listing) -> dict[str, Any]:
    """Of the ranked lists."""
    rows, size = shown(batch, listing), len(shown(batch, listing).slots)
    taken = (rows.outcome > 0) & rows.ranked
    followed = (rows.run[1:] == rows.run[:-1]) & rows.ranked[1:]
    top = rows.starts[(rows.sizes > 1) & rows.ranked[rows.starts]]
    first, second = taken[top], taken[top + 1]
    before: Codes = np.cumsum([0, *rows.slots.usual])
    skipped = before[rows.place[1:]] - before[rows.place[:-1] + 1]
    return {
        "lists": int(rows.ranked[rows.starts].sum()),
        "lists_taken": int(np.count_nonzero(rows.sums(taken * 1))),
        "rows": np.bincount(rows.band, rows.ranked, size),
        "events": np.bincount(rows.band, taken, size),
        "outcome": np.bincount(rows.band, rows.outcome * rows.ranked, size),
        # How many lists there are, and how often the first row, the second and both are taken.
        "tops": np.array([len(top), *map(np.count_nonzero, (first, second, first & second))]),
        "skipped": int(skipped @ followed),
        # An impression and its click are two rows, and a third is seldom honest.
        "crowded": int((rows.merged.sizes > 2).sum()) if rows.merged else 0,
    }


def met_in_lists(rows: Shown, events: Codes, weights: Floats, values: Floats) -> Floats:
    """[bucket, slot, other slot]: each event's value, dealt out over the rows of its list.

    A list's shares, times the `weights` of their slots, add up to 1.
    """
    wanted = np.zeros(len(rows.starts), bool)
    wanted[rows.run[events]] = True
    inside, number = wanted[rows.run], np.cumsum(wanted) - 1
    shape = int(wanted.sum()), len(rows.slots)
    shown_ = table(shape, (number[rows.run[inside]], rows.band[inside]), None)
    owners = number[rows.run[events]]
    return dealt(shown_, owners, rows.bucket[events], rows.band[events], weights, values)


def dealt(
    shown_: Floats, owners: Codes, bucket: Codes, band: Codes, weights: Floats, values: Floats
) -> Floats:
    """The same, from the rows that each owner of events has in each slot."""
    shares, shape = values / (shown_ @ weights)[owners], (BUCKETS, len(weights))
    columns = [table(shape, (bucket, band), shares * column[owners]) for column in shown_.T]
    return np.stack(columns, axis=-1)
