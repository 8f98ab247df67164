from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from kbeval.data.field import Field
from kbeval.data.needs import Need, Totals
from kbeval.data.terms import number
from kbeval.model.roles import Kind
from kbeval.model.specs import Amount
from kbeval.model.text import count, figure
from kbeval.stats.estimates import FEWEST_EVENTS, Estimate, rare_error
from kbeval.testers.base import metrics
from kbeval.testers.base.measurement import CrossCheck, Measurement, Unmeasurable
from kbeval.testers.base.tester import LIST, USER, Tester, optional, percentage

if TYPE_CHECKING:
    from kbeval.data.answers import Answers

_UNSEEN = "A few large values that the log happens to lack would change the answer."


class Level(Tester):
    """Does a mean or a ratio exceed a target?"""

    of: Field = metrics.OF
    per: Field | None = metrics.PER
    against: Amount = optional(Kind.AMOUNT, "the number; 3% is 0.03", default=Amount(0))
    margin: Amount = percentage(1, "how near counts as level; a percentage is of that number")
    user: Field | None = USER
    list_: Field | None = LIST

    def needs(self) -> Mapping[str, Need]:
        metrics.refuse_id(self.per, self.user, self.list_)
        top, bottom = number(self.of), number(self.per)
        ratio = metrics.ratio(top, bottom, (self.user, self.list_))
        tests = {
            "events": top.differs(0),
            "misses": top.differs(bottom),
            "negative": top < 0,
            "amounts": (top > bottom) | top.differs(top.rounded()),
        }
        having = {name: number(test).highest() for name, test in tests.items()}
        residual = metrics.residual(top, bottom)
        ends = Totals(having, lows={"low": residual}, highs={"high": residual}, unit=ratio.unit)
        return {"ratio": ratio, "units": ends}

    def measure(self, got: Answers) -> Measurement:
        found, units = metrics.read_ratio(got["ratio"]), got["units"]
        noun, against = metrics.unit_name(self.user, self.list_), self.against.value
        if found.units < 2:
            raise Unmeasurable(f"there is one {noun}, and an interval needs several", too_few=True)
        rarer = min(units.sum("events"), units.sum("misses"))
        if rarer < min(FEWEST_EVENTS, found.units):
            if units.sum("negative") or units.sum("amounts"):
                reason = f"only {count(rarer, noun)} of {found.units:,} stand out"
                raise Unmeasurable(f"{reason}, and it takes {FEWEST_EVENTS}", too_few=True)
            found = replace(found, error=max(found.error, rare_error(rarer, found.units)))
        if not found.error:
            raise Unmeasurable(f"`{self.of.label}` does not vary, so its error cannot be estimated")
        checks = []
        if rarer >= FEWEST_EVENTS:
            # How much further the highest unit pulls the mean than the lowest does.
            pull = (units.sum("high") + units.sum("low")) / got["ratio"].sum("bottom")
            checks.append(_longer_tail(found, against, pull))
            if not units.sum("negative") and found.value > 0:
                checks.append(_skewed(found, against))
        name = metrics.metric_name(self.of, self.per)
        return Measurement(
            replace(found, value=found.value - against),
            metrics.margin_of(self.margin, against),
            unit=noun,
            summary=f"{name} averages {figure(found.value)}, against {self.against}.",
            cross_checks=tuple(checks),
            details={"level": found.value, "against": against, "error": found.error},
        )


def _longer_tail(found: Estimate, against: float, pull: float) -> CrossCheck:
    """With two more units like the most extreme one. On symmetric data this changes little."""
    value, error = found.value + 2 * pull - against, math.hypot(found.error, 2 * pull)
    return CrossCheck(replace(found, value=value, error=error), _UNSEEN)


def _skewed(found: Estimate, against: float) -> CrossCheck:
    """A sample that missed the rare large values understates its error along with its mean.

    This interval holds the means that fit if the error grows in step with the mean.
    """

    def back(shortfall: float) -> float:
        return found.value / (1 - shortfall) - against if shortfall < 1 else math.inf

    return CrossCheck(Estimate(0, found.error / found.value, found.units, back=back), _UNSEEN)
