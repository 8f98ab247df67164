from __future__ import annotations

import math
from collections.abc import Mapping
from statistics import NormalDist
from typing import TYPE_CHECKING, Self

from kbeval.data.field import Field
from kbeval.data.needs import Need, Totals
from kbeval.data.terms import ONE, Term, column, number
from kbeval.model.formulas import BOOLEAN
from kbeval.model.roles import Kind
from kbeval.stats.estimates import Estimate
from kbeval.testers.base import metrics
from kbeval.testers.base.measurement import Measurement, Unmeasurable
from kbeval.testers.base.teams import OfTeams
from kbeval.testers.base.tester import optional
from kbeval.testers.experiments.design import CHECK_ALPHA, EITHER_WAY

if TYPE_CHECKING:
    from kbeval.data.answers import Answers

_TOP_SLOTS = 10
_ALL = "all rows"
_CAUSES = (
    "A biased coin does this, and so do shared items that go to one team, a ranker that runs out "
    "of items, lists that were not interleaved, and a log that lacks the lists with no outcome."
)


class UnevenDraft(OfTeams):
    """Does one team hold more than half of the rows, in all or in one of the top slots?"""

    values = BOOLEAN
    position: Field | None = optional(Kind.POSITION, "the row's slot, lowest on top")

    slots: tuple[int, ...] = ()

    def survey(self) -> Mapping[str, Totals]:
        top = {"top": number(self.position)} if self.position else {}
        idle = {"idle": number(column(self.of).equals(0))}
        return {**super().survey(), "rows": Totals(idle, lows=top)}

    def informed(self, surveyed: Answers) -> Mapping[str | None, Self]:
        rows = surveyed["rows"]
        if not rows.sum("idle"):
            raise Unmeasurable("not checked, since only rows with an outcome are logged")
        top = round(rows.sum("top")) if self.position else 0
        placed = self.replaced(slots=tuple(range(top, top + _TOP_SLOTS)) if self.position else ())
        return OfTeams.informed(placed, surveyed)

    def needs(self) -> Mapping[str, Need]:
        places = {f"slot {k}": number(number(self.position).equals(k)) for k in self.slots}
        sums: dict[str, Term] = {}
        for place, rows in {_ALL: ONE, **places}.items():
            live, new = self.by_team(rows.or_zero())
            gap = new - live
            sums |= {place: live + new, f"{place} gap": gap, f"{place} squares": gap * gap}
        return {"units": Totals(sums, unit=self.ids)}

    def measure(self, got: Answers) -> Measurement:
        cells = got["units"]
        places = [p for p in (_ALL, *(f"slot {k}" for k in self.slots)) if cells.sum(p)]
        if not places:
            raise Unmeasurable("not checked, since no row is on either team")
        # Under a fair coin each unit's gap is as likely to have either sign.
        errors = {
            place: abs(cells.sum(f"{place} gap")) / math.sqrt(cells.sum(f"{place} squares") or 1)
            for place in places
        }
        worst = max(errors, key=errors.__getitem__)
        rows, paid = cells.sum(worst), _after_a_search(errors[worst], len(places))
        excess = cells.sum(f"{worst} gap") / rows / 2
        plain = math.sqrt(cells.sum(f"{worst} squares") or 1) / rows / 2
        error = max(plain, abs(excess) / max(paid, 1))
        blind = "" if self.position else " Slots are not checked without `position`."
        return Measurement(
            Estimate(excess, error, int(cells.units.sum()), math.inf),
            margin=0,
            values=EITHER_WAY,
            unit=metrics.unit_name(*self.ids),
            summary=f"At its most uneven, {self.teams.treatment} holds {0.5 + excess:.1%} of "
            f"{worst}.{blind}",
            alpha=CHECK_ALPHA,
            notes=(_CAUSES,),
            details={"place": worst, "share": 0.5 + excess},
        )


def _after_a_search(errors: float, tried: int) -> float:
    """As many errors as one test would need to be as surprising as the best of several."""
    tail = min(tried * math.erfc(errors / math.sqrt(2)) / 2, 0.5)
    return -NormalDist().inv_cdf(tail) if tail else errors
