from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from kbeval.data.needs import Totals
from kbeval.model.formulas import BOOLEAN
from kbeval.model.text import figure
from kbeval.testers.base.measurement import Measurement
from kbeval.testers.experiments.design import OfOutcome

if TYPE_CHECKING:
    from kbeval.data.answers import Answers


class Drift(OfOutcome):
    """Did the control arm move between before and after?"""

    values = BOOLEAN

    def survey(self) -> Mapping[str, Totals]:
        self.require("between", "after")
        return super().survey()

    def measure(self, got: Answers) -> Measurement:
        from kbeval.testers.experiments.contrasts import contrast
        from kbeval.testers.experiments.tally import AFTER, BEFORE

        control = self.arms.pair[0]
        found = contrast(self.study(got), [(control, BEFORE), (control, AFTER)])
        before, after = map(figure, found.means)
        metric = f"{self.of.label} per {found.per}"
        return self.check(found, f"In {control}, {metric} went from {before} to {after}.")
