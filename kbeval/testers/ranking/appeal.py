"""`appeal_order`: with position held fixed, are the items that people prefer put on top?

Half the lists teach two scores: what shoppers take, and what the ranker puts on top. On the other
half the outcome is regressed on both, beside an effect for each position. The estimate is the
slope on height of that fitted appeal. The ranker's score is there so that an error in the
shoppers' score, which matters only where it runs with the order, is corrected.
"""

from kbeval.data.log import Field, Log
from kbeval.model.charts import Plot
from kbeval.model.specs import Amount
from kbeval.model.text import join
from kbeval.testers.measurement import Doubt, Measurement, Unmeasurable
from kbeval.testers.ranking.columns import Columns, describe
from kbeval.testers.ranking.cross_checks import cross_checks
from kbeval.testers.ranking.curves import first_over_second, outcome_curve, score_curve
from kbeval.testers.ranking.fitted import fitted_slope, regress
from kbeval.testers.ranking.lists import Lists
from kbeval.testers.ranking.overlap import require_choice, require_overlap
from kbeval.testers.ranking.scores import LEAST_RELIABILITY, Scores, cross_fit
from kbeval.testers.ranking.shown import CUT_SHORT, Shown, read
from kbeval.testers.ranking.surfaces import steepness, stratify
from kbeval.testers.sampling import Floats

# With less, a weak ranker's estimate shrinks to zero along with its interval.
_LISTS_FOR_NONE, _EVENTS_FOR_NONE = 1_500, 400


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
    require_overlap(lists, columns)
    lists, surfaces = stratify(lists, columns, steepness)
    require_choice(lists.compared)

    scores = cross_fit(lists, columns, log.seed)
    both = scores.both
    if not both.shape[1]:
        reason = "nothing that is named foretells either the order or the outcome"
        raise Unmeasurable(reason, too_few=True)
    found = regress(lists, both)
    estimate = fitted_slope(found, lists, both, shown.units(lists))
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
        cross_checks=tuple(cross_checks(estimate, found, lists, scores, columns)),
        doubts=_doubts(shown, lists, columns, scores),
        notes=(*columns.refused, *columns.notes, *split),
        details={"reliability": scores.reliability},
        charts=() if lists.pooled else (_chart(shown.ranked(), appeal),),
    )


def _doubts(shown: Shown, lists: Lists, columns: Columns, scores: Scores) -> tuple[Doubt, ...]:
    doubts = []
    shortfall = max(_LISTS_FOR_NONE / len(lists.starts), _EVENTS_FOR_NONE / lists.events)
    if shortfall > 1:
        reason = (
            f"A weak ranker looks like none at all in under {_LISTS_FOR_NONE:,} lists or "
            f"{_EVENTS_FOR_NONE:,} outcomes."
        )
        doubts.append(Doubt("towards zero", reason, lifted_at=shortfall))
    elif scores.reliability < LEAST_RELIABILITY:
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
