"""Rates by position, for charts and for sentences."""

import numpy as np

from kbeval.model.charts import Series
from kbeval.model.text import figure
from kbeval.stats import poisson
from kbeval.stats.arrays import Floats, dense
from kbeval.testers.base.sharing import shared
from kbeval.testers.ranking.lists import Lists, attention


@shared
def outcome_curve(lists: Lists, name: str) -> Series:
    """Each slot's outcome rate over the top slot's, within lists, with rough 95% limits."""
    rows = lists.compared
    band = dense(rows.band)
    found = poisson.fit(rows.counts, (), band) if rows.stratum.any() else attention(rows)
    covariance = np.linalg.inv(found.information)
    error = np.sqrt(np.maximum(np.diag(covariance) + covariance[0, 0] - 2 * covariance[0], 0))
    effect = found.coefficients - found.coefficients[0]
    drawn = np.bincount(band, rows.outcome) > 0
    low, mid, high = (np.exp(effect + z * error)[drawn].tolist() for z in (-1.96, 0, 1.96))
    return Series(name, tuple(_slots(rows)[drawn].tolist()), tuple(mid), tuple(low), tuple(high))


def score_curve(lists: Lists, score: Floats, name: str) -> Series:
    """What each slot's rate would be, over the top slot's, if only the score mattered."""
    band = dense(lists.band)
    mean = np.bincount(band, lists.weight * lists.centred(score)) / np.bincount(band, lists.weight)
    return Series(name, tuple(_slots(lists).tolist()), tuple(np.exp(mean - mean[0]).tolist()))


def per_halving(slope: float) -> str:
    """A slope on -ln position as "1.41 times": what it makes of a slot against one twice as low."""
    return f"{figure(2 ** min(slope, 30))} times"


def _slots(lists: Lists) -> Floats:
    band = dense(lists.band)
    slots: Floats = np.round(np.bincount(band, lists.slot) / np.bincount(band))
    return slots
