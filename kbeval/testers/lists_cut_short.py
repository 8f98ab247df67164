from __future__ import annotations

from typing import TYPE_CHECKING

from kbeval.testers.base.measurement import Observation, observed
from kbeval.testers.ranking.arguments import Check

if TYPE_CHECKING:
    from kbeval.data.answers import Answers


class ListsCutShort(Check):
    """Do lists end at or soon after the outcome?"""

    def applies(self) -> bool:
        return self.list_ is not None

    def observe(self, got: Answers) -> Observation | None:
        if not self.served(got).ends_on_outcome:
            return None
        return observed(
            True,
            "Lists end at or soon after the outcome, as if logged only as far as people looked.",
            "Log every row that was served, seen or not.",
            refutes=True,
        )
