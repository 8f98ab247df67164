from __future__ import annotations

from typing import TYPE_CHECKING

from kbeval.model.roles import Kind
from kbeval.testers.base.measurement import Measurement
from kbeval.testers.base.tester import optional
from kbeval.testers.launches.design import OfLaunch

if TYPE_CHECKING:
    from kbeval.data.answers import Answers


class Launch(OfLaunch):
    """After a launch, does a metric differ from what it would have been?"""

    better: str | None = optional(
        Kind.WORD, "`lower` calls a fall positive", choices=("higher", "lower")
    )

    def measure(self, got: Answers) -> Measurement:
        from kbeval.testers.launches.findings import at_latest_look

        readings = self.readings(got)
        return at_latest_look(self.design.effect(self, readings), readings[0].panel)
