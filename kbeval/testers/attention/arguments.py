"""The arguments, the survey and the needs of every tester that rests on attention."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Hashable, Mapping
from typing import TYPE_CHECKING, Any, Self

from kbeval.data.field import Field
from kbeval.data.needs import MOST_LABELS, Need, Sweep
from kbeval.data.terms import ONE, column, number
from kbeval.model.errors import error
from kbeval.model.formulas import BOOLEAN
from kbeval.model.roles import Kind
from kbeval.model.specs import Amount
from kbeval.testers.base.measurement import Observation, Unmeasurable, observed
from kbeval.testers.base.tester import LIST, USER, Tester, optional, percentage, required

if TYPE_CHECKING:
    from kbeval.data.answers import Answers
    from kbeval.testers.attention.shown import Listing

# Each source of attention, and the arguments without which there is none.
SOURCES = {
    "curve": ("attention",),
    "ties": ("score",),
    "slice": ("shuffled",),
    "repeats": ("query", "item"),
}
_AMOUNTS_UNDER = 0.25  # of rows with an outcome; with more, large values may be counts


class Attentive(Tester):
    of: Field = required(Kind.OUTCOME, "the outcome: yes/no, a count or revenue")
    position: Field = required(Kind.POSITION, "the row's slot, lowest on top")
    list_: Field | None = LIST
    user: Field | None = USER
    surface: Field | None = optional(Kind.LABEL, "the device or page", role="surface")
    shuffled: Field | None = optional(Kind.FLAG, "marks lists in random order", role="shuffled")
    score: Field | None = optional(
        Kind.NUMBER, "the live ranker's score", if_bound=True, by_name_with="candidate"
    )
    query: Field | None = optional(
        Kind.LABEL, "what was asked", if_bound=True, by_name_with="candidate"
    )
    item: Field | None = optional(Kind.LABEL, "the item's id", role="item")
    attention: str | None = optional(Kind.WORD, "your own curve, which --attention fills")
    ties_are_chance: str | None = optional(
        Kind.WORD, "true to use near ties whatever the log shows", given="ties_are_chance"
    )
    listing: Listing

    @property
    def by_list(self) -> bool:
        """Whether it looks at whole lists, which takes a sort of every row."""
        return True

    def lacking(self, source: str) -> tuple[str, ...]:
        return tuple(name for name in SOURCES[source] if not self.argument(name))

    def indispensable(self) -> list[Field | None]:
        return [self.list_, self.of, self.position, self.shuffled]

    def survey(self) -> Mapping[str, Need]:
        from kbeval.testers.attention.slots import count_order, count_positions

        if self.by_list and not self.list_:
            raise Unmeasurable("it takes a list id", lacks=("list",))
        outcome, place = number(self.of), (self.position,)
        sums = ONE, number(outcome > 0), number(outcome.equals(1)), number(outcome < 0)
        needs = {
            "positions": Sweep(
                count_positions, (self.position, sums), (), (), place, *place, self.surface, sums
            )
        }
        if self.score and self.list_ and self.by_list:
            fields = self.position, self.score, self.shuffled
            needs["order"] = Sweep(
                count_order, fields, fields, (), (self.list_,), *place, self.surface, sliced=True
            )
        return needs

    def informed(self, surveyed: Answers) -> Mapping[str | None, Self]:
        from kbeval.testers.attention.shown import Listing
        from kbeval.testers.attention.slots import lay_out

        positions = surveyed["positions"]
        if not positions:
            raise Unmeasurable(f"there are over {MOST_LABELS} surfaces")
        counts = [each for own in positions.values() for each in own.values()]
        rows, events, ones, below = map(sum, zip(*counts, strict=True))
        if below:
            raise Unmeasurable(
                f"`{self.of.label}` has negative values, and rates need none below 0"
            )
        surfaces = lay_out(positions, surveyed.get("order", {}))
        if all(len(slots) < 2 for _, slots in surfaces):
            raise Unmeasurable(f"`{self.position.label}` does not vary")
        amounts = bool(ones < events / 2 and events < _AMOUNTS_UNDER * rows)
        roles = self.of, self.position, self.list_, self.user, self.shuffled
        return {None: self.replaced(listing=Listing(*roles, surfaces, amounts))}

    def sweep(self, totals: Callable[..., Any], *arguments: Hashable, ids: Any = ()) -> Sweep:
        """Of the lists. The fields among the arguments are numbers, but for those in `ids`."""
        assert self.list_
        numbers = (each for each in arguments if isinstance(each, Field) and each not in ids)
        return Sweep(
            totals,
            (self.listing, *arguments),
            (self.of, self.shuffled, *numbers),
            (self.list_, self.user, *ids),
            (self.list_,),
            self.position,
            self.surface,
        )

    def source_needs(self, *sources: str) -> dict[str, Need]:
        """Each under its source's name, beside the lists' own totals."""
        from kbeval.testers.attention import shown, swaps, ties

        needs: dict[str, Need] = {"lists": self.sweep(shown.count_lists)} if self.by_list else {}
        if "ties" in sources:
            named = self.item or self.query
            needs["ties"] = self.sweep(ties.count_ties, self.score, named, ids=(named,))
        if "slice" in sources:
            needs["slice"] = self.sweep(swaps.count_slice)
        if "repeats" in sources:
            assert self.query
            assert self.item
            known = number(column(self.query).known() & column(self.item).known())
            taken = number(number(self.of) > 0) if self.listing.amounts else number(self.of)
            pair, sums = (self.query, self.item), (known, known * taken)
            arguments = self.listing, *pair, *sums
            needs["repeats"] = Sweep(
                swaps.count_repeats, arguments, (), pair, pair, self.position, self.surface, sums
            )
        return needs


class Sourced(Attentive):
    """It estimates the change that some moves make, by one source of attention."""

    lists_with_outcome: Amount | None = optional(
        Kind.AMOUNT, "the share of served lists with an outcome, if the log kept mainly those"
    )
    most_stopping: Amount | None = optional(
        Kind.AMOUNT, "the most that may stop, of the shoppers who take a row"
    )
    source: str = required(Kind.WORD, "of attention", choices=tuple(SOURCES))

    def survey(self) -> Mapping[str, Need]:
        if lacks := self.lacking(self.source):
            raise Unmeasurable("their source of attention is not given", lacks=lacks)
        return super().survey()


class Ordered(Attentive):
    """It knows of other orders of the same rows."""

    candidate: tuple[Field, ...] = optional(Kind.ATTRIBUTES, "other rankers' scores")
    candidate_position: tuple[Field, ...] = optional(Kind.ATTRIBUTES, "or their positions")
    judged: tuple[Field, int]  # the candidate, and 1 for a score or -1 for a position

    @property
    def candidates(self) -> list[tuple[Field, int]]:
        return [*((f, 1) for f in self.candidate), *((f, -1) for f in self.candidate_position)]

    def moves_need(self) -> dict[str, Need]:
        from kbeval.testers.attention.moves import count_candidate

        return {"moves": self.sweep(count_candidate, *self.judged)}

    def for_each_candidate(self) -> Mapping[str | None, Self]:
        return {each[0].label: self.replaced(judged=each) for each in self.candidates}


class Compared(Ordered):
    """It judges each candidate as an arm."""

    margin: Amount = percentage(1, "the smallest change that matters, as a share of the outcome")

    def survey(self) -> Mapping[str, Need]:
        if not self.candidates:
            raise Unmeasurable("the log has no `candidate` column", lacks=("candidate",))
        for field, _ in self.candidates:
            if not field.is_numeric:
                hint = "A candidate is a column of scores or of positions."
                raise error("not-a-number", f"`{field.label}` does not hold numbers", hint=hint)
        return super().survey()

    def informed(self, surveyed: Answers) -> Mapping[str | None, Self]:
        return super().informed(surveyed)[None].for_each_candidate()


class Check(Ordered):
    """A sign that a source of attention misleads. It is false where there is no such source."""

    values = BOOLEAN

    def applies(self) -> bool:
        return any(not self.lacking(source) for source in SOURCES) or bool(self.candidates)

    @abstractmethod
    def wanted(self) -> Mapping[str, Need]: ...

    @abstractmethod
    def observe(self, got: Answers) -> Observation | None:
        """None if the log shows no such sign."""

    def survey(self) -> Mapping[str, Need]:
        return super().survey() if self.list_ and self.applies() else {}

    def informed(self, surveyed: Answers) -> Mapping[str | None, Self]:
        try:
            return super().informed(surveyed) if surveyed else {None: self}
        except Unmeasurable:  # as is then every estimate that it guards
            return {None: self}

    def needs(self) -> Mapping[str, Need]:
        return self.wanted() if hasattr(self, "listing") else {}

    def measure(self, got: Answers) -> Observation:
        try:
            found = self.observe(got) if got else None
        except Unmeasurable:
            found = None
        return found or observed(False, "The log shows no sign of it.")
