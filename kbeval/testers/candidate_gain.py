from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from kbeval.data.needs import Need
from kbeval.testers.attention.arguments import Compared, Sourced
from kbeval.testers.base.claims import Move
from kbeval.testers.base.measurement import Measurement

if TYPE_CHECKING:
    from kbeval.data.answers import Answers


class CandidateGain(Sourced, Compared):
    """Would the same rows bring more of the outcome in a candidate's order?

    Each outcome is multiplied by the attention of its row's new slot over that of its old one.
    """

    def needs(self) -> Mapping[str, Need]:
        return {**self.source_needs(self.source), **self.moves_need()}

    def measure(self, got: Answers) -> Measurement:
        from kbeval.testers.attention import candidates, describing, sources
        from kbeval.testers.attention.change import change

        sources.require_lists(got)
        candidate, laid_out = self.judged[0], sources.surfaces(self, got)
        moves = candidates.moves_of(got["moves"], *self.judged)
        curves = sources.curves_from(self.source, self, got)
        found = change(moves, curves, got["lists"], self)
        details, charts, notes = describing.described(self.source, curves, laid_out, got["lists"])
        estimate, checks = found.over(sources.total(got["moves"], "lists"))
        return Measurement(
            estimate,
            self.margin.value,
            unit="list",
            summary=(
                f"In the order of `{candidate.label}`, the same rows would change "
                f"`{self.of.label}` by {estimate.value:+.1%}, going by "
                f"{sources.NAMES[self.source]}."
            ),
            cross_checks=checks,
            notes=(
                *found.notes,
                *candidates.coverage_notes(got["moves"], got["lists"], candidate),
                *describing.pinned_notes(laid_out, "those rows stay where they are"),
                *notes,
            ),
            details=details | {"displaced": found.displaced},
            charts=charts,
            metric=self.of.label,
            relative=estimate,
            claim=Move(f"the order of `{candidate.label}`", self.of.label, "the live order", True),
        )
