"""Causes, of which any number may hold. To the logic each is a condition that nobody can see."""

from dataclasses import replace
from functools import cached_property

from kbeval.logic.constraints import Among
from kbeval.logic.knowledge import Knowledge, knowledge_of
from kbeval.model.formulas import Scenario, Statement
from kbeval.model.rules import Condition, RuleBase, absence


def as_condition(leaf: Statement | Scenario) -> Statement:
    return Statement(leaf.name, True) if isinstance(leaf, Scenario) else leaf


class Causes:
    """A rule base with causes. Its answers are `leak` and `not leak`, for each of them."""

    def __init__(self, rules: RuleBase) -> None:
        self.rules = rules
        self.atoms = {
            answer: Among(cause, frozenset((value,)))
            for cause in rules.causes
            for answer, value in ((cause, True), (absence(cause), False))
        }

    @cached_property
    def knowledge(self) -> Knowledge:
        """Of the same rules, read with one scenario and a condition for each cause."""
        rules = self.rules
        flat = replace(
            rules,
            scenarios=(rules.name,),
            exclusive=True,
            conditions={**rules.conditions, **{cause: Condition(cause) for cause in rules.causes}},
            rules=tuple(rule.with_leaves(as_condition) for rule in rules.rules),
        )
        return knowledge_of(flat)[rules.name]

    def rival(self, answer: str) -> str:
        cause = self.atoms[answer].condition
        return absence(cause) if answer == cause else cause
