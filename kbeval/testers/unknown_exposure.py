from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from kbeval.data.needs import Need
from kbeval.model.roles import Kind
from kbeval.model.text import figure
from kbeval.testers.base.measurement import Measurement, observed
from kbeval.testers.base.tester import optional
from kbeval.testers.experiments.design import PLAINLY, OfRows

if TYPE_CHECKING:
    from kbeval.data.answers import Answers


class UnknownExposure(OfRows):
    """Are totals compared without knowing how many people, or how many days, are behind them?"""

    compare: str = optional(
        Kind.WORD,
        "whose totals; `days` asks whether the users behind an arm's days are unknown",
        choices=("arms", "periods", "days"),
        default="arms",
    )

    def needs(self) -> Mapping[str, Need]:
        from kbeval.testers.experiments import timeline

        layout, wanted = self.layout, dict(super().needs())
        if self.compare == "periods" and layout.time and layout.after and layout.totals:
            wanted["times"] = timeline.totals(layout.time, layout.after)
        return wanted

    def measure(self, got: Answers) -> Measurement:
        if self.layout.per:
            return observed(False, f"`{self.layout.per.label}` gives the exposure.")
        if self.compare == "days":
            is_bare = bool(self.pair and self.layout.daily)
            found = "Daily totals can't show whether the same users come back."
            return observed(is_bare, found, "Export a row for each user.")
        return self._of_arms(got) if self.compare == "arms" else self._of_periods(got)

    def _of_arms(self, got: Answers) -> Measurement:
        from kbeval.testers.experiments.tally import AFTER, PRESENT, ROWS

        layout = self.layout
        if self.pair and layout.daily and not layout.split:
            remedy = "Bind the number of visitors as `trials` or `per`, or set `split`."
            return observed(True, "The rows are each arm's totals, with no denominator.", remedy)
        if not (self.pair and layout.unit) or layout.totals or layout.crossed:
            return observed(False, "The arms are compared for each unit.")
        study = self.study(got)
        cells = [study.cell(arm, AFTER) for arm in self.pair]
        control, treated = (cell.sum(ROWS) / cell.sum(PRESENT) for cell in cells)
        gap = (treated - control).estimate()
        return observed(
            abs(gap.value) > PLAINLY * gap.error,
            f"A {layout.noun} has {figure(treated.value)} rows in {self.pair[1]} and "
            f"{figure(control.value)} in {self.pair[0]}, so a mean of rows tells only a part.",
            f"Bind `{layout.unit.label}` as `unit`, to compare each {layout.noun}'s total.",
            refutes=True,
        )

    def _of_periods(self, got: Answers) -> Measurement:
        from kbeval.testers.experiments.timeline import length_ratio

        layout = self.layout
        timed = "times" in got and length_ratio(got["times"])
        if not (layout.after and layout.totals) or timed:
            return observed(False, "The periods' lengths are known, or don't enter the estimate.")
        remedy = "Bind each row's `time`, or the number of days that it covers as `per`."
        return observed(True, "The units' totals are for periods of unknown length.", remedy)
