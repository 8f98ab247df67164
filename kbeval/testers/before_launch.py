from __future__ import annotations

from typing import TYPE_CHECKING

from kbeval.model.formulas import BOOLEAN
from kbeval.testers.base.measurement import Measurement
from kbeval.testers.launches.design import OfLaunch

if TYPE_CHECKING:
    from kbeval.data.answers import Answers


class BeforeLaunch(OfLaunch):
    """Did the metric leave what it would have been before the launch already?"""

    values = BOOLEAN

    def measure(self, got: Answers) -> Measurement:
        from kbeval.testers.launches.findings import at_latest_look

        readings = self.readings(got)
        return at_latest_look(self.design.check(self, readings), readings[0].panel)
