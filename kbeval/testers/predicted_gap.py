from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from kbeval.data.needs import Totals
from kbeval.model.formulas import BOOLEAN
from kbeval.model.text import figure
from kbeval.testers.base.measurement import CrossCheck, Measurement, Unmeasurable
from kbeval.testers.experiments.metric import OfMetric

if TYPE_CHECKING:
    from kbeval.data.answers import Answers


class PredictedGap(OfMetric):
    """Do the arms' covariates alone predict a gap in the outcome?

    Then the arms were not alike, or the change moved a covariate.
    """

    values = BOOLEAN

    def survey(self) -> Mapping[str, Totals]:
        self.require_covariates()
        return super().survey()

    def measure(self, got: Answers) -> Measurement:
        from kbeval.testers.experiments.contrasts import predicted
        from kbeval.testers.experiments.matching import within_days, within_strata

        if not self.layout.covariates:
            raise Unmeasurable("not checked, since the covariates are not used")
        units, arms = self.study(got), self.arms.pair
        found = predicted(within_strata(units, arms), arms)
        # A ramp-up gives one arm more of the late arrivals, who are different.
        if self.layout.by_entry and (within := within_days(units, arms)):
            reason = "Units that were first seen on the same day are alike."
            check = CrossCheck(predicted(within, arms).estimate, reason)
            found = replace(found, cross_checks=(check,))
        gap = figure(found.estimate.value, signed=True)
        return self.check(found, f"The covariates alone predict a difference of {gap}.")
