"""The lightest model of clauses that keep growing, by PySAT's RC2."""

from collections.abc import Mapping, Sequence

from pysat.examples.rc2 import RC2
from pysat.formula import WCNF

from kbeval.logic.limits import OutOfWork


class Optimiser(RC2):  # type: ignore[misc]
    """A model weighs what its true literals do. Clauses may be added to the list between calls."""

    def __init__(
        self, clauses: Sequence[Sequence[int]], weights: Mapping[int, int], conflicts: int
    ) -> None:
        formula = WCNF()
        formula.extend(clauses)
        formula.extend([[-literal] for literal in weights], weights=list(weights.values()))
        super().__init__(formula, solver="m22")
        self.oracle.conf_budget(conflicts)  # for all calls together
        self._clauses, self._known, self._first = clauses, len(clauses), formula.nv

    def lightest(self) -> set[int] | None:
        """Its literals of the first clauses. Raises OutOfWork once the conflicts are spent."""
        for clause in self._clauses[self._known :]:
            self.add_clause(clause)
        self._known = len(self._clauses)
        # `compute` would spend most of the time on renumbering variables that were added since.
        return set((self.oracle.get_model() or ())[: self._first]) if self.compute_() else None

    def get_core(self) -> None:
        if self.oracle.get_status() is None:  # which RC2 would take for "no model"
            raise OutOfWork
        super().get_core()
