from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from kbeval.data.needs import Totals
from kbeval.model.formulas import BOOLEAN
from kbeval.model.roles import Kind
from kbeval.model.text import figure
from kbeval.testers.base.measurement import CrossCheck, Measurement, Unmeasurable
from kbeval.testers.base.tester import optional
from kbeval.testers.experiments.design import OfOutcome

if TYPE_CHECKING:
    from kbeval.data.answers import Answers


class TrendBefore(OfOutcome):
    """Was the metric already on its way before the change?

    The estimate is the difference that this trend alone would make between the periods.
    """

    values = BOOLEAN
    compare: str = optional(
        Kind.WORD,
        "the treated arm's own trend, or both arms' gap",
        choices=("periods", "both"),
        default="periods",
    )

    def survey(self) -> Mapping[str, Totals]:
        self.require(*(["between"] if self.compare == "both" else []), "after")
        if not self.time:
            raise Unmeasurable("not checked, since the log has no time", lacks=("time",))
        return super().survey()

    def measure(self, got: Answers) -> Measurement:
        from kbeval.testers.experiments.estimators import between_periods

        arms: list[str | None] = [self.arms.treatment if self.between else None]
        arms = [*self.arms.pair] if self.compare == "both" else arms
        found, steps = between_periods(self.study(got), arms)
        if not steps or not steps[0].drift.error:
            raise Unmeasurable("not checked, since there are too few days before the change")
        drift, *others = (own.drift for own in steps)
        checks = tuple(CrossCheck(other, "In percent, the arms moved alike.") for other in others)
        what = "the gap between the arms" if self.compare == "both" else self.of.label
        summary = (
            f"The trend in {what} before the change would alone make {figure(drift.value, True)}."
        )
        return self.check(replace(found, estimate=drift, cross_checks=checks), summary)
