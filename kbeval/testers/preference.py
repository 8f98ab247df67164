from __future__ import annotations

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING

from kbeval.data.needs import Need, Totals
from kbeval.data.terms import number
from kbeval.model.specs import Amount
from kbeval.model.text import count, figure
from kbeval.stats.estimates import FEWEST_CLUSTERS, Estimate
from kbeval.testers.base import metrics
from kbeval.testers.base.claims import Gap
from kbeval.testers.base.measurement import Measurement, Unmeasurable
from kbeval.testers.base.teams import OfTeams
from kbeval.testers.base.tester import percentage

if TYPE_CHECKING:
    from kbeval.data.answers import Answers

_WORTH_A_NOTE = 0.001  # of the outcome, on rows of neither team


class Preference(OfTeams):
    """In interleaved lists, do the candidate's picks get more of the outcome than the live ones?"""

    margin: Amount = percentage(1, "the smallest lead that matters, as a share of the live total")

    def needs(self) -> Mapping[str, Need]:
        live, new = self.by_team(number(self.of))
        both = live + new
        pull = new - new.overall() / both.overall() * both
        sums = {
            "live": live,
            "new": new,
            "all": number(self.of).total(),
            "active": number(live.differs(0) | new.differs(0)),
            "wins": number(new > live),
            "losses": number(new < live),
            "squares": pull * pull,
            "fourths": pull * pull * pull * pull,
        }
        return {"units": Totals(sums, unit=self.ids)}

    def measure(self, got: Answers) -> Measurement:
        cells, noun = got["units"], metrics.unit_name(*self.ids)
        live, new, active = cells.sum("live"), cells.sum("new"), cells.sum("active")
        if active < FEWEST_CLUSTERS:
            reason = f"only {count(active, noun)} had an outcome on either team's rows"
            raise Unmeasurable(f"{reason}, and it takes {FEWEST_CLUSTERS}", too_few=True)
        if min(live, new) < 0 or not live + new:
            raise Unmeasurable(f"a team's total of `{self.of.label}` is not above 0")
        squares, fourths = cells.sum("squares"), cells.sum("fourths")
        # One more unit's worth each way keeps a team with no outcome at all from looking certain.
        share = min(new / (live + new), 1 - 1 / active)
        error = math.sqrt(squares / (live + new) ** 2 + 2 / active**2)
        # The units that carry the variance: few, where a robot or a large order has most of it.
        df = min(active - 1, max(2 * squares**2 / fourths - 1, 1)) if fourths else active - 1
        found = Estimate(share, error, int(cells.units.sum()), df, _lead)
        control, candidate = self.teams.pair
        wins, losses = cells.sum("wins"), cells.sum("losses")
        rest = 1 - (live + new) / cells.sum("all") if cells.sum("all") else 0
        neither = f"Rows of neither team hold {rest:.1%} of {self.of.label}, and are not counted."
        return Measurement(
            found,
            self.margin.value,
            unit=noun,
            summary=(
                f"The picks of {candidate} are credited with {figure(new)} of {self.of.label} and "
                f"those of {control} with {figure(live)}, a lead of {_lead(share):+.1%}. "
                f"{candidate} leads for {count(wins, noun)}, and {control} for {losses:,.0f}."
            ),
            notes=(neither,) * (rest > _WORTH_A_NOTE),
            details={
                "credited": {control: live, candidate: new},
                "wins": round(wins),
                "losses": round(losses),
                "uncredited_share": rest,
            },
            metric=f"the lead in {self.of.label} credited within mixed lists (no A/B lift)",
            relative=found,
            claim=Gap(
                f"in mixed lists, {self.of.label} on the picks of {candidate} is",
                f"on those of {control}",
            ),
        )


def _lead(share: float) -> float:
    """From the candidate's share of both teams' total, to its lead over the live ranker's."""
    return max(share, 0) / (1 - share) - 1 if share < 1 else math.inf
