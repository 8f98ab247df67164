"""What to look up next, where the rules have causes."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from kbeval.judging.case import Case
from kbeval.judging.verdict import Step
from kbeval.model.formulas import Scenario, Statement, leaves
from kbeval.model.rules import RuleBase


def guards(rules: RuleBase) -> set[str]:
    """The conditions under which a cause has its effects: assumptions, and not symptoms."""
    premises = [list(leaves(rule.premise)) for rule in rules.rules if rule.premise]
    guarded = (each for each in premises if Scenario in map(type, each))
    own = {leaf.condition for each in guarded for leaf in each if isinstance(leaf, Statement)}
    return own | {f"{name}.{each}" for name, m in rules.modules.items() for each in guards(m)}


def lookups(case: Case, open_: Iterable[Statement]) -> Iterator[Step]:
    """The cheapest first, and of those the one whose answers leave least unknown on average."""
    findings, ranked = case.findings(), []
    for name, statements in groupby(open_, lambda statement: statement.condition):
        then = {s: {**findings, name: (s.value,)} for s in statements}
        shows = [f"If `{s}`: {shown}." for s in then if (shown := case.decision(then[s]))]
        if shows:
            condition = case.rules.conditions[name]
            meaning = f" ({condition.description.rstrip('.')})" if condition.description else ""
            action = f"Look up `{name}`{meaning}, and pass it with --observed."
            left = sum(len(case.reasoner.possible(each)) for each in then.values()) / len(then)
            step = Step("question", (name,), action, " ".join(shows))
            ranked.append(((condition.cost, left), step))
    return (step for _, step in sorted(ranked, key=lambda pair: pair[0]))
