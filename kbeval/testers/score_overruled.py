from __future__ import annotations

from typing import TYPE_CHECKING

from kbeval.data.field import Field
from kbeval.model.roles import Kind
from kbeval.testers.base.measurement import Observation, observed
from kbeval.testers.base.tester import optional
from kbeval.testers.may_be_reranked import IN_ORDER
from kbeval.testers.ranking.arguments import AppealCheck

if TYPE_CHECKING:
    from kbeval.data.answers import Answers

_MOST_REVERSED = 0.01  # of the pairs of rows in a list


class ScoreOverruled(AppealCheck):
    """Does something that is not logged move rows out of the order of the live ranker's score?"""

    score: Field | None = optional(Kind.NUMBER, "the live ranker's score", if_bound=True)

    def applies(self) -> bool:
        return self.score is not None and super().applies()

    def observe(self, got: Answers) -> Observation | None:
        from kbeval.testers.ranking.lists import share_in_order, share_reversed

        assert self.score
        lists = self.served(got).ranked()
        share = share_reversed(lists, got["rows"][self.score][lists.row])
        # A score that only runs the other way still holds all that sets the order.
        if not _MOST_REVERSED < share < 1 - _MOST_REVERSED:
            return None
        if self.item or any(f.label != self.score.label for f in self.features(got).varying):
            found = self.fitted(got)
            if share_in_order(found.lists, found.scores.order.sum(axis=1)) >= IN_ORDER:
                return None
        return observed(
            True,
            f"{share:.0%} of the pairs in a list are against the order of `{self.score.label}`, "
            "and no other attribute explains it.",
            "Log what moves the rows after the score, or bind `score` to the final one.",
            refutes=True,
        )
