from __future__ import annotations

from typing import TYPE_CHECKING

from kbeval.testers.base.measurement import Observation, observed
from kbeval.testers.ranking.arguments import AppealCheck

if TYPE_CHECKING:
    from kbeval.data.answers import Answers


class AttributesLeftOut(AppealCheck):
    """Did an attribute have to be left out, so that its part in the order is unknown?"""

    def observe(self, got: Answers) -> Observation | None:
        if not self.features(got).refused:
            return None
        summary = "appeal_order had to leave attributes out, so their part in the order is unknown."
        return observed(True, summary)
