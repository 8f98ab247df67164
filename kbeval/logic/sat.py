"""Constraints as clauses for PySAT, with a bound on the work of each question."""

import threading
import weakref
from collections import deque
from collections.abc import Iterable, Sequence
from itertools import count
from typing import Any

from kbeval.logic.constraints import Among, Constraint, Gate, conjuncts
from kbeval.model.errors import KbevalError, error
from kbeval.model.formulas import Value
from kbeval.model.rules import RuleBase

MOST_CONFLICTS = 200_000  # for one question, so that hard rules give an error and not a hang
MOST_SOLVERS = 128  # alive at once; each reserves 4 MB, however few its clauses


class _Started(threading.local):
    def __init__(self) -> None:
        self.latest: deque[weakref.ref[Sat]] = deque()


_STARTED = _Started()


def too_hard(why: str) -> KbevalError:
    hint = "Split the rule base, or use fewer rules with `or`."
    return error("too-hard", f"the rules are too entangled: {why}", hint=hint)


class Sat:
    """Questions are lists of literals to assume, so one solver answers many."""

    def __init__(self, rules: RuleBase) -> None:
        self._rules = rules
        self._solver: Any = None
        self.clauses: list[Sequence[int]] = []
        self._numbers = count(1)
        self._statements: dict[str, dict[Value, int]] = {}
        self._literals: dict[Constraint, int] = {}

    def fresh(self) -> int:
        return next(self._numbers)

    def add(self, clause: Sequence[int]) -> None:
        self.clauses.append(clause)
        if self._solver is not None:
            self._solver.add_clause(clause)

    def require(self, constraint: Constraint, unless: Sequence[int] = ()) -> None:
        """The constraint holds, or else one of the literals does."""
        for part in conjuncts(constraint):
            options = part.parts if isinstance(part, Gate) and not part.every else (part,)
            self.add([*unless, *map(self.literal, options)])

    def at_most(self, literals: Sequence[int], most: int) -> None:
        from pysat.card import CardEnc

        top = self.fresh()
        counter = CardEnc.atmost(list(literals), min(most, len(literals)), top_id=top)
        self._numbers = count(max(top, counter.nv) + 1)
        for clause in counter.clauses:
            self.add(clause)

    def literal(self, constraint: Constraint) -> int:
        """A literal that implies the constraint."""
        if constraint in self._literals:
            return self._literals[constraint]
        if isinstance(constraint, Among):
            options = self._values(constraint.condition)
            allowed = [options[value] for value in options if value in constraint.values]
            literal = allowed[0] if len(allowed) == 1 else self.fresh()
            self.add([-literal, *allowed])
        else:
            literal = self.fresh()
            self.require(constraint, unless=[-literal])
        self._literals[constraint] = literal
        return literal

    def holds(self, assumed: Iterable[int] = ()) -> bool:
        if self._solver is None:
            self._start()
        self._solver.conf_budget(MOST_CONFLICTS)
        # Without `expect_interrupt`, PySAT turns Ctrl-C into an error of its own.
        answer: bool | None = self._solver.solve_limited(list(assumed), expect_interrupt=True)
        if answer is None:
            raise too_hard(f"no answer after {MOST_CONFLICTS:,} dead ends")
        return answer

    def prefer(self, literals: Sequence[int]) -> None:
        """Where the next model has a choice, it takes these."""
        if self._solver is None:
            self._start()
        self._solver.set_phases(literals)

    def each_holds(self, literals: Sequence[int], assumed: Sequence[int]) -> set[int]:
        """The literals that can hold, each on its own. One model answers for many."""
        if not self.holds(assumed):
            return set()
        seen = self.true_literals()
        for literal in literals:
            if literal not in seen:
                self.prefer([other for other in literals if other not in seen])
                if self.holds([*assumed, literal]):
                    seen |= self.true_literals()
        return seen.intersection(literals)

    def core(self) -> set[int]:
        """After a no: assumed literals that are enough for it."""
        return set(self._solver.get_core() or ())

    def true_literals(self) -> set[int]:
        """After a yes: the literals that hold."""
        return set(self._solver.get_model())

    def witness(self) -> dict[str, Value]:
        """After a yes: a value for each condition that has been mentioned."""
        true = self.true_literals()
        return {
            name: next(value for value, literal in options.items() if literal in true)
            for name, options in self._statements.items()
        }

    def _start(self) -> None:
        """Stops the oldest solver, which starts again from its clauses if it is asked again."""
        from pysat.solvers import Minisat22

        latest = _STARTED.latest
        if len(latest) >= MOST_SOLVERS and (oldest := latest.popleft()()):
            oldest._solver = None
        latest.append(weakref.ref(self))
        self._solver = Minisat22(bootstrap_with=self.clauses)

    def _values(self, name: str) -> dict[Value, int]:
        if name not in self._statements:
            values = self._rules.conditions[name].values
            literals = self._exactly_one(len(values))
            self._statements[name] = dict(zip(values, literals, strict=True))
        return self._statements[name]

    def _exactly_one(self, size: int) -> list[int]:
        """A ladder, whose clauses grow in step with the values, where pairs would square."""
        earlier = self.fresh()
        if size == 2:
            self.add([earlier, -earlier])  # so that the solver knows of it
            return [earlier, -earlier]
        literals = [earlier]
        for _ in range(size - 1):
            this, so_far = self.fresh(), self.fresh()
            for clause in ([-earlier, -this], [-earlier, so_far], [-this, so_far]):
                self.add(clause)
            literals.append(this)
            earlier = so_far
        self.add(literals)
        return literals
