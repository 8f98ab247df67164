from __future__ import annotations

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Self

from kbeval.data.needs import Need, Totals
from kbeval.model.charts import Plot
from kbeval.model.roles import Kind
from kbeval.model.text import figure
from kbeval.stats.estimates import FEWEST_EVENTS, Estimate
from kbeval.testers.base.claims import Days, Gap, Move
from kbeval.testers.base.measurement import REPORTED_ALPHA, Measurement, Unmeasurable
from kbeval.testers.base.metrics import margin_of
from kbeval.testers.base.tester import optional
from kbeval.testers.experiments.metric import OfMetric

if TYPE_CHECKING:
    from kbeval.data.answers import Answers
    from kbeval.testers.experiments.contrasts import Contrast
    from kbeval.testers.experiments.percentiles import Wanted
    from kbeval.testers.experiments.study import Study

_TAKES = {"arms": ("between",), "periods": ("after",), "both": ("between", "after")}


class Difference(OfMetric):
    """Does a metric differ between arms, before and after, or both?"""

    compare: str | None = optional(Kind.WORD, "unset, whatever is bound", choices=tuple(_TAKES))
    randomised: str | None = optional(
        Kind.WORD, "whether the design earns its R", choices=("true", "false"), given="randomised"
    )

    percentile: Wanted | None = None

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
        if self._compares != "arms" and (self.cap or self.quantile):
            raise Unmeasurable(f"a `{'cap' if self.cap else 'quantile'}` only compares arms")
        return super().survey()

    def informed(self, surveyed: Answers) -> Mapping[str | None, Self]:
        each = super().informed(surveyed)
        if not self.quantile:
            return each
        from kbeval.testers.experiments import histograms, percentiles

        if self.strata or next(iter(each.values())).layout.active_only:
            raise Unmeasurable("a `quantile` can't allow for `strata` or for absent units")
        pooled = histograms.read(surveyed["values"])
        wanted = percentiles.Wanted(self.quantile.value, *self.ranked(), pooled)
        return {arm: own.replaced(percentile=wanted) for arm, own in each.items()}

    def needs(self) -> Mapping[str, Need]:
        wanted = dict(super().needs())
        return wanted | dict(self.percentile.needs(self.layout)) if self.percentile else wanted

    def measure(self, got: Answers) -> Measurement:
        wanted = self.percentile
        return self.directed(self._of_percentiles(got, wanted) if wanted else self._of_means(got))

    def _of_percentiles(self, got: Answers, wanted: Wanted) -> Measurement:
        from kbeval.stats.quantiles import difference
        from kbeval.testers.experiments.percentiles import chart

        units, arms = self.study(got), self.arms.pair
        found = wanted.read(units, arms)
        base, other = (own.moved(0) for own in found)
        if self.margin.percent and not base:
            raise Unmeasurable(
                "the percentile to compare with is 0; set `margin` to a plain number"
            )
        sizes = [int(got.get(f"clusters {a}", got[f"values {a}"]).units.sum()) for a in arms]
        metric = f"the {self.quantile} quantile of {self.of.label}"
        design = self._design(self.randomised == "true")
        (control, treated), among = (
            map(self.arms.spelt, arms),
            units.noun if wanted.of_units else "row",
        )
        share = f" ({other / base - 1:+.1%})" if base > 0 else ""
        return Measurement(
            difference(found[0], found[1], sum(sizes)),
            margin_of(self.margin, base),
            unit=units.noun,
            summary=f"Over {among}s, {metric} is {figure(other)} in {treated} and {figure(base)} "
            f"in {control}, a difference of {figure(other - base, True)}{share}.",
            details={
                "design": design,
                "relative": (other - base) / abs(base) if base else None,
                "cells": [
                    {"arm": arm, "after": True, "units": size, "quantile": value}
                    for arm, size, value in zip(arms, sizes, (base, other), strict=True)
                ],
            },
            charts=(chart(self.of.label, arms, found),) if got.whole is None else (),
            metric=metric,
            relative=difference(found[0], found[1], sum(sizes), True)
            if min(base, other) > 0
            else None,
            claim=_of_arms(metric, treated, control),
        )

    def _of_means(self, got: Answers) -> Measurement:
        from kbeval.testers.experiments import outliers
        from kbeval.testers.experiments.estimators import between_arms, between_periods

        arms, units, of_arms = self._arms, self.study(got), self._compares == "arms"
        found = between_arms(units, self.arms.pair) if of_arms else between_periods(units, arms)[0]
        places = [(arm, after) for arm in arms for after in ([True] if of_arms else [False, True])]
        share, share_notes = _extra_share(units, found, arms[-1]) if of_arms else ({}, ())
        far_out = outliers.notes(units, self.arms.pair) if of_arms else []
        drawn = "days" in got and self._compares == self._fullest and got.whole is None
        base = abs(found.base.value)
        return Measurement(
            found.estimate,
            found.margin(self.margin),
            unit=found.noun,
            summary=self._summary(found),
            cross_checks=found.cross_checks,
            notes=(*share_notes, *found.notes, *far_out),
            details={
                "design": self._design(self.randomised == "true"),
                "per": found.per,
                "relative": found.estimate.value / base if base else None,
                "error": found.estimate.error,
                "cells": [
                    {"arm": arm, "after": after, "units": size, "mean": mean.value}
                    for (arm, after), size, mean in zip(
                        places, found.sizes, found.means, strict=True
                    )
                ],
                "in_several_arms": units.mixed(*arms),
                **share,
            },
            charts=(self._chart(units, found),) if drawn else (),
            metric=self.metric(found.per),
            relative=found.relative,
            claim=self._claim(got, found),
        )

    def _claim(self, got: Answers, found: Contrast) -> Move:
        from kbeval.testers.experiments import days

        metric = self.metric(found.per) + "," * bool(self.cap)
        when = days.since_change(got["days"]) if "days" in got and self.after else None
        if self._compares == "periods":
            neutral = Gap(f"after the change, {metric} is", "before it", days=when)
            return Move("the change", metric, "the time before it", days=when, neutral=neutral)
        control, treated = map(self.arms.spelt, self.arms.pair)
        if self._compares == "arms":
            return _of_arms(metric, treated, control, when)
        neutral = Gap(f"the move of {metric} in {treated} is", f"in {control}", days=when)
        return Move(treated, metric, f"how {control} moved", days=when, neutral=neutral)

    def _design(self, randomised: bool) -> str:
        """In Campbell and Stanley's notation: R is random assignment, X the change, O a look."""
        if self._compares == "periods":
            return "O X O"
        pretest = self._compares == "both" or (randomised and (self.layout.baseline or self.after))
        rows = ("O X O", "O O") if pretest else ("X O", "O")
        return " / ".join(f"R {row}" if randomised else row for row in rows)

    def _summary(self, found: Contrast) -> str:
        means, arms = [figure(mean.value) for mean in found.means], self._arms
        metric = self.metric(found.per) + "," * bool(self.cap)
        if self.between:
            arms = [*map(self.arms.spelt, arms)]
        if self._compares == "arms":
            facts = f"{metric} is {means[1]} in {arms[1]} and {means[0]} in {arms[0]}"
        else:
            moves = [
                f"from {before} to {after}" + ("" if arm is None else f" in {arm}")
                for arm, before, after in zip(arms, means[::2], means[1::2], strict=True)
            ]
            facts = f"{metric} went {' and '.join(reversed(moves))}"
        effect, base = found.estimate.value, abs(found.base.value)
        relative = f" ({effect / base:+.1%})" if base else ""
        return f"{facts}, a difference of {figure(effect, signed=True)}{relative}."

    def _chart(self, units: Study, found: Contrast) -> Plot:
        from kbeval.testers.experiments import days

        layout, lines = self.layout, []
        for arm in self._arms:
            own = days.read(units.got["days"], [arm])
            size = units.group(arm).moments.units if layout.totals and not layout.per else None
            lines.append(own.drawn("all" if arm is None else arm, size))
        label = f"{self.of.label} per {found.per}"
        return Plot(f"{self.of.label} over time", "day", label, tuple(lines))


def _of_arms(metric: str, treated: str, control: str, when: Days | None = None) -> Move:
    neutral = Gap(f"{metric} in {treated} is", f"in {control}", days=when)
    return Move(treated, metric, control, days=when, neutral=neutral)


def _extra_share(
    units: Study, lift: Contrast, treatment: str | None
) -> tuple[dict[str, object], tuple[str, ...]]:
    """The details and the note that give the lift as a share of what is credited."""
    from kbeval.testers.experiments.tally import AFTER, CREDITED

    if (
        not units.layout.through
        or units.layout.per
        or units.layout.after
        or units.layout.active_only
    ):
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
