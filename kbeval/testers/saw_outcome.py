from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Self

from kbeval.data.needs import Need
from kbeval.testers.attention.arguments import Check
from kbeval.testers.base.measurement import Observation, observed

if TYPE_CHECKING:
    from kbeval.data.answers import Answers


class SawOutcome(Check):
    """Does a candidate's score know what was taken, as it would if it was trained on this log?"""

    def applies(self) -> bool:
        return bool(self.candidates) and all(field.is_numeric for field, _ in self.candidates)

    def informed(self, surveyed: Answers) -> Mapping[str | None, Self]:
        informed = super().informed(surveyed)
        return informed[None].for_each_candidate() or informed

    def wanted(self) -> Mapping[str, Need]:
        from kbeval.testers.attention.hindsight import count_balance

        if not self.score or self.judged[1] < 0:
            return self.source_needs() | self.moves_need()
        balance = self.sweep(count_balance, self.score, self.judged[0])
        return self.source_needs("ties") | self.moves_need() | {"balance": balance}

    def observe(self, got: Answers) -> Observation | None:
        from kbeval.testers.attention import hindsight
        from kbeval.testers.attention.unfair import why_unfair

        # Where something else sorted the ties, the upper row may well be the better one.
        fair = "balance" in got and (self.ties_are_chance == "true" or not why_unfair(got["ties"]))
        if hindsight.too_good(got["moves"]):
            sign = "puts nearly every row that was taken on top, from however far down"
        elif fair and hindsight.favours_the_seen(got["balance"], got["lists"]):
            sign = "favours the upper of two near ties, which is only seen more"
        else:
            return None
        return observed(
            True,
            f"`{self.judged[0].label}` {sign}, as if it knew the outcome.",
            "Score the rows with a model that was trained on earlier lists only.",
            refutes=True,
        )
