from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from kbeval.data.needs import Need, Totals
from kbeval.data.terms import ONE, number
from kbeval.model.specs import Amount
from kbeval.model.text import count, figure
from kbeval.stats.estimates import FEWEST_CLUSTERS, Estimate
from kbeval.testers.base import metrics, tails
from kbeval.testers.base.claims import Move
from kbeval.testers.base.measurement import CrossCheck, Measurement, Unmeasurable
from kbeval.testers.base.policies import OfPolicies
from kbeval.testers.base.tester import percentage

if TYPE_CHECKING:
    from kbeval.data.answers import Answers, Cells

_LEAST_EFFECTIVE = 100  # rows
_UNSEEN = (
    "A few heavy rows with an outcome, which the log happens to lack, would change the answer."
)


class PolicyGain(OfPolicies):
    """By how much would a candidate policy change the outcome of a bandit's log?"""

    margin: Amount = percentage(1, "the smallest change that matters, as a share of the outcome")

    def needs(self) -> Mapping[str, Need]:
        outcome, weight = number(self.of), self.weight
        terms = {"rows": ONE, "outcome": outcome, "weight": weight, "weighted": weight * outcome}
        rows, total, weights, weighted = (term.total().overall() for term in terms.values())
        # A unit's pull on the ratio of the two rates, times the total outcome.
        pull = (rows / weights) * (
            metrics.residual(weight * outcome, weight)
            - weighted / total * metrics.residual(outcome, ONE)
        )
        terms |= {"weight squares": weight * weight, "outcome squares": outcome * outcome}
        sums = {name: term.total() for name, term in terms.items()}
        sums["active"] = number(outcome.differs(0)).highest()
        units = tails.totals(pull, self.ids, **sums)._replace(where=self.weighed)
        return {"units": units, "least": Totals(lows={"outcome": outcome}, where=self.weighed)}

    def measure(self, got: Answers) -> Measurement:
        from kbeval.stats.tails import with_unseen

        cells, noun, name = got["units"], metrics.unit_name(*self.ids), self.candidate.label
        rows, total, weights = (cells.sum(key) for key in ("rows", "outcome", "weight"))
        effective = weights**2 / cells.sum("weight squares") if weights else 0.0
        sample = f"an effective sample of {effective:,.0f} from {count(rows, 'row')}"
        if effective < _LEAST_EFFECTIVE:
            why = "the policies barely overlap" if 2 * effective < rows else "the log is too small"
            reason = f"{why}: `{name}` has {sample}, and it takes {_LEAST_EFFECTIVE}"
            raise Unmeasurable(reason, too_few=True)
        if (active := cells.sum("active")) < FEWEST_CLUSTERS:
            reason = f"only {count(active, noun)} had an outcome, and it takes {FEWEST_CLUSTERS}"
            raise Unmeasurable(reason, too_few=True)
        if total <= 0:
            raise Unmeasurable(f"the total of `{self.of.label}` is not above 0")
        live, new = total / rows, cells.sum("weighted") / weights
        sides = tails.read(cells, total)
        error = _error(cells, sum(side.squares for side in sides), effective)
        found = Estimate(new / live - 1, error, int(cells.units.sum()), min(active, effective) - 1)
        wide = with_unseen(found, *sides) if error else found
        if got["least"].sum("outcome") >= 0:
            found, wide = _not_below_nothing(found), _not_below_nothing(wide)
        plain = cells.sum("weighted") / rows
        scaled = (
            f"The weights average {figure(weights / rows)}, and were scaled to 1. Unscaled, "
            f"they give a rate of {figure(plain)}."
        )
        lost = got.census.rows - rows
        gaps = f"Left out {count(lost, 'row')} with no propensity."
        return Measurement(
            found,
            self.margin.value,
            unit=noun,
            summary=f"Under {name}, {self.of.label} would average {figure(new)} against the "
            f"logged {figure(live)} ({found.value:+.1%}), on {sample}.",
            cross_checks=(CrossCheck(wide, _UNSEEN, widens=True),),
            notes=(scaled, gaps) if lost else (scaled,),
            details={
                "logged_rate": live,
                "candidate_rate": new,
                "weighted_rate": plain,
                "effective_sample": effective,
                "mean_weight": weights / rows,
            },
            metric=f"the change in {self.of.label}, as a share of the logged total",
            relative=found,
            claim=Move(f"the policy of `{name}`", self.of.label, "the live one", would=True),
        )


def _error(cells: Cells, seen: float, effective: float) -> float:
    """`seen` is the clustered variance, which is too small if no heavy row had an outcome.

    So it is at least what the weights give if any row could have had one. Weights that average
    less than 1 leave out part of what the candidate does, which counts as error too.
    """
    rows, total = cells.sum("rows"), cells.sum("outcome")
    spread = cells.sum("outcome squares") * rows / total**2 - 1
    expected = spread * (1 / effective - 1 / rows)
    return math.sqrt(max(seen, expected, 0) + (1 - cells.sum("weight") / rows) ** 2)


def _not_below_nothing(found: Estimate) -> Estimate:
    return replace(found, back=lambda gain: max(found.back(gain), -1.0))
