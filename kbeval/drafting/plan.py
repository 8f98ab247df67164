"""The guesses about one log, as they are made."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from kbeval.drafting.columns import Profile, joined
from kbeval.drafting.result import Guess
from kbeval.model.quoting import spell


@dataclass(frozen=True)
class Remark:
    """A statement under its comment. One that starts with `#` is only offered."""

    comment: str
    statement: str = ""


@dataclass
class Plan:
    columns: list[Profile]
    rule_base: str = "ranking"
    purpose: str = ""
    lines: list[Remark] = field(default_factory=list)  # those that shape the rows
    is_credited: bool = False  # whether the outcome is a total of events
    guesses: dict[str, Guess] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)
    remarks: list[Remark] = field(default_factory=list)
    questions: list[Remark] = field(default_factory=list)
    held: dict[str, str] = field(default_factory=dict)  # role -> what to do before it is bound

    @property
    def free(self) -> list[Profile]:
        """The columns that have no role yet, and no reason to be left out."""
        # The user and the time that make up a list's id keep their own roles.
        guesses = [g for g in self.guesses.values() if g.role != "list" or len(g.columns) == 1]
        taken = {name for guess in guesses for name in guess.columns}
        return [c for c in self.columns if c.name not in taken and c.name not in self.left_out]

    def column(self, role: str) -> Profile | None:
        names = self.guesses[role].columns if role in self.guesses else ()
        found = [column for name in names for column in self.columns if column.name == name]
        return joined(*found) if found else None

    def bind(
        self, role: str, candidates: Iterable[Profile], reason: str, expression: str = ""
    ) -> None:
        """Gives the role to the first candidate, unless it is filled."""
        if role not in self.guesses and (best := next(iter(candidates), None)):
            self.guesses[role] = Guess(role, best.names, reason, expression)

    def hold(self, role: str, to_do: str, question: str) -> None:
        """Asks, and makes `judge` stop until it is answered, since going on could be wrong."""
        if not (guess := self.guesses.get(role)):
            self.questions.append(Remark(question))
            return
        source = guess.expression or ", ".join(map(spell, guess.columns))
        self.held.setdefault(role, to_do)
        self.questions.append(Remark(question, f"# column {role} = {source}"))

    def require(self, role: str, what: str) -> None:
        if role not in self.guesses:
            self.questions.append(Remark(f"Which column is {what}?", f"# column {role} = "))
