from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from kbeval.data.needs import Totals
from kbeval.model.formulas import BOOLEAN
from kbeval.stats.estimates import Estimate
from kbeval.testers.base.measurement import Measurement, observed
from kbeval.testers.experiments.design import CHECK_ALPHA, OfOutcome

if TYPE_CHECKING:
    from kbeval.data.answers import Answers


class CarriesOver(OfOutcome):
    """Does something last from one day or block of time into the next?"""

    values = BOOLEAN

    def survey(self) -> Mapping[str, Totals]:
        self.require("between")
        return super().survey()

    def measure(self, got: Answers) -> Measurement:
        if not self.layout.daily:
            return observed(False, "No days or blocks of time are compared.")
        return self._of_days(got)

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
