from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from kbeval.data.field import Field
from kbeval.data.needs import Need
from kbeval.model.charts import Plot, Series
from kbeval.model.roles import Kind
from kbeval.model.specs import Amount
from kbeval.model.text import count, figure
from kbeval.testers.base import metrics
from kbeval.testers.base.claims import Plain
from kbeval.testers.base.measurement import Measurement, Unmeasurable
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

        sums = periods.metric_totals(self.over, self.every, top=self.of, bottom=self.per)
        return {"periods": sums}

    def measure(self, got: Answers) -> Measurement:
        import numpy as np

        from kbeval.stats.series import is_flat
        from kbeval.testers.base import periods
        from kbeval.testers.base.lateness import settled_rise

        every, name = self.every, metrics.metric_name(self.of, self.per)
        series = periods.read_metrics(got["periods"], self.over, every, self.per is None).whole()
        values, design = series.sums["top"] / series.sums["bottom"], series.calendar()
        mean = float(values.mean())
        if is_flat(values - mean, values):
            raise Unmeasurable(f"{name} is the same in every {every}, so its error is unknown")
        rise, kept, checks, doubts = settled_rise(values, design, every)
        start = float(np.mean(values[:kept] - rise.value * design[:kept, -1]))
        ends, drawn = (start, start + rise.value), series.drawn
        aside = f"The line is fitted to the first {count(kept, every)}, as the last ones are low."
        lines = (
            Series(name, series.labels[drawn], tuple(values[drawn].tolist())),
            Series("trend", (series.labels[0], series.labels[-1]), ends, style="reference"),
        )
        return Measurement(
            rise,
            metrics.margin_of(self.margin, mean),
            unit=every,
            summary=f"Over {count(len(series), every)}, the trend of {name} goes from "
            f"{figure(ends[0])} to {figure(ends[1])}.",
            cross_checks=checks,
            doubts=doubts,
            notes=(*series.notes, aside) if kept < len(series) else series.notes,
            details={"slope": rise.value / float(series.steps[-1]), "mean": mean},
            charts=(Plot(f"{name} over time", every, name, lines),),
            metric=f"the rise in {name}",
            claim=Plain(f"the trend of {name} moved by", "of its mean" * bool(mean)),
            relative=replace(rise, back=lambda gain: gain / abs(mean)) if mean else None,
        )
