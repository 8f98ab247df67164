"""Sampled rows, arranged as the lists that they were shown in."""

from __future__ import annotations

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kbeval.model.memo import Memo
from kbeval.testers.sampling import Codes, Floats, Mask

# Each slot down to here has an effect of its own; deeper ones share it with their neighbours.
_OWN_SLOTS = 20
_DEEP_RATIO = 1.25


@dataclass(frozen=True)
class Lists:
    """A list's rows are adjacent, top first. Every array has one value a row."""

    row: Codes  # its place in the sample
    list_id: Codes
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
    def cache(self) -> Memo:
        """For fits to exactly these rows."""
        return Memo()

    def __len__(self) -> int:
        return len(self.row)

    def take(self, keep: Mask) -> Lists:
        if keep.all():
            return self
        chosen = np.flatnonzero(keep)
        arrays = (field.name for field in fields(self) if field.name != "pooled")
        return replace(self, **{name: getattr(self, name)[chosen] for name in arrays})

    @cached_property
    def starts(self) -> Codes:
        return np.flatnonzero(np.diff(self.list_id, prepend=-1))

    @cached_property
    def sizes(self) -> Codes:
        return np.diff(self.starts, append=len(self))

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
        moved = (np.diff(self.list_id, prepend=-1) != 0) | (np.diff(self.slot, prepend=0) != 0)
        place = np.cumsum(moved)
        beside: Mask = self.spread(self.sums(events)) > np.bincount(place, events)[place]
        return beside

    def placings(self, items: Codes) -> Codes:
        """A code for each item in each slot, from the sample's item codes."""
        return dense(items[self.row] * (self.band.max() + 1) + self.band)

    def sums(self, values: NDArray[Any]) -> NDArray[Any]:
        """One total for each list."""
        return np.add.reduceat(values, self.starts, axis=0)

    def spread(self, by_list: NDArray[Any]) -> NDArray[Any]:
        return np.repeat(by_list, self.sizes, axis=0)

    def centred(self, values: Floats) -> Floats:
        """Less the list's mean."""
        centred: Floats = values - self.spread((self.sums(values).T / self.sizes).T)
        return centred

    def relative(self, values: Floats) -> Floats:
        """Less a pooled list's level: its top row, since its mean depends on the outcome."""
        return values - self.spread(values[self.starts]) if self.pooled else values

    def by_cluster(self, values: Floats, clusters: int = 0) -> Floats:
        return np.bincount(self.cluster, values, clusters).astype(np.float64, copy=False)


def dense(codes: Codes) -> Codes:
    """The same grouping, numbered from 0 with no gaps."""
    if codes.max(initial=0) > 8 * len(codes):
        return np.unique(codes, return_inverse=True)[1]
    renumbered: Codes = (np.cumsum(np.bincount(codes) > 0) - 1)[codes]
    return renumbered
