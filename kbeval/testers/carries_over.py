from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from kbeval.data.needs import Totals
from kbeval.model.formulas import BOOLEAN
from kbeval.model.text import figure
from kbeval.stats.estimates import Estimate
from kbeval.testers.base.measurement import Measurement, Unmeasurable, observed
from kbeval.testers.base.metrics import margin_of
from kbeval.testers.experiments.design import CHECK_ALPHA, EITHER_WAY, OfOutcome

if TYPE_CHECKING:
    from kbeval.data.answers import Answers


class CarriesOver(OfOutcome):
    """Does something last from one day or block of time into the next?"""

    values = BOOLEAN

    def survey(self) -> Mapping[str, Totals]:
        self.require("between")
        return super().survey()

    def measure(self, got: Answers) -> Measurement:
        from kbeval.testers.experiments import blocks

        if self.layout.daily:
            return self._of_days(got)
        if not (turns := blocks.read(got)):
            return observed(False, "No days or blocks of time are compared.")
        carried = turns.effects(self.layout).carried
        if not 0 < carried.error < float("inf"):
            raise Unmeasurable("not checked, since the arms strictly alternate")
        return Measurement(
            carried,
            margin_of(self.margin, float(turns.top.sum() / turns.bottom.sum())),
            values=EITHER_WAY,
            unit="unit",
            summary=f"A block after one of {self.arms.treatment} differs by "
            f"{figure(carried.value, signed=True)}, whatever its own arm.",
            alpha=CHECK_ALPHA,
        )

    def _of_days(self, got: Answers) -> Measurement:
        from kbeval.stats.series import autocorrelations
        from kbeval.testers.experiments.days import paired

        gaps = paired(self.layout, got, self.arms.pair, after=True)
        left = (gaps.values - gaps.independent(None).value) * gaps.weight**0.5
        size, alike = len(left), float(autocorrelations(left)[0])
        return Measurement(
            # Independent values have a correlation of -1 / size about their own mean.
            Estimate(alike + 1 / size, size**-0.5, size, float("inf")),
            margin=0,
            values=(True, False, False),
            unit="day",
            summary=f"The arms' gap has a correlation of {alike:.2f} with the day before's.",
            alpha=CHECK_ALPHA,
        )
