"""Modules as plain conditions, for the commands that ask what to measure."""

from dataclasses import replace

from kbeval.logic.knowledge import knowledge_of
from kbeval.model.formulas import Not, Statement, leaves
from kbeval.model.rules import Rule, RuleBase


def sealed(rules: RuleBase) -> RuleBase:
    """Without the insides of each module of which only the verdict matters.

    One stays open if a rule names a condition inside it, or if it has causes, which may depend on
    one another.
    """
    if not rules.modules:
        return rules
    named = (leaf for rule in rules.rules if not rule.module for leaf in leaves(rule.formula))
    opened = {rules.conditions[s.condition].module for s in named if isinstance(s, Statement)}
    closed = [n for n, module in rules.modules.items() if n not in opened and not module.causes]
    conditions = {n: each for n, each in rules.conditions.items() if each.module not in closed}
    conditions |= {name: replace(conditions[name], verdict=False) for name in closed}
    gone = rules.conditions.keys() - conditions.keys()
    limits = [
        Rule(None, Not(Statement(name, out)), f"{name}: its own rules rule out {out}", span, name)
        for name in closed
        for span in [rules.modules[name].included_at]
        for out, known in knowledge_of(rules.module(name)).items()
        if not known.consistent
    ]
    return replace(
        rules,
        conditions=conditions,
        rules=(*limits, *(rule for rule in rules.rules if rule.module not in closed)),
        givens={name: fact for name, fact in rules.givens.items() if name not in gone},
        observed={name: fact for name, fact in rules.observed.items() if name not in gone},
        modules={name: module for name, module in rules.modules.items() if name not in closed},
    )
