"""Where another order would put the rows that were taken."""

from typing import Any

import numpy as np

from kbeval.data.answers import Batch
from kbeval.data.field import Field
from kbeval.stats.arrays import Floats
from kbeval.stats.reordering import Moves
from kbeval.testers.attention.shown import BUCKETS, Listing, Shown, met_in_lists, shown, table


def count_candidate(batch: Batch, listing: Listing, candidate: Field, sign: int) -> dict[str, Any]:
    """`sign` is 1 for a score and -1 for a position."""
    rows = shown(batch, listing)
    values = rows.of_slots(batch.numbers[candidate])
    known = rows.ranked & ~np.isnan(values)
    scored = rows.spread(rows.sums(known * 1) > 0)
    together = known[1:] & known[:-1] & (rows.run[1:] == rows.run[:-1])
    steps = np.diff(values)[together]
    highest = np.fmax.reduceat(values, rows.starts)
    return sorted_by(rows, sign * values)._asdict() | {
        "lists": int(scored[rows.starts].sum()),
        "rows": int(scored.sum()),
        "clashes": rows.clashes(batch.numbers[candidate]),
        "unscored": int((scored & ~known).sum()),
        "steps": np.bincount(np.sign(steps).astype(np.intp) + 1, minlength=3),  # down, level, up
        "fractions": int((known & (values != np.round(values))).sum()),
        "counting": int((abs(highest - rows.sizes + 0.5)[scored[rows.starts]] < 1).sum()),
    }


def sorted_by(rows: Shown, scores: Floats) -> Moves:
    """Highest first. Ties keep the live order, and pinned or unscored rows their slots.

    A list with no score at all is left out.
    """
    known = rows.ranked & ~np.isnan(scores)
    counted = rows.spread((rows.sums(known * 1) > 0) & (rows.sums(rows.outcome) > 0))
    free = np.flatnonzero(counted & known & ~rows.slots.is_pinned[rows.place])
    new = rows.band.copy()
    new[free[np.lexsort([-scores[free], rows.run[free]])]] = rows.band[free]
    at = rows.events[counted[rows.events]]
    shape, cells = (
        (BUCKETS, len(rows.slots), len(rows.slots)),
        (rows.bucket[at], rows.band[at], new[at]),
    )
    return Moves(table(shape, cells, rows.outcome[at]), table(shape, cells, rows.cases[at]))


def count_shuffle(batch: Batch, listing: Listing) -> dict[str, Any]:
    """Every row is as likely to land in each slot of its list."""
    rows = shown(batch, listing)
    at, even = rows.events[rows.ranked[rows.events]], np.ones(len(rows.slots))
    events = met_in_lists(rows, at, even, rows.cases[at])
    outcomes = met_in_lists(rows, at, even, rows.outcome[at]) if listing.amounts else events
    return Moves(outcomes, events)._asdict()
