from __future__ import annotations

from typing import TYPE_CHECKING

from kbeval.data.field import Field
from kbeval.model.roles import Kind
from kbeval.model.specs import Amount
from kbeval.testers.base.measurement import Measurement
from kbeval.testers.base.tester import optional, percentage, required
from kbeval.testers.models.fitting import SHAPE, OfSample

if TYPE_CHECKING:
    from kbeval.data.answers import Answers


class Effect(OfSample):
    """Does the outcome rise or fall as this column grows?"""

    on: Field = required(Kind.NUMBER, "the column in question")
    given: tuple[Field, ...] = optional(Kind.ATTRIBUTES, "the columns to hold fixed")
    model: str = SHAPE
    margin: Amount = percentage(5, "the smallest change that matters, as a share of the mean")

    def measure(self, got: Answers) -> Measurement:
        import numpy as np

        from kbeval.testers.models.attributes import prepare
        from kbeval.testers.models.slope import describe, line, step

        data, on, model = self.holdout(got), self.on, self.model
        values = data.sample[on]
        fixed, notes = prepare(data.sample, self.given)
        if (missing := np.isnan(values)).any():
            share = np.average(missing, weights=data.weight)
            notes += (f"`{on.label}` is missing in {share:.1%} of rows, which are left out.",)

        if model == "tree":
            estimate, edge = step(data, on, values, fixed)
            contrast = f"Where {on.label} is above {edge:.10g}"
            details: dict[str, object] = {"model": model, "split": edge}
        else:
            estimate = line(data, on, values, fixed)
            contrast, details = f"From low to high {on.label}", {"model": model}
        held = ", with the given columns held fixed" if fixed else ""
        return Measurement(
            estimate,
            self.margin.value,
            unit=data.unit,
            summary=f"{contrast}, {describe(data, estimate)}{held}.",
            notes=notes,
            details=details,
            metric=f"{data.label} by {on.label}, as a share of its mean",
            relative=estimate,
        )
