from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from kbeval.data.needs import Need
from kbeval.model.text import join
from kbeval.testers.attention.arguments import Sourced
from kbeval.testers.base.claims import Move
from kbeval.testers.base.measurement import CrossCheck, Measurement, Unmeasurable
from kbeval.testers.ranking.arguments import OfAppeal

if TYPE_CHECKING:
    from kbeval.data.answers import Answers


class OrderWorth(Sourced, OfAppeal):
    """How much more of the outcome does the live order bring than a shuffle of the same rows?

    That is its headline. Its value goes by the slope of appeal, with attention taken out.
    """

    def needs(self) -> Mapping[str, Need]:
        from kbeval.testers.attention.moves import count_shuffle

        needs = {**self.source_needs(self.source), "moves": self.sweep(count_shuffle)}
        return {**needs, **OfAppeal.needs(self)} if self.attributes or self.item else needs

    def measure(self, got: Answers) -> Measurement:
        from kbeval.stats.reordering import Moves, slope_of_appeal
        from kbeval.testers.attention import describing, openings, sources
        from kbeval.testers.attention.change import BLIND, change
        from kbeval.testers.ranking.curves import per_halving

        sources.require_lists(got)
        if self.source == "slice" and "rows" in got and (traits := self.slice(got).traits):
            raise Unmeasurable(f"shuffled and ranked lists differ in {join(traits)}")
        laid_out, curves = sources.surfaces(self, got), sources.curves_from(self.source, self, got)
        moves = {name: Moves(**got["moves"][name]) for name in curves}
        found = change(moves, curves, got["lists"], self)
        lists = sources.total(got["lists"], "lists")
        worth, checks = found.over(lists, -1, _over_the_shuffle)
        details, charts, notes = describing.described(self.source, curves, laid_out, got["lists"])
        more, hints = openings.openings(self, got, curves) if "rows" in got else ({}, ())
        parts = [(moves[name].events, curves[name], laid_out[name].depths) for name in curves]
        slope = replace(slope_of_appeal(parts), units=lists)
        undamped = replace(slope, value=slope.value / (1 - BLIND))
        return Measurement(
            slope,
            self.margin.value,
            unit="list",
            summary=(
                f"Against a shuffle of the same rows, the live order changes `{self.of.label}` by "
                f"{worth.back(worth.value):+.1%}, going by {sources.NAMES[self.source]}. An item "
                f"is {per_halving(slope.value)} as appealing as one twice as far down."
            ),
            cross_checks=(CrossCheck(undamped, "Blind clicks on the top would hide some appeal."),),
            notes=(
                *found.notes,
                *hints,
                *describing.pinned_notes(laid_out, "its attention is read off its neighbours'"),
                *notes,
            ),
            details=details | more | {"displaced": found.displaced},
            charts=charts,
            headline=Measurement(
                worth,
                0,
                cross_checks=checks,
                metric=self.of.label,
                relative=worth,
                claim=Move("the live order", self.of.label, "a shuffle of the same rows"),
            ),
        )


def _over_the_shuffle(lost: float) -> float:
    """From the share of the live outcome that a shuffle would lose."""
    return lost / (1 - lost) if lost < 1 else float("inf")
