from __future__ import annotations

from typing import TYPE_CHECKING

from kbeval.stats.estimates import FEWEST_CLUSTERS
from kbeval.testers.base.measurement import Measurement, observed
from kbeval.testers.experiments.design import OfRows

if TYPE_CHECKING:
    from kbeval.data.answers import Answers


class CountedTrials(OfRows):
    """Does the error rest on a count of trials, which may be many for each unit?

    Totals can't show that the same people clicked day after day, which makes chance gaps last.
    """

    def measure(self, got: Answers) -> Measurement:
        from kbeval.testers.experiments.tally import count_units

        layout = self.layout
        if not layout.per or layout.unit or layout.one_look:
            return observed(False, "Errors come from the units themselves.")
        sizes = count_units(layout, got["units"])
        if self.pair:
            sizes = {
                key: n for key, n in sizes.items() if key[0] in map(self.arms.place_of, self.pair)
            }
        few = min(sizes.values()) < FEWEST_CLUSTERS * len(layout.slots)
        return observed(
            bool(self.pair) if layout.daily else few,
            f"The rows are totals of `{layout.per.label}`, and no unit is bound.",
            "Export a row for each unit that was assigned, and bind its id as `unit`.",
        )
