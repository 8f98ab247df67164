"""What goes wrong with a user's input, as data: where, what was found, and what to do."""

from collections.abc import Iterable
from dataclasses import dataclass

from kbeval.model.spans import Span
from kbeval.model.text import printable, shortened

_QUOTED_WIDTH = 160


@dataclass(frozen=True, slots=True)
class Problem:
    code: str
    message: str
    span: Span | None = None
    hint: str = ""

    def describe(self, severity: str = "error") -> str:
        lines = [f"{severity}[{self.code}]: {self.message}"]
        if self.span:
            lines += _quote(self.span, self.hint)
        elif self.hint:
            lines.append(f"  {self.hint}")
        return "\n".join(printable(line) for line in lines)

    def to_dict(self) -> dict[str, object]:
        place = self.span.to_dict() if self.span else {}
        return {"code": self.code, "message": self.message, "hint": self.hint, **place}


class KbevalError(Exception):
    """Bad usage or input. The command line prints it and exits with 2."""

    def __init__(self, *problems: Problem) -> None:
        super().__init__(*problems)
        self.problems = problems

    def __str__(self) -> str:
        return "\n\n".join(problem.describe() for problem in self.problems)


def error(code: str, message: str, span: Span | None = None, hint: str = "") -> KbevalError:
    return KbevalError(Problem(code, message, span, hint))


def nearest(name: str, known: Iterable[str]) -> str | None:
    from difflib import get_close_matches

    folded = {option.casefold(): option for option in known}
    matches = get_close_matches(name.casefold(), folded, n=1)
    return folded[matches[0]] if matches else None


def suggest(name: str, known: Iterable[str], listed_as: str, most: int = 12) -> str:
    """The hint for a failed look-up: "did you mean `higher`? Its values are higher, lower."."""
    options = list(known)
    match = nearest(name, options)
    guess = f"did you mean `{match}`? " if match else ""
    listing = f"{listed_as} {shortened(options, most)}." if options else ""
    return (guess + listing).strip()


def _quote(span: Span, hint: str) -> list[str]:
    skipped = max(0, span.column - 1 - _QUOTED_WIDTH // 2)
    source = span.source[skipped : skipped + _QUOTED_WIDTH].replace("\t", " ")
    start = span.column - 1 - skipped
    indent = len(printable(source[:start]))
    marks = "^" * max(1, len(printable(source[start : start + span.width])))
    gutter = " " * len(str(span.line))
    return [
        f" --> {span.file}:{span.line}:{span.column}",
        f"{gutter} |",
        f"{span.line} | {source}",
        f"{gutter} | {' ' * indent}{marks} {hint}".rstrip(),
    ]
