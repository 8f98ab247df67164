"""Totals that were joined onto rows: 35 daily values on 70,000 rows are still 35 values."""

from __future__ import annotations

from typing import TYPE_CHECKING

from kbeval.data.field import Field
from kbeval.data.needs import Totals
from kbeval.data.terms import Term, number
from kbeval.model.roles import Kind
from kbeval.model.text import count
from kbeval.stats.estimates import Estimate
from kbeval.testers.base.measurement import CrossCheck
from kbeval.testers.base.tester import optional

if TYPE_CHECKING:
    from kbeval.data.answers import Cells

OVER = optional(
    Kind.TIME, "when the row was logged; intervals allow for days", role="time", reserved=False
)
REPEATS = optional(
    Kind.WORD,
    "`chance` if rows with one value are independent, as with a price list",
    choices=("shared", "chance"),
    default="shared",
)
_MOST_VALUES = 5_000  # over a decade of days


def by_value(field: Field, **sums: Term) -> Totals:
    return Totals(sums, by={"value": number(field)}, most=_MOST_VALUES)


def is_joined(cells: Cells) -> bool:
    """From the answer to `by_value`."""
    from kbeval.stats.repeats import looks_joined

    return cells.complete and looks_joined(cells["value"], cells.units.astype(float))


def check(estimate: Estimate, field: Field, values: int) -> CrossCheck:
    reason = (
        f"`{field.label}` repeats {count(values, 'value')}, as a day's or an item's figure would,"
        " so each counts once. Bind `time` if they are days; if such rows are independent, add"
        " `repeats: chance`."
    )
    return CrossCheck(estimate, reason, widens=True, rests_on=(values, "distinct value"))
