from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from kbeval.model.charts import Plot
from kbeval.stats.estimates import Estimate
from kbeval.testers.base.claims import TWICE_AS_LOW, Gap, gain_per_halving
from kbeval.testers.base.measurement import CrossCheck, Measurement, Unmeasurable
from kbeval.testers.ranking.arguments import OfLists

if TYPE_CHECKING:
    from kbeval.data.answers import Answers
    from kbeval.testers.ranking.lists import Lists

_FEW_EVENTS = 200  # an interval is then several margins wide, which a note explains
_OVERLOOKED_SLOTS = 2  # as many as look like a banner


class RankGradient(OfLists):
    """Do a list's upper slots get more of the outcome?"""

    def measure(self, got: Answers) -> Measurement:
        from kbeval.testers.ranking.curves import outcome_curve, per_halving
        from kbeval.testers.ranking.served import CUT_SHORT, PAGED

        served = self.served(got)
        lists = served.ranked()
        if served.cut_short:
            raise Unmeasurable(CUT_SHORT)
        if not self.list_ and not _equally_long(lists):
            reason = (
                "lists differ in length, and without a list id their rates cannot be told from "
                "the rates of their positions"
            )
            raise Unmeasurable(reason, lacks=("list",))
        rows = lists.compared
        estimate = _slope(rows)
        curve = outcome_curve(lists, "Outcome rate")
        few = f"Only {lists.events} rows have an outcome, which is few to judge an order by."
        return Measurement(
            replace(estimate, units=served.units(lists)),
            self.margin.value,
            unit=served.unit,
            summary=(
                f"Fitted over all slots, one gets {per_halving(estimate.value)} the outcome of "
                "one twice as far down, from attention and appeal together."
            ),
            cross_checks=_below_the_top(rows) if estimate.value < 0 else (),
            claim=Gap(
                f"from attention and appeal together, the {self.of.label} of a slot is",
                TWICE_AS_LOW,
                scale=gain_per_halving,
            ),
            notes=(few,) * (lists.events < _FEW_EVENTS) + (PAGED,) * served.paged,
            charts=(Plot("Outcome by position", "Position", "Rate, top slot = 1", (curve,)),),
        )


def _slope(rows: Lists) -> Estimate:
    from kbeval.stats import poisson

    found = poisson.fit(rows.counts, [rows.height], rows.stratum if rows.pooled else None)
    return found.estimate([1], rows.cluster)


def _below_the_top(rows: Lists) -> tuple[CrossCheck, ...]:
    """A rise down the list condemns a ranker, so it must not come from an overlooked top alone."""
    below = rows.take(rows.slot > _OVERLOOKED_SLOTS)
    if rows.slot.max() <= 2 * _OVERLOOKED_SLOTS or not below.events:
        return ()
    reason = (
        "Below the first two slots the slope differs. People may overlook those, as they do "
        "banners, so what either slope allows stays possible."
    )
    return (CrossCheck(_slope(below.compared), reason),)


def _equally_long(lists: Lists) -> bool:
    """Whether each of a surface's slots has about as many rows, so that every list has them all."""
    import numpy as np

    for stratum in np.unique(lists.stratum):
        inside = lists.stratum == stratum
        rows = np.bincount(lists.slot[inside], lists.weight[inside])
        noise = np.sqrt(np.bincount(lists.slot[inside], lists.weight[inside] ** 2))
        used = rows > 0
        if (abs(rows - rows[used].mean()) > 4 * noise + 0.01 * rows)[used].any():
            return False
    return True
