"""Other fair readings of `appeal_order`, each proof against one way in which logs mislead."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from kbeval.stats.arrays import Codes, Floats
from kbeval.stats.estimates import Estimate
from kbeval.stats.poisson import Fit
from kbeval.testers.base.measurement import REPORTED_ALPHA, CrossCheck, Doubt
from kbeval.testers.ranking.features import Features
from kbeval.testers.ranking.fitted import fitted_slope, regress
from kbeval.testers.ranking.lists import Lists
from kbeval.testers.ranking.scores import LEAST_RELIABILITY, Scores

_SELECTED = (
    "Rows that were not taken give another slope, as they do when lists without an outcome are "
    "left out of a log. What either slope allows stays possible."
)
_TOUCHED = (
    "The slope is smaller without the rows that were taken, as it is when taking a row changes "
    "an attribute. What either slope allows stays possible."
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


_RECURRING = Doubt(
    "towards zero",
    "The same items fill the same slots again and again, so more lists would only repeat these "
    "comparisons. It takes other items or other orders.",
)


@dataclass(frozen=True, slots=True)
class _Recurring(Estimate):
    """An estimate that more of the same lists would improve only so far."""

    lasting: float = 0.0  # the part of its error that would stay

    def grown(self, factor: float) -> Estimate:
        error = math.sqrt(self.lasting**2 + (self.error**2 - self.lasting**2) / factor)
        return replace(self, error=error)


def lasting_doubts(checks: Iterable[CrossCheck], margin: float) -> tuple[Doubt, ...]:
    """A doubt, if one of these readings would stay open on any number of lists."""
    for check in checks:
        if isinstance(check.estimate, _Recurring):
            low, high = check.estimate.grown(math.inf).interval(REPORTED_ALPHA)
            if low < margin < high or low < -margin < high:
                return (_RECURRING,)
    return ()


def cross_checks(
    estimate: Estimate, found: Fit, lists: Lists, scores: Scores, features: Features
) -> Iterator[CrossCheck]:
    beside, units, cluster = lists.beside_event, estimate.units, lists.compared.cluster
    unselected = fitted_slope(found, cluster, lists.take(beside), scores.both[beside], units)
    yield CrossCheck(unselected, _SELECTED)
    if estimate.value > 0:
        untaken = lists.outcome == 0
        untouched = fitted_slope(found, cluster, lists.take(untaken), scores.both[untaken], units)
        yield CrossCheck(untouched, _TOUCHED)
    yield CrossCheck(_without_noise(estimate, scores.reliability), _UNLEARNED)
    if not scores.order.shape[1]:
        return
    if features.settled and features.item is not None:
        order = _caught_up(lists, scores.order, features.item) if scores.timed else scores.order
        for other in _by_order_alone(lists, order, features.item, units):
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


def _caught_up(lists: Lists, order: Floats, items: Codes) -> Floats:
    """The ranker's score as one column, with each item's usual height taken from the whole log.

    Early on, an item's past is short, and an attribute such as past sales fills in for it. Later
    lists may be used here, since a cross-check only adds values.
    """
    score, entries = order.sum(axis=1), items[lists.row]
    residual = lists.centred(lists.height - score)
    others = np.bincount(entries, residual)[entries] - residual
    caught_up: Floats = score + others / np.bincount(entries)[entries]
    return caught_up[:, None]


def _by_order_alone(lists: Lists, order: Floats, items: Codes, units: int) -> list[Estimate]:
    """From the ranker's score alone, with errors by user and then by item and slot.

    Where the same item fills the same slot again and again, more lists only repeat one comparison.
    """
    found = regress(lists, order)
    placing = lists.placings(items)
    fitted = placing if lists.pooled else placing[lists.in_event_list]
    by_user = fitted_slope(found, lists.compared.cluster, lists, order, units)
    by_item = fitted_slope(found, fitted, replace(lists, cluster=placing), order, units)
    lasting = math.sqrt(max(by_item.error**2 - by_user.error**2, 0))
    return [by_user, _Recurring(by_item.value, by_item.error, units, by_item.df, lasting=lasting)]


def _without_noise(estimate: Estimate, reliability: float) -> Estimate:
    """Noise in a learned score shrinks the estimate by about its reliability."""
    factor = 1 / max(reliability, LEAST_RELIABILITY)
    return replace(estimate, value=estimate.value * factor, error=estimate.error * factor)
