"""What a plan tells apart, and what it may ask."""

from collections.abc import Iterator, Mapping
from itertools import compress, islice

from kbeval.logic.causes import Causes
from kbeval.logic.constraints import Among
from kbeval.logic.knowledge import Findings, Knowledge, Part, knowledge_of
from kbeval.logic.search import depth_first
from kbeval.model.errors import error
from kbeval.model.formulas import BOOLEAN, Scenario, Statement, leaves
from kbeval.model.rules import RuleBase

MOST_COMBINATIONS = 1024  # of causes


def knowing(known: Knowledge, findings: Findings) -> Knowledge:
    found = [Part(0, Among(name, frozenset(values))) for name, values in findings.items()]
    return Knowledge(known.rules, known.all_values, [*known.parts, *found]) if found else known


def contenders(rules: RuleBase) -> dict[str, Knowledge]:
    """The scenarios, or each combination of causes that the rules allow, the smallest first."""
    if not rules.causes:
        return knowledge_of(rules)
    known, causes = Causes(rules).knowledge, rules.causes

    def findings(states: tuple[bool, ...]) -> Findings:
        return {cause: (state,) for cause, state in zip(causes, states, strict=False)}

    def longer(states: tuple[bool, ...]) -> Iterator[tuple[bool, ...]]:
        both = ((*states, state) for state in (True, False) if len(states) < len(causes))
        return (each for each in both if known.admits(findings(each)))

    none: tuple[bool, ...] = ()
    whole = (states for states in depth_first(none, longer) if len(states) == len(causes))
    allowed = list(islice(whole, MOST_COMBINATIONS + 1))
    if len(allowed) > MOST_COMBINATIONS:
        message = f"{rules.name} allows over {MOST_COMBINATIONS:,} combinations of causes"
        hint = "Rule some out with --observed. `kbeval judge` names the next thing to look up."
        raise error("too-large", f"{message}, which are too many to plan for", hint=hint)
    return {
        " + ".join(compress(causes, states)) or "no cause": knowing(known, findings(states))
        for states in sorted(allowed, key=sum)
    } or {rules.name: known}


def scaffolding(rules: RuleBase) -> list[str]:
    """The shipped checks, and then the shipped assumptions. Neither is a question.

    A check is true or false of a log, and no scenario or cause foretells it.
    """
    foretold = {
        leaf.condition
        for rule in rules.rules
        if rule.premise and any(_is_answer(rules, each) for each in leaves(rule.premise))
        for leaf in leaves(rule.conclusion)
        if isinstance(leaf, Statement)
    }
    shipped = [c for c in rules.conditions.values() if c.shipped and c.values == BOOLEAN]
    return [c.name for c in sorted(shipped, key=lambda c: not c.call) if c.name not in foretold]


def switched_off(standing: Mapping[str, Knowledge], names: list[str]) -> Findings:
    """Each in turn is taken to be false, unless that would rule something out."""
    off: Findings = {}
    for name in names:
        if all(known.admits({**off, name: (False,)}) for known in standing.values()):
            off = {**off, name: (False,)}
    return off


def _is_answer(rules: RuleBase, leaf: Statement | Scenario) -> bool:
    return isinstance(leaf, Scenario) or rules.conditions[leaf.condition].verdict
