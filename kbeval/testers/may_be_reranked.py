from __future__ import annotations

from typing import TYPE_CHECKING

from kbeval.testers.base.measurement import Observation, observed
from kbeval.testers.ranking.arguments import AppealCheck

if TYPE_CHECKING:
    from kbeval.data.answers import Answers

# Of the pairs of rows in a list. Chance gives a half. A score, with a second stage that has half
# its say, gives this many; a score that is learned back from its inputs gives a few more.
IN_ORDER = 0.85


class MayBeReranked(AppealCheck):
    """Do the attributes look reversed, while much of the order follows something else?

    Of two items in one slot, the one with the lower score was lifted by the rest. If the rest is a
    good re-ranker, that item is the better one, and a harmless score looks harmful.
    """

    def observe(self, got: Answers) -> Observation | None:
        from kbeval.testers.ranking.lists import share_in_order

        found = self.fitted(got)
        if found.estimate.value >= -self.margin.value or not found.scores.follows:
            return None
        share = share_in_order(found.lists, found.scores.order.sum(axis=1))
        if share >= IN_ORDER:
            return None
        summary = (
            f"The attributes put only {share:.0%} of the pairs in a list in the order shown. If a "
            "re-ranker or a rule decides the rest, a good order can look reversed."
        )
        return observed(True, summary)
