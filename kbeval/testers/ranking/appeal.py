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
from kbeval.testers.ranking.choice import Fit, attention, fit
from kbeval.testers.ranking.columns import Columns, describe
from kbeval.testers.ranking.curves import first_over_second, outcome_curve, score_curve
from kbeval.testers.ranking.lists import Lists, dense
from kbeval.testers.ranking.scores import Scores, cross_fit
from kbeval.testers.ranking.shown import CUT_SHORT, Shown, read
from kbeval.testers.ranking.slopes import slope_on_height
from kbeval.testers.ranking.surfaces import steepness, stratify
from kbeval.testers.sampling import Codes, Floats

# With less, a weak ranker's estimate shrinks to zero along with its interval.
_LISTS_FOR_NONE, _EVENTS_FOR_NONE = 1_500, 400
_LEAST_RELIABILITY = 0.25
_MOST_STABILITY = 0.97
_FEWEST_SURPRISES = 10

_SELECTED = (
    "Rows that were not taken give another slope, as they do when lists without an outcome are "
    "left out of a log. What either slope allows stays possible."
)
_UNLEARNED = "Appeal was learned only in part, so the true slope may be further from zero."
_SETTLED = (
    "Items keep their usual positions, which an attribute such as past sales would reflect. Going "
    "by those positions alone gives another slope. What either slope allows stays possible."
)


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
        reason = (
            "without a list id, order within lists cannot be told from differences between them"
        )
        raise Unmeasurable(reason, lacks=("list",))
    if not attributes and not item:
        raise Unmeasurable("no attribute of the items is named", lacks=("attributes",))
    shown = read(log, of, position, list_, user, surface, shuffled)
    lists = shown.ranked()
    columns = describe(shown, attributes, item)
    _require_overlap(columns)
    lists, surfaces = stratify(lists, columns, steepness)
    _require_choice(lists.compared)

    scores = cross_fit(lists, columns, log.seed)
    both = np.hstack([scores.appeal, scores.order])
    if not both.shape[1]:
        reason = "nothing that is named foretells either the order or the outcome"
        raise Unmeasurable(reason, too_few=True)
    found = _regress(lists, both)
    estimate = _slope(found, lists, both, shown.units(lists))
    beside = lists.beside_event
    checks = [
        CrossCheck(_slope(found, lists.take(beside), both[beside], estimate.units), _SELECTED),
        CrossCheck(_without_noise(estimate, scores.reliability), _UNLEARNED),
    ]
    if columns.settled and columns.item is not None and scores.order.shape[1]:
        by_order = _by_order_alone(lists, scores.order, columns.item, estimate.units)
        checks += [CrossCheck(other, _SETTLED) for other in by_order]

    appeal = both @ found.slopes[: both.shape[1]]
    split = (f"Position bias was estimated separately by {join(surfaces)}.",) if surfaces else ()
    return Measurement(
        estimate,
        margin.value,
        unit=shown.unit,
        summary=(
            f"Position aside, the item in slot 1 is about {first_over_second(estimate.value)} as "
            "appealing as the one in slot 2."
        ),
        cross_checks=tuple(checks),
        doubts=_doubts(shown, lists, columns, scores),
        notes=(*columns.refused, *columns.notes, *split),
        details={"reliability": scores.reliability},
        charts=() if lists.pooled else (_chart(shown.ranked(), appeal),),
    )


def _require_overlap(columns: Columns) -> None:
    if columns.stability > _MOST_STABILITY:
        raise Unmeasurable(
            "each item is nearly always in one slot, so its appeal cannot be told from the slot's"
        )
    if columns.item is None and not columns.varying:
        if columns.refused:
            left_out = " ".join(columns.refused).rstrip(".")
            raise Unmeasurable(f"no attribute of the items can be used. {left_out}")
        raise Unmeasurable("no named attribute differs within a list", lacks=("attributes",))


def _require_choice(rows: Lists) -> None:
    """Appeal is learned from the outcomes that position alone does not foretell."""
    residual = attention(rows).residual[rows.outcome > 0]
    if np.count_nonzero(residual > 0.2 * rows.outcome[rows.outcome > 0]) < _FEWEST_SURPRISES:
        raise Unmeasurable("position alone foretells the outcome, which leaves no sign of appeal")


def _regress(lists: Lists, scores: Floats) -> Fit:
    rows = lists.compared
    terms = [*rows.relative(scores if lists.pooled else scores[lists.in_event_list]).T]
    # Deep slots share an effect, so attention's fall within each group of them needs a term.
    depth = rows.height - (np.bincount(rows.cell, rows.height) / np.bincount(rows.cell))[rows.cell]
    return fit(rows, [*terms, depth] if np.ptp(depth) > 1e-6 else terms, rows.cell)


def _slope(found: Fit, lists: Lists, scores: Floats, units: int) -> Estimate:
    """The fitted appeal's slope on height, with the errors of both the fit and the slopes."""
    clusters = max(lists.cluster.max(initial=0), found.lists.cluster.max()) + 1
    slopes, influence = slope_on_height(lists, scores, clusters)
    estimate = found.estimate(slopes, also=influence @ found.slopes[: len(slopes)])
    return replace(estimate, units=units)


def _by_order_alone(lists: Lists, order: Floats, items: Codes, units: int) -> list[Estimate]:
    """From the ranker's score alone, with errors by user and then by item and slot.

    Where the same item fills the same slot again and again, more lists only repeat one comparison.
    """
    found = _regress(lists, order)
    placing = dense(items[lists.row] * (lists.band.max() + 1) + lists.band)
    rows = replace(found.lists, cluster=placing if lists.pooled else placing[lists.in_event_list])
    return [
        _slope(found, lists, order, units),
        _slope(replace(found, lists=rows), replace(lists, cluster=placing), order, units),
    ]


def _without_noise(estimate: Estimate, reliability: float) -> Estimate:
    """Noise in a learned score shrinks the estimate by about its reliability."""
    factor = 1 / max(reliability, _LEAST_RELIABILITY)
    return replace(estimate, value=estimate.value * factor, error=estimate.error * factor)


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
