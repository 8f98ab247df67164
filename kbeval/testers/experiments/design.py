"""The arguments and the survey that every tester of arms and periods has."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Self

from kbeval.data.field import Field
from kbeval.data.needs import Need, Totals
from kbeval.data.terms import Term, column, number
from kbeval.model.errors import error
from kbeval.model.formulas import BOOLEAN
from kbeval.model.roles import Kind
from kbeval.model.specs import Amount
from kbeval.model.text import count
from kbeval.stats.estimates import FEWEST_EVENTS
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
PLAINLY = 3.3  # standard errors, at that level
EITHER_WAY = (True, False, True)
# With more than this share of users or lists in several arms, it is rows that were assigned.
_ROWS_ASSIGNED_FROM = 0.1
# Rows are totals of periods where this share of an arm's days have its usual number of them.
_REGULAR_FROM = 0.8
_MOST_UNTIMED = 0.1  # of the rows; a time that more of them lack is that of a response
_LACKING = {"between": "arms", "after": "rows from before the change"}


class OfArms(Tester):
    """Every such tester takes the same arguments, so that all share one pass over the units."""

    of: Field | None = optional(Kind.OUTCOME, "what is measured: yes/no, a count or an amount")
    per: Field | None = metrics.PER
    between: Field | None = optional(Kind.LABEL, "the arm that a row belongs to")
    control: str | None = optional(Kind.WORD, "the arm to compare with")
    treatment: str | None = optional(Kind.WORD, "the arm to judge; unset, each other arm is judged")
    ignored_arms: str | None = optional(Kind.WORD, "arms to leave out, with commas between")
    split: Amount | None = optional(Kind.AMOUNT, "the control's planned share of the two arms")
    unit: Field | None = optional(Kind.LABEL, "what was assigned to an arm", role="unit")
    trials: Field | None = optional(Kind.OUTCOME, "how many impressions a row stands for")
    size: Field | None = optional(Kind.NUMBER, "how many units a row is the mean of", if_bound=True)
    variance: Field | None = optional(Kind.NUMBER, "the variance among those units", if_bound=True)
    after: Field | None = optional(Kind.FLAG, "whether the row is from after the change")
    time: Field | None = optional(Kind.TIME, "when the row was logged")
    strata: Field | None = optional(
        Kind.LABEL, "what had a split of its own, such as a platform", if_bound=True
    )
    user: Field | None = USER
    list_: Field | None = LIST
    unit_outcome: str | None = optional(
        Kind.WORD,
        "`repeated` if a unit's outcome is on each of its rows",
        choices=("sum", "repeated"),
    )
    running_totals: str | None = optional(
        Kind.WORD, "whether each row includes the earlier ones", choices=("yes", "no")
    )
    absent_units: str | None = optional(
        Kind.WORD, "`zero` if those with no row did nothing", choices=("zero", "unknown")
    )

    layout: Layout

    @property
    def ids(self) -> Field | None:
        return self.unit or self.user or self.list_

    @property
    def denominator(self) -> Field | None:
        return self.per or self.trials or self.size

    @property
    def arms(self) -> Arms:
        assert self.layout.arms
        return self.layout.arms

    def indispensable(self) -> list[Field | None]:
        timed = self.time if self.running_totals == "yes" else None
        return [*self.fields(Kind.OUTCOME, Kind.FLAG), self.size, self.between, self.ids, timed]

    def survey(self) -> Mapping[str, Totals]:
        self._refuse_bad_arguments()
        top, bottom = self._top, self._steps(self.denominator)
        sums = {}
        if self.denominator or self.after or self.ids != self.unit or self.absent_units:
            no_count = (abs(top - top.rounded()) > 1e-6) | (top < 0) | (top > bottom)
            tests = {"no_count": no_count, "large": abs(top) > 1, "idle": top.equals(0)}
            sums = {"top": top, "bottom": bottom} | {n: number(t) for n, t in tests.items()}
            sums["negative"] = number(bottom < 0)
        if self.size:
            size, spread = number(self.size), number(self.variance)
            lacking = (size > 1) & (~spread.known() | (spread.or_zero() < 0))
            sums["odd"] = number(lacking | size.differs(size.rounded()))
        if self.ids and self.of and self.of.type != "flag":
            sums["debits"] = number(top < 0)
        if self.time:
            sums |= {"days": column(self.time).days(), "timed": number(column(self.time).known())}
        wanted = {"rows": metrics.labels(self.between, **sums) if self.between else Totals(sums)}
        if self.between and self.ids and not self.unit:
            arm = column(self.between)
            mixed = number(arm.lowest().differs(arm.highest()))
            wanted["ids"] = Totals({"mixed": mixed}, unit=(self.ids,))
        if self.time and not self.ids:
            by = {"arm": column(self.between)} if self.between else {}
            by["day"] = column(self.time).floor_to("day")
            wanted["days"] = Totals(lows={"low": top}, highs={"high": top}, by=by)
        return wanted

    def informed(self, surveyed: Answers) -> Mapping[str | None, Self]:
        layout = self._lay_out(surveyed)
        if layout.strata and layout.crossed:
            raise Unmeasurable(f"{layout.noun}s in both arms have no strata; use --by instead")
        if layout.strata and (layout.active_only or (layout.daily and not layout.per)):
            raise Unmeasurable("the rows don't count each stratum's units; use --where and `split`")
        if not self.between:
            return {None: self.replaced(layout=layout)}
        values = metrics.read_labels(surveyed["rows"], self.between)
        named = self.control, self.treatment, self.ignored_arms
        every = find_arms(self.between, values, *named, surveyed.census.filtered)
        return {arms.treatment: self.replaced(layout=layout._replace(arms=arms)) for arms in every}

    def require(self, *arguments: str) -> None:
        if lacks := tuple(name for name in arguments if self.argument(name) is None):
            reason = f"the log has no {' and no '.join(_LACKING[lack] for lack in lacks)}"
            if not self.between and not self.after:
                reason += " (design X O, which has nothing to compare with)"
            raise Unmeasurable(reason, lacks=lacks)

    def study(self, got: Answers) -> Study:
        from kbeval.testers.experiments.study import read_study

        return read_study(self.layout, got)

    def _refuse_bad_arguments(self) -> None:
        if self.split is not None and not 0 < self.split.value < 1:
            hint = "Give the control's planned share of the two arms, such as 50% or 0.95."
            message = f"a split of {self.split} is not between 0% and 100%"
            raise error("bad-split", message, hint=hint)
        if self.per and self.trials:
            raise error(
                "per-and-trials", "`per` and `trials` are both bound", hint="Bind only one."
            )
        if bool(self.size) != bool(self.variance) or (self.size and (self.per or self.trials)):
            hint = "The outcome is then each row's mean. For a count of successes, bind `trials`."
            message = "`size` and `variance` go together, and with no `per` or `trials`"
            raise error("bad-summary", message, hint=hint)
        if self.running_totals == "yes" and not self.time:
            raise error("bad-setting", "running totals need a `time`", hint="Bind one.")
        if self.unit_outcome == "repeated" and not self.unit:
            raise error("bad-setting", "a repeated outcome needs a `unit`", hint="Bind one.")
        metrics.refuse_id(self.denominator, self.ids)

    def _steps(self, source: Field | Term | None) -> Term:
        """What a row adds."""
        value = number(source)
        if not (source and self.time and self.running_totals == "yes"):
            return value
        return value - value.previous(self.ids or self.between, [self.time]).or_zero()

    @property
    def _top(self) -> Term:
        return self._steps(number(self.of) * number(self.size) if self.size else self.of)

    def _of_summaries(self, layout: Layout, rows: Cells) -> Layout:
        """Rows that each give the mean of many units."""
        assert self.size and self.variance
        if odd := rows.sum("odd"):
            message = (
                f"in {count(odd, 'row')}, `{self.size.label}` is not whole, or "
                f"`{self.variance.label}` is missing or negative"
            )
            raise error("bad-summary", message)
        if not layout.by_trial:  # an id is bound, so the rows' own scatter gives the error
            return layout
        size, gap = number(self.size), number(self.of) - layout.shift
        squares = self._steps((size - 1) * number(self.variance).or_zero() + size * gap * gap)
        layout = layout._replace(squares=squares, noun="unit")
        if self.running_totals == "yes" or rows.units.max() <= len(layout.slots):
            return layout._replace(one_look=True, time=None, daily=False)
        return layout

    def _lay_out(self, surveyed: Answers) -> Layout:
        from kbeval.testers.experiments.tally import Layout

        rows, ids, per = surveyed["rows"], surveyed.get("ids"), self.denominator
        sums = {name: rows.sum(name) for name in rows.columns if name != "label"}
        if per and sums["negative"]:
            falls = "falls" if self.running_totals == "yes" else "is negative"
            raise Unmeasurable(f"`{per.label}` {falls} in some rows, so it is no denominator")
        by_trial = bool(not self.ids and (self.size or (self.trials and not sums["no_count"])))
        if self.of and self.trials and not self.ids and not by_trial and not sums["large"]:
            hint = f"Bind the number of successes, such as ({self.of.label} * {self.trials.label})."
            raise error("rate-as-count", f"`{self.of.label}` looks like a rate", hint=hint)
        timed = sums.get("timed", 0) >= (1 - _MOST_UNTIMED) * rows.units.sum()
        crossed = ids is not None and ids.sum("mixed") > _ROWS_ASSIGNED_FROM * ids.units.sum()
        shifted = per or self.after or self.ids != self.unit
        amounts = bool(per) or not self.of or self.of.type != "flag"
        daily = timed and amounts and "days" in surveyed and _are_totals(surveyed["days"], self.of)
        noun = "trial" if by_trial else metrics.unit_name(self.user, self.list_)
        layout = Layout(
            self.ids,
            "unit" if self.unit else noun,
            totals=bool(self.unit),
            after=self.after,
            time=self.time if timed else None,
            crossed=crossed,
            of=self.of,
            per=per,
            baseline=None if crossed or by_trial else self.argument("baseline"),
            through=None if crossed or by_trial else self.argument("through"),
            strata=self.strata if self.between else None,
            top=self._top,
            bottom=self._steps(per),
            shift=sums["top"] / sums["bottom"] if shifted and sums["bottom"] else 0,
            midpoint=sums["days"] / sums["timed"] if timed else 0,
            by_trial=by_trial,
            repeated=self.unit_outcome == "repeated",
            daily=daily,
            split=self.split.value if self.split else None,
            debits=bool(sums.get("debits")),
            may_carry_over=self.argument("no_carry_over") != "true",
        )
        if self.size:
            return self._of_summaries(layout, rows)
        if self.absent_units != "zero" or per or self.after or daily or self.ids != self.unit:
            return layout
        return layout._replace(active_only=not layout.shows_idle(sums["idle"], rows.units.sum()))


class OfOutcome(OfArms):
    of: Field = metrics.OF
    baseline: Field | None = optional(Kind.NUMBER, "a measure of the unit from before the change")
    through: Field | None = optional(
        Kind.OUTCOME, "the part of the outcome credited to recommendations"
    )
    margin: Amount = percentage(
        1, "the smallest effect that matters; a percentage is of the control mean"
    )
    no_carry_over: str | None = optional(
        Kind.WORD,
        "whether each day or block of time starts afresh",
        choices=("true", "false"),
        given="no_carry_over",
    )

    def needs(self) -> Mapping[str, Need]:
        from kbeval.testers.experiments import days, timeline

        layout, wanted = self.layout, self.layout.needs()
        if layout.time:
            wanted["days"] = days.totals(layout)
        if layout.daily and layout.strata:
            wanted["strata"] = days.totals(layout, layout.strata)
        if layout.time and layout.after and layout.totals and not layout.per:
            wanted["times"] = timeline.totals(layout.time, layout.after)
        return wanted

    def follow_up(self, whole: Answers) -> Mapping[str, Totals]:
        from kbeval.testers.experiments import blocks

        return blocks.follow_up(self.layout, whole) if "units" in whole else {}

    def needs_in_groups(self, whole: Answers) -> Mapping[str, Need] | None:
        return {**self.needs(), **self.follow_up(whole)}

    def check(self, found: Contrast, summary: str) -> Measurement:
        """True where the contrast is beyond the margin on either side."""
        return Measurement(
            found.estimate,
            found.margin(self.margin),
            values=EITHER_WAY,
            unit=found.noun,
            summary=summary,
            cross_checks=found.cross_checks,
            alpha=CHECK_ALPHA,
        )


class OfRows(OfArms):
    """A look at what the rows mean, which can stand in for an assumption about them."""

    values = BOOLEAN
    of: Field = metrics.OF

    def needs(self) -> Mapping[str, Need]:
        return self.layout.needs()

    def needs_in_groups(self, whole: Answers) -> Mapping[str, Need] | None:
        return None

    @property
    def pair(self) -> tuple[str, str] | None:
        arms = self.layout.arms
        return arms.pair if arms and arms.control is not None else None


def others(unless: tuple[str, ...] = ()) -> Any:
    """The argument of a look at the columns that have no role."""
    return optional(
        Kind.ATTRIBUTES, "the columns to look through; unset, all the others", rest_unless=unless
    )


def _are_totals(days: Cells, of: Field | None) -> bool:
    """Whether each arm has a fixed number of rows a day, or one value for all of a day's rows."""
    import numpy as np

    arms = (
        np.unique(days["arm"].astype(str), return_inverse=True)[1]
        if "arm" in days.columns
        else 0 * days.units
    )
    if not days.complete or len(days) < 2 * (arms.max() + 1):
        return False
    usual = sum(np.unique(days.units[arms == a], return_counts=True)[1].max() for a in set(arms))
    if of and (days["low"] == days["high"]).all() and np.median(days.units) >= FEWEST_EVENTS:
        return True
    return bool(usual >= _REGULAR_FROM * len(days))
