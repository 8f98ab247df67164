from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from kbeval.data.needs import Totals
from kbeval.stats.estimates import share_against
from kbeval.testers.base.measurement import Measurement, observed
from kbeval.testers.experiments.design import PLAINLY, OfRows

if TYPE_CHECKING:
    from kbeval.data.answers import Answers


class OnlyActive(OfRows):
    """May the log lack the units that did nothing, more of them in one arm?

    A change that brings more buyers with smaller baskets then looks like a loss.
    """

    def follow_up(self, whole: Answers) -> Mapping[str, Totals]:
        from kbeval.testers.experiments import blocks

        return blocks.follow_up(self.layout, whole)

    def measure(self, got: Answers) -> Measurement:
        from kbeval.testers.experiments import blocks
        from kbeval.testers.experiments.allocation import SUSPECT
        from kbeval.testers.experiments.tally import AFTER

        layout = self.layout
        if not self.pair or layout.per or layout.crossed or layout.daily or layout.active_only:
            return observed(False, "The number of units with rows does not enter the estimate.")
        if (turns := blocks.read(got)) and turns.are_unbroken:
            return observed(False, "Every block of time has rows.")
        study = self.study(got)
        cells = [study.cell(arm, AFTER) for arm in self.pair]
        sizes, noun = [cell.units for cell in cells], layout.noun
        units = sum(cell.group.moments.units for cell in cells)
        zeros = units - sum(cell.group.counts["events" + AFTER] for cell in cells)
        idle = layout.shows_idle(zeros, units)
        if not all(sizes) or (idle and not (got.census.filtered and layout.totals)):
            return observed(False, f"Some {noun}s have an outcome of 0.")
        more = share_against(sizes[1] / sum(sizes), 1 - (layout.split or 0.5), sum(sizes))
        control, treated = (cell.per_present_unit().mean.value for cell in cells)
        # A smaller gap in size matters only where it would offset the gap in the means.
        offsets = more.value * (abs(treated) - abs(control)) < 0
        return observed(
            abs(more.value) > (SUSPECT if offsets else PLAINLY) * more.error,
            f"{'Few' if zeros else 'No'} {noun}s have an outcome of 0, and the arms are uneven: "
            f"{sizes[1]:,} in {self.pair[1]} and "
            f"{sizes[0]:,} in {self.pair[0]}.",
            f"If {noun}s that did nothing have no row, give them rows with outcome 0, or `set "
            "absent_units = zero`. Either way, `split` should be the control's planned share.",
        )
