from __future__ import annotations

from typing import TYPE_CHECKING

from kbeval.model.formulas import BOOLEAN
from kbeval.model.text import join
from kbeval.stats.estimates import critical
from kbeval.testers.base.measurement import Measurement, observed
from kbeval.testers.experiments.design import CHECK_ALPHA
from kbeval.testers.experiments.metric import OfChoosers

if TYPE_CHECKING:
    from kbeval.data.answers import Answers

_MOST_GAP = 0.1  # standard deviations, as is the custom


class PoorBalance(OfChoosers):
    """Once weighted, do the arms still differ in a range of a covariate, or in a pair?"""

    values = BOOLEAN

    def measure(self, got: Answers) -> Measurement:
        units = self.choosers(got)
        if not (units.weights.kept & units.weights.treated).any():
            return observed(False, "No unit has a control to be weighed against.")
        errors = critical(CHECK_ALPHA / 2 / max(len(units.gaps), 1), float("inf"))
        if not (wide := [g for g in units.gaps if g.size > _MOST_GAP and g.errors > errors]):
            return observed(False, "Weighted, the arms are alike in their covariates.")
        names = join(f"`{[*units.covariates][place]}`" for place in wide[0].covariates)
        return observed(
            True,
            f"Weighted, the arms differ by {wide[0].size:.2f} standard deviations in {names}.",
            f"Give {names} fewer values, or judge a part with --where.",
        )
