"""Collects errors, so that one run reports several."""

from types import TracebackType

from kbeval.language.limits import MOST_PROBLEMS
from kbeval.language.mistakes import refusal
from kbeval.model.errors import KbevalError, Problem


class Problems:
    """Each `with problems:` block may raise one KbevalError, and the work goes on after it."""

    def __init__(self) -> None:
        self._found: dict[Problem, None] = {}
        # Names whose fault has been reported, or that a broken line may have declared.
        self.excused: set[str] = set()

    def __bool__(self) -> bool:
        return bool(self._found)

    def __enter__(self) -> None: ...

    def __exit__(self, kind: object, raised: object, trace: TracebackType | None) -> bool:
        if not isinstance(raised, KbevalError) or len(self._found) > MOST_PROBLEMS:
            return False
        self.add(raised)
        return True

    def add(self, error: KbevalError) -> None:
        self._found.update(dict.fromkeys(error.problems))
        if len(self._found) > MOST_PROBLEMS:
            shown = self._in_order()[:MOST_PROBLEMS]
            raise KbevalError(*shown, *refusal("too-many-errors").problems)

    def raise_any(self) -> None:
        if self._found:
            raise KbevalError(*self._in_order())

    def _in_order(self) -> list[Problem]:
        return sorted(self._found, key=lambda problem: problem.span[:3] if problem.span else ())
