from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from kbeval.data.field import Field
from kbeval.model.charts import Plot
from kbeval.model.roles import Kind
from kbeval.model.text import join
from kbeval.testers.base.measurement import Doubt, Measurement, Unmeasurable
from kbeval.testers.base.tester import required
from kbeval.testers.ranking.arguments import OfItems

if TYPE_CHECKING:
    from kbeval.data.answers import Answers
    from kbeval.testers.ranking.features import Features
    from kbeval.testers.ranking.lists import Lists

_UNBOUNDED = 1.5  # an error that only the prior holds in
_UNBALANCED = 2.33  # standard errors; a true shuffle passes 99 times in 100


class BeatsShuffle(OfItems):
    """Does the outcome fall more steeply in ranked lists than in shuffled ones?"""

    shuffled: Field = required(Kind.FLAG, "marks lists in random order")

    def measure(self, got: Answers) -> Measurement:
        from kbeval.testers.ranking.curves import first_over_second, outcome_curve
        from kbeval.testers.ranking.features import describe
        from kbeval.testers.ranking.lists import first_effect
        from kbeval.testers.ranking.surfaces import assignment, stratify

        served = self.served(got)
        if served.lists.ranked.all():
            raise Unmeasurable("no list is marked as shuffled", lacks=("shuffled",))
        ranked, random = served.ranked(), served.lists.take(~served.lists.ranked)
        served.require_events(random, "shuffled outcomes")
        features = describe(served, self.attributes, self.item)
        # A slice that was drawn from one kind of traffic is compared with that kind only.
        lists, traits = stratify(served.lists, features, assignment)

        rows = lists.compared
        terms = [rows.height * rows.ranked, rows.height]
        terms += [rows.ranked.astype(float)] if rows.pooled else []
        estimate = first_effect(rows, terms)

        if traits and estimate.error > _UNBOUNDED:
            raise Unmeasurable(
                f"shuffled and ranked lists differ in {join(traits)}, so there is no like to "
                "compare"
            )

        imbalance = _imbalance(ranked, random, features) if self.list_ else None
        notes = [f"Lists were compared with those of the same {join(traits)}."] if traits else []
        doubts = []
        if imbalance is None:
            notes.append(
                "That the slice is shuffled was not checked: it takes a list id and attributes."
            )
        elif imbalance > _UNBALANCED:
            notes.append(
                "Some lists marked as shuffled look ranked, which understates the difference."
            )
            doubts.append(
                Doubt("towards zero", "So the slice can show a difference, but not its absence.")
            )
        lead = first_over_second(estimate.value)
        bias = outcome_curve(random, "Shuffled lists: position bias alone")
        return Measurement(
            replace(estimate, units=served.units(lists)),
            self.margin.value,
            unit=served.unit,
            summary=f"Slot 1's lead over slot 2 is {lead} as large in ranked lists as when "
            "shuffled.",
            doubts=tuple(doubts),
            notes=(*notes, _bias_sentence(bias.x, bias.y)),
            details={
                "balanced": None if imbalance is None else imbalance <= _UNBALANCED,
                "position_bias": [
                    {"position": slot, "attention": attention, "interval": (low, high)}
                    for slot, attention, low, high in zip(
                        bias.x, bias.y, bias.low, bias.high, strict=True
                    )
                ],
            },
            charts=(
                Plot(
                    "Ranked against shuffled lists",
                    "Position",
                    "Rate, top slot = 1",
                    (outcome_curve(ranked, "Ranked lists"), bias),
                ),
            ),
        )


def _imbalance(ranked: Lists, random: Lists, features: Features) -> float | None:
    """In standard errors, how far the shuffled lists follow what the ranker puts on top."""
    from kbeval.testers.ranking.learning import Height, learn
    from kbeval.testers.ranking.lists import errors_above_flat

    if not features.varying and features.item is None:
        return None
    rows = random.take(random.beside_event) if random.in_event_list.all() else random
    score = learn(Height(ranked), features, rows.row).sum(axis=0)
    return errors_above_flat(rows, score)


def _bias_sentence(slots: tuple[object, ...], attention: tuple[float, ...]) -> str:
    shares = [f"{share:.0%} at {slot:g}" for slot, share in zip(slots, attention, strict=True)]
    return f"Position bias, as attention against the top slot's: {', '.join(shares[1:10])}."
