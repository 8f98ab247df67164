"""`check`: whether the knowledge is consistent and adequate, and what in it is idle."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from kbeval.logic.adequacy import overlaps, unshown
from kbeval.logic.causes import Causes
from kbeval.logic.checkup import SEVERITIES, Checkup, Finding
from kbeval.logic.clashes import smallest_clash
from kbeval.logic.diagnosis import Diagnoser
from kbeval.logic.knowledge import knowledge_of
from kbeval.logic.redundancy import idle, redundant
from kbeval.logic.sealing import sealed
from kbeval.logic.showing import Showing
from kbeval.model.errors import Problem
from kbeval.model.rules import Clash, RuleBase


def check(rules: RuleBase, bad_arguments: Iterable[Problem] = ()) -> Checkup:
    findings = [Finding("bad-argument", p.message, p.hint, p.span) for p in bad_arguments]
    findings += _of_whole(rules)
    order = list(SEVERITIES)
    return Checkup(rules.name, tuple(sorted(findings, key=lambda found: order.index(found.code))))


def _of_whole(rules: RuleBase) -> Iterator[Finding]:
    """Of a module only the faults: its notes are for whoever checks its own file."""
    for name in rules.modules:
        faults = (found for found in _of_whole(rules.module(name)) if found.severity == "fault")
        span = rules.modules[name].included_at
        yield from (
            replace(f, message=f"in `{name}`, {f.message}", span=f.span or span) for f in faults
        )
    rules = sealed(rules)
    inside = {each.span for each in rules.conditions.values() if each.module}
    inside |= {rule.span for rule in rules.rules if rule.module}
    for found in _of_causes(rules) if rules.causes else _of_scenarios(rules):
        if found.severity == "fault" or not found.span or found.span not in inside:
            yield found


def _of_scenarios(rules: RuleBase) -> Iterator[Finding]:
    knowledge = knowledge_of(rules)
    clashing = {name: known for name, known in knowledge.items() if not known.consistent}
    yield from (_clash(name, smallest_clash([known], {})) for name, known in clashing.items())
    yield from overlaps(knowledge)
    # Anything follows from a contradiction, so the notes would mislead.
    if not clashing:
        yield from [*redundant(rules, knowledge), *idle(rules, knowledge)]


def _of_causes(rules: RuleBase) -> Iterator[Finding]:
    diagnoser = Diagnoser(rules)
    if not (possible := diagnoser.possible({})):
        yield _clash(None, diagnoser.clash({}, None))
        return
    causes = Causes(rules)
    showing = Showing(causes)
    for cause in rules.causes:
        if cause in possible:
            yield from unshown(showing, cause)
        else:
            yield _clash(cause, diagnoser.clash({}, cause))
    if set(rules.causes) <= set(possible):
        whole = {rules.name: causes.knowledge}
        yield from [*redundant(causes.knowledge.rules, whole), *idle(rules, whole)]


def _clash(scenario: str | None, clash: Clash) -> Finding:
    return Finding(
        "inconsistent",
        f"the knowledge of `{scenario}` cannot hold" if scenario else "the rules cannot all hold",
        "Weaken or delete one of these.",
        clash.rules[-1].span if clash.rules else None,
        scenario,
        clash=clash,
    )
