from __future__ import annotations

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING

from kbeval.data.needs import Need, Totals
from kbeval.data.terms import number
from kbeval.model.charts import Plot, Series
from kbeval.model.formulas import DIRECTION
from kbeval.model.roles import Kind
from kbeval.model.specs import Amount
from kbeval.model.text import figure
from kbeval.stats.estimates import FEWEST_EVENTS, Estimate
from kbeval.testers.base.measurement import REPORTED_ALPHA, Measurement
from kbeval.testers.base.tester import optional
from kbeval.testers.experiments.design import SPLIT, OfOutcome

if TYPE_CHECKING:
    from kbeval.data.answers import Answers
    from kbeval.testers.experiments.contrasts import Contrast
    from kbeval.testers.experiments.study import Study

_TAKES = {"arms": ("between",), "periods": ("after",), "both": ("between", "after")}


class Difference(OfOutcome):
    """Does a metric differ between arms, before and after, or both?"""

    compare: str | None = optional(Kind.WORD, "unset, whatever is bound", choices=tuple(_TAKES))
    better: str | None = optional(
        Kind.WORD, "`lower` calls a fall positive", choices=("higher", "lower")
    )
    randomised: str | None = optional(
        Kind.WORD, "whether the design earns its R", choices=("true", "false"), given="randomised"
    )
    split: Amount | None = SPLIT

    @property
    def _fullest(self) -> str:
        return "arms" if not self.after else "both" if self.between else "periods"

    @property
    def _compares(self) -> str:
        return self.compare or self._fullest

    @property
    def _arms(self) -> list[str | None]:
        if not self.between:
            return [None]
        return [self.arms.treatment] if self._compares == "periods" else [*self.arms.pair]

    def survey(self) -> Mapping[str, Totals]:
        self.require(*_TAKES[self._compares])
        return super().survey()

    def needs(self) -> Mapping[str, Need]:
        from kbeval.testers.base import periods
        from kbeval.testers.experiments.allocation import by_first_day

        wanted, arms = dict(super().needs()), self._arms
        if self.time and self._compares == self._fullest:
            sums = {}
            for arm in arms:
                inside = None if arm is None else self.arms.holds(arm)
                sums[f"top {arm}"] = number(self.of).only(inside)
                sums[f"bottom {arm}"] = number(self.layout.per).only(inside)
            days = periods.totals(self.time, "day")
            wanted["days"] = days._replace(sums={**days.sums, **sums}, grouped=False)
            if self.randomised == "true" and not (self.after or self.layout.crossed):
                wanted["entries"] = by_first_day(self.layout, self.time)
        return wanted

    def measure(self, got: Answers) -> Measurement:
        from kbeval.testers.experiments.allocation import absentees, idle_here, ramp
        from kbeval.testers.experiments.contrasts import contrast
        from kbeval.testers.experiments.tally import AFTER, BEFORE

        compare, arms, units = self._compares, self._arms, self.study(got)
        stages = [AFTER] if compare == "arms" else [BEFORE, AFTER]
        places = [(arm, period) for arm in arms for period in stages]
        found, randomised = contrast(units, places), self.randomised == "true"
        checks = list(found.cross_checks)
        if compare == "arms":
            checks += idle_here(units, arms)
        if compare == "arms" and randomised:
            # With a planned split, the sample-ratio test finds absent units.
            checks += absentees(units, arms) if self.split is None else ()
            checks += ramp(units, found.estimate) if "entries" in got else ()
        share, share_notes = _extra_share(units, found, arms[-1]) if compare == "arms" else ({}, ())
        lower = ("Lower is better, so a fall counts as positive.",) * (self.better == "lower")
        return Measurement(
            found.estimate,
            found.margin(self.margin),
            values=DIRECTION[::-1] if lower else DIRECTION,
            unit=units.noun,
            summary=self._summary(found),
            cross_checks=tuple(checks),
            notes=(*lower, *share_notes, *found.notes),
            details={
                "design": self._design(randomised),
                "per": found.per,
                "relative": found.effect.value / abs(found.reference) if found.reference else None,
                "error": found.estimate.error,
                "cells": [
                    {"arm": arm, "after": period == AFTER, "units": size, "mean": mean}
                    for (arm, period), size, mean in zip(
                        places, found.sizes, found.means, strict=True
                    )
                ],
                "in_several_arms": units.mixed(*arms),
                **share,
            },
            charts=(self._chart(units, found),) if "days" in got else (),
        )

    def _design(self, randomised: bool) -> str:
        """In Campbell and Stanley's notation: R is random assignment, X the change, O a look."""
        if self._compares == "periods":
            return "O X O"
        pretest = self._compares == "both" or (randomised and (self.layout.baseline or self.after))
        rows = ("O X O", "O O") if pretest else ("X O", "O")
        return " / ".join(f"R {row}" if randomised else row for row in rows)

    def _summary(self, found: Contrast) -> str:
        means, arms = [figure(mean) for mean in found.means], self._arms
        metric, design = f"{self.of.label} per {found.per}", self._design(self.randomised == "true")
        if self.between and self.between.type != "text":
            arms = [f"{self.between.label} = {arm}" for arm in arms]
        if self._compares == "arms":
            facts = f"{metric} is {means[1]} in {arms[1]} and {means[0]} in {arms[0]}"
            design += f" ({self._design(True)} if randomised)" if self.randomised is None else ""
        else:
            moves = [
                f"from {before} to {after}" + ("" if arm is None else f" in {arm}")
                for arm, before, after in zip(arms, means[::2], means[1::2], strict=True)
            ]
            facts = f"{metric} went {' and '.join(reversed(moves))}"
        effect = figure(found.effect.value, signed=True)
        relative = f" ({found.effect.value / abs(found.reference):+.1%})" if found.reference else ""
        return f"{facts}, a difference of {effect}{relative}. Design {design}."

    def _chart(self, units: Study, found: Contrast) -> Plot:
        from kbeval.testers.base import periods
        from kbeval.testers.experiments.tally import AFTER

        assert self.time
        layout, lines = self.layout, []
        for arm in self._arms:
            top, bottom = f"top {arm}", f"bottom {arm}"
            days = periods.read(units.got["days"], self.time, "day", top, bottom)
            days = days.keeping(days.sums[bottom] > 0, "")
            totals = layout.unit and not (layout.per or layout.crossed)
            size = units.cell(arm, AFTER).group.moments.units if totals else days.sums[bottom]
            values = tuple((days.sums[top] / size)[days.drawn].tolist())
            lines.append(Series("all" if arm is None else arm, days.labels[days.drawn], values))
        label = f"{self.of.label} per {found.per}"
        return Plot(f"{self.of.label} over time", "day", label, tuple(lines))


def _extra_share(
    units: Study, lift: Contrast, treatment: str | None
) -> tuple[dict[str, object], tuple[str, ...]]:
    """The details and the note that give the lift as a share of what is credited."""
    from kbeval.testers.experiments.tally import AFTER, CREDITED

    if not units.layout.through or units.layout.per or units.layout.after:
        return {}, ()
    group = units.cell(treatment, AFTER).group
    amount = group.moments[CREDITED]
    if group.counts[CREDITED] < FEWEST_EVENTS or amount.value <= 0:
        return {"extra_share": None}, ()
    share = lift.effect / amount
    widened = lift.estimate.error * math.sqrt(share.variance / lift.effect.variance)
    estimate = Estimate(share.value, widened, lift.estimate.units, lift.estimate.df)
    low, high = estimate.interval(REPORTED_ALPHA)
    note = (
        f"Of what recommendations are credited with, {share.value:.0%} is extra "
        f"({1 - REPORTED_ALPHA:.0%} interval {low:.0%} to {high:.0%})."
    )
    return {"extra_share": {"estimate": share.value, "interval": (low, high)}}, (note,)
