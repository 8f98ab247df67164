"""The arguments and the survey that every tester of arms and periods has."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Self

from kbeval.data.field import Field
from kbeval.data.needs import Need, Totals
from kbeval.data.terms import Term, column, number
from kbeval.model.errors import error
from kbeval.model.roles import Kind
from kbeval.model.specs import Amount
from kbeval.testers.base import metrics
from kbeval.testers.base.measurement import Measurement, Unmeasurable
from kbeval.testers.base.tester import LIST, USER, Tester, optional, percentage
from kbeval.testers.experiments.arms import Arms, find_arms

if TYPE_CHECKING:
    from kbeval.data.answers import Answers, Cells
    from kbeval.testers.experiments.contrasts import Contrast
    from kbeval.testers.experiments.study import Study
    from kbeval.testers.experiments.tally import Layout

# The level of a check. A false alarm stops a sound experiment, and real faults are seldom subtle.
CHECK_ALPHA = 0.001
EITHER_WAY = (True, False, True)
SPLIT = optional(Kind.AMOUNT, "the control's planned share of the two arms")
# With more than this share of users or lists in several arms, it is rows that were assigned.
_ROWS_ASSIGNED_FROM = 0.1
_LACKING = {"between": "arms", "after": "rows from before the change"}


class OfArms(Tester):
    between: Field | None = optional(Kind.LABEL, "the arm that a row belongs to")
    control: str | None = optional(Kind.WORD, "the arm to compare with")
    treatment: str | None = optional(Kind.WORD, "the arm to judge; unset, each other arm is judged")
    unit: Field | None = optional(Kind.LABEL, "what was assigned to an arm", role="unit")
    trials: Field | None = optional(Kind.OUTCOME, "how many impressions a row stands for")
    user: Field | None = USER
    list_: Field | None = LIST

    layout: Layout

    @property
    def assigned(self) -> Field | None:
        return self.unit or self.user or self.list_

    @property
    def arms(self) -> Arms:
        assert self.layout.arms
        return self.layout.arms

    def indispensable(self) -> list[Field | None]:
        return [*self.fields(Kind.OUTCOME, Kind.FLAG), self.between, self.assigned]

    def survey(self) -> Mapping[str, Totals]:
        if not self.between:
            return {}
        wanted = {"arms": metrics.labels(self.between)}
        if self.assigned and not self.unit:
            arm = column(self.between)
            mixed = number(arm.lowest().differs(arm.highest()))
            wanted["ids"] = Totals({"mixed": mixed}, unit=(self.assigned,))
        return wanted

    def informed(self, surveyed: Answers) -> Mapping[str | None, Self]:
        layout = self.lay_out(surveyed)
        if not self.between:
            return {None: self.replaced(layout=layout)}
        values, filtered = (
            metrics.read_labels(surveyed["arms"], self.between),
            surveyed.census.filtered,
        )
        every = find_arms(self.between, values, self.control, self.treatment, filtered)
        return {arms.treatment: self.replaced(layout=layout._replace(arms=arms)) for arms in every}

    def lay_out(self, surveyed: Answers) -> Layout:
        from kbeval.testers.experiments.tally import Layout

        ids: Cells | None = surveyed.get("ids")
        crossed = ids is not None and ids.sum("mixed") > _ROWS_ASSIGNED_FROM * ids.units.sum()
        noun = "unit" if self.unit else metrics.unit_name(self.user, self.list_)
        return Layout(self.assigned, noun, crossed=crossed)

    def require(self, *arguments: str) -> None:
        if lacks := tuple(name for name in arguments if self.argument(name) is None):
            reason = f"the log has no {' and no '.join(_LACKING[lack] for lack in lacks)}"
            if "after" in self.parameters and not self.between and not self.argument("after"):
                reason += " (design X O, which has nothing to compare with)"
            raise Unmeasurable(reason, lacks=lacks)


class OfOutcome(OfArms):
    of: Field = metrics.OF
    per: Field | None = metrics.PER
    after: Field | None = optional(Kind.FLAG, "whether the row is from after the change")
    baseline: Field | None = optional(Kind.NUMBER, "a measure of the unit from before the change")
    through: Field | None = optional(
        Kind.OUTCOME, "the part of the outcome credited to recommendations"
    )
    time: Field | None = optional(Kind.TIME, "when the row was logged")
    margin: Amount = percentage(
        1, "the smallest effect that matters; a percentage is of the control mean"
    )

    def survey(self) -> Mapping[str, Totals]:
        if self.per and self.trials:
            raise error(
                "per-and-trials", "`per` and `trials` are both bound", hint="Bind only one."
            )
        per = self.per or self.trials
        metrics.refuse_id(per, self.assigned)
        top, bottom, wanted = number(self.of), number(per), dict(super().survey())
        if per or self.after or "ids" in wanted:
            sums: dict[str, Term] = {"top": top, "bottom": bottom, "negative": number(bottom < 0)}
            fractional = abs(top - top.rounded()) > 1e-6
            sums["no_count"] = number(fractional | (top < 0) | (top > bottom))
            wanted["rows"] = Totals(sums | {"large": number(abs(top) > 1)})
        return wanted

    def lay_out(self, surveyed: Answers) -> Layout:
        per, layout = self.per or self.trials, super().lay_out(surveyed)
        layout = layout._replace(of=self.of, per=per, after=self.after)
        if rows := surveyed.get("rows"):
            if per and rows.sum("negative"):
                raise Unmeasurable(
                    f"`{per.label}` is negative in some rows, so it is no denominator"
                )
            if (per or self.after or layout.crossed) and rows.sum("bottom"):
                layout = layout._replace(shift=rows.sum("top") / rows.sum("bottom"))
            if self.trials and not self.assigned and not rows.sum("no_count"):
                return layout._replace(by_trial=True, noun="trial")
            if self.trials and not self.assigned and not rows.sum("large"):
                product = f"({self.of.label} * {self.trials.label})"
                hint = f"Bind the number of successes, such as {product}."
                raise error("rate-as-count", f"`{self.of.label}` looks like a rate", hint=hint)
        if layout.crossed:
            return layout
        return layout._replace(baseline=self.baseline, through=self.through)

    def needs(self) -> Mapping[str, Need]:
        from kbeval.testers.experiments import timeline

        wanted = self.layout.needs()
        return wanted | timeline.needs(self.layout, self.time) if self.time else wanted

    def study(self, got: Answers) -> Study:
        from kbeval.testers.experiments.study import read_study

        return read_study(self.layout, got)

    def check(self, found: Contrast, summary: str) -> Measurement:
        """True where the contrast is beyond the margin on either side."""
        return Measurement(
            found.estimate,
            found.margin(self.margin),
            values=EITHER_WAY,
            unit=self.layout.noun,
            summary=summary,
            cross_checks=found.cross_checks,
            alpha=CHECK_ALPHA,
        )
