"""The case study's test of rank: its direction, and what it adds to a tree of the attributes."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from kbeval.data.log import Field, Log
from kbeval.model.specs import Amount
from kbeval.testers.attributes import Attribute, mid_ranks, prepare
from kbeval.testers.effect import describe, step, trend
from kbeval.testers.learners import learner
from kbeval.testers.lift import gain, lift, lift_plot
from kbeval.testers.measurement import Estimate, Measurement, Unmeasurable
from kbeval.testers.slope import slope
from kbeval.testers.splits import first_levels, first_split
from kbeval.testers.study import Study, study

# Of the figures that are only reported. They rule nothing out, so they take none of the run's.
_ALPHA = 0.05


def rank_effect(
    log: Log,
    *,
    of: Field,
    position: Field,
    beside: Sequence[Field],
    model: str,
    margin: Amount,
    user: Field | None,
    list_: Field | None,
) -> Measurement:
    data = study(log, of, user, list_)
    height = -data.sample[position]
    regression = trend(data, position, height)
    estimate = step(data, position, height)[0] if model == "tree" else regression
    found = Measurement(
        estimate,
        margin.value,
        unit=data.unit,
        summary=f"Nearer the top, {describe(data, estimate)}.",
        details={"model": model, "regression": _figures(regression)},
    )
    with suppress(Unmeasurable):  # a log can be too small for trees and still show a direction
        found = _with_trees(found, data, position, prepare(data.sample, beside)[0])
    return found


def _with_trees(
    found: Measurement, data: Study, position: Field, attributes: list[Attribute]
) -> Measurement:
    """The paper's Model 2, without rank, against its Model 3."""
    data.require_halves()
    trees = learner(data, "tree")
    without, with_rank = trees.fit(attributes, [*attributes, Attribute(position, data.sample)])
    before, after = lift(data, without.scores), lift(data, with_rank.scores)
    added = gain(data, before, after)
    chart = first_levels(trees, with_rank, "The tree with rank")

    low, high = added.interval(_ALPHA)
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
            details["regression_within_leaves"] = _figures(within)
    lifts = {"With rank": after, **({"Without rank": before} if attributes else {})}
    return replace(
        found, notes=tuple(notes), details=details, charts=(lift_plot(data, lifts), chart)
    )


def _figures(estimate: Estimate) -> dict[str, object]:
    return {"estimate": estimate.value, "interval": estimate.interval(_ALPHA)}
