from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from kbeval.data.needs import Need
from kbeval.data.terms import number
from kbeval.stats.estimates import FEWEST_EVENTS
from kbeval.testers.base.measurement import Measurement, observed
from kbeval.testers.experiments.design import OfRows

if TYPE_CHECKING:
    from kbeval.data.answers import Answers


class RepeatedOutcome(OfRows):
    """Does each unit's outcome stand on all its rows, so that adding them up would count rows?"""

    def needs(self) -> Mapping[str, Need]:
        if not self.unit or self.unit_outcome:
            return {}
        sums = {}
        for slot, inside in self.layout.slots.items():
            value, rows = self.layout.top.only(inside), number(inside).total()
            total, most = value.total(), value.highest()
            varies = abs(total - rows * most) > abs(total) * 1e-9
            sums[f"varies{slot}"] = number(varies)
            sums[f"repeats{slot}"] = number((rows > 1) & total.differs(0))
        ends = {"low": self.layout.top.highest()}, {"high": self.layout.top.highest()}
        units = self.layout.units(sums, {})
        return {"units": units._replace(lows=ends[0], highs=ends[1], sliced=True)}

    def measure(self, got: Answers) -> Measurement:
        if "units" not in got:
            return observed(False, "No unit is bound, or `unit_outcome` says what its rows hold.")
        cells, slots = got["units"], self.layout.slots
        varies, repeats = (
            sum(cells.sum(n + slot) for slot in slots) for n in ("varies", "repeats")
        )
        # A 1 on every order counts the rows.
        if varies or repeats < FEWEST_EVENTS or cells["low"].min() == cells["high"].max():
            return observed(False, f"Each row seems to add its own `{self.of.label}`.")
        return observed(
            True,
            f"`{self.of.label}` never varies within a unit, and stands on several rows of some.",
            "Say what the rows hold: `set unit_outcome = repeated` if each has the unit's outcome, "
            "or `sum` if they add up to it.",
        )
