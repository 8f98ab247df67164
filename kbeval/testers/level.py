from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from kbeval.data.field import Field
from kbeval.data.needs import Need
from kbeval.data.terms import number
from kbeval.model.roles import Kind
from kbeval.model.specs import Amount
from kbeval.model.text import count, figure
from kbeval.stats.estimates import FEWEST_EVENTS, Estimate, rare_error
from kbeval.testers.base import joined, metrics, tails
from kbeval.testers.base.claims import Gap, Plain
from kbeval.testers.base.measurement import CrossCheck, Measurement, Unmeasurable
from kbeval.testers.base.tester import LIST, USER, Tester, optional, percentage

if TYPE_CHECKING:
    from kbeval.data.answers import Answers, Cells

_UNSEEN = "A few large values that the log happens to lack would change the answer."


class Level(Tester):
    """Does a mean or a ratio exceed a target?"""

    of: Field = metrics.OF
    per: Field | None = metrics.PER
    against: Amount = optional(Kind.AMOUNT, "the number; 3% is 0.03", default=Amount(0))
    margin: Amount = percentage(1, "how near counts as level; a percentage is of that number")
    user: Field | None = USER
    list_: Field | None = LIST
    over: Field | None = joined.OVER
    repeats: str = joined.REPEATS

    def indispensable(self) -> list[Field | None]:
        return [self.of, self.per]

    def needs(self) -> Mapping[str, Need]:
        from kbeval.testers.base import days

        metrics.refuse_id(self.per, self.user, self.list_)
        top, bottom = number(self.of), number(self.per)
        ratio = metrics.ratio(top, bottom, (self.user, self.list_))
        tests = {
            "events": top.differs(0),
            "misses": top.differs(bottom),
            "negative": top < 0,
            "amounts": (top > bottom) | top.differs(top.rounded()),
        }
        having = {name: number(test).highest() for name, test in tests.items()}
        units = tails.totals(metrics.residual(top, bottom), ratio.unit, **having)
        needs = {"ratio": ratio, "units": units}
        if self.over:
            needs["days"] = days.totals(self.over, self.of, self.per)
        elif self.repeats == "shared":
            needs["values"] = joined.by_value(self.of, bottom=bottom)
        return needs

    def measure(self, got: Answers) -> Measurement:
        from kbeval.testers.base import days

        notes: tuple[str, ...] = ()
        if self.over and days.is_daily(got["days"]):
            found, checks = self._of_days(got["days"])
            noun, notes = "day", (f"`{self.of.label}` never varies within a day, so counts once.",)
        else:
            found, checks = self._of_units(got)
            noun = metrics.unit_name(self.user, self.list_)
        name, against = metrics.metric_name(self.of, self.per), self.against.value
        level = found.value + against
        return Measurement(
            found,
            metrics.margin_of(self.margin, against),
            unit=noun,
            summary=f"{name} averages {figure(level)}, against {self.against}.",
            cross_checks=tuple(checks),
            notes=notes,
            details={"level": level, "against": against, "error": found.error},
            claim=Gap(f"{name}, at {figure(level)}, is", str(self.against))
            if against
            else Plain(f"{name} averages"),
            metric=f"{name}, less {self.against}" if against else name,
            relative=replace(found, back=lambda gap: gap / abs(against)) if against else None,
        )

    def _of_units(self, got: Answers) -> tuple[Estimate, list[CrossCheck]]:
        from kbeval.stats.influence import clustered
        from kbeval.stats.tails import with_unseen
        from kbeval.testers.base import days

        found, units = metrics.read_ratio(got["ratio"]), got["units"]
        noun, bottom = metrics.unit_name(self.user, self.list_), got["ratio"].sum("bottom")
        if found.units < 2:
            raise Unmeasurable(f"there is one {noun}, and an interval needs several", too_few=True)
        rarer = min(units.sum("events"), units.sum("misses"))
        if rarer < min(FEWEST_EVENTS, found.units):
            if units.sum("negative") or units.sum("amounts"):
                reason = f"only {count(rarer, noun)} of {found.units:,} stand out"
                raise Unmeasurable(f"{reason}, and it takes {FEWEST_EVENTS}", too_few=True)
            found = replace(found, error=max(found.error, rare_error(rarer, found.units)))
        self._require_variation(found)
        level, found, checks = (
            found.value,
            replace(found, value=found.value - self.against.value),
            [],
        )
        if rarer >= FEWEST_EVENTS:
            checks.append(
                CrossCheck(with_unseen(found, *tails.read(units, bottom)), _UNSEEN, widens=True)
            )
        if self.over:
            checks += days.checks(got["days"], found)
        elif "values" in got and joined.is_joined(values := got["values"]):
            pulls = (values["value"] * values.units - level * values["bottom"]) / bottom
            once = clustered(found.value, pulls, len(values))
            checks.append(joined.check(once, self.of, len(values)))
        return found, checks

    def _of_days(self, cells: Cells) -> tuple[Estimate, list[CrossCheck]]:
        from kbeval.stats.tails import Tail, with_unseen
        from kbeval.testers.base import days, periods

        sums = periods.once_a_day(cells, counted=self.per is None)
        if not (bottom := float(sums["bottom"].sum())) > 0:
            raise Unmeasurable("there is nothing to divide by")
        level = float(sums["top"].sum()) / bottom
        pulls = (sums["top"] - level * sums["bottom"]) / bottom
        found = days.over_days(level - self.against.value, cells["start"], pulls, 0)
        self._require_variation(found)
        unseen = with_unseen(found, Tail.of(pulls), Tail.of(-pulls))
        return found, [CrossCheck(unseen, _UNSEEN, widens=True)]

    def _require_variation(self, found: Estimate) -> None:
        if not found.error:
            raise Unmeasurable(f"`{self.of.label}` does not vary, so its error cannot be estimated")
