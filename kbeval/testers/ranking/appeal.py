"""`appeal_order`: with position held fixed, are the items that people prefer put on top?

Half the lists teach two scores: what shoppers take, and what the ranker puts on top. On the other
half the outcome is regressed on both, beside an effect for each position. The estimate is the
slope on height of that fitted appeal. The ranker's score is there so that an error in the
shoppers' score, which matters only where it runs with the order, is corrected.
"""

from dataclasses import replace

import numpy as np

from kbeval.logs.log import Field, Log
from kbeval.model.charts import Plot
from kbeval.model.specs import Amount
from kbeval.model.text import join
from kbeval.testers.measurement import CrossCheck, Doubt, Estimate, Measurement, Unmeasurable
from kbeval.testers.ranking.choice import Fit, fit
from kbeval.testers.ranking.columns import Columns, describe
from kbeval.testers.ranking.curves import against_twice_as_deep, outcome_curve, score_curve
from kbeval.testers.ranking.lists import Lists
from kbeval.testers.ranking.scores import Scores, cross_fit
from kbeval.testers.ranking.shown import CUT_SHORT, Shown, read
from kbeval.testers.ranking.slopes import slope_on_height
from kbeval.testers.ranking.surfaces import steepness, stratify
from kbeval.testers.sampling import Floats

# With less, a weak ranker's estimate shrinks to zero along with its interval.
_LISTS_FOR_NONE, _EVENTS_FOR_NONE = 1_500, 400
_LEAST_RELIABILITY = 0.25
_LEAST_MOVEMENT = 0.03  # the share of the variance in height that is within items


def appeal_order(
    log: Log,
    *,
    of: Field,
    position: Field,
    list_: Field | None,
    user: Field | None,
    surface: Field | None,
    shuffled: Field | None,
    item: Field | None,
    attributes: tuple[Field, ...],
    margin: Amount,
) -> Measurement:
    if not list_:
        reason = "without a list id, the order within a list cannot be told from what differs between lists"
        raise Unmeasurable(reason, lacks=("list",))
    if not attributes and not item:
        raise Unmeasurable("no attribute of the items is named", lacks=("attributes",))
    shown = read(log, of, position, list_, user, surface, shuffled)
    lists = shown.ranked()
    columns = describe(shown, attributes, item)
    _require_overlap(lists, columns)
    lists, surfaces = stratify(lists, columns, steepness)

    scores = cross_fit(lists, columns, log.seed)
    if not scores.values.shape[1]:
        reason = "nothing that is named foretells either the order or the outcome"
        raise Unmeasurable(reason, too_few=True)
    rows = lists.compared
    compared = slice(None) if lists.pooled else lists.in_event_list
    terms = [*rows.relative(scores.values[compared]).T, *_depth_within_bands(rows)]
    found = fit(rows, terms, rows.cell)
    estimate = _slope(found, lists, scores.values, shown.units(lists))
    beside = lists.beside_event
    unselected = _slope(found, lists.take(beside), scores.values[beside], estimate.units)

    appeal = scores.values @ found.slopes[: scores.values.shape[1]]
    split = (f"Position bias was estimated separately by {join(surfaces)}.",) if surfaces else ()
    return Measurement(
        estimate,
        margin.value,
        unit=shown.unit,
        summary=(
            f"Position aside, an item is {against_twice_as_deep(estimate.value)} appealing than "
            "the one twice as far down."
        ),
        cross_checks=(
            CrossCheck(unselected, _SELECTED),
            *_unlearned(estimate, scores),
        ),
        doubts=_doubts(shown, lists, columns, scores),
        notes=(*columns.refused, *columns.notes, *split),
        details={"reliability": scores.reliability},
        charts=() if lists.pooled else (_chart(lists, appeal),),
    )


_SELECTED = (
    "Rows that were not taken give a different slope, as they do when lists without an outcome "
    "are left out of a log; values that either slope allows stay possible."
)


def _require_overlap(lists: Lists, columns: Columns) -> None:
    if columns.item is not None:
        item = columns.item[lists.row]
        height = lists.height
        rows = np.bincount(item)
        repeated = (rows[item] > 1) & (item > 0)
        moved = (height - (np.bincount(item, height) / np.maximum(rows, 1))[item])[repeated]
        if repeated.mean() > 0.5 and moved.var() <= _LEAST_MOVEMENT * height[repeated].var():
            raise Unmeasurable(_NO_OVERLAP)
    elif not columns.varying:
        if columns.refused:
            left_out = " ".join(columns.refused).rstrip(".")
            raise Unmeasurable(f"no attribute of the items can be used. {left_out}")
        raise Unmeasurable("no named attribute differs within a list", lacks=("attributes",))


_NO_OVERLAP = (
    "each item is nearly always in the same slot, so its appeal cannot be told from the slot's"
)


def _depth_within_bands(rows: Lists) -> list[Floats]:
    """Deep slots share an effect, so attention's fall within each group needs a term."""
    mean = np.bincount(rows.cell, rows.height) / np.bincount(rows.cell)
    depth = rows.height - mean[rows.cell]
    return [depth] if np.ptp(depth) > 1e-6 else []


def _slope(found: Fit, lists: Lists, scores: Floats, units: int) -> Estimate:
    """The fitted appeal's slope on height, with the errors of both the fit and the slopes."""
    clusters = max(lists.cluster.max(initial=0), found.lists.cluster.max()) + 1
    slopes, influence = slope_on_height(lists, scores, clusters)
    estimate = found.estimate(slopes, also=influence @ found.slopes[: len(slopes)])
    return replace(estimate, units=units)


def _unlearned(estimate: Estimate, scores: Scores) -> tuple[CrossCheck, ...]:
    """The estimate as it would be had the scores been learned without noise."""
    factor = 1 / max(scores.reliability, _LEAST_RELIABILITY)
    larger = replace(estimate, value=estimate.value * factor, error=estimate.error * factor)
    reason = "Appeal was learned only in part, so the true slope may be further from zero."
    return (CrossCheck(larger, reason),)


def _doubts(shown: Shown, lists: Lists, columns: Columns, scores: Scores) -> tuple[Doubt, ...]:
    doubts = []
    shortfall = max(_LISTS_FOR_NONE / len(lists.starts), _EVENTS_FOR_NONE / lists.events)
    if shortfall > 1:
        reason = (
            f"A weak ranker looks like none at all in under {_LISTS_FOR_NONE:,} lists or "
            f"{_EVENTS_FOR_NONE:,} outcomes."
        )
        doubts.append(Doubt("towards zero", reason, lifted_at=shortfall))
    elif scores.reliability < _LEAST_RELIABILITY:
        reason = (
            "Too little could be learned from the attributes to show that the order ignores appeal."
        )
        doubts.append(Doubt("towards zero", reason))
    if columns.refused:
        reason = "What the attributes that were left out add to the order is unknown."
        doubts.append(Doubt("towards zero", reason))
    if shown.cut_short:
        doubts.append(Doubt("downwards", f"The slope may be understated: {CUT_SHORT}."))
    return tuple(doubts)


def _chart(lists: Lists, appeal: Floats) -> Plot:
    return Plot(
        "Outcome by position, and the part that appeal explains",
        "Position",
        "Rate, top slot = 1",
        (outcome_curve(lists, "Outcome rate"), score_curve(lists, appeal, "From appeal alone")),
        "The gap between the lines is position bias, or appeal that the attributes do not show.",
    )
