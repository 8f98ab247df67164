"""The arguments and the need of every tester of an order."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from kbeval.data.field import Field
from kbeval.data.needs import Need, Rows
from kbeval.model.roles import Kind
from kbeval.model.specs import Amount
from kbeval.testers.base.tester import LIST, USER, Tester, optional, required

if TYPE_CHECKING:
    from kbeval.data.answers import Answers
    from kbeval.testers.ranking.served import Served


class OfLists(Tester):
    of: Field = required(Kind.OUTCOME, "the outcome: yes/no, a count or revenue")
    position: Field = required(Kind.POSITION, "the row's slot, lowest on top")
    list_: Field | None = LIST
    user: Field | None = USER
    surface: Field | None = optional(Kind.LABEL, "the device or page")
    shuffled: Field | None = optional(Kind.FLAG, "marks lists in random order")
    margin: Amount = optional(Kind.AMOUNT, "the smallest slope that matters", default=Amount(0.05))

    def indispensable(self) -> list[Field | None]:
        return [self.list_, *super().indispensable()]

    def needs(self) -> Mapping[str, Need]:
        ids = self.user, self.surface
        return {"rows": Rows(tuple(self.fields()), self.of, self.list_, ids, self.position)}

    def served(self, got: Answers) -> Served:
        from kbeval.testers.ranking.served import read

        roles = self.of, self.position, self.list_, self.user, self.surface, self.shuffled
        return read(got["rows"], *roles)


class OfItems(OfLists):
    item: Field | None = optional(Kind.LABEL, "the item's id")
    attributes: tuple[Field, ...] = optional(Kind.ATTRIBUTES, "of the item and of the shopper")
