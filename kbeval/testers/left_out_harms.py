from __future__ import annotations

from typing import TYPE_CHECKING

from kbeval.model.text import join
from kbeval.testers.base.measurement import Observation, observed
from kbeval.testers.ranking.arguments import AppealCheck

if TYPE_CHECKING:
    from kbeval.data.answers import Answers


class LeftOutHarms(AppealCheck):
    """Does an attribute that was left out mark rows that are put on top and passed over?"""

    def observe(self, got: Answers) -> Observation | None:
        if not (harmful := self.features(got).harmful):
            return None
        summary = (
            f"Rows that shoppers pass over are put on top, going by "
            f"{join(f'`{label}`' for label in harmful)}, which appeal_order had to leave out."
        )
        return observed(True, summary)
