from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from kbeval.data.field import Field
from kbeval.model.charts import Plot
from kbeval.model.roles import Kind
from kbeval.model.text import join
from kbeval.testers.base.claims import Gap, gain_per_halving
from kbeval.testers.base.measurement import Doubt, Measurement, Unmeasurable
from kbeval.testers.base.tester import optional, required
from kbeval.testers.ranking.arguments import OfItems

if TYPE_CHECKING:
    from kbeval.data.answers import Answers

_UNBOUNDED = 1.5  # an error that only the prior holds in
_PARTLY_SHUFFLED = Doubt(
    "towards zero", "A slice that is partly ranked can show a difference, but not its absence."
)


class BeatsShuffle(OfItems):
    """Does the outcome fall more steeply in ranked lists than in shuffled ones?"""

    shuffled: Field = required(Kind.FLAG, "marks lists in random order")
    truly_shuffled: str | None = optional(
        Kind.WORD, "true if all of those are, from top to bottom", given="truly_shuffled"
    )

    def measure(self, got: Answers) -> Measurement:
        from kbeval.testers.ranking.curves import outcome_curve, per_halving
        from kbeval.testers.ranking.lists import first_effect

        served, found = self.served(got), self.slice(got)
        lists, traits = found.lists, found.traits
        doubted = found.balanced is False and self.truly_shuffled != "true"
        ranked, random = served.ranked(), served.lists.take(~served.lists.ranked)
        if doubted and found.top_only:
            lists, ranked, random = (x.take(x.slot <= found.depth) for x in (lists, ranked, random))
            served.require_events(ranked, "outcomes")
            served.require_events(random, "shuffled outcomes")

        rows = lists.compared
        terms = [rows.height * rows.ranked, rows.height]
        terms += [rows.ranked.astype(float)] if rows.pooled else []
        estimate = first_effect(rows, terms)

        if traits and estimate.error > _UNBOUNDED:
            raise Unmeasurable(
                f"shuffled and ranked lists differ in {join(traits)}, so there is no like to "
                "compare"
            )

        notes = [f"Lists were compared with those of the same {join(traits)}."] if traits else []
        if found.balanced is None:
            notes.append(
                "That the slice is shuffled, from top to bottom, was not checked: it takes a list "
                "id and attributes."
            )
        elif doubted:
            notes.append(
                f"The slice looks shuffled only down to slot {found.depth}, so the slots below "
                "were left out."
                if found.top_only
                else "Some lists marked as shuffled look ranked, which understates the difference "
                "and overstates position bias."
            )
        # Where the slice is still ranked, its fall holds the ranker's skill as well as attention.
        is_bias = not doubted or found.depth > 0
        name = "Shuffled lists: position bias alone" if is_bias else "Lists marked as shuffled"
        curve = outcome_curve(random, name)
        points = zip(curve.x, curve.y, curve.low, curve.high, strict=True) if is_bias else ()
        return Measurement(
            replace(estimate, units=served.units(lists)),
            self.margin.value,
            unit=served.unit,
            summary=(
                "Fitted over the slots, the lead of one over one twice as far down is "
                f"{per_halving(estimate.value)} as large in ranked lists as when shuffled."
            ),
            doubts=(_PARTLY_SHUFFLED,) * doubted,
            claim=Gap(
                f"a slot's lead in {self.of.label} over one twice as far down is",
                "in shuffled lists",
                scale=gain_per_halving,
            ),
            notes=(*notes, _bias_sentence(curve.x, curve.y)) if is_bias else tuple(notes),
            details={
                "balanced": found.balanced,
                "position_bias": [
                    {"position": slot, "attention": attention, "interval": (low, high)}
                    for slot, attention, low, high in points
                ],
            },
            charts=(
                Plot(
                    "Ranked against shuffled lists",
                    "Position",
                    "Rate, top slot = 1",
                    (outcome_curve(ranked, "Ranked lists"), curve),
                ),
            ),
        )


def _bias_sentence(slots: tuple[object, ...], attention: tuple[float, ...]) -> str:
    shares = [f"{share:.0%} at {slot:g}" for slot, share in zip(slots, attention, strict=True)]
    return f"Position bias, as attention against the top slot's: {', '.join(shares[1:10])}."
