"""Signs that a candidate's score was made with knowledge of the outcome."""

import numpy as np

from kbeval.data.answers import Batch, Swept
from kbeval.data.field import Field
from kbeval.stats.arrays import NOISE, Floats
from kbeval.stats.estimates import FEWEST_CLUSTERS
from kbeval.testers.attention.shown import BUCKETS, Listing, shown, table
from kbeval.testers.attention.ties import neighbours, pair_buckets

_DEEP, _TOO_GOOD = 3, 0.85  # the share of outcomes below so many slots that go to the first two
_TOP = 4  # pairs of slots; further down, attention falls too little to show anything
_NEAR = 1.0
_PLAINLY = 3.5  # standard errors
# Of a candidate's skill, the share that is hindsight. Far more than all of it is something else,
# such as a score that knows the slot, which does not overstate the gain.
_LEAST_SHARE, _MOST_SHARE = 0.3, 3.0


def too_good(moves: Swept) -> bool:
    deep = [own["events"].sum(axis=0)[_DEEP:] for own in moves.values()]
    first, every = sum(own[:, :2].sum() for own in deep), sum(own.sum() for own in deep)
    return bool(every > 5 * FEWEST_CLUSTERS and first > _TOO_GOOD * every)


def count_balance(
    batch: Batch, listing: Listing, score: Field, candidate: Field
) -> dict[str, Floats]:
    """Sums for a regression of the candidate's gap, and the outcome's, on the live score's."""
    rows, pairs = shown(batch, listing), neighbours(batch, listing, score)
    near = (pairs.gap > 0) & (pairs.gap < _NEAR) & (rows.band[pairs.upper] < _TOP)
    upper, lower, gap = pairs.upper[near], pairs.lower[near], pairs.gap[near]
    values = rows.of_slots(batch.numbers[candidate])
    span = np.fmax.reduceat(values, rows.starts) - np.fmin.reduceat(values, rows.starts)
    lead = np.nan_to_num((values[upper] - values[lower]) / (span[rows.run[upper]] + 1e-300))
    won = (rows.outcome[upper] > 0) * 1.0 - (rows.outcome[lower] > 0)
    sums = {"pairs": np.ones(len(gap)), "gap": gap, "gap2": gap**2, "lead": lead}
    sums |= {"lead_gap": lead * gap, "won": won, "won2": won**2, "lead_won": lead * won}
    cells = pair_buckets(batch, rows, upper, lower, score, None), rows.band[upper]
    return {name: table((BUCKETS, _TOP), cells, values) for name, values in sums.items()}


def favours_the_seen(balance: Swept, lists: Swept) -> bool:
    """At a tie the upper row is no better, so only hindsight can make a candidate prefer it.

    A log that kept only the lists with an outcome shows the same, and says nothing.
    """
    leads, due = np.zeros(BUCKETS), 0.0
    for name, own in balance.items():
        if lists[name]["lists_taken"] > 0.95 * lists[name]["lists"]:
            continue
        sums = {what: values.sum(axis=0) for what, values in own.items()}
        pairs, mean = sums["pairs"] + NOISE, sums["gap"] / (sums["pairs"] + NOISE)
        spread = sums["gap2"] - pairs * mean**2 + NOISE
        # Each bucket's part of each pair of slots' intercept.
        slope = (own["lead_gap"] - mean * own["lead"]) / spread
        weight = np.maximum(sums["won"], 0)
        leads += (own["lead"] / pairs - mean * slope) @ weight
        # The intercept if all that the candidate knows of the outcome were hindsight.
        skill = sums["lead_won"].sum() / (sums["won2"].sum() + NOISE)
        due += skill * float(sums["won"] / pairs @ weight)
    lead, error = leads.sum(), leads.std(ddof=1) * np.sqrt(BUCKETS)
    return bool(lead > _PLAINLY * error and _LEAST_SHARE * due < lead < _MOST_SHARE * due)
