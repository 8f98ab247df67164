from __future__ import annotations

import math
from typing import TYPE_CHECKING

from kbeval.model.text import figure
from kbeval.testers.base.measurement import Observation, observed
from kbeval.testers.ranking.arguments import SliceCheck

if TYPE_CHECKING:
    from kbeval.data.answers import Answers

_PLAINLY = 3.0  # standard errors
_LEAST_GAP = 0.1  # in log appeal; items that compete for one pick give up to this by their order


class SliceDiffers(SliceCheck):
    """Is the shuffled slice more or less appealing than any order of the same items could be?"""

    def observe(self, got: Answers) -> Observation | None:
        from kbeval.testers.ranking.slices import appeal_gap

        gap = appeal_gap(self.slice(got).lists)
        if gap is None or abs(gap.value) <= max(_PLAINLY * gap.error, _LEAST_GAP):
            return None
        return observed(
            True,
            f"Order aside, ranked rows are taken about {figure(math.exp(gap.value))} times as "
            "often as shuffled ones, so the slice holds other items or other shoppers. Its fall "
            "down the list need not be the ranked lists' position bias.",
            "Make the slice by shuffling the items that the ranker chose, for lists drawn by lot.",
            refutes=True,
        )
