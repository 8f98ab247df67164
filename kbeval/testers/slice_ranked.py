from __future__ import annotations

from typing import TYPE_CHECKING

from kbeval.testers.base.measurement import Observation, observed
from kbeval.testers.ranking.arguments import SliceCheck

if TYPE_CHECKING:
    from kbeval.data.answers import Answers


class SliceRanked(SliceCheck):
    """Do the lists that are marked as shuffled still follow what the ranker puts on top?"""

    def observe(self, got: Answers) -> Observation | None:
        found = self.slice(got)
        if found.balanced is not False:
            return None
        where = f" below slot {found.depth}" if found.top_only else ""
        return observed(
            True,
            f"Lists that are marked as shuffled look ranked{where}.",
            "Shuffle the whole of each list in the slice, and mark only those.",
            refutes=True,
        )
