from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from kbeval.data.needs import Totals
from kbeval.model.formulas import BOOLEAN
from kbeval.model.text import figure
from kbeval.testers.base.measurement import Measurement, Unmeasurable
from kbeval.testers.base.metrics import margin_of
from kbeval.testers.experiments.design import CHECK_ALPHA, EITHER_WAY
from kbeval.testers.experiments.metric import OfChoosers

if TYPE_CHECKING:
    from kbeval.data.answers import Answers


class AdjustedImbalance(OfChoosers):
    """Among units with the same covariates, did those who chose the change differ before it?

    The change cannot have moved the baseline, so a gap in it is the mark of a hidden cause.
    """

    values = BOOLEAN

    def survey(self) -> Mapping[str, Totals]:
        wanted = super().survey()
        if not self.baseline or self._adjusts_for_baseline:
            reason = "not checked, with no `baseline` apart from the covariates"
            raise Unmeasurable(reason, lacks=("baseline",))
        return wanted

    def measure(self, got: Answers) -> Measurement:
        assert self.baseline
        units = self.choosers(got)
        if units.baseline is None:
            raise Unmeasurable("not checked, since no unit has a baseline")
        found = self.effect_on(units, units.baseline)
        theirs = found.treated - found.estimate.value
        return Measurement(
            found.estimate,
            # A plain margin is in the outcome's unit, which the baseline need not share.
            margin=margin_of(self.margin, theirs) if self.margin.percent else 0,
            values=EITHER_WAY,
            unit=self.layout.noun,
            summary=f"The baseline {self.baseline.label} is {figure(found.treated)} in "
            f"{self.arms.spelt(self.arms.treatment)} and {figure(theirs)} among like controls.",
            alpha=CHECK_ALPHA,
        )
