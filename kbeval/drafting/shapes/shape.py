"""What is guessed about a raw export, before the rule base is chosen."""

from dataclasses import dataclass, field

from kbeval.drafting.plan import Remark
from kbeval.drafting.result import Guess
from kbeval.drafting.shapes.looking import Cut, unnest_line


@dataclass
class Shape:
    cut: Cut
    guesses: dict[str, Guess] = field(default_factory=dict)  # a total's `columns` is its text
    outcome_words: str = ""  # what the outcome would be called as a column
    called: dict[str, str] = field(default_factory=dict)  # the same for other columns
    remarks: list[Remark] = field(default_factory=list)
    questions: list[Remark] = field(default_factory=list)
    doubt: tuple[str, str] | None = None  # for `Plan.hold`, about the outcome
    spent: dict[str, str] = field(default_factory=dict)  # a column that the lines use -> how
    events: int = 0  # how many the outcome finds a row for

    def bind(self, role: str, columns: tuple[str, ...], reason: str, expression: str = "") -> None:
        self.guesses[role] = Guess(role, columns, reason, expression)

    def lines(self) -> list[Remark]:
        lines = []
        if self.cut.rows:
            reason = "The log holds several kinds of row, and these are judged."
            lines.append(Remark(reason, f"rows where {self.cut.rows}"))
        if self.cut.unnest:
            lines.append(Remark("A row for each element.", unnest_line(self.cut.unnest)))
        return lines
