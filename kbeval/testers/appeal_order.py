from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from kbeval.data.needs import Need
from kbeval.model import vocabulary
from kbeval.model.charts import Plot
from kbeval.model.errors import error
from kbeval.model.quoting import quote
from kbeval.model.text import join
from kbeval.testers.base.claims import Gap, gain_per_halving
from kbeval.testers.base.measurement import Doubt, Measurement
from kbeval.testers.ranking.arguments import OfAppeal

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


class AppealOrder(OfAppeal):
    """With position held fixed, are the items that people prefer the ones put on top?

    Half the lists teach two scores: what shoppers take, and what the ranker puts on top. On the
    other half the outcome is regressed on both, beside an effect for each position. The estimate is
    the slope on height of that fitted appeal. The ranker's score is there so that an error in the
    shoppers' score, which matters only where it runs with the order, is corrected.
    """

    def needs(self) -> Mapping[str, Need]:
        self.require_items()
        return super().needs()

    def measure(self, got: Answers) -> Measurement:
        from kbeval.testers.ranking.cross_checks import cross_checks, lasting_doubts
        from kbeval.testers.ranking.curves import per_halving

        served = self.served(got)
        served.ranked()  # too small a log is declined before any question is asked
        features = self.features(got)
        self._ask_about_names(features)
        found = self.fitted(got)
        lists, surfaces, scores, estimate = (
            found.lists,
            found.surfaces,
            found.scores,
            found.estimate,
        )
        appeal = scores.both @ found.fit.slopes[: scores.both.shape[1]]
        split = (
            (f"Position bias was estimated separately by {join(surfaces)}.",) if surfaces else ()
        )
        stand_ins = (_STAND_INS,) if features.settled and not self.item else ()
        checks = tuple(cross_checks(estimate, found.fit, lists, scores, features))
        lasting = lasting_doubts(checks, self.margin.value)
        return Measurement(
            estimate,
            self.margin.value,
            unit=served.unit,
            summary=(
                f"Fitted with position held fixed, an item is {per_halving(estimate.value)} as "
                "appealing as one twice as far down."
            ),
            cross_checks=checks,
            claim=Gap(
                "apart from position, an item is",
                "one twice as far down",
                ("more appealing", "less appealing"),
                scale=gain_per_halving,
            ),
            doubts=(*_doubts(served, lists, scores), *lasting),
            notes=(*features.refused, *features.notes, *stand_ins, *split),
            details={"reliability": scores.reliability},
            charts=() if lists.pooled else (_chart(served.ranked(), appeal),),
        )

    def _ask_about_names(self, features: Features) -> None:
        """Its values can't tell such an attribute from a good score, so only the user can."""
        doubted = {
            feature.label: doubt
            for feature in features.varying
            if feature.label not in self.cleared and (doubt := self._doubt(feature, features))
        }
        if doubted:
            label, (seems, remedy) = min(doubted.items())
            answer = quote(",".join([*self.cleared, *sorted(doubted)]))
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


def _doubts(served: Served, lists: Lists, scores: Scores) -> tuple[Doubt, ...]:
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
