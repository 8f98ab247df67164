"""Which statements of a set rule out which rival, and by which rules."""

from collections.abc import Mapping
from dataclasses import replace

from kbeval.logic.clashes import clash_of, smallest_clash
from kbeval.logic.constraints import Among, gate
from kbeval.logic.knowledge import Knowledge
from kbeval.logic.negation import fails_when
from kbeval.logic.solution import Reason, Statements


def reasons(
    found: Statements, target: str, knowledge: Mapping[str, Knowledge]
) -> tuple[Reason, ...]:
    return tuple(_reason(found, name, known) for name, known in knowledge.items() if name != target)


def _reason(found: Statements, rival: str, knowledge: Knowledge) -> Reason:
    rules = knowledge.rules
    for statement in found:
        for source, part in knowledge.parts_on.get(statement.condition, ()):
            if isinstance(part, Among) and statement.value not in part.values:
                clash = clash_of(rules, [source])
                return Reason(rival, (statement,), replace(clash, findings=(statement.condition,)))
    clash = smallest_clash([knowledge], {s.condition: (s.value,) for s in found})
    used = tuple(statement for statement in found if statement.condition in clash.findings)
    broken = [
        part
        for source, part in knowledge.parts
        if source < len(rules.rules) and any(rules.rules[source] is rule for rule in clash.rules)
    ]
    return Reason(rival, used, clash, fails_when(gate(True, broken)))
