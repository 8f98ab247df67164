from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from kbeval.data.needs import Need, Totals
from kbeval.model.formulas import BOOLEAN
from kbeval.testers.base.measurement import Measurement, observed
from kbeval.testers.experiments.design import CHECK_ALPHA, OfOutcome

if TYPE_CHECKING:
    from kbeval.data.answers import Answers


class FollowsClock(OfOutcome):
    """In a switchback, does each arm keep to hours of the day, or weekdays, of its own?"""

    values = BOOLEAN

    def survey(self) -> Mapping[str, Totals]:
        self.require("between")
        return super().survey()

    def needs_in_groups(self, whole: Answers) -> Mapping[str, Need] | None:
        return None

    def measure(self, got: Answers) -> Measurement:
        from kbeval.testers.experiments import blocks

        if not (own := blocks.read(got)):
            return observed(False, "The units are not blocks of time.")
        from kbeval.stats.turns import chance_of_schedule

        both, arm = own.of(self.layout)
        if chance_of_schedule(arm[both], own.slot[both]) > CHECK_ALPHA:
            return observed(False, "The blocks' arms don't follow the clock.")
        slots = "weekdays" if own.are_days else "hours of the day"
        remedy = "Draw each block's arm by chance, or swap the schedule from one cycle to the next."
        return observed(True, f"Each arm keeps to {slots} of its own.", remedy)
