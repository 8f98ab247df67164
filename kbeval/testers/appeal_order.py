from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from kbeval.data.needs import Need
from kbeval.model import vocabulary
from kbeval.model.charts import Plot
from kbeval.model.errors import error
from kbeval.model.quoting import quote
from kbeval.model.roles import Kind
from kbeval.model.text import join
from kbeval.testers.base.measurement import Doubt, Measurement, Unmeasurable
from kbeval.testers.base.tester import optional
from kbeval.testers.ranking.arguments import OfItems

if TYPE_CHECKING:
    from kbeval.data.answers import Answers
    from kbeval.stats.arrays import Floats
    from kbeval.testers.ranking.features import Feature, Features
    from kbeval.testers.ranking.lists import Lists
    from kbeval.testers.ranking.scores import Scores
    from kbeval.testers.ranking.served import Served

# With less, a weak ranker's estimate shrinks to zero along with its interval.
_LISTS_FOR_NONE, _EVENTS_FOR_NONE = 1_500, 400
_PINNED = 0.9  # of an attribute's variance; items that explain this much allow for it
_STAND_INS = "Rows that agree on their attributes were taken for one item; bind `item` to be sure."


class AppealOrder(OfItems):
    """With position held fixed, are the items that people prefer the ones put on top?

    Half the lists teach two scores: what shoppers take, and what the ranker puts on top. On the
    other half the outcome is regressed on both, beside an effect for each position. The estimate is
    the slope on height of that fitted appeal. The ranker's score is there so that an error in the
    shoppers' score, which matters only where it runs with the order, is corrected.
    """

    known_before: str | None = optional(
        Kind.WORD, "attributes to use although their names say otherwise, with commas between"
    )

    def needs(self) -> Mapping[str, Need]:
        if not self.list_:
            reason = (
                "without a list id, order within lists cannot be told from differences between them"
            )
            raise Unmeasurable(reason, lacks=("list",))
        if not self.attributes and not self.item:
            raise Unmeasurable("no attribute of the items is named", lacks=("attributes",))
        return super().needs()

    def measure(self, got: Answers) -> Measurement:
        from kbeval.testers.ranking.cross_checks import cross_checks
        from kbeval.testers.ranking.curves import first_over_second
        from kbeval.testers.ranking.features import describe
        from kbeval.testers.ranking.fitted import fitted_slope, regress
        from kbeval.testers.ranking.overlap import require_choice, require_overlap
        from kbeval.testers.ranking.scores import cross_fit
        from kbeval.testers.ranking.surfaces import steepness, stratify

        served = self.served(got)
        lists = served.ranked()
        features = describe(served, self.attributes, self.item)
        self._ask_about_names(features)
        require_overlap(lists, features)
        lists, surfaces = stratify(lists, features, steepness)
        require_choice(lists.compared)

        scores = cross_fit(lists, features, served.sample.seed)
        both = scores.both
        if not both.shape[1]:
            reason = "nothing that is named foretells either the order or the outcome"
            raise Unmeasurable(reason, too_few=True)
        found = regress(lists, both)
        estimate = fitted_slope(found, lists.compared.cluster, lists, both, served.units(lists))
        appeal = both @ found.slopes[: both.shape[1]]
        split = (
            (f"Position bias was estimated separately by {join(surfaces)}.",) if surfaces else ()
        )
        stand_ins = (_STAND_INS,) if features.settled and not self.item else ()
        return Measurement(
            estimate,
            self.margin.value,
            unit=served.unit,
            summary=(
                f"Position aside, the item in slot 1 is about {first_over_second(estimate.value)} "
                "as appealing as the one in slot 2."
            ),
            cross_checks=tuple(cross_checks(estimate, found, lists, scores, features)),
            doubts=_doubts(served, lists, features, scores),
            notes=(*features.refused, *features.notes, *stand_ins, *split),
            details={"reliability": scores.reliability},
            charts=() if lists.pooled else (_chart(served.ranked(), appeal),),
        )

    def _ask_about_names(self, features: Features) -> None:
        """Its values can't tell such an attribute from a good score, so only the user can."""
        cleared = [name.strip() for name in (self.known_before or "").split(",")]
        doubted = {
            feature.label: doubt
            for feature in features.varying
            if feature.label not in cleared and (doubt := self._doubt(feature, features))
        }
        if doubted:
            label, (seems, remedy) = min(doubted.items())
            answer = quote(",".join([*filter(None, cleared), *sorted(doubted)]))
            hint = f"If it does, {remedy}. If not, say so: set known_before = {answer}"
            raise error("unclear-attribute", f"`{label}` is named as if it {seems}", hint=hint)

    def _doubt(self, feature: Feature, features: Features) -> tuple[str, str] | None:
        from kbeval.testers.ranking.features import explained

        if vocabulary.LOOKING.search(feature.label):
            return "records how the shopper responded", "take it out of the attributes"
        words = vocabulary.words_of(feature.label)
        if self.item or not words & vocabulary.PAST_ENGAGEMENT or words & vocabulary.FORECAST:
            return None
        items, rank = features.item, feature.rank
        if rank is None or (items is not None and explained(items, rank.astype(float)) > _PINNED):
            return None
        return "counts past engagement, which carries past positions", "bind `item`"


def _doubts(served: Served, lists: Lists, features: Features, scores: Scores) -> tuple[Doubt, ...]:
    from kbeval.testers.ranking.scores import LEAST_RELIABILITY
    from kbeval.testers.ranking.served import CUT_SHORT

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
    if features.refused:
        reason = "What the attributes that were left out add to the order is unknown."
        doubts.append(Doubt("towards zero", reason))
    if served.cut_short:
        doubts.append(Doubt("downwards", f"The slope may be understated: {CUT_SHORT}."))
    return tuple(doubts)


def _chart(lists: Lists, appeal: Floats) -> Plot:
    from kbeval.testers.ranking.curves import outcome_curve, score_curve

    return Plot(
        "Outcome by position, and the part that appeal explains",
        "Position",
        "Rate, top slot = 1",
        (outcome_curve(lists, "Outcome rate"), score_curve(lists, appeal, "From appeal alone")),
        "The gap between the lines is position bias, or appeal that the attributes do not show.",
    )
