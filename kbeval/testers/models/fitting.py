"""The arguments and the need of every tester that fits models."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from kbeval.data.field import Field
from kbeval.data.needs import Need, Rows
from kbeval.model.roles import Kind
from kbeval.testers.base.tester import LIST, USER, Tester, optional, required

if TYPE_CHECKING:
    from kbeval.data.answers import Answers
    from kbeval.testers.models.holdout import Holdout

SHAPE = optional(
    Kind.WORD,
    "a straight trend (regression) or one step (tree)",
    default="regression",
    choices=("regression", "tree"),
)


class OfSample(Tester):
    of: Field = required(Kind.OUTCOME, "the outcome: yes or no, a count or an amount")
    user: Field | None = USER
    list_: Field | None = LIST

    def needs(self) -> Mapping[str, Need]:
        ids, position = (self.user, self.list_), next(self.fields(Kind.POSITION), None)
        return {"rows": Rows(tuple(self.fields()), self.of, ids=ids, position=position)}

    def holdout(self, got: Answers) -> Holdout:
        from kbeval.testers.models.holdout import holdout

        return holdout(got["rows"], self.of, self.user, self.list_)
