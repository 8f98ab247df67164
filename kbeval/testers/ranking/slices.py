"""Whether a slice that is marked as shuffled is a shuffle of what the ranker would have shown."""

from dataclasses import dataclass

import numpy as np

from kbeval.stats import poisson
from kbeval.stats.arrays import NOISE, Codes, Floats, Mask, Runs
from kbeval.stats.estimates import FEWEST_EVENTS, Estimate
from kbeval.testers.base.measurement import Unmeasurable
from kbeval.testers.base.sharing import shared
from kbeval.testers.ranking.features import Features
from kbeval.testers.ranking.learning import Height, learn
from kbeval.testers.ranking.lists import Lists, errors_above_flat
from kbeval.testers.ranking.served import Served
from kbeval.testers.ranking.surfaces import assignment, stratify

_UNBALANCED = 2.33  # standard errors; a true shuffle passes 99 times in 100
_MOSTLY = 0.75  # of what is due; the rest is left to noise and to stray lists
_DEEPEST = 20  # slots that are tried as the end of a shuffled top
_NEARLY_ALL = 0.95  # of lists; when so many have an outcome, the others were left out of the log


@dataclass(frozen=True)
class Slice:
    lists: Lists  # shuffled or not, in strata that the slice does not lean between
    traits: list[str]  # what tells those apart
    balanced: bool | None  # whether it ignores what the ranker puts on top; None if unknown
    depth: int  # the slot down to which it mostly does; 0 for none

    @property
    def top_only(self) -> bool:
        return 0 < self.depth < self.lists.slot.max()


@shared
def examine(served: Served, features: Features, listed: bool) -> Slice:
    if served.lists.ranked.all():
        raise Unmeasurable("no list is marked as shuffled", lacks=("shuffled",))
    ranked, random = served.ranked(), served.lists.take(~served.lists.ranked)
    served.require_events(random, "shuffled outcomes")
    # A slice that was drawn from one kind of traffic is compared with that kind only.
    lists, traits = stratify(served.lists, features, assignment)
    whole = int(lists.slot.max())
    if not listed or (not features.varying and features.item is None):
        return Slice(lists, traits, None, whole)
    rows = random.take(random.beside_event) if random.in_event_list.all() else random
    score = learn(Height(ranked), features, np.arange(len(lists)))[:2].sum(axis=0)
    if errors_above_flat(rows, score[rows.row]) <= _UNBALANCED:
        return Slice(lists, traits, True, whole)
    for depth in range(min(whole - 1, _DEEPEST), 1, -1):
        top = rows.take(rows.slot <= depth)
        # Shuffling the top leaves it as far ahead of the rest as it was.
        lead, due = (_lead(side, score, side.slot <= depth) for side in (rows, ranked))
        if lead > _MOSTLY * due > 0 and errors_above_flat(top, score[top.row]) <= _UNBALANCED:
            return Slice(lists, traits, False, depth)
    lean, due = (_lead(side, score, side.height) for side in (rows, ranked))
    return Slice(lists, traits, False, whole if lean < due / 2 else 0)


def _lead(lists: Lists, score: Floats, by: Floats | Mask) -> float:
    """The slope of the sample's `score` on `by`, within lists."""
    lever = lists.centred(by.astype(float))
    return float(lever @ score[lists.row]) / max(float(lever @ lever), NOISE)


def appeal_gap(lists: Lists) -> Estimate | None:
    """The log of the ranked items' mean appeal over the shuffled ones', which no order changes.

    A slot's ranked rate over its shuffled rate is its items' appeal over the slice's mean, so for
    the same items those ratios average 1. Rows count only down to a list's first outcome, since
    shoppers who have taken something may stop.
    """
    taken = lists.outcome > 0
    has_event, weight = lists.sums(taken * 1) > 0, lists.weight[lists.starts]
    sides = (lists.ranked[lists.starts] == side for side in (True, False))
    if all(np.average(has_event[side], weights=weight[side]) > _NEARLY_ALL for side in sides):
        return None
    before: Codes = np.cumsum(taken) - taken
    open_: Mask = before == lists.spread(before[lists.starts])
    entries, size = lists.cell * 2 + lists.ranked, 2 * (int(lists.cell.max()) + 1)
    rows, exposed, events, height = (
        np.bincount(entries, lists.weight * values, size).reshape(-1, 2).astype(float)
        for values in (1, open_, open_ & taken, lists.height)
    )
    usable = (exposed > 0).all(axis=1)
    if events[usable].sum(axis=0).min() < FEWEST_EVENTS:
        return None
    rows, exposed, events = rows[usable], exposed[usable], events[usable]
    height = height[usable].sum(axis=1) / rows.sum(axis=1)
    # A smooth curve of the ratios, since a small slice has few outcomes in any one slot.
    depth = np.exp(-height)
    curve = np.array([np.ones(len(height)), height, depth / depth.max()])
    curve = curve[: len(np.unique(depth.round()))]
    terms = [np.outer(term, [0, 1]).ravel() for term in curve]
    cells = Runs(np.arange(2 * len(height)) // 2)
    found = poisson.fit(poisson.Counts((events / exposed).ravel(), exposed.ravel(), cells), terms)
    parts = rows[:, 1] / rows[:, 1].sum() * np.exp(found.slopes @ curve)
    gap = float(np.log(parts.sum()))
    # Clicks that ignore the item damp the top's ratios, so a good order brings their mean under 1.
    # It also brings more outcomes, which worse items would not.
    more = events[:, 1].sum() - exposed[:, 1] @ (events.sum(axis=1) / exposed.sum(axis=1))
    gradient = curve @ parts / parts.sum()
    error = np.sqrt(gradient @ np.linalg.solve(found.information, gradient))
    return Estimate(gap if gap * more > 0 else 0.0, float(error), len(lists.starts))
