from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from kbeval.data.field import Field
from kbeval.data.needs import Need, Totals
from kbeval.data.terms import column, number
from kbeval.stats.estimates import FEWEST_EVENTS
from kbeval.testers.base.measurement import Measurement, observed
from kbeval.testers.experiments.design import OfRows, others

if TYPE_CHECKING:
    from kbeval.data.answers import Answers, Cells

_UNIT = "units"


class RepeatedOutcome(OfRows):
    """Does one outcome stand on several rows, so that adding them up would count rows?

    It may be the unit's, or that of a part of the unit, as an order's total is on each line.
    """

    others: tuple[Field, ...] = others()

    def needs(self) -> Mapping[str, Need]:
        if not self.unit or self.unit_outcome:
            return {}
        units = self._repeats(self.layout.units({}, {}))
        parts = {f"`{f.label}`": self._parts(f) for f in self.others if f.type != "float"}
        return {_UNIT: units, **parts}

    def measure(self, got: Answers) -> Measurement:
        if not got:
            return observed(False, "No unit is bound, or `unit_outcome` says what its rows hold.")
        if self._is_repeated(got[_UNIT]):
            return observed(
                True,
                f"`{self.of.label}` never varies within a unit, and is on several rows of some.",
                "Say what the rows hold: `set unit_outcome = repeated` if each has the unit's "
                "outcome, or `sum` if they add up to it.",
            )
        # An item's price never varies either, but many units buy the item.
        own = (name for name in sorted(got) if name != _UNIT and not got[name].sum("shared"))
        if part := next((name for name in own if self._is_repeated(got[name])), None):
            return observed(
                True,
                f"`{self.of.label}` never varies within a value of {part}, and is on several rows "
                "of some.",
                f"Keep one row for each {part} if they all hold its outcome, or "
                "`set unit_outcome = sum` if they add up to it.",
            )
        return observed(False, f"Each row seems to add its own `{self.of.label}`.")

    def _parts(self, field: Field) -> Totals:
        assert self.unit
        owner = column(self.unit)
        shared = number(owner.lowest().differs(owner.highest()))
        known = column(field).known()
        return self._repeats(Totals({"shared": shared}, unit=(field,), where=known))

    def _repeats(self, need: Totals) -> Totals:
        sums, top = dict(need.sums), self.layout.top
        for slot, inside in self.layout.slots.items():
            value, rows = top.only(inside), number(inside).total()
            total, most = value.total(), value.highest()
            sums[f"varies{slot}"] = number(abs(total - rows * most) > abs(total) * 1e-9)
            sums[f"repeats{slot}"] = number((rows > 1) & total.differs(0))
        low, high = {"low": top.highest()}, {"high": top.highest()}
        return need._replace(sums=sums, lows=low, highs=high, sliced_by=self.unit)

    def _is_repeated(self, cells: Cells) -> bool:
        varies, repeats = (
            sum(cells.sum(name + slot) for slot in self.layout.slots)
            for name in ("varies", "repeats")
        )
        if varies or repeats < FEWEST_EVENTS:
            return False
        return bool(cells["low"].min() < cells["high"].max())  # a 1 on every order counts rows
