"""The arguments and the need of every tester of an order."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Mapping
from typing import TYPE_CHECKING

from kbeval.data.field import Field
from kbeval.data.needs import Need, Rows
from kbeval.model.formulas import BOOLEAN
from kbeval.model.roles import Kind
from kbeval.model.specs import Amount
from kbeval.testers.base.measurement import Observation, Unmeasurable, observed
from kbeval.testers.base.tester import LIST, USER, Tester, optional, required

if TYPE_CHECKING:
    from kbeval.data.answers import Answers
    from kbeval.testers.ranking.appeal import FittedAppeal
    from kbeval.testers.ranking.features import Features
    from kbeval.testers.ranking.served import Served
    from kbeval.testers.ranking.slices import Slice


class OfLists(Tester):
    of: Field = required(Kind.OUTCOME, "the outcome: yes/no, a count or revenue")
    position: Field = required(Kind.POSITION, "the row's slot, lowest on top")
    list_: Field | None = LIST
    user: Field | None = USER
    surface: Field | None = optional(Kind.LABEL, "the device or page")
    shuffled: Field | None = optional(Kind.FLAG, "marks lists in random order")
    margin: Amount = optional(Kind.AMOUNT, "the smallest slope that matters", default=Amount(0.05))
    whole_lists: str | None = optional(
        Kind.WORD, "true if every row that was served is logged", given="whole_lists"
    )

    def indispensable(self) -> list[Field | None]:
        return [self.list_, *self.fields(Kind.OUTCOME, Kind.POSITION, Kind.FLAG)]

    def needs(self) -> Mapping[str, Need]:
        ids = self.user, self.surface
        return {"rows": Rows(tuple(self.fields()), self.of, self.list_, ids, self.position)}

    def served(self, got: Answers) -> Served:
        from kbeval.testers.ranking.served import read

        roles = self.of, self.position, self.list_, self.user, self.surface, self.shuffled
        return read(got["rows"], *roles, self.whole_lists == "true")


class OfItems(OfLists):
    item: Field | None = optional(Kind.LABEL, "the item's id")
    attributes: tuple[Field, ...] = optional(Kind.ATTRIBUTES, "of the item and of the shopper")
    known_before: str | None = optional(
        Kind.WORD, "attributes that only look like a response or past clicks, with commas between"
    )

    @property
    def cleared(self) -> tuple[str, ...]:
        return tuple(filter(None, map(str.strip, (self.known_before or "").split(","))))

    def features(self, got: Answers) -> Features:
        from kbeval.testers.ranking.features import describe

        return describe(self.served(got), self.attributes, self.item, self.cleared)

    def slice(self, got: Answers) -> Slice:
        from kbeval.testers.ranking.slices import examine

        return examine(self.served(got), self.features(got), self.list_ is not None)


class OfAppeal(OfItems):
    time: Field | None = optional(Kind.TIME, "when the list was shown")

    def require_items(self) -> None:
        if not self.list_:
            reason = (
                "without a list id, order within lists cannot be told from differences between them"
            )
            raise Unmeasurable(reason, lacks=("list",))
        if not self.attributes and not self.item:
            raise Unmeasurable("no attribute of the items is named", lacks=("attributes",))

    def fitted(self, got: Answers) -> FittedAppeal:
        from kbeval.testers.ranking.appeal import fit_appeal

        return fit_appeal(self.served(got), self.features(got), self.time)


class Check(OfLists):
    """A sign that a log misleads. It is false where the tester that it guards has no reading."""

    values = BOOLEAN

    @abstractmethod
    def applies(self) -> bool: ...

    @abstractmethod
    def observe(self, got: Answers) -> Observation | None:
        """None if the log shows no such sign."""

    def needs(self) -> Mapping[str, Need]:
        return super().needs() if self.applies() else {}

    def measure(self, got: Answers) -> Observation:
        try:
            found = self.observe(got) if self.applies() else None
        except Unmeasurable:
            found = None
        return found or observed(False, "The log shows no sign of it.")


class AppealCheck(Check, OfAppeal):
    def applies(self) -> bool:
        return bool(self.list_ and (self.attributes or self.item))


class SliceCheck(Check, OfItems):
    def applies(self) -> bool:
        return self.shuffled is not None
