"""What the testers of an interleaved log share: which ranker's team each row is on."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Self

from kbeval.data.field import Field
from kbeval.data.needs import Totals
from kbeval.data.terms import Term
from kbeval.model.roles import Kind
from kbeval.testers.base import metrics
from kbeval.testers.base.tester import LIST, USER, Tester, optional, required
from kbeval.testers.experiments.arms import Arms, find_arms

if TYPE_CHECKING:
    from kbeval.data.answers import Answers


class OfTeams(Tester):
    of: Field = metrics.OF
    team: Field = required(Kind.LABEL, "the ranker that picked the row; blank for neither")
    control: str | None = optional(Kind.WORD, "the live ranker's team")
    shared: str | None = optional(Kind.WORD, "values of `team` that credit no ranker")
    user: Field | None = USER
    list_: Field | None = LIST

    teams: Arms

    @property
    def ids(self) -> tuple[Field | None, ...]:
        return self.user, self.list_

    def indispensable(self) -> list[Field | None]:
        return [self.of]

    def survey(self) -> Mapping[str, Totals]:
        return {"teams": metrics.labels(self.team)}

    def informed(self, surveyed: Answers) -> Mapping[str | None, Self]:
        labels = metrics.read_labels(surveyed["teams"], self.team)
        words = {word.strip().casefold() for word in (self.shared or "").split(",")}
        neither = [text for text in labels if text.casefold() in words and text != self.control]
        found = find_arms(self.team, labels, self.control, None, ",".join(neither), False)
        return {teams.pair[1]: self.replaced(teams=teams) for teams in found}

    def by_team(self, value: Term) -> tuple[Term, Term]:
        """A unit's total of it on the live ranker's rows, and on the candidate's."""
        live, new = (value.only(self.teams.holds(team)).total() for team in self.teams.pair)
        return live, new
