"""Other fair readings of `appeal_order`, each proof against one way in which logs mislead."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from kbeval.stats.arrays import Codes, Floats
from kbeval.stats.estimates import Estimate
from kbeval.stats.poisson import Fit
from kbeval.testers.base.measurement import CrossCheck
from kbeval.testers.ranking.features import Features
from kbeval.testers.ranking.fitted import fitted_slope, regress
from kbeval.testers.ranking.lists import Lists
from kbeval.testers.ranking.scores import LEAST_RELIABILITY, Scores

_SELECTED = (
    "Rows that were not taken give another slope, as they do when lists without an outcome are "
    "left out of a log. What either slope allows stays possible."
)
_UNLEARNED = "Appeal was learned only in part, so the true slope may be further from zero."
_SETTLED = (
    "Items keep their usual positions, which an attribute such as past sales would reflect. Going "
    "by those positions alone gives another slope. What either slope allows stays possible."
)
_SPREAD = (
    "Scores are further apart in some lists than in others, and attention may fall faster there. "
    "Evening them out gives another slope. What either slope allows stays possible."
)


def cross_checks(
    estimate: Estimate, found: Fit, lists: Lists, scores: Scores, features: Features
) -> Iterator[CrossCheck]:
    beside, units, cluster = lists.beside_event, estimate.units, lists.compared.cluster
    unselected = fitted_slope(found, cluster, lists.take(beside), scores.both[beside], units)
    yield CrossCheck(unselected, _SELECTED)
    yield CrossCheck(_without_noise(estimate, scores.reliability), _UNLEARNED)
    if not scores.order.shape[1]:
        return
    if features.settled and features.item is not None:
        for other in _by_order_alone(lists, scores.order, features.item, units):
            yield CrossCheck(other, _SETTLED)
    if not lists.pooled:
        evened = _evened(lists, scores.both)
        other = fitted_slope(regress(lists, evened), cluster, lists, evened, units)
        yield CrossCheck(other, _SPREAD)


def _evened(lists: Lists, scores: Floats) -> Floats:
    """Each column, with the same spread in every list."""
    centred = lists.centred(scores)
    spread = np.sqrt(lists.sums(centred**2) / lists.sizes[:, None])
    usual = spread.mean(axis=0)
    evened: Floats = centred * usual / lists.spread(np.maximum(spread, usual / 4))
    return evened


def _by_order_alone(lists: Lists, order: Floats, items: Codes, units: int) -> list[Estimate]:
    """From the ranker's score alone, with errors by user and then by item and slot.

    Where the same item fills the same slot again and again, more lists only repeat one comparison.
    """
    found = regress(lists, order)
    placing = lists.placings(items)
    fitted = placing if lists.pooled else placing[lists.in_event_list]
    return [
        fitted_slope(found, lists.compared.cluster, lists, order, units),
        fitted_slope(found, fitted, replace(lists, cluster=placing), order, units),
    ]


def _without_noise(estimate: Estimate, reliability: float) -> Estimate:
    """Noise in a learned score shrinks the estimate by about its reliability."""
    factor = 1 / max(reliability, LEAST_RELIABILITY)
    return replace(estimate, value=estimate.value * factor, error=estimate.error * factor)
