from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from kbeval.data.field import Field
from kbeval.model.roles import Kind
from kbeval.model.specs import Amount
from kbeval.stats.estimates import Estimate
from kbeval.testers.base.claims import Gap
from kbeval.testers.base.measurement import REPORTED_ALPHA, Measurement, Unmeasurable
from kbeval.testers.base.tester import optional, percentage, required
from kbeval.testers.models.fitting import SHAPE, OfSample

if TYPE_CHECKING:
    from kbeval.data.answers import Answers
    from kbeval.testers.models.attributes import Attribute
    from kbeval.testers.models.holdout import Holdout


class RankEffect(OfSample):
    """Do rows nearer the top sell more, and how much does rank add to a tree's lift?"""

    position: Field = required(Kind.POSITION, "where the row was shown, lowest on top")
    beside: tuple[Field, ...] = optional(
        Kind.ATTRIBUTES, "the columns of the trees that are reported"
    )
    model: str = SHAPE
    margin: Amount = percentage(10, "the smallest change that matters, as a share of the mean")

    def measure(self, got: Answers) -> Measurement:
        from kbeval.testers.models.attributes import prepare
        from kbeval.testers.models.slope import describe, line, step

        data, position, model = self.holdout(got), self.position, self.model
        height = -data.sample[position]
        regression = line(data, position, height).estimate
        estimate = step(data, position, height)[0].estimate if model == "tree" else regression
        found = Measurement(
            estimate,
            self.margin.value,
            unit=data.unit,
            summary=f"Nearer the top, {describe(data, estimate)}.",
            details={"model": model, "regression": _figures(regression)},
            metric=f"{data.label} nearer the top, as a share of its mean",
            relative=estimate,
            claim=Gap(f"as a share of its mean, {data.label} nearer the top is", "further down"),
        )
        with suppress(Unmeasurable):  # a log can be too small for trees and still show a direction
            found = _with_trees(found, data, position, prepare(data.sample, self.beside)[0])
        return found


def _with_trees(
    found: Measurement, data: Holdout, position: Field, attributes: list[Attribute]
) -> Measurement:
    """The paper's Model 2, without rank, against its Model 3."""
    from kbeval.stats.arrays import mid_ranks
    from kbeval.testers.models.attributes import Attribute
    from kbeval.testers.models.learners import learner
    from kbeval.testers.models.lift import gain, lift, lift_plot
    from kbeval.testers.models.slope import slope
    from kbeval.testers.models.splits import first_levels, first_split

    data.require_halves()
    trees = learner(data, "tree")
    without, with_rank = trees.fit(attributes, [*attributes, Attribute(position, data.sample)])
    before, after = lift(data, without.scores), lift(data, with_rank.scores)
    added = gain(data, before, after)
    chart = first_levels(trees, with_rank, "The tree with rank")

    low, high = added.interval(REPORTED_ALPHA)
    notes = [
        f"Rank takes a tree's held-out lift from {before.value:.3f} to {after.value:.3f}:"
        f" {added.value:+.3f}, with a 95% interval of {low:+.3f} to {high:+.3f}."
    ]
    if chart.root.children:
        sides = ", against ".join(f"{n.rate:.3g} where {n.test}" for n in chart.root.children)
        rate = "a rate under balanced priors" if data.binary else "a mean"
        notes.append(f"That tree's first split gives {rate} of {sides}.")
    details = {
        **found.details,
        "lift": after.value,
        "lift_without": before.value,
        "lift_gain": _figures(added),
        "first_split": first_split(with_rank, chart),
    }
    if attributes:
        with suppress(Unmeasurable):  # the attributes may fix the rank
            rows = data.held_out
            height = 2 * mid_ranks(-data.sample[position], data.weight)[rows]
            within = slope(data, rows, height, position.label, groups=[without.leaves])
            details["regression_within_leaves"] = _figures(within.estimate)
    lifts = {"With rank": after, **({"Without rank": before} if attributes else {})}
    return replace(
        found, notes=tuple(notes), details=details, charts=(lift_plot(data, lifts), chart)
    )


def _figures(estimate: Estimate) -> dict[str, object]:
    return {"estimate": estimate.value, "interval": estimate.interval(REPORTED_ALPHA)}
