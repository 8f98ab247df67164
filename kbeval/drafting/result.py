"""The result of `init`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from kbeval.model.intake import Intake
from kbeval.report.results import Result


@dataclass(frozen=True, slots=True)
class Guess:
    """The columns that seem to fill a role."""

    role: str
    columns: tuple[str, ...]
    reason: str
    expression: str = ""  # over its one column, where that cannot be bound as it is


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class Draft(Result):
    """A `.kb` file for one log, and the guesses that it is made of."""

    text: str
    rule_base: str
    guesses: tuple[Guess, ...]
    left_out: Mapping[str, str]  # column -> why
    questions: tuple[str, ...]  # what the user must settle before `judge` can decide
    intake: Intake

    def text_view(self) -> list[str]:
        return self.text.splitlines()

    def to_dict(self) -> dict[str, Any]:
        return {
            "rule_base": self.rule_base,
            "roles": {
                guess.role: {
                    "columns": list(guess.columns),
                    "expression": guess.expression or None,
                    "reason": guess.reason,
                }
                for guess in self.guesses
            },
            "left_out": dict(self.left_out),
            "questions": list(self.questions),
            "rows": self.intake.rows_used,
            "notes": list(self.intake.notes),
            "text": self.text,
        }

    def to_rows(self) -> list[dict[str, Any]]:
        used = [(name, g.role, g.reason) for g in self.guesses for name in g.columns]
        unused = [(name, None, reason) for name, reason in self.left_out.items()]
        return [dict(zip(("column", "role", "reason"), row, strict=True)) for row in used + unused]
