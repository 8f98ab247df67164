"""Reads a sample as served lists, and finds out how it was logged."""

from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from kbeval.data.field import Field
from kbeval.data.sample import Sample
from kbeval.model.text import count
from kbeval.stats.arrays import Codes, Floats, dense
from kbeval.stats.estimates import FEWEST_CLUSTERS
from kbeval.stats.influence import count_clusters
from kbeval.testers.base.measurement import Unmeasurable
from kbeval.testers.base.sharing import shared
from kbeval.testers.ranking.lists import Lists, first_effect
from kbeval.testers.ranking.pages import by_page

_NEAR_THE_END = 4  # rows; a page loads about this far past what is in view
_LEAP = 0.1  # in the last row's log rate; that slot draws a little extra attention in any list

CUT_SHORT = (
    "lists end at or soon after the outcome, so rows seem to be logged only as far as people "
    "looked; log every row that was served"
)
PAGED = (
    "Lists seem to be served by the page, and who gets the next is tied to the outcome, so rows "
    "were compared within their page."
)


@dataclass(frozen=True)
class Served:
    sample: Sample
    lists: Lists
    unit: str  # what the clusters are
    ends_on_outcome: bool  # whether the outcome seems to decide where a list ends
    cut_short: bool  # that, unless the user says otherwise
    paged: bool  # whether each of `lists` is one page of a list
    derived: dict[Hashable, Any] = field(default_factory=dict)

    @shared
    def ranked(self) -> Lists:
        if not self.lists.ranked.any():
            raise Unmeasurable("every list is marked as shuffled")
        lists = self.lists.take(self.lists.ranked)
        self.require_events(lists, "outcomes")
        return lists

    def require_events(self, lists: Lists, outcomes: str) -> None:
        if (clusters := count_clusters(lists.cluster[lists.outcome > 0])) < FEWEST_CLUSTERS:
            found = f"the {outcomes} come from {count(clusters, self.unit)}"
            raise Unmeasurable(f"{found}, and it takes at least {FEWEST_CLUSTERS}", too_few=True)
        if not lists.pooled and not lists.compared.centred(lists.compared.height).any():
            raise Unmeasurable("no list that has an outcome has rows in different positions")

    def units(self, lists: Lists) -> int:
        """How many clusters of the log these rows stand for."""
        if self.unit == "user":  # the sample draws lists, so it misses an unknown share of users
            return count_clusters(lists.cluster)
        first = np.unique(lists.cluster, return_index=True)[1]
        return round(float(self.sample.weight[lists.row[first]].sum()))


@shared
def read(
    drawn: Sample,
    of: Field,
    position: Field,
    list_: Field | None,
    user: Field | None,
    surface: Field | None,
    shuffled: Field | None,
    whole_lists: bool,
) -> Served:
    outcome = _outcome(drawn[of], of)
    everywhere = np.zeros(drawn.rows, np.intp)
    lists = Lists(
        row=np.arange(drawn.rows),
        run=drawn.clusters(list_),
        slot=_slots(drawn[position], drawn.weight, position),
        outcome=outcome,
        weight=drawn.weight / drawn.weight[outcome > 0].mean(),
        cluster=drawn.clusters(user, list_),
        ranked=drawn[shuffled] == 0 if shuffled else everywhere == 0,
        stratum=dense(drawn[surface] + 1) if surface else everywhere,
    )
    if list_:
        _require_whole_lists(lists, list_)
    ends_on_outcome = list_ is not None and _is_cut_short(lists.compared)
    cut_short = ends_on_outcome and not whole_lists
    compared = replace(lists, pooled=True) if cut_short or not list_ else by_page(lists)
    paged = not compared.pooled and compared is not lists
    unit = drawn.cluster_name(user, list_)
    return Served(drawn, compared, unit, ends_on_outcome, cut_short, paged)


def _outcome(values: Floats, of: Field) -> Floats:
    if (values < 0).any():
        raise Unmeasurable(f"`{of.label}` has negative values, and rates need none below 0")
    if not values.any() or np.ptp(values) == 0:
        rows = "every row has the same outcome" if values.any() else "no row has an outcome"
        raise Unmeasurable(
            f"{rows}; it takes both the rows that were taken and those shown but not taken"
        )
    # Revenue in cents or in dollars then weighs the same against the priors.
    return values * float(values.sum() / (values @ values))


def _slots(positions: Floats, weight: Floats, position: Field) -> Codes:
    """Counts the positions in use, so that it does not matter where they start or skip."""
    rank = np.unique(positions, return_inverse=True)[1]
    rows = np.bincount(rank, weight)
    top = np.argmax(rows >= 0.01 * rows.max())  # a stray 0 among lists that start at 1 is slot 1
    slots: Codes = np.maximum(rank - top, 0) + 1
    if slots.max() == 1:
        raise Unmeasurable(f"`{position.label}` does not vary")
    return slots


def _require_whole_lists(lists: Lists, list_: Field) -> None:
    if (lists.ranked != lists.spread(lists.ranked[lists.starts])).any():
        raise Unmeasurable(
            f"only some rows of a `{list_.label}` are marked as shuffled; mark whole lists"
        )


def _is_cut_short(lists: Lists) -> bool:
    """Whether an outcome is likelier near a list's end than its slot explains."""
    lengths = len(np.unique(lists.sizes))
    # Even in lists of two: the outcome is all but never anywhere else.
    last = lists.outcome[lists.starts + lists.sizes - 1]
    if lengths > 1 and (last[lists.sizes > 1] > 0).mean() > 0.95:
        return True
    if lengths < 3:
        return False
    to_end = lists.spread(lists.starts + lists.sizes - 1) - np.arange(len(lists))
    ends_on_event = lists.outcome[to_end == 0][lists.sizes >= 3] > 0
    if ends_on_event.mean() > 0.8:
        return True
    # Two or three common lengths are surfaces, each with a last slot of its own.
    common = np.argsort(-np.bincount(lists.sizes), kind="stable")[:2]
    odd = lists.spread(~np.isin(lists.sizes, common))
    rest, to_end = lists.take(odd), to_end[odd]
    if rest.events < FEWEST_CLUSTERS:
        return False
    # Appeal may rise towards the end by degrees. Only stopping at an outcome makes it leap there.
    leap = first_effect(rest, [(to_end == 0) * 1.0, -np.log1p(to_end / rest.spread(rest.sizes))])
    if leap.value - 3 * leap.error > _LEAP:
        return True
    near = (to_end < _NEAR_THE_END).astype(float)
    if near[rest.outcome > 0].mean() < 0.6:
        return False
    found = first_effect(rest, [near])
    return found.value - 2 * found.error > 0.5
