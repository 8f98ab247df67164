"""The arguments that shape the metric which arms are compared on: covariates, cap and quantile."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from kbeval.data.field import Field
from kbeval.data.needs import Need, Totals
from kbeval.data.terms import Term, column
from kbeval.model.errors import error
from kbeval.model.roles import Kind
from kbeval.model.specs import Amount
from kbeval.stats.estimates import FEWEST_EVENTS
from kbeval.testers.base.measurement import Measurement, Unmeasurable
from kbeval.testers.base.tester import optional
from kbeval.testers.experiments.design import OfOutcome

if TYPE_CHECKING:
    from kbeval.data.answers import Answers
    from kbeval.stats.arrays import Floats
    from kbeval.stats.balancing import Found
    from kbeval.testers.experiments.choosers import Choosers
    from kbeval.testers.experiments.tally import Layout

MOST_COVARIATES = 30


class OfMetric(OfOutcome):
    covariates: tuple[Field, ...] = optional(
        Kind.ATTRIBUTES, "what was known of the unit before the change", if_bound=True
    )
    better: str | None = optional(
        Kind.WORD, "`lower` calls a fall positive", choices=("higher", "lower")
    )
    cap: Amount | None = optional(Kind.AMOUNT, "the percentile at which a unit's outcome is capped")
    quantile: Amount | None = optional(Kind.AMOUNT, "the percentile to compare, for the mean")

    def survey(self) -> Mapping[str, Totals]:
        wanted = dict(super().survey())
        self._refuse_bad_metric()
        if self.covariates:
            from kbeval.testers.experiments import covariates

            wanted |= covariates.survey(self.covariates)
        if self.cap or self.quantile:
            from kbeval.testers.experiments import histograms

            after = column(self.after).equals(1) if self.after else None
            wanted["values"] = histograms.totals(*self.ranked(), after)
        return wanted

    def require_covariates(self) -> None:
        self.require("between")
        if not self.covariates:
            raise Unmeasurable("no `covariates` are bound", lacks=("covariates",))

    def directed(self, found: Measurement) -> Measurement:
        if self.better != "lower":
            return found
        notes = "Lower is better, so a fall counts as positive.", *found.notes
        return replace(found, values=found.values[::-1], notes=notes)

    def metric(self, per: str) -> str:
        return f"{self.of.label} per {per}" + (f", capped at {self.cap}" if self.cap else "")

    def ranked(self) -> tuple[Term, Field | None]:
        """What a percentile is taken of, and the unit that has one such value, if not each row."""
        top, unit = self._steps(self.of), self.ids if self.cap else self.unit
        if self.unit_outcome == "repeated" and not self.per:
            return top.average(), unit
        if self.quantile:
            return (top.total(), unit) if self.unit_outcome == "sum" else (top, None)
        if self.per or self.trials or not self.unit:
            return top.total() / self._steps(self.per or self.trials).total(), unit
        return top.total(), unit

    def _lay_out(self, surveyed: Answers) -> Layout:
        from kbeval.testers.experiments import covariates, histograms

        layout = super()._lay_out(surveyed)
        are_totals = layout.by_trial or layout.daily
        if (self.cap or self.quantile) and (are_totals or self.size):
            raise Unmeasurable("the rows are totals, so the units' percentiles are unknown")
        if self.cap:
            cap = histograms.read(surveyed["values"]).at(self.cap.value)
            if cap <= surveyed["values"]["low"].min():
                raise Unmeasurable(f"a cap at {self.cap} makes every outcome {cap:g}; raise it")
            layout = layout._replace(cap=cap)
        if are_totals or layout.crossed or self.quantile:
            return layout
        return layout._replace(covariates=covariates.numbers(self.covariates, surveyed))

    def _refuse_bad_metric(self) -> None:
        for name, share in (("cap", self.cap), ("quantile", self.quantile)):
            if share and not 0 < share.value < 1:
                message = f"a {name} of {share} is not between 0% and 100%"
                raise error("bad-setting", message, hint="Give a percentile, such as 99%.")
        if self.cap and self.quantile:
            raise error("bad-setting", "`cap` and `quantile` are both set", hint="Set only one.")
        if self.quantile and (per := self.per or self.trials) and per.label != "(1)":
            hint = f"Unbind it. For each row's ratio: column outcome = (… / {per.label})"
            raise error("bad-setting", f"a `quantile` has no use for `{per.label}`", hint=hint)
        if len(self.covariates) > MOST_COVARIATES:
            message = f"{len(self.covariates)} covariates are bound, and the most is "
            raise error("too-many-columns", f"{message}{MOST_COVARIATES}")
        later = {field.label for field in (self.of, self.between) if field}
        if both := sorted(later & {field.label for field in self.covariates}):
            hint = "A covariate must be known before the change."
            message = f"`{both[0]}` is a covariate, and also the outcome or the arm"
            raise error("bad-covariate", message, hint=hint)


class OfChoosers(OfMetric):
    """Of units that chose their own arm, and can be told apart by their covariates."""

    @property
    def _adjusts_for_baseline(self) -> bool:
        return bool(self.baseline and self.baseline.label in {f.label for f in self.covariates})

    def survey(self) -> Mapping[str, Totals]:
        self.require_covariates()
        if self.quantile or self.running_totals == "yes":
            raise Unmeasurable("adjusting takes neither a `quantile` nor running totals")
        return super().survey()

    def needs(self) -> Mapping[str, Need]:
        from kbeval.testers.experiments import choosers

        return {"rows": choosers.rows(self.layout, self.covariates)}

    def choosers(self, got: Answers) -> Choosers:
        from kbeval.testers.experiments import choosers

        return choosers.read(got["rows"], self.layout, self.covariates)

    def effect_on(self, units: Choosers, values: Floats) -> Found:
        if (matched := (units.weights.kept & units.weights.treated).sum()) < FEWEST_EVENTS:
            raise Unmeasurable(f"only {matched} of the treated have a control like them")
        found = units.weights.effect(values)
        if not found.estimate.error > 1e-9 * values.std() > 0:
            raise Unmeasurable("nothing is left to vary, so the error cannot be estimated")
        return found
