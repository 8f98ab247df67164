from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from kbeval.data.field import Field
from kbeval.data.needs import Need
from kbeval.model.charts import Plot, Series
from kbeval.model.roles import Kind
from kbeval.model.specs import Amount
from kbeval.model.text import count, figure
from kbeval.testers.base import metrics
from kbeval.testers.base.measurement import CrossCheck, Measurement, Unmeasurable
from kbeval.testers.base.tester import Tester, percentage, required

if TYPE_CHECKING:
    from kbeval.data.answers import Answers


class Trend(Tester):
    """Is a metric rising over time?"""

    of: Field = metrics.OF
    per: Field | None = metrics.PER
    over: Field = required(Kind.TIME, "when the row was logged", role="time")
    every: str = metrics.EVERY
    margin: Amount = percentage(1, "the smallest change that matters; a percentage is of the mean")

    def needs(self) -> Mapping[str, Need]:
        from kbeval.testers.base import periods

        return {"periods": periods.totals(self.over, self.every, top=self.of, bottom=self.per)}

    def measure(self, got: Answers) -> Measurement:
        from kbeval.stats.series import is_flat, last_coefficient
        from kbeval.testers.base import periods

        every, name = self.every, metrics.metric_name(self.of, self.per)
        series = periods.read(got["periods"], self.over, every, "top", "bottom").whole()
        values, design = series.sums["top"] / series.sums["bottom"], series.calendar()
        mean = float(values.mean())
        if is_flat(values - mean, values):
            raise Unmeasurable(f"{name} is the same in every {every}, so its error is unknown")
        rise, wandering = last_coefficient(values, design)
        start, drawn = mean - rise.value * float(design[:, -1].mean()), series.drawn
        ends = start, start + rise.value
        lines = (
            Series(name, series.labels[drawn], tuple(values[drawn].tolist())),
            Series("trend", (series.labels[0], series.labels[-1]), ends, style="reference"),
        )
        reason = "The metric wanders slowly, by enough to explain its trend."
        return Measurement(
            rise,
            metrics.margin_of(self.margin, mean),
            unit=every,
            summary=f"Over {count(len(series), every)}, the trend of {name} goes from "
            f"{figure(ends[0])} to {figure(ends[1])}.",
            cross_checks=(CrossCheck(wandering, reason),),
            notes=series.notes,
            details={"slope": rise.value / float(series.steps[-1]), "mean": mean},
            charts=(Plot(f"{name} over time", every, name, lines),),
        )
