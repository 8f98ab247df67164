from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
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
        from kbeval.testers.experiments.estimators import TREND, between_periods

        control = self.arms.pair[0]
        found = between_periods(self.study(got), [control])[0]
        # A trend is no excuse here, since it is one of the things that must not have changed.
        found = replace(
            found, cross_checks=tuple(c for c in found.cross_checks if c.reason != TREND)
        )
        before, after = (figure(mean.value) for mean in found.means)
        metric = f"{self.of.label} per {found.per}"
        return self.check(found, f"In {control}, {metric} went from {before} to {after}.")
