from __future__ import annotations

from typing import TYPE_CHECKING

from kbeval.testers.base.measurement import Observation, observed
from kbeval.testers.ranking.arguments import AppealCheck

if TYPE_CHECKING:
    from kbeval.data.answers import Answers

_ALPHA = 0.02  # about what a run leaves for `appeal_order`


class NeedsHindsight(AppealCheck):
    """Does the order's appeal rest on single items, learned from lists that may have come later?"""

    def observe(self, got: Answers) -> Observation | None:
        from kbeval.testers.base.measurement import Measurement
        from kbeval.testers.ranking.fitted import fitted_slope, regress

        found = self.fitted(got)
        lists, scores = found.lists, found.scores.without_hindsight
        if scores is None:
            return None
        if scores.shape[1]:
            cluster, units = lists.compared.cluster, found.estimate.units
            other = fitted_slope(regress(lists, scores), cluster, lists, scores, units)
            with_items, without = (
                set(Measurement(estimate, self.margin.value).possible(_ALPHA)[0])
                for estimate in (found.estimate, other)
            )
            if without <= with_items:
                return None
        return observed(
            True,
            "appeal_order rests on what was learned of single items, and no `time` says which "
            "lists came first. A ranker that learns from clicks looks good that way, even if it "
            "is not.",
            "Log and bind a column for `time`: when each list was shown.",
        )
