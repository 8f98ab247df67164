from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from kbeval.data.needs import Totals
from kbeval.model.formulas import BOOLEAN
from kbeval.model.text import figure
from kbeval.testers.base.measurement import Measurement, Unmeasurable
from kbeval.testers.base.metrics import margin_of
from kbeval.testers.experiments.design import CHECK_ALPHA, EITHER_WAY, OfOutcome

if TYPE_CHECKING:
    from kbeval.data.answers import Answers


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
        from kbeval.stats.moments import Level
        from kbeval.testers.experiments.cells import estimate
        from kbeval.testers.experiments.contrasts import baselines
        from kbeval.testers.experiments.estimators import between_arms
        from kbeval.testers.experiments.tally import AFTER, BASELINE, BEFORE, KNOWN

        units, (control, treated) = self.study(got), self.arms.pair
        if self.after:
            found = between_arms(units, (control, treated), BEFORE)
            before = f"Before the change, {self.of.label} per {found.per} was"
            theirs, ours = (mean.value for mean in found.means)
            means = f"{figure(ours)} in {treated} and {figure(theirs)} in {control}"
            return self.check(found, f"{before} {means}.")
        cells = [units.cell(arm, AFTER) for arm in (control, treated)]
        groups, baseline = [cell.group.moments for cell in cells], self.layout.baseline
        if not baseline or min(group[KNOWN].value * group.units for group in groups) < 2:
            raise Unmeasurable("not checked, since too few units have a baseline")
        levels = [
            Level(mean, cell.units) for mean, cell in zip(baselines(cells), cells, strict=True)
        ]
        theirs, ours = (group[BASELINE].value / group[KNOWN].value for group in groups)
        return Measurement(
            estimate(levels[1].mean - levels[0].mean, levels),
            # A plain margin is in the outcome's unit, which the baseline need not share.
            margin=margin_of(self.margin, theirs) if self.margin.percent else 0,
            values=EITHER_WAY,
            unit=units.noun,
            summary=f"The baseline {baseline.label} is {figure(ours)} in {treated} and "
            f"{figure(theirs)} in {control}.",
            alpha=CHECK_ALPHA,
        )
