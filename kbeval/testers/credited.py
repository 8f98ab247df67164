from __future__ import annotations

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING

from kbeval.data.field import Field
from kbeval.data.needs import Totals
from kbeval.model.errors import error
from kbeval.model.formulas import BOOLEAN
from kbeval.model.roles import Kind
from kbeval.model.specs import Amount
from kbeval.model.text import figure
from kbeval.stats.estimates import FEWEST_EVENTS, Estimate, rare_error
from kbeval.testers.base.measurement import Measurement, Unmeasurable
from kbeval.testers.base.metrics import margin_of
from kbeval.testers.base.tester import optional, percentage, required
from kbeval.testers.experiments.design import CHECK_ALPHA, OfOutcome

if TYPE_CHECKING:
    from kbeval.data.answers import Answers


class Credited(OfOutcome):
    """Does an arm buy through recommendations?"""

    values = BOOLEAN
    per = trials = after = baseline = None
    through: Field = required(Kind.OUTCOME, "the part of the outcome credited to recommendations")
    within: str | None = optional(Kind.WORD, "the arm to look at", choices=("treatment", "control"))
    margin: Amount = percentage(
        1, "the least that counts; a percentage is of the control's outcome"
    )

    def survey(self) -> Mapping[str, Totals]:
        self.require("between")
        return super().survey()

    def measure(self, got: Answers) -> Measurement:
        from kbeval.testers.experiments.cells import require_enough
        from kbeval.testers.experiments.tally import AFTER, CREDITED

        units, arms, is_check = self.study(got), self.arms.pair, self.within == "control"
        if not units.layout.through:
            raise Unmeasurable(f"many {units.noun}s are in both arms, so neither is a holdout")
        cells = [units.cell(arm, AFTER) for arm in arms]
        require_enough(cells, units.noun)
        arm, cell = (arms[0], cells[0]) if is_check else (arms[1], cells[1])
        amount, total = cell.group.moments[CREDITED], cell.per_unit().mean.value
        if amount.value > total * (1 + 1e-9) > 0:
            message = f"`{self.through.label}` adds up to more than `{self.of.label}`"
            hint = "It must mark the credited rows, or be the credited part in the same unit."
            raise error("credit-exceeds-outcome", message, hint=hint)
        spread, events = math.sqrt(amount.variance), cell.group.counts[CREDITED]
        if events < FEWEST_EVENTS:
            # Seeing few or none bounds how many there are, each of about the usual size.
            sums = sum(each.per_unit().mean.value * each.units for each in cells)
            usual = abs(sums) / sum(each.group.counts[f"events{AFTER}"] for each in cells)
            spread = max(spread, usual * rare_error(events, cell.units))
        how = "marks the rows" if self.through.type == "flag" else "is the amount"
        return Measurement(
            Estimate(amount.value, spread, cell.units),
            margin_of(self.margin, cells[0].per_unit().mean.value),
            values=(True, False, False),
            unit=units.noun,
            summary=f"In {arm}, recommendations are credited with {figure(amount.value)} of "
            f"{figure(total)} {self.of.label} per {units.noun}.",
            alpha=CHECK_ALPHA if is_check else None,
            notes=() if is_check else (f"{self.through.label} {how} credited.",),
            details={"credited_share": amount.value / total if total else None},
        )
