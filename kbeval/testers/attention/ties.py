"""Attention from near ties: neighbours with almost one score are in an order as good as random."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from kbeval.data.answers import Batch
from kbeval.data.field import Field
from kbeval.stats.arrays import NOISE, Codes, Floats, Runs
from kbeval.stats.attention import Contests, Curve, fit_curve, steepness
from kbeval.testers.attention.shown import BUCKETS, Listing, Shown, buckets, shown, table
from kbeval.testers.attention.slots import REACH, Slots
from kbeval.testers.base.sharing import shared

# A gap is measured against the mean of it and the gaps beside it. The gap in appeal is then about
# linear in it, even where each list's scores have a scale of their own.
WIDEST, _BINS = 3.0, 8
_SLOPE_SPREAD, _SLOT_SPREAD, _BEND_SPREAD = 2.0, 0.1, 0.01
# Of the fall that is put down to appeal, the share that may be wrong however large the log, as the
# line is never quite straight. Rounded scores add to it, by their share of exact ties.
_CROOKED, _CROOKED_BY_TIES = 0.025, 0.4
SCALES = np.array([0, 0.01, 0.03, 0.1, 0.3, 0.9])  # at which gaps are counted, to find a hole
_GOLDEN = 0.6180339887498949


@dataclass(frozen=True)
class Neighbours:
    """Pairs of rows that the score alone put next to each other."""

    upper: Codes  # rows of the `Shown`
    lower: Codes
    gap: Floats  # 0 for an exact tie
    pairs: int  # before those of disordered lists, and those with no scale, were left out
    broken: int  # how many of those are out of order
    stray: int  # how many of these are the only one in their list
    orderly: int  # the pairs in lists with none


@shared
def neighbours(batch: Batch, listing: Listing, score: Field) -> Neighbours:
    rows = shown(batch, listing)
    scores = rows.of_slots(batch.numbers[score])
    free = np.flatnonzero(rows.ranked & np.isfinite(scores) & ~rows.slots.is_pinned[rows.place])
    scores, lists = scores[free], Runs(rows.run[free])
    paired = lists.run[1:] == lists.run[:-1]
    broken = paired & (scores[:-1] < scores[1:])
    scores = np.interp(scores, *rows.slots.scale)
    gaps = scores[:-1] - scores[1:]
    faults = np.bincount(lists.run[1:][broken], minlength=len(rows.starts))
    at = np.flatnonzero(paired & (faults[lists.run[1:]] == 0))
    counts = int(paired.sum()), int(broken.sum()), int((faults == 1).sum()), len(at)
    first = np.maximum(at - 1, lists.spread(lists.starts)[at])
    last = np.minimum(at + 2, lists.spread(lists.starts + lists.sizes - 1)[at])
    gap = gaps[at] * (last - first) / np.maximum(scores[first] - scores[last], 1e-300)
    kept = last - first > 1
    at = at[kept]
    return Neighbours(free[at], free[at + 1], gap[kept], *counts)


def pair_buckets(
    batch: Batch, rows: Shown, upper: Codes, lower: Codes, score: Field, named: Field | None
) -> Codes:
    """A pair that is shown all week is one contest, however many see it.

    It is told by an id of its rows or, with none, by their scores.
    """
    marks = rows.of_slots(batch.draws[named] if named else batch.numbers[score])
    ours, theirs = (np.frexp(np.nan_to_num(marks[side]))[0] for side in (upper, lower))
    return buckets((ours + theirs) * _GOLDEN * 2**20 % 1)


def count_ties(batch: Batch, listing: Listing, score: Field, named: Field | None) -> dict[str, Any]:
    rows, pairs = shown(batch, listing), neighbours(batch, listing, score)
    taken = np.flatnonzero((rows.cases[pairs.upper] + rows.cases[pairs.lower]) > 0)
    upper, lower, gap = pairs.upper[taken], pairs.lower[taken], pairs.gap[taken]
    by_pair = pair_buckets(batch, rows, upper, lower, score, named)
    # The first count is of exact ties, and the last of gaps beyond every scale.
    gaps = table((BUCKETS, len(SCALES) + 1), (by_pair, np.searchsorted(SCALES, gap)), None)
    found: dict[str, Any] = {"pairs": pairs.pairs, "broken": pairs.broken, "gaps": gaps}
    found |= {"stray": pairs.stray, "orderly": pairs.orderly, "scaled": len(pairs.gap)}
    found["clashes"] = rows.clashes(batch.numbers[score])
    # An exact tie may have been broken by a second key that knows something.
    apart = rows.band[lower] - rows.band[upper]
    near = (gap > 0) & (gap < WIDEST) & (apart > 0) & (apart <= REACH)
    upper, lower, gap = upper[near], lower[near], gap[near]
    kind = rows.band[upper], apart[near] - 1, (gap * _BINS / WIDEST).astype(np.intp)
    shape = len(rows.slots), REACH, _BINS
    wins = [rows.cases[side] * (1 - gap / WIDEST) for side in (upper, lower)]
    found["gap"] = table(shape, kind, (wins[0] + wins[1]) * gap)
    for name, bucket in (("by_list", rows.bucket[upper]), ("by_pair", by_pair[near])):
        sides = [table((BUCKETS, *shape), (bucket, *kind), side) for side in wins]
        found[name] = np.stack(sides, axis=1)
    return found


def curve_from_ties(totals: dict[str, Any], slots: Slots, observed: float) -> Curve:
    """`observed` is the power of the slot by which the outcome itself falls."""
    cases = totals["by_list"].sum(axis=(0, 1))
    upper, apart, bin_ = np.nonzero(cases)
    gap = (totals["gap"] / np.maximum(cases, NOISE))[upper, apart, bin_]
    # Gaps near the top and the end of a list stand for more appeal than those in its middle.
    by_slot = np.eye(len(slots))[upper] * gap[:, None]
    contests = Contests(
        upper,
        upper + apart + 1,
        [totals[name][:, :, upper, apart, bin_] for name in ("by_list", "by_pair")],
        np.column_stack([gap, gap**2, by_slot]),
        np.array([_SLOPE_SPREAD, _BEND_SPREAD, *[_SLOT_SPREAD] * len(slots)]),
    )
    curve = fit_curve(contests, slots.depths, beside=True)
    exact = totals["gaps"][:, 0].sum() / max(totals["gaps"].sum(), 1)
    appeal = observed - curve.logs @ steepness(slots.depths, cases.sum(axis=(1, 2)))
    crooked = (_CROOKED + _CROOKED_BY_TIES * exact) * appeal * np.log(slots.depths)
    return replace(curve, leaning=[*curve.leaning, crooked])
