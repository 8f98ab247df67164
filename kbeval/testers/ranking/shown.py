"""Reads a log as shown lists, and finds out how it was logged."""

from dataclasses import dataclass, field, replace

import numpy as np

from kbeval.data.log import Field, Log
from kbeval.model.memo import Memo
from kbeval.model.text import count
from kbeval.testers.measurement import Unmeasurable
from kbeval.testers.ranking.choice import fit
from kbeval.testers.ranking.lists import Lists, dense
from kbeval.testers.sampling import Codes, Floats, Sample, sample

_FEWEST_EVENTS = 30
_FEWEST_CLUSTERS = 20
_NEAR_THE_END = 4  # rows

CUT_SHORT = (
    "lists end at or soon after the outcome, so rows seem to be logged only as far as people "
    "looked; log every row that was served"
)


@dataclass(frozen=True)
class Shown:
    sample: Sample
    lists: Lists
    unit: str  # what the clusters are
    cut_short: bool  # whether the outcome decides where a list ends
    cache: Memo = field(default_factory=Memo)

    def ranked(self) -> Lists:
        if not self.lists.ranked.any():
            raise Unmeasurable("every list is marked as shuffled")
        lists = self.cache.once("ranked", lambda: self.lists.take(self.lists.ranked))
        self.require_events(lists, "rows")
        return lists

    def require_events(self, lists: Lists, rows: str) -> None:
        if lists.events < _FEWEST_EVENTS:
            reason = (
                f"{lists.events} {rows} have an outcome, and it takes at least {_FEWEST_EVENTS}"
            )
            raise Unmeasurable(reason, too_few=True)
        clusters = int(np.count_nonzero(lists.by_cluster(lists.outcome)))
        if clusters < _FEWEST_CLUSTERS:
            reason = (
                f"the outcomes come from {count(clusters, self.unit)}, "
                f"and it takes at least {_FEWEST_CLUSTERS}"
            )
            raise Unmeasurable(reason, too_few=True)
        if not lists.pooled and not lists.compared.centred(lists.compared.height).any():
            raise Unmeasurable("no list that has an outcome has rows in different positions")

    def units(self, lists: Lists) -> int:
        """How many clusters of the log these rows stand for."""
        first = np.unique(lists.cluster, return_index=True)[1]
        if self.unit == "user":  # the sample draws lists, so it misses an unknown share of users
            return len(first)
        return round(float(self.sample.weight[lists.row[first]].sum()))


def read(
    log: Log,
    of: Field,
    position: Field,
    list_: Field | None,
    user: Field | None,
    surface: Field | None,
    shuffled: Field | None,
) -> Shown:
    def build() -> Shown:
        drawn = sample(log, outcome=of, by=list_)
        if list_ and (drawn[list_] < 0).any():
            raise Unmeasurable(f"some rows have no `{list_.label}`; leave them out with --where")
        outcome = _outcome(drawn[of], of)
        everywhere = np.zeros(drawn.rows, np.intp)
        lists = Lists(
            row=np.arange(drawn.rows),
            list_id=drawn.clusters(list_),
            slot=_slots(drawn[position], drawn.weight, position),
            outcome=outcome,
            weight=drawn.weight / drawn.weight[outcome > 0].mean(),
            cluster=drawn.clusters(user, list_),
            ranked=drawn[shuffled] == 0 if shuffled else everywhere == 0,
            stratum=dense(drawn[surface] + 1) if surface else everywhere,
        )
        if list_:
            _require_whole_lists(lists, list_)
        cut_short = list_ is not None and _is_cut_short(lists.compared)
        if cut_short or not list_:
            lists = replace(lists, pooled=True)
        unit = drawn.cluster_name(user, list_)
        return Shown(drawn, lists, unit, cut_short)

    return log.cache.once(("shown", of, position, list_, user, surface, shuffled), build)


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
    if len(np.unique(lists.sizes)) < 3:
        return False
    to_end = lists.spread(lists.starts + lists.sizes - 1) - np.arange(len(lists))
    ends_on_event = lists.outcome[to_end == 0][lists.sizes >= 3] > 0
    if ends_on_event.mean() > 0.8:
        return True
    # Two or three common lengths are surfaces, each with a last slot of its own.
    common = np.argsort(-np.bincount(lists.sizes), kind="stable")[:2]
    odd = lists.spread(~np.isin(lists.sizes, common))
    near = (to_end < _NEAR_THE_END)[odd].astype(float)
    rest = lists.take(odd)
    if rest.events < _FEWEST_EVENTS or near[rest.outcome > 0].mean() < 0.6:
        return False
    found = fit(rest, [near], rest.cell).estimate([1])
    return found.value - 2 * found.error > 0.5
