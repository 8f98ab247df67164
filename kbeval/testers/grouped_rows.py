from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Self

from kbeval.data.field import Field
from kbeval.data.needs import Need, Totals
from kbeval.data.terms import ONE, Term, column, number
from kbeval.model.roles import Kind
from kbeval.model.text import count
from kbeval.stats.estimates import FEWEST_EVENTS
from kbeval.testers.base.measurement import Measurement, observed
from kbeval.testers.base.tester import optional
from kbeval.testers.experiments.design import OfRows, others

if TYPE_CHECKING:
    from kbeval.data.answers import Answers

# A column groups the rows within arms where under this share of the groups that chance would mix
# are mixed, and chance would leave that many unmixed once in e to the power of FEWEST_EVENTS.
_MOST_MIXED = 0.1
_BLOCKS = ("minute", "hour", "day")


class GroupedRows(OfRows):
    """With no unit bound, does some column or the time gather rows that share an arm?

    It is then those groups that were assigned, and rows would overstate the evidence.
    """

    others: tuple[Field, ...] = others(unless=("unit", "user", "list"))
    covariates: tuple[Field, ...] = optional(
        Kind.ATTRIBUTES, "further columns, unless units chose by them", if_bound=True
    )
    no_hidden_confounders: str | None = optional(
        Kind.WORD, "whether they did", choices=("true", "false"), given="no_hidden_confounders"
    )

    mixing: float  # the chance that two rows are on different sides
    sides: int

    def informed(self, surveyed: Answers) -> Mapping[str | None, Self]:
        shares = surveyed["rows"].units / surveyed["rows"].units.sum()
        mixing, sides = (1 - float(shares @ shares), len(shares)) if self.between else (0.5, 2)
        each = super().informed(surveyed)
        return {arm: own.replaced(mixing=mixing, sides=sides) for arm, own in each.items()}

    def needs(self) -> Mapping[str, Need]:
        # With no arms the sides are the periods, whose days are allowed for once `time` is bound.
        field = self.between or (None if self.time else self.after)
        if self.ids or not field or self.layout.one_look:
            return {}
        side, rows = self.arms.place if self.between else column(field), ONE.total()
        mixed, links = side.lowest().differs(side.highest()), (rows - 1) * self.mixing
        sums = {
            "groups": number(rows > 1),
            "mixed": number(mixed),
            "due": links.only(links < 1) + number(~(links < 1)),
            "unmixed": links.only(~mixed),
            "paired": number(mixed & rows.equals(self.sides)),
        }
        return {
            name: Totals(sums, unit=(key,), where=key.known()) for name, key in self._keys().items()
        }

    def measure(self, got: Answers) -> Measurement:
        amounts = self.layout.per or self.of.type != "flag"
        for name in sorted(got, key=lambda name: (got[name].sum("groups"), name)):
            groups, mixed, due, unmixed, paired = map(got[name].sum, got[name].columns)
            if groups > self.sides and mixed <= _MOST_MIXED * due and unmixed >= FEWEST_EVENTS:
                side = "arm" if self.between else "period"
                summary = f"Rows that share {name} are in one {side}, in {count(groups, 'group')}."
                remedy = f"Bind what was assigned as `unit`: rows that share {name} go together."
                return observed(True, summary, remedy, refutes=True)
            if amounts and not self.layout.daily and paired == got[name].units.sum() > 2:
                summary = f"Each value of {name} has one row for each arm, as totals do."
                return observed(True, summary, f"If {name} is the day, bind it as `time`.", True)
        return observed(False, "A unit is bound, or no other column groups the rows.")

    def _keys(self) -> dict[str, Term]:
        fields = self.others + self.covariates * (self.no_hidden_confounders != "true")
        keys = {f"`{field.label}`": column(field) for field in fields if field.type != "float"}
        if self.time:
            time = column(self.time)
            keys |= {
                f"the {block} of `{self.time.label}`": time.floor_to(block) for block in _BLOCKS
            }
        return keys
