from __future__ import annotations

from typing import TYPE_CHECKING

from kbeval.model.formulas import BOOLEAN
from kbeval.testers.base.measurement import Measurement, observed
from kbeval.testers.experiments.metric import OfChoosers

if TYPE_CHECKING:
    from kbeval.data.answers import Answers

_MOST_UNMATCHED = 0.05  # with more left out, the result is no longer about those who chose
_BY_CHANCE = 7  # controls' worth of the treated that lie past the last, once in a thousand


class PoorOverlap(OfChoosers):
    """Are many of those who chose the change unlike every control?"""

    values = BOOLEAN

    def measure(self, got: Answers) -> Measurement:
        weights = self.choosers(got).weights
        control, treated = map(self.arms.spelt, self.arms.pair)
        sizes = (~weights.treated).sum(), weights.treated.sum()
        # A fit also parts the arms, by about one unit of the smaller for every two columns.
        chance = _BY_CHANCE / sizes[0] + weights.design.shape[1] / 2 / min(sizes)
        return observed(
            weights.unmatched > _MOST_UNMATCHED + chance,
            f"By their covariates, {weights.unmatched:.0%} in {treated} were likelier to choose "
            f"the change than any in {control}.",
            "Keep the kinds of unit that both arms have, with --where, and unbind any covariate "
            "that the change itself sets.",
        )
