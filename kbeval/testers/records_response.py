from __future__ import annotations

from typing import TYPE_CHECKING

from kbeval.model.quoting import quote
from kbeval.model.text import join
from kbeval.testers.base.measurement import Observation, observed
from kbeval.testers.ranking.arguments import AppealCheck

if TYPE_CHECKING:
    from kbeval.data.answers import Answers


class RecordsResponse(AppealCheck):
    """Does an attribute that is in use follow the shopper's attention, as time in view does?"""

    def observe(self, got: Answers) -> Observation | None:
        if not (traces := self.features(got).traces):
            return None
        self.fitted(got)  # where appeal cannot be measured, nothing rests on them
        answer = quote(",".join([*self.cleared, *traces]))
        summary = (
            f"The better values of {join(f'`{label}`' for label in traces)} lean to the top, but "
            "not among the rows that were taken. That is the mark of a response, such as time in "
            "view. Take it out of the attributes or, if it was known before the list was shown, "
            f"say so: set known_before = {answer}"
        )
        return observed(True, summary, refutes=True)
