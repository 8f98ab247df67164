from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from kbeval.data.field import Field
from kbeval.model.charts import Chart
from kbeval.model.formulas import BOOLEAN
from kbeval.model.roles import Kind
from kbeval.model.specs import Amount
from kbeval.model.text import join
from kbeval.stats.estimates import Estimate
from kbeval.testers.base.measurement import CrossCheck, Doubt, Measurement, Unmeasurable
from kbeval.testers.base.tester import optional, percentage, required
from kbeval.testers.models.fitting import OfSample

if TYPE_CHECKING:
    from kbeval.data.answers import Answers
    from kbeval.testers.models.attributes import Attribute
    from kbeval.testers.models.holdout import Holdout

# What a learner needs in the training half before its finding nothing says anything.
_EVENTS_TO_DENY = 1_000
_EVENTS_A_COLUMN = 50
_EVENTS_A_CATEGORY = 2
# A gain this many errors above the margin is not in doubt at any usual alpha.
_CLEAR = 5


class Predicts(OfSample):
    """Does adding these columns predict unseen rows better?"""

    values = BOOLEAN
    on: tuple[Field, ...] = required(Kind.ATTRIBUTES, "the columns in question")
    given: tuple[Field, ...] = optional(Kind.ATTRIBUTES, "the columns to improve on")
    beside: tuple[Field, ...] = optional(
        Kind.ATTRIBUTES, "columns that they may work through; `false` must hold beside these too"
    )
    position: Field | None = optional(Kind.POSITION, "the row's slot, to find rows logged twice")
    model: str = optional(
        Kind.WORD, "the learner", default="tree", choices=("tree", "boosting", "regression")
    )
    margin: Amount = percentage(2, "the smallest gain in lift that matters")

    def measure(self, got: Answers) -> Measurement:
        from kbeval.testers.models.attributes import prepare
        from kbeval.testers.models.learners import learner
        from kbeval.testers.models.lift import gain, lift, lift_plot
        from kbeval.testers.models.splits import first_levels, first_split

        data, model = self.holdout(got), self.model
        data.require_halves()
        added, notes = prepare(data.sample, self.on)
        if not added:
            raise Unmeasurable(f"no column is left to predict from. {' '.join(notes)}".rstrip(". "))
        base, base_notes = prepare(data.sample, self.given)

        models = learner(data, model)
        fits = models.fit(base, [*base, *added])
        before, after = (lift(data, fit.scores) for fit in fits)
        estimate = gain(data, before, after)

        names = _named(self.on)
        lifts = {f"With {names}": after, **({"Without": before} if base else {})}
        charts: list[Chart] = [lift_plot(data, lifts)]
        details: dict[str, object] = {
            "model": model,
            "lift": after.value,
            "lift_without": before.value,
        }
        if model == "tree":
            charts.append(tree := first_levels(models, fits[1], f"The tree with {names}"))
            details["first_split"] = first_split(fits[1], tree)
        found = Measurement(
            estimate,
            self.margin.value,
            values=(True, False, False),
            unit=data.unit,
            summary=f"With {names}, held-out lift goes from {before.value:.3f} to "
            f"{after.value:.3f}.",
            notes=(*notes, *base_notes),
            details=details,
            charts=tuple(charts),
        )
        return _guard_denial(found, data, added, base, self.beside)


def _named(fields: Sequence[Field]) -> str:
    labels = [field.label for field in fields]
    return join(labels if len(labels) <= 3 else [*labels[:2], f"{len(labels) - 2} more"])


def _guard_denial(
    found: Measurement,
    data: Holdout,
    added: list[Attribute],
    base: list[Attribute],
    beside: Sequence[Field],
) -> Measurement:
    """A learner may miss what is there. `false` needs a large log, and boosting to agree."""
    from kbeval.testers.models.attributes import prepare

    if found.estimate.value - _CLEAR * found.estimate.error > found.margin:
        return found
    events = data.events(data.training)
    needed = max(
        _EVENTS_TO_DENY,
        _EVENTS_A_COLUMN * len({attribute.field for attribute in (*added, *base)}),
        _EVENTS_A_CATEGORY * max(attribute.levels for attribute in added),
    )
    if events < needed:
        reason = (
            f"The model learned from {events:,} events. It takes about {needed:,} before finding"
            " no gain shows that there is none."
        )
        return replace(found, doubts=(Doubt("downwards", reason, lifted_at=needed / events),))
    checks = [CrossCheck(_boosted_gain(data, added, base), "Boosting leaves room for a gain.")]
    if others := prepare(data.sample, beside)[0]:
        reason = f"They may matter together with {_named(beside)}."
        checks.append(CrossCheck(_boosted_gain(data, added, [*base, *others]), reason))
    return replace(found, cross_checks=tuple(checks))


def _boosted_gain(data: Holdout, added: list[Attribute], base: list[Attribute]) -> Estimate:
    """More columns cannot truly hurt, so a loss is overfitting and counts as no gain."""
    from kbeval.testers.models.learners import learner
    from kbeval.testers.models.lift import gain, lift

    fits = learner(data, "boosting").fit(base, [*base, *added])
    estimate = gain(data, *(lift(data, fit.scores) for fit in fits))
    return replace(estimate, value=max(estimate.value, 0))
