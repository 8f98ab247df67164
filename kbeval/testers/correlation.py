from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from kbeval.data.field import Field
from kbeval.data.needs import Need, Totals
from kbeval.data.terms import ONE, number
from kbeval.model.charts import Plot, Series
from kbeval.model.errors import error
from kbeval.model.roles import Kind
from kbeval.model.specs import Amount
from kbeval.model.text import count
from kbeval.stats.estimates import FEWEST_EVENTS, Estimate
from kbeval.testers.base import joined, metrics
from kbeval.testers.base.claims import Plain
from kbeval.testers.base.measurement import CrossCheck, Measurement, Unmeasurable
from kbeval.testers.base.tester import LIST, USER, Tester, optional, required

if TYPE_CHECKING:
    from kbeval.data.answers import Answers, Cells

# Where the periods count for less than this share of their number, a slow wander dominates.
_WANDERS_BELOW = 1 / 3
_CURVED_FROM = 28  # periods, which can spare a degree of freedom for a bend in traffic's effect

_SCALE = "on a scale of -1 to +1"


class Correlation(Tester):
    """Do two metrics move together?"""

    of: Field = metrics.OF
    with_: Field = required(Kind.OUTCOME, "the other metric")
    per: tuple[Field, ...] = optional(
        Kind.ATTRIBUTES, "a number to divide `of` by, or a date or label"
    )
    over: Field | None = optional(Kind.TIME, "when the row was logged", role="time")
    every: str = metrics.EVERY
    margin: Amount = optional(
        Kind.AMOUNT, "the weakest correlation that matters", default=Amount(0.1)
    )
    user: Field | None = USER
    list_: Field | None = LIST
    repeats: str = joined.REPEATS

    def indispensable(self) -> list[Field | None]:
        return [self.of, self.with_, *self._points()]

    def needs(self) -> Mapping[str, Need]:
        from kbeval.testers.base import periods

        if not 0 <= self.margin.value < 1:
            message = f"a correlation's margin is from 0 to below 1, not {self.margin}"
            raise error("bad-margin", message)
        time, divisor = self._points()
        if time:
            sums = {"top": self.of, "bottom": divisor, "other": self.with_}
            return {"periods": periods.metric_totals(time, self.every, **sums)}
        totals = {"x": number(self.of).total(), "y": number(self.with_).total()}
        x, y = (total - total.overall() / ONE.overall() for total in totals.values())
        products = {"xx": x * x, "yy": y * y, "xy": x * y}
        needs = {
            "units": Totals(totals, moments=products, unit=self.per or (self.user, self.list_))
        }
        if self.repeats == "shared" and not self.per:
            needs["x"] = joined.by_value(self.of, **products)
            needs["y"] = joined.by_value(self.with_, **products)
        return needs

    def measure(self, got: Answers) -> Measurement:
        time, divisor = self._points()
        return self._over_time(got["periods"], time, divisor) if time else self._across(got)

    def _points(self) -> tuple[Field | None, Field | None]:
        """The time whose periods are the points, unless units are; and what divides `of`."""
        if len(self.per) > 1:
            raise error("several-columns", "`per` takes one column")
        key = next(iter(self.per), None)
        if key is None or (self.over and self.over.label == key.label):
            return self.over, None
        if key.type == "time":
            return key, None
        if key.type == "text" or key.label in [f.label for f in (self.user, self.list_) if f]:
            return None, None
        if not self.over:
            raise Unmeasurable(
                f"`{key.label}` is a number, so it divides `{self.of.label}` in each period, and "
                "the log has no time. If it is an id, bind it as `user`",
                lacks=("over",),
            )
        return self.over, key

    def _over_time(self, cells: Cells, time: Field, per: Field | None) -> Measurement:
        import numpy as np

        from kbeval.stats import series as stats
        from kbeval.stats.regression import residuals
        from kbeval.testers.base import periods

        every, names = self.every, (metrics.metric_name(self.of, per), self.with_.label)
        series = periods.read_metrics(cells, time, every, per is None).whole()
        raw = series.sums["top"] / (series.sums["bottom"] if per else 1), series.sums["other"]
        design, compared, fixed = series.calendar(), raw, "trend and weekdays"
        traffic = series.sums["bottom"]
        if per and per.label != self.with_.label and np.ptp(traffic) > 0:
            # A total follows traffic, which would drown what it owes to the rate.
            compared = raw[0], stats.beside_traffic(raw[1], traffic, design)
            logs = np.log(traffic / traffic.mean())
            design = np.column_stack([design, logs, *[logs**2] * (len(logs) >= _CURVED_FROM)])
            fixed = f"trend, weekdays and {per.label}"
        size, fitted = design.shape
        x, y = (residuals(design, values) for values in compared)
        for name, left, values in zip(names, (x, y), raw, strict=True):
            if stats.is_flat(left, values):
                raise Unmeasurable(f"{name} does not vary beyond what {fixed} explain")
        found, checks = stats.correlation(x, y, fitted), []
        if found.error**-2 < _WANDERS_BELOW * (size - fitted - 2):
            steps = f"their changes from {every} to {every}"
            reason = f"Both wander slowly, and {steps} tell another story."
            checks.append(CrossCheck(stats.correlation(np.diff(x), np.diff(y), fitted), reason))
        r, plain = math.tanh(found.value), stats.pearson(*raw)
        across, up = (tuple(values[series.drawn].tolist()) for values in raw)
        points = Series(f"{every}s", across, up, style="points")
        caption = f"Each point is one {every}, with trend and weekdays left in."
        return Measurement(
            found,
            self.margin.value,
            unit=every,
            summary=f"Over {count(size, every)}, {names[0]} and {names[1]} correlate at {r:+.2f} "
            f"(R² {r**2:.3f}) once {fixed} are taken out, and at {plain:+.2f} with "
            "them.",
            cross_checks=tuple(checks),
            notes=series.notes,
            details={"r_squared": r**2, "raw_correlation": plain, "raw_r_squared": plain**2},
            charts=(Plot(f"{names[0]} against {names[1]}", *names, (points,), caption),),
            metric=f"correlation of {names[0]} with {names[1]}",
            claim=Plain(f"{names[0]} and {names[1]} correlate at", _SCALE),
        )

    def _across(self, got: Answers) -> Measurement:
        from kbeval.stats import series as stats
        from kbeval.stats.arrays import NOISE

        cells = got["units"]
        noun = self.per[0].label if self.per else metrics.unit_name(self.user, self.list_)
        units = cells.moments()
        if (size := units.units) < FEWEST_EVENTS:
            reason = f"the log has {count(size, noun)}, and it takes {FEWEST_EVENTS}"
            raise Unmeasurable(reason, too_few=True)
        for field, name in ((self.of, "x"), (self.with_, "y")):
            if math.sqrt(units[name * 2].value) <= NOISE * abs(cells.sum(name)) / size:
                raise Unmeasurable(f"`{field.label}` does not vary")
        # The delta method gives an error that holds for skewed metrics too.
        found = (units["xy"] / (units["xx"] * units["yy"]) ** 0.5).estimate()
        r = found.value
        spread = max(found.error / max(1 - r**2, 1 - stats.NEARLY_ONE), (size - 3) ** -0.5)
        estimate = Estimate(stats.fisher_z(r), spread, size, back=math.tanh)
        return Measurement(
            estimate,
            self.margin.value,
            unit=noun,
            summary=f"Across {count(size, noun)}, {self.of.label} and {self.with_.label} correlate "
            f"at {r:+.2f} (R² {r**2:.3f}).",
            cross_checks=tuple(self._if_joined(got, estimate, noun)),
            details={"r_squared": r**2},
            metric=f"correlation of {self.of.label} with {self.with_.label}",
            claim=Plain(f"{self.of.label} and {self.with_.label} correlate at", _SCALE),
        )

    def _if_joined(self, got: Answers, found: Estimate, noun: str) -> Iterator[CrossCheck]:
        from kbeval.stats.arrays import NOISE
        from kbeval.stats.influence import clustered

        fields = {"x": self.of, "y": self.with_}
        suspects = [name for name in fields if name in got and joined.is_joined(got[name])]
        both, r = len(suspects) == len(fields), math.tanh(found.value)
        if found.units < got.census.rows:
            if both:
                raise Unmeasurable(
                    f"both columns repeat a few values, as daily figures would, so each {noun}'s"
                    " totals may only count their rows. If they are amounts, add `repeats: chance`",
                    lacks=("over",),
                )
            return
        for name in suspects:
            cells = got[name]
            xx, yy = cells.sum("xx"), cells.sum("yy")
            pulls = cells["xy"] / math.sqrt(xx * yy) - r / 2 * (cells["xx"] / xx + cells["yy"] / yy)
            once = clustered(found.value, pulls / max(1 - r**2, NOISE), len(cells))
            error = max(once.error, (len(cells) - 3) ** -0.5 if both else 0)
            once = replace(once, error=error, back=math.tanh)
            yield joined.check(once, fields[name], len(cells))
