"""`check`: whether the knowledge is consistent and adequate, and what in it is idle."""

from collections.abc import Iterable

from kbeval.logic.adequacy import overlaps
from kbeval.logic.checkup import SEVERITIES, Checkup, Finding
from kbeval.logic.clashes import smallest_clash
from kbeval.logic.knowledge import Knowledge, knowledge_of
from kbeval.logic.redundancy import idle, redundant
from kbeval.model.errors import Problem
from kbeval.model.rules import RuleBase


def check(rules: RuleBase, bad_arguments: Iterable[Problem] = ()) -> Checkup:
    knowledge = knowledge_of(rules)
    clashes = [_clash(name, known) for name, known in knowledge.items() if not known.consistent]
    findings = [Finding("bad-argument", p.message, p.hint, p.span) for p in bad_arguments]
    findings += [*clashes, *overlaps(knowledge)]
    # Anything follows from a contradiction, so the notes would mislead.
    if not clashes:
        findings += [*redundant(rules, knowledge), *idle(rules, knowledge)]
    order = list(SEVERITIES)
    return Checkup(rules.name, tuple(sorted(findings, key=lambda found: order.index(found.code))))


def _clash(scenario: str, knowledge: Knowledge) -> Finding:
    clash = smallest_clash([knowledge], {})
    return Finding(
        "inconsistent",
        f"the knowledge of `{scenario}` cannot hold",
        "Weaken or delete one of these.",
        clash.rules[-1].span if clash.rules else None,
        scenario,
        clash=clash,
    )
