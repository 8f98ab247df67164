"""The slots of each surface, and which of them the live score does not fill."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist
from typing import Any

import numpy as np

from kbeval.data.answers import Batch, Swept
from kbeval.data.field import Field
from kbeval.data.terms import Term
from kbeval.stats.arrays import Codes, Floats, Mask, dense

_OWN_SLOTS, _DEEP_RATIO = 30, 1.25  # deeper slots share their attention with their neighbours
REACH = 4  # how far apart two rows can be, with only pinned ones between them
_ASTRAY = 0.02  # of a slot's pairs; with more out of order, something else may fill it
# Of a slot's rows, the share that are out of order or have no score if something else does fill
# it. A re-ranker that mixes a few slots at random leaves a half in order.
_FOREIGN = 0.6
_MOST_PINNED = 0.4  # of the slots; with more, the order simply does not follow the score


@dataclass(frozen=True)
class Slots:
    """Of one surface. A slot counts the positions in use from 0, whatever they start at or skip."""

    positions: tuple[float, ...]
    rows: tuple[float, ...]
    pinned: tuple[float, ...] = ()  # positions
    # Some scores and their normal quantiles, which take out whatever skew the score has.
    scale: tuple[tuple[float, ...], tuple[float, ...]] = ((0.0,), (0.0,))

    @cached_property
    def top(self) -> int:
        """A stray 0 among lists that start at 1 is in the top slot with them."""
        return int(np.argmax(np.array(self.rows) >= 0.01 * max(self.rows)))

    @cached_property
    def bands(self) -> Codes:
        """The band of each position. Rows in one band get the same attention."""
        slot = np.maximum(np.arange(len(self.positions)) - self.top, 0) + 1
        deep = np.ceil(np.log(np.maximum(slot / _OWN_SLOTS, 1)) / np.log(_DEEP_RATIO))
        return dense(np.minimum(slot, _OWN_SLOTS) + deep.astype(np.intp))

    @cached_property
    def depths(self) -> Floats:
        """The middle slot of each band, from 1."""
        slot = np.maximum(np.arange(len(self.positions)) - self.top, 0) + 1.0
        depths: Floats = np.bincount(self.bands, slot) / np.bincount(self.bands)
        return depths

    @cached_property
    def usual(self) -> Mask:
        """The positions that a list has if it goes beyond them."""
        rows = np.array(self.rows)
        usual: Mask = rows >= np.maximum.accumulate(rows[::-1])[::-1] / 2
        return usual

    @cached_property
    def is_pinned(self) -> Mask:
        return np.isin(self.positions, self.pinned)

    def __len__(self) -> int:
        return len(self.depths)

    def places(self, positions: Floats) -> Codes:
        """Their indices among `positions`."""
        first, last = int(self.positions[0]), int(self.positions[-1])
        table = np.searchsorted(self.positions, np.arange(first, last + 1))
        return table[positions.astype(np.intp) - first]


def count_positions(batch: Batch, position: Field, sums: tuple[Term, ...]) -> dict[float, Floats]:
    totals = batch.sums(np.column_stack([batch.numbers[term] for term in sums]))
    return dict(zip(batch.numbers[position][batch.starts].tolist(), totals, strict=True))


def count_order(
    batch: Batch, position: Field, score: Field, shuffled: Field | None
) -> dict[Any, Any]:
    """The scores; and for nearby positions, how many pairs there are and how many are reversed.

    Under one position are its rows in lists that have scores, and how many of them have none.
    """
    scores = batch.numbers[score]
    found: dict[Any, Any] = {"scores": [scores[np.isfinite(scores)]]}
    if shuffled:
        scores = np.where(batch.numbers[shuffled] == 0, scores, np.nan)
    positions, place = np.unique(batch.numbers[position], return_inverse=True)
    size, blank = min(len(positions), 2 * _OWN_SLOTS), np.isnan(scores)
    scored = batch.spread(batch.sums(~blank * 1) > 0)
    rows = np.column_stack([np.bincount(place, scored), np.bincount(place, scored & blank)])
    found |= zip(positions[:size].tolist(), rows, strict=False)
    for apart in range(1, REACH + 1):
        gap = scores[:-apart] - scores[apart:]
        paired = (batch.run[:-apart] == batch.run[apart:]) & (place[apart:] < size) & (gap == gap)
        pairs = (place[:-apart] * size + place[apart:])[paired]
        counts = np.column_stack([np.bincount(pairs), np.bincount(pairs, gap[paired] < 0)])
        for pair in np.flatnonzero(counts[:, 0]):
            key = float(positions[pair // size]), float(positions[pair % size])
            found[key] = found.get(key, 0) + counts[pair]
    return found


def lay_out(positions: Swept, order: Swept) -> tuple[tuple[str, Slots], ...]:
    surfaces = []
    for label, totals in sorted(positions.items()):
        own = tuple(sorted(totals))
        rows = tuple(float(totals[position][0]) for position in own)
        pairs = dict(order.get(label, {}))
        scale = _scale(np.concatenate([[], *pairs.pop("scores", [])]))
        blanks = {position: pairs.pop(position) for position in own if position in pairs}
        pinned = tuple(sorted({*_unscored(blanks), *_pinned(pairs)}))
        surfaces.append((label, Slots(own, rows, pinned, scale)))
    return tuple(surfaces)


def _scale(scores: Floats) -> tuple[tuple[float, ...], tuple[float, ...]]:
    normal = np.linspace(-4, 4, 81)
    shares = np.array([NormalDist().cdf(z) for z in normal])
    knots = np.sort(scores)[(shares * len(scores)).astype(np.intp)] if len(scores) else normal
    distinct, which = np.unique(knots, return_inverse=True)
    return tuple(distinct.tolist()), tuple(np.bincount(which, normal) / np.bincount(which))


def _unscored(blanks: Mapping[float, Any]) -> list[float]:
    """Not those at a list's end, where the score may only have run out."""
    filled = [at for at, (rows, blank) in blanks.items() if rows and blank <= _FOREIGN * rows]
    last = max(filled, default=-np.inf)
    return [at for at, (rows, _) in blanks.items() if rows and at not in filled and at < last]


def _pinned(order: Mapping[tuple[float, float], Any]) -> list[float]:
    """The fewest positions without which the others follow the score, by a greedy search.

    One whose rows are often in order is the ranker's own, and something moved them afterwards.
    """
    positions = sorted({position for pair in order for position in pair})
    counts = np.zeros((len(positions), len(positions), 2))
    for (upper, lower), found in order.items():
        if upper != lower:
            counts[positions.index(upper), positions.index(lower)] = found
    counts = counts + counts.swapaxes(0, 1)
    free = np.ones(len(positions), bool)
    while (~free).sum() <= _MOST_PINNED * len(positions):
        pairs, broken = counts[:, free].sum(axis=1).T
        astray = broken * free / (pairs + 1 / _ASTRAY)  # a rare slot's one stray pair is no sign
        if astray.max(initial=0) <= _ASTRAY:
            taken = np.flatnonzero(~free).tolist()
            return [positions[at] for at in taken if _is_foreign(at, counts, free)]
        free[astray.argmax()] = False
    return []


def _is_foreign(at: int, counts: Floats, free: Mask) -> bool:
    """Whether its rows seldom lie between those of the nearest free slots."""
    others = np.flatnonzero(free & (counts[at, :, 0] > 0))
    pairs, broken = counts[at, [*others[others < at][-1:], *others[others > at][:1]]].T
    return bool((broken / pairs).sum() > _FOREIGN)
