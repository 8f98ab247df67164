from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from kbeval.data.needs import Need
from kbeval.testers.attention.arguments import Check
from kbeval.testers.base.measurement import Observation, observed

if TYPE_CHECKING:
    from kbeval.data.answers import Answers


class UnfairTies(Check):
    """Does anything but chance order neighbours whose scores are almost the same?"""

    def applies(self) -> bool:
        return self.score is not None

    def wanted(self) -> Mapping[str, Need]:
        return self.source_needs("ties")

    def observe(self, got: Answers) -> Observation | None:
        from kbeval.testers.attention.unfair import why_unfair

        found = why_unfair(got["ties"])
        return observed(True, *found, refutes=True) if found else None
