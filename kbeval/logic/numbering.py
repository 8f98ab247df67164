"""Statements as whole numbers, in the order in which conditions and values were declared."""

from collections.abc import Iterable

from kbeval.logic.constraints import Among
from kbeval.model.formulas import Statement
from kbeval.model.rules import RuleBase

Term = frozenset[int]  # statements that hold together
Edge = frozenset[int]  # statements of which a set needs one


class Numbering:
    def __init__(self, rules: RuleBase) -> None:
        self.statements: list[Statement] = []
        self.of_condition: dict[str, range] = {}
        for name, condition in rules.conditions.items():
            first = len(self.statements)
            self.statements += [Statement(name, value) for value in condition.values]
            self.of_condition[name] = range(first, len(self.statements))
        # For each statement, all those of its condition.
        self.siblings = [numbers for numbers in self.of_condition.values() for _ in numbers]

    def against(self, atom: Among) -> list[int]:
        """The statements that contradict an atomic constraint."""
        numbers = self.of_condition[atom.condition]
        return [n for n in numbers if self.statements[n].value not in atom.values]

    def atom(self, number: int) -> Among:
        statement = self.statements[number]
        return Among(statement.condition, frozenset((statement.value,)))

    def named(self, numbers: Iterable[int]) -> tuple[Statement, ...]:
        return tuple(map(self.statements.__getitem__, numbers))
