"""The arguments, the survey and the needs of every tester of a launch."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Protocol, Self, cast

from kbeval.data.field import Field
from kbeval.data.needs import Need, Totals
from kbeval.data.terms import Term, column, number
from kbeval.model.roles import Kind
from kbeval.model.specs import Amount
from kbeval.testers.base import metrics
from kbeval.testers.base.measurement import Measurement, Unmeasurable
from kbeval.testers.base.tester import Tester, optional, percentage
from kbeval.testers.experiments.arms import Arms, find_arms

if TYPE_CHECKING:
    from kbeval.data.answers import Answers, Cells
    from kbeval.testers.launches.panels import Reading

MOST_CELLS = 5_000_000  # units times periods
MOST_TREATED = 10  # series that are each held against a blend of controls
_MOST_PLACES = 10_000  # more units than this are people, who always come and go
TOO_LARGE = (
    f"it has over {MOST_CELLS:,} pairs of a unit and a day; bind a coarser `unit`, such as the "
    "region, or total the rows by week"
)
# Each design, and the argument that holds its assumption.
_DESIGNS = {"stages": "parallel_trends", "controls": "stable_controls", "past": "trend_continues"}
_ASSUMED = ("true", "false")


class Design(Protocol):
    def effect(self, tester: OfLaunch, readings: list[Reading]) -> Measurement: ...

    def check(self, tester: OfLaunch, readings: list[Reading]) -> Measurement: ...


def _assumption(name: str) -> str | None:
    description = "whether that is assumed; beside arms, nothing is measured until it is"
    return cast(str, optional(Kind.WORD, description, choices=_ASSUMED, given=name))


class OfLaunch(Tester):
    """Every such tester takes the same arguments, so that all share their queries."""

    against: str = optional(
        Kind.WORD,
        "units that got it at other `stages`, a blend of `controls`, or its own `past`",
        choices=tuple(_DESIGNS),
        default="past",
    )
    of: Field = metrics.OF
    per: Field | None = metrics.PER
    trials: Field | None = optional(Kind.OUTCOME, "how many impressions a row stands for")
    size: Field | None = optional(Kind.NUMBER, "how many units a row is the mean of", if_bound=True)
    covariates: tuple[Field, ...] = optional(
        Kind.ATTRIBUTES, "with no unit, the columns that hold control series", if_bound=True
    )
    cap: Amount | None = optional(Kind.AMOUNT, "with a cap, nothing is measured")
    quantile: Amount | None = optional(Kind.AMOUNT, "with a quantile, nothing is measured")
    unit: Field | None = optional(Kind.LABEL, "what got the change, such as a region", role="unit")
    time: Field | None = optional(Kind.TIME, "when the row was logged", role="time")
    after: Field | None = optional(Kind.FLAG, "whether the row's unit has the change by then")
    between: Field | None = optional(Kind.LABEL, "the arm, where only one arm gets the change")
    control: str | None = optional(Kind.WORD, "the arm that never gets it")
    treatment: str | None = optional(Kind.WORD, "the arm to judge; unset, each other arm is judged")
    ignored_arms: str | None = optional(Kind.WORD, "arms to leave out, with commas between")
    unit_outcome: str | None = optional(
        Kind.WORD, "`sum` if a period's rows add up to its outcome", choices=("sum", "repeated")
    )
    running_totals: str | None = optional(
        Kind.WORD, "whether each row includes the earlier ones", choices=("yes", "no")
    )
    absent_units: str | None = optional(
        Kind.WORD, "what a period with no row stands for", choices=("zero", "unknown")
    )
    margin: Amount = percentage(
        1, "the smallest effect that matters; a percentage is of what would have been"
    )
    parallel_trends = _assumption("parallel_trends")
    stable_controls = _assumption("stable_controls")
    trend_continues = _assumption("trend_continues")

    arms: Arms | None = None
    timed = False  # whether the times have hours, so that the first and last day may be cut

    @property
    def bottom(self) -> Field | None:
        return self.per or self.trials or self.size

    @property
    def ids(self) -> Field | None:
        """What has a series of its own. Beside controls, each arm may be one."""
        if self.against == "past":
            return None
        return self.unit or (self.between if self.against == "controls" else None)

    @property
    def series(self) -> tuple[Field, ...]:
        """The controls, where each has a column."""
        return self.covariates if self.against == "controls" and not self.ids else ()

    @property
    def design(self) -> Design:
        from kbeval.testers.launches import controls, past, stages

        designs: dict[str, Design] = {"stages": stages, "controls": controls, "past": past}
        return designs[self.against]

    def indispensable(self) -> list[Field | None]:
        return [*super().indispensable(), self.size, self.between, self.unit]

    def survey(self) -> Mapping[str, Totals]:
        """It rides on the query by which the other testers of an experiment find the arms."""
        if not self.after:
            self._lack("after", "the log has no rows from before the change")
        if not self.time:
            self._lack("time", "the log has no time")
        if self.against != "past" and not self.ids and not self.series:
            self._lack("unit", "the log has no units to compare")
        if text := next((field for field in self.series if not field.is_numeric), None):
            raise Unmeasurable(f"`{text.label}` holds no numbers, so it is no control series")
        if self.cap or self.quantile:
            raise Unmeasurable("a launch is judged by its totals, with no `cap` or `quantile`")
        if self.unit_outcome == "repeated":
            raise Unmeasurable("the outcome is a unit's for all time, so it has no series")
        assert self.after and self.time
        days, after = column(self.time).days(), number(self.after)
        sums = {"timed": number(~column(self.time).equals(column(self.time).floor_to("day")))}
        sums["negative"] = number(number(self.bottom) < 0)
        rows = metrics.labels(self.between, **sums) if self.between else Totals(sums)
        # A division by 0 leaves the other period's rows out.
        ends = {"before": days / number(after.equals(0)), "end": days}
        return {"rows": rows._replace(lows={"after": days / after}, highs=ends)}

    def informed(self, surveyed: Answers) -> Mapping[str | None, Self]:
        rows = surveyed["rows"]
        if self.bottom and rows.sum("negative"):
            raise Unmeasurable(f"`{self.bottom.label}` is negative in some rows")
        informed = self.replaced(timed=bool(rows.sum("timed")))
        if not self.between:
            self._refuse_other_designs(rows, None)
            return {None: informed}
        values = metrics.read_labels(rows, self.between)
        named = self.control, self.treatment, self.ignored_arms
        every = find_arms(self.between, values, *named, surveyed.census.filtered)
        for arms in every:
            self._refuse_other_designs(rows, arms)
        return {arms.treatment: informed.replaced(arms=arms) for arms in every}

    def needs(self) -> Mapping[str, Need]:
        """A panel is sized before it is asked for, by queries that the other designs make too."""
        assert self.time and self.after
        if not self.unit:
            return self._cells()
        time = column(self.time)
        days = Totals(by={"day": time.floor_to("day"), "after": column(self.after)})
        sizes = {"units": Totals(unit=(self.unit,)), "days": days._replace(where=time.known())}
        return sizes | self._cells() if self.against == "past" else sizes

    def follow_up(self, whole: Answers) -> Mapping[str, Totals]:
        if "units" not in whole:
            return {}
        units = whole["units"].units.sum()
        if units * len(set(whole["days"]["day"].tolist())) > MOST_CELLS:
            return {}
        if self.against != "past":
            return self._cells()
        return self._places() if units <= _MOST_PLACES and self.absent_units != "zero" else {}

    def needs_in_groups(self, whole: Answers) -> Mapping[str, Need] | None:
        cells = self._cells() if "cells" in whole else {}
        return cells | self._places() if "places" in whole else cells

    def _places(self) -> dict[str, Totals]:
        """The parts of a series that is judged as one, to see who joins or leaves it."""
        assert self.unit
        cells = self._cells()["cells"]
        return {"places": cells._replace(by={"unit": column(self.unit), **cells.by})}

    def _cells(self) -> dict[str, Totals]:
        assert self.time
        top = self._steps(number(self.of) * number(self.size) if self.size else number(self.of))
        after, where = number(self.after), None
        by = {"day": column(self.time).floor_to("day")}
        if self.ids:
            by = {"unit": column(self.ids)} | by
        if self.arms:
            where = self.arms.holds(self.arms.treatment)
            after = after.only(where)
            if self.arms.control is not None and "unit" in by:
                where |= self.arms.holds(self.arms.control)
        sums = {"top": top, "after": after}
        # A period has one row of these. A sum would make a missing value 0.
        series = {f"series {n}": number(field) for n, field in enumerate(self.series)}
        if self.bottom:
            sums["bottom"] = self._steps(number(self.bottom))
        elif not self.unit_outcome:
            sums["squares"] = top * top
        return {"cells": Totals(sums, highs=series, by=by, where=where, most=MOST_CELLS)}

    def readings(self, got: Answers) -> list[Reading]:
        from kbeval.testers.launches.panels import of_steady_units, read

        if "cells" not in got or not got["cells"].complete:
            raise Unmeasurable(TOO_LARGE)
        readings = read(self, got["cells"])
        if "places" in got and got["places"].complete:
            return [*readings, *of_steady_units(got["places"], readings[0].panel)]
        return readings

    def _steps(self, own: Term) -> Term:
        """What a row adds."""
        if not (self.time and self.running_totals == "yes"):
            return own
        return own - own.previous(self.unit or self.between, [self.time]).or_zero()

    def _lack(self, argument: str, reason: str) -> None:
        # Someone who has arms to compare is not sent off for the columns of another design.
        wanted = not self.between or self.argument(_DESIGNS[self.against]) == "true"
        raise Unmeasurable(reason, lacks=(argument if wanted else "against",))

    def _refuse_other_designs(self, rows: Cells, arms: Arms | None) -> None:
        """From when the two periods' rows end and begin, before any unit is looked at."""
        own = arms.place_of(arms.treatment) if arms else 0
        first, last, end = (float(rows[name][own]) for name in ("after", "before", "end"))
        if math.isnan(first + last):
            side = "after" if math.isnan(first) else "before"
            raise Unmeasurable(f"the log has no rows from {side} the change", lacks=("against",))
        # A launch in the course of a day puts that one day on both sides.
        is_staged = math.floor(last) > math.floor(first) or first <= last == end
        if (self.against == "past" or self.series) and is_staged:
            raise Unmeasurable("not everyone got the change at once", lacks=("against",))
        if arms and arms.control is not None:
            if math.isnan(rows["after"][arms.place_of(arms.control)]):
                return
            if self.against == "stages" and not is_staged:
                raise Unmeasurable("the change came on one date, not in stages", lacks=("against",))
            if self.argument(_DESIGNS[self.against]) != "true":
                reason = "beside arms, this design waits until its assumption is given"
                raise Unmeasurable(reason, lacks=("against",))
        elif self.against != "past" and not self.series and not is_staged:
            raise Unmeasurable("every unit got the change at once", lacks=("against",))
