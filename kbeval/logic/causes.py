"""Causes, of which any number may hold. To the logic each is a condition that nobody can see."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from kbeval.logic.constraints import FALSE, Among, Constraint, conjuncts, gate
from kbeval.logic.forgetting import forget
from kbeval.logic.knowledge import Knowledge, Part, knowledge_of
from kbeval.model.formulas import And, Formula, Or, Scenario, Statement
from kbeval.model.rules import Condition, Rule, RuleBase, absence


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

    def contest(self, cause: str) -> RuleBase:
        """The cause against its absence, as two scenarios whose rules name no cause.

        Values of the conditions fit one of them just if some choice of the other causes does.
        """
        answers = cause, absence(cause)
        rules = [
            Rule(Scenario(answer), self._formula(part))
            for answer in answers
            for part in conjuncts(self.visible(answer))
        ]
        return RuleBase(self.rules.name, answers, self.rules.conditions, tuple(rules))

    def visible(self, answer: str) -> Constraint:
        """All that follows for the conditions, if this is the answer."""
        known = self.knowledge
        parts = [Part(0, part) for part in (*conjuncts(known.constraint), self.atoms[answer])]
        supposing = Knowledge(known.rules, known.all_values, parts)
        if not supposing.consistent:
            return FALSE
        return gate(True, forget(conjuncts(supposing.constraint), self.rules.causes))

    def _formula(self, part: Constraint) -> Formula:
        if isinstance(part, Among):
            return Or(tuple(self._statements(part)))
        return (And if part.every else Or)(tuple([self._formula(inner) for inner in part.parts]))

    def _statements(self, atom: Among) -> Iterator[Statement]:
        values = self.rules.conditions[atom.condition].values
        return (Statement(atom.condition, value) for value in values if value in atom.values)
