from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Self

from kbeval.data.field import Field
from kbeval.data.needs import Need, Totals
from kbeval.data.terms import column, number
from kbeval.model.charts import Plot, Series
from kbeval.model.errors import error
from kbeval.model.formulas import BOOLEAN
from kbeval.model.roles import Kind
from kbeval.model.specs import Amount
from kbeval.model.text import figure, percent
from kbeval.stats.estimates import Estimate
from kbeval.testers.base import metrics
from kbeval.testers.base.claims import Move, during
from kbeval.testers.base.measurement import (
    REPORTED_ALPHA,
    CrossCheck,
    Measurement,
    Unmeasurable,
    observed,
)
from kbeval.testers.base.tester import USER, Tester, optional, percentage, required
from kbeval.testers.experiments.design import EITHER_WAY

if TYPE_CHECKING:
    from kbeval.data.answers import Answers
    from kbeval.testers.movements.causes import Causes

MOST_COLUMNS, MOST_VALUES = 12, 300
_CAUSES = ("mix", "one_segment", "across_the_board", "logging")


class Movement(Tester):
    """Did this cause move a rate by more than its usual weekly swing?"""

    values = BOOLEAN
    cause: str = required(Kind.WORD, "the one to look for", choices=_CAUSES)
    of: Field = metrics.OF
    time: Field = required(Kind.TIME, "when the row was logged")
    after: Field = required(Kind.FLAG, "marks the days whose rate is to be explained")
    segments: tuple[Field, ...] = required(Kind.ATTRIBUTES, "the kinds of traffic")
    trials: Field | None = optional(Kind.OUTCOME, "how many trials the row stands for")
    user: Field | None = USER
    unlabelled: str | None = optional(Kind.WORD, "values of a segment that mean it is not known")
    margin: Amount = percentage(0.5, "the smallest move that matters, as a share of the rate")

    def indispensable(self) -> list[Field | None]:
        """Blank outcomes are counted, since more of them is a break in logging."""
        return [self.time, self.after, self.trials]

    def survey(self) -> Mapping[str, Totals]:
        if len(self.segments) > MOST_COLUMNS:
            message = f"`segments` has {len(self.segments)} columns, and takes {MOST_COLUMNS}"
            raise error("too-many-columns", message)
        metrics.refuse_id(self.trials, self.user)
        values = {f.name: Totals(by={"value": column(f)}, most=MOST_VALUES) for f in self.segments}
        return {**values, "least": Totals(lows={"of": number(self.of), "per": number(self.trials)})}

    def informed(self, surveyed: Answers) -> Mapping[str | None, Self]:
        for field in self.segments:
            if not surveyed[field.name].complete:
                message = f"`{field.label}` has more than {MOST_VALUES} different values"
                hint = "A segment is a kind of traffic. Group the values, or leave the column out."
                raise error("too-many-labels", message, hint=hint)
        if min(surveyed["least"].sum("of"), surveyed["least"].sum("per")) < 0:
            raise Unmeasurable("some outcomes or trials are below 0, so they make no rate")
        return {None: self}

    def needs(self) -> Mapping[str, Need]:
        from kbeval.testers.movements.table import MOST_ENTRIES

        known, outcome, time = column(self.of).known(), number(self.of), column(self.time)
        trials = number(self.trials).only(known)
        sums = {
            "trials": trials,
            "outcome": outcome,
            "squares": outcome if self.trials else outcome * outcome,
            "blank": number(self.trials).only(~known),
        }
        needs = {}
        if self.user:
            again = time.equals(time.previous(self.user, [self.time])) & column(self.user).known()
            sums |= {f"repeated {name}": sums[name].only(again) for name in ("trials", "outcome")}
            pull, since = metrics.residual(outcome, trials), known & column(self.after).equals(1)
            for name, unit in (("users", self.user), ("rows", None)):
                needs[name] = Totals({"squares": pull * pull}, unit=(unit,), where=since)
        keys = {"day": time.floor_to("day"), "after": column(self.after)}
        keys |= {field.name: column(field) for field in self.segments}
        return {**needs, "days": Totals(sums, by=keys, most=MOST_ENTRIES)}

    def measure(self, got: Answers) -> Measurement:
        causes = self._causes(got)
        if self.cause == "logging":
            return self._logging(causes)
        if self.cause == "one_segment":
            return self._segment(causes)
        if self.cause == "mix":
            name, was, now = causes.shift
            lead = f"The mix shifted most where {name}, from {was:.1%} to {now:.1%} of the traffic."
            doubt = "Read with the rows that lost a label, the mix gives another answer."
            return self._measured(causes, causes.mix, lead, doubt, {"segment": name})
        lead = "Like traffic is compared with like, apart from any segment that stands out."
        doubt = "Without one of the segments, the others give another answer."
        return replace(
            self._measured(causes, causes.across, lead, doubt, {}), charts=_chart(causes)
        )

    def _causes(self, got: Answers) -> Causes:
        from kbeval.testers.movements.breaks import without_old_outages
        from kbeval.testers.movements.causes import Causes
        from kbeval.testers.movements.table import TOO_FINE, tabulate

        cells = got["days"]
        if not cells.complete:
            raise Unmeasurable(TOO_FINE)
        labels = {field.label: cells[field.name] for field in self.segments}
        keys = {"day", "after", *(field.name for field in self.segments)}
        sums = {name: values for name, values in cells.columns.items() if name not in keys}
        table = tabulate(cells["day"], cells["after"] == 1, labels, sums)
        by_row = got["rows"].sum("squares") if self.user else 0
        clustering = max(got["users"].sum("squares") / by_row, 1) if by_row else 1
        words = {word.strip().casefold() for word in (self.unlabelled or "").split(",")}
        return Causes(without_old_outages(table), words, self.margin.value, clustering)

    def _segment(self, causes: Causes) -> Measurement:
        best, *others = causes.segments
        lead = (
            f"Where {best.name} the rate changed by {best.own:+.1%}, against {best.rest:+.1%} "
            "elsewhere."
        )
        if not best.stands_out:
            lead = f"No segment stands out. The one that could matter most is {best.name}."
        details = {
            "segment": best.name if best.stands_out else None,
            "segment_change": best.own if best.stands_out else None,
            "others": {each.name: each.part.value for each in others},
        }
        notes = (
            f"Beside it, {each.name} stands out by {each.own - each.rest:+.1%}, which moves the "
            f"rate by {each.part.value:+.1%}."
            for each in others
        )
        return replace(self._measured(causes, [best.part], lead, "", details), notes=tuple(notes))

    def _logging(self, causes: Causes) -> Measurement:
        if not (signs := causes.breaks.signs):
            found = observed(False, "No rows, labels or outcomes go missing after the change.")
            return replace(found, details=_share(causes, 0.0))
        try:
            sentence, share = _sentence(causes, causes.logging), _share(causes, causes.logging)
            claim: Move | None = self._claim(causes, None)
        except Unmeasurable:
            sentence, share, claim = "It leaves no rate to compare.", {}, None
        found = observed(True, " ".join([*signs, sentence]))
        return replace(found, details={**share, "signs": signs}, claim=claim)

    def _claim(self, causes: Causes, segment: object) -> Move:
        from kbeval.testers.base.periods import span

        table, way = causes.logged, "fell" if causes.move < 0 else "rose"
        preface = (
            f"The rate of {self.of.label} {way} by {percent(abs(causes.move))} against the weeks "
            f"before, from {figure(causes.before)} to {figure(causes.rate_by_week[-1])}, in the "
            f"days {during(span(table.days[table.after]))}."
        )
        subject = {
            "mix": f"a shift in traffic, most of all where {segment},",
            "one_segment": f"a change where {segment}" if segment else "a change in one segment",
        }.get(self.cause, "a change across the board")
        return Move(subject, "the rate", preface=preface)

    def _measured(
        self,
        causes: Causes,
        readings: Sequence[Estimate],
        lead: str,
        doubt: str,
        details: Mapping[str, object],
    ) -> Measurement:
        found, *others = readings
        low, high = found.interval(REPORTED_ALPHA)
        part = _sentence(causes, found.value)
        if low <= 0 <= high:
            part = f"Its part in the rate's {causes.move:+.1%} is within the usual swing."
        return Measurement(
            found,
            self.margin.value,
            values=EITHER_WAY,
            unit="earlier week",
            summary=f"{lead} {part}",
            cross_checks=tuple(CrossCheck(other, doubt) for other in others),
            details={**_share(causes, found.value), **details},
            metric=f"the move in {metrics.metric_name(self.of, self.trials)} from {self.cause}",
            relative=found,
            claim=self._claim(causes, details.get("segment")),
        )


def _share(causes: Causes, part: float) -> dict[str, object]:
    return {
        "before": causes.before,
        "after": float(causes.rate_by_week[-1]),
        "move": causes.move,
        "part": part,
        "share": part / causes.move if causes.move else None,
    }


def _sentence(causes: Causes, part: float) -> str:
    """Where parts cancel, their shares of what is left would mislead."""
    ends = f"from {figure(causes.before)} to {figure(causes.rate_by_week[-1])}"
    share = part / causes.move if causes.move else 0
    return f"It accounts for {part:+.1%} of the rate's {causes.move:+.1%}, {ends}" + (
        f": {share:.0%} of the move." if 0.005 < share < 2 else "."
    )


def _chart(causes: Causes) -> tuple[Plot, ...]:
    rates = tuple(causes.rate_by_week.tolist())
    weeks = tuple(map(float, range(1 - len(rates), 1)))
    usual = Series("Usual", weeks, (causes.before,) * len(weeks), style="reference")
    series = Series("Rate", weeks, rates), usual
    return (Plot("The rate, week by week", "Week; 0 is the mean week after", "Rate", series),)
