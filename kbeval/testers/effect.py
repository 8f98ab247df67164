from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from kbeval.data.field import Field
from kbeval.model.roles import Kind
from kbeval.model.specs import Amount
from kbeval.testers.base import joined
from kbeval.testers.base.claims import Plain
from kbeval.testers.base.measurement import CrossCheck, Measurement
from kbeval.testers.base.tester import optional, percentage, required
from kbeval.testers.models.fitting import SHAPE, OfSample

if TYPE_CHECKING:
    from kbeval.data.answers import Answers
    from kbeval.testers.models.slope import Slope


class Effect(OfSample):
    """Does the outcome rise or fall as this column grows?"""

    on: Field = required(Kind.NUMBER, "the column in question")
    given: tuple[Field, ...] = optional(Kind.ATTRIBUTES, "the columns to hold fixed")
    model: str = SHAPE
    margin: Amount = percentage(5, "the smallest change that matters, as a share of the mean")
    item: Field | None = optional(
        Kind.LABEL, "what was shown; intervals allow for it", role="item", reserved=False
    )
    over: Field | None = joined.OVER
    repeats: str = joined.REPEATS

    def indispensable(self) -> list[Field | None]:
        return [self.of]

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
            fit, edge = step(data, on, values, fixed)
            contrast = f"Where {on.label} is above {edge:.10g}"
            details: dict[str, object] = {"model": model, "split": edge}
        else:
            fit = line(data, on, values, fixed)
            contrast, details = f"From low to high {on.label}", {"model": model}
        estimate = fit.estimate
        held = ", with the given columns held fixed" if fixed else ""
        return Measurement(
            estimate,
            self.margin.value,
            unit=data.unit,
            summary=f"{contrast}, {describe(data, estimate)}{held}.",
            cross_checks=tuple(self._checks(fit)),
            notes=notes,
            details=details,
            metric=f"{data.label} by {on.label}, as a share of its mean",
            relative=estimate,
            claim=Plain(f"{contrast}, {data.label} differs by", f"of its mean{held}"),
        )

    def _checks(self, fit: Slope) -> Iterator[CrossCheck]:
        from kbeval.testers.models import groupings

        yield from groupings.by_unit(fit)
        if self.item:
            yield from groupings.by_item(fit, self.item)
        if self.over:
            yield from groupings.by_day(fit, self.over)
        if self.repeats == "shared":
            yield from groupings.by_value(fit, self.on, is_outcome=False)
            if not self.over:
                yield from groupings.by_value(fit, self.of, is_outcome=True)
