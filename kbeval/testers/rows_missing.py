from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from kbeval.data.needs import Need, Rows
from kbeval.model.roles import Kind
from kbeval.testers.attention.arguments import Check
from kbeval.testers.base.measurement import Observation, observed
from kbeval.testers.base.tester import optional

if TYPE_CHECKING:
    from kbeval.data.answers import Answers

_MOST_SKIPPED = 0.1  # of rows; so many may be adverts that were not logged


class RowsMissing(Check):
    """Do the logged lists lack rows that were served, or would have been?"""

    whole_lists: str | None = optional(
        Kind.WORD, "true if lists are logged to their end", given="whole_lists"
    )

    def wanted(self) -> Mapping[str, Need]:
        needs = self.source_needs()
        if any(len(set(slots.rows)) > 1 for _, slots in self.listing.surfaces):
            ids = self.user, self.surface
            needs["rows"] = Rows((self.shuffled,), self.of, self.list_, ids, self.position)
        return needs

    def observe(self, got: Answers) -> Observation | None:
        from kbeval.testers.attention.sources import total

        skipped, rows = (
            total(got["lists"], "skipped"),
            sum(own["rows"].sum() for own in got["lists"].values()),
        )
        if skipped > _MOST_SKIPPED * (rows + skipped):
            found = f"Lists lack {skipped / (rows + skipped):.0%} of the slots between their rows."
        elif not (found := self._ending(got) if "rows" in got else ""):
            return None
        return observed(True, found, "Log every row that was served, taken or not.", refutes=True)

    def _ending(self, got: Answers) -> str:
        from kbeval.testers.ranking.served import read

        roles = self.of, self.position, self.list_, self.user, self.surface, self.shuffled
        served = read(got["rows"], *roles, self.whole_lists == "true")
        if served.cut_short:
            return "Lists end at or soon after the outcome."
        return "Who gets a list's next page is tied to the outcome." if served.paged else ""
