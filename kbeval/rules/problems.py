"""Collects errors, so that one run reports several."""

import re
from types import TracebackType

from kbeval.model.errors import KbevalError, Problem
from kbeval.model.quoting import WORD
from kbeval.rules.limits import MOST_PROBLEMS
from kbeval.rules.lines import Line
from kbeval.rules.mistakes import refusal


class Problems:
    """Each `with problems:` block may raise one KbevalError, and the work goes on after it."""

    def __init__(self) -> None:
        self._found: dict[Problem, None] = {}
        # Names whose fault has been reported, or that a broken line may have declared.
        self.excused: set[str] = set()
        self.of_arguments = self  # where a tester's bad arguments go

    def __enter__(self) -> None: ...

    def __exit__(self, kind: object, raised: object, trace: TracebackType | None) -> bool:
        if isinstance(raised, KbevalError):
            self.add(raised)
        return isinstance(raised, KbevalError)

    def add(self, error: KbevalError) -> None:
        if len(self._found) > MOST_PROBLEMS:
            raise error  # the one below, on its way out
        self._found.update(dict.fromkeys(error.problems))
        if len(self._found) > MOST_PROBLEMS:
            first = self.in_order()[:MOST_PROBLEMS]
            raise KbevalError(*first, *refusal("too-many-errors").problems)

    def excuse(self, line: Line) -> None:
        found = re.findall(rf"`([^`]*+)`|({WORD})", line.text)
        self.excused.update(quoted or word for quoted, word in found)

    def __len__(self) -> int:
        return len(self._found)

    def raise_any(self) -> None:
        if self._found:
            raise KbevalError(*self.in_order())

    def in_order(self) -> list[Problem]:
        return sorted(self._found, key=lambda problem: problem.span[:3] if problem.span else ())
