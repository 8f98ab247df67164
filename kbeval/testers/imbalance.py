from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from kbeval.data.needs import Totals
from kbeval.model.formulas import BOOLEAN
from kbeval.model.text import figure
from kbeval.testers.base.measurement import CrossCheck, Measurement, Unmeasurable
from kbeval.testers.base.metrics import margin_of
from kbeval.testers.experiments.design import CHECK_ALPHA, EITHER_WAY, OfOutcome

if TYPE_CHECKING:
    from kbeval.data.answers import Answers
    from kbeval.stats.estimates import Estimate
    from kbeval.testers.experiments.study import Study


class Imbalance(OfOutcome):
    """Did the arms differ before the change?

    It compares them on the outcome before the change, or else on the baseline.
    """

    values = BOOLEAN

    def survey(self) -> Mapping[str, Totals]:
        self.require("between")
        if not self.after and not self.baseline:
            raise Unmeasurable("not checked, with no baseline or earlier rows", lacks=("baseline",))
        return super().survey()

    def measure(self, got: Answers) -> Measurement:
        from kbeval.testers.experiments.estimators import between_arms
        from kbeval.testers.experiments.matching import within_days, within_strata
        from kbeval.testers.experiments.tally import BASELINE, BEFORE, KNOWN

        units, (control, treated) = self.study(got), self.arms.pair
        if self.after:
            found = between_arms(units, (control, treated), BEFORE)
            before = f"Before the change, {self.of.label} per {found.per} was"
            theirs, ours = (mean.value for mean in found.means)
            means = f"{figure(ours)} in {treated} and {figure(theirs)} in {control}"
            return self.check(found, f"{before} {means}.")
        units, baseline = within_strata(units, self.arms.pair), self.layout.baseline
        groups = [units.group(arm).moments for arm in self.arms.pair]
        if not baseline or min(group[KNOWN].value * group.units for group in groups) < 2:
            raise Unmeasurable("not checked, since too few units have a baseline")
        theirs, ours = (group[BASELINE].value / group[KNOWN].value for group in groups)
        # A ramp-up gives one arm more of the late arrivals, whose pasts are different.
        within = within_days(units, self.arms.pair) if self.layout.by_entry else None
        reason = "Units that were first seen on the same day are alike."
        return Measurement(
            self._gap(units),
            # A plain margin is in the outcome's unit, which the baseline need not share.
            margin=margin_of(self.margin, theirs) if self.margin.percent else 0,
            values=EITHER_WAY,
            unit=units.noun,
            summary=f"The baseline {baseline.label} is {figure(ours)} in {treated} and "
            f"{figure(theirs)} in {control}.",
            cross_checks=(CrossCheck(self._gap(within), reason),) if within else (),
            alpha=CHECK_ALPHA,
        )

    def _gap(self, units: Study) -> Estimate:
        from kbeval.stats.moments import Level
        from kbeval.testers.experiments.cells import estimate
        from kbeval.testers.experiments.contrasts import baselines
        from kbeval.testers.experiments.tally import AFTER

        cells = [units.cell(arm, AFTER) for arm in self.arms.pair]
        levels = [Level(mean, c.units) for mean, c in zip(baselines(cells), cells, strict=True)]
        return estimate(levels[1].mean - levels[0].mean, levels)
