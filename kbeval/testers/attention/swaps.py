"""Attention from rows that are alike in any slot: a shuffled list's, or a query's one item."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from kbeval.data.answers import Batch
from kbeval.data.field import Field
from kbeval.data.terms import Term
from kbeval.stats.arrays import Floats
from kbeval.stats.attention import Contests, Curve, fit_curve
from kbeval.testers.attention.shown import Listing, buckets, dealt, met_in_lists, shown, table
from kbeval.testers.attention.slots import Slots


def count_slice(batch: Batch, listing: Listing) -> dict[str, Any]:
    rows = shown(batch, listing)
    events, guess = rows.events[~rows.ranked[rows.events]], _guess(rows.slots)
    return {"by_list": met_in_lists(rows, events, guess, rows.cases[events])}


def count_leaning(batch: Batch, listing: Listing, score: Field) -> dict[str, float]:
    """For each shuffled list, how many more of its neighbours fall in the score than rise."""
    rows = shown(batch, listing)
    steps = np.nan_to_num(np.sign(np.diff(rows.of_slots(batch.numbers[score]), append=np.nan)))
    lean = rows.sums(steps * (np.diff(rows.run, append=-1) == 0) * ~rows.ranked)
    return {"lean": float(lean.sum()), "squares": float(lean @ lean)}


def count_repeats(
    batch: Batch, listing: Listing, query: Field, item: Field, showings: Term, taken: Term
) -> dict[str, Any]:
    """A run is one query and item, and a row all its showings in one position."""
    slots, cases = dict(listing.surfaces)[batch.label], batch.numbers[taken]
    band = slots.bands[slots.places(batch.numbers[listing.position])]
    wanted = (batch.sums(cases) > 0) & (batch.sizes > 1)
    inside, number = wanted[batch.run], (np.cumsum(wanted) - 1)[batch.run]
    shape = int(wanted.sum()), len(slots)
    shown_ = table(shape, (number[inside], band[inside]), batch.numbers[showings][inside])
    at = np.flatnonzero(inside & (cases > 0))
    draws = {
        "by_pair": (batch.draws[query] + batch.draws[item]) % 1,
        "by_query": batch.draws[query],
    }
    return {
        name: dealt(shown_, number[at], buckets(draw[at]), band[at], _guess(slots), cases[at])
        for name, draw in draws.items()
    } | {
        "rows": np.bincount(band, batch.numbers[showings], len(slots)),
        "events": np.bincount(band, cases, len(slots)),
    }


def wins_of(met: Floats, slots: Slots) -> Floats:
    """[bucket, 2, pair of slots]. Weighted so, the fit is all but a Poisson regression's."""
    upper, lower = np.triu_indices(len(slots), 1)
    guess = _guess(slots)
    return np.stack([met[:, upper, lower], met[:, lower, upper]], 1) * (guess[upper] + guess[lower])


def curve_from_swaps(ways: Sequence[Floats], slots: Slots, beside: bool) -> Curve:
    upper, lower = np.triu_indices(len(slots), 1)
    wins = [wins_of(met, slots) for met in ways]
    contests = Contests(upper, lower, wins, np.zeros((len(upper), 0)), np.zeros(0))
    return fit_curve(contests, slots.depths, beside)


def _guess(slots: Slots) -> Floats:
    """It only weights the contests: any guess gives the same curve in a large log."""
    return slots.depths**-0.7
