"""What the testers of a bandit's log share: each row's weight under a candidate policy."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Self

from kbeval.data.field import Field
from kbeval.data.needs import Totals
from kbeval.data.terms import ONE, Term, column, number
from kbeval.model.errors import error
from kbeval.model.roles import Kind
from kbeval.testers.base import metrics
from kbeval.testers.base.measurement import Unmeasurable
from kbeval.testers.base.tester import LIST, USER, Tester, required

if TYPE_CHECKING:
    from kbeval.data.answers import Answers

_ROUNDING = 1e-6
_CHANCES = "Bind the chance of the logged action: not a percentage, a weight or a logarithm."


class OfPolicies(Tester):
    of: Field = metrics.OF
    propensity: Field = required(Kind.NUMBER, "the live policy's chance of the logged action")
    candidate_propensity: tuple[Field, ...] = required(
        Kind.ATTRIBUTES, "each candidate's chance of that same action"
    )
    user: Field | None = USER
    list_: Field | None = LIST

    candidate: Field

    @property
    def ids(self) -> tuple[Field | None, ...]:
        return self.user, self.list_

    @property
    def weight(self) -> Term:
        return number(self.candidate) / number(self.propensity)

    @property
    def weighed(self) -> Term:
        """The rows that have a weight. One candidate's gaps cost the others nothing."""
        return column(self.candidate).known() & column(self.propensity).known()

    def survey(self) -> Mapping[str, Totals]:
        for field in self.candidate_propensity:
            if not field.is_numeric:
                raise error("wrong-type", f"`{field.label}` is not a number", hint=_CHANCES)
        chances = {f.name: number(f) for f in (self.propensity, *self.candidate_propensity)}
        lows, highs = ({f"{n} {end}": t for n, t in chances.items()} for end in ("low", "high"))
        return {"chances": Totals({"rows": ONE}, lows, highs)}

    def informed(self, surveyed: Answers) -> Mapping[str | None, Self]:
        cells = surveyed["chances"]
        for field in (self.propensity, *self.candidate_propensity):
            low, high = cells.sum(f"{field.name} low"), cells.sum(f"{field.name} high")
            if low < 0 or high > 1 + _ROUNDING:
                message = f"`{field.label}` holds {low if low < 0 else high:g}, which is no chance"
                raise error("not-a-chance", message, hint=_CHANCES)
        if not cells.sum(f"{self.propensity.name} low") > 0:
            raise Unmeasurable(
                f"`{self.propensity.label}` is 0 or blank for an action that was taken; log it "
                "with more digits"
            )
        return {f.label: self.replaced(candidate=f) for f in self.candidate_propensity}
