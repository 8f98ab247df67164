"""What to look up next, where the rules have scenarios: the first question of the best plan."""

from collections.abc import Hashable, Iterator
from weakref import WeakKeyDictionary

from kbeval.judging.case import Case
from kbeval.judging.verdict import Step
from kbeval.logic.knowledge import key_of
from kbeval.model.errors import KbevalError
from kbeval.model.formulas import Formula, Statement, leaves
from kbeval.model.rules import Condition, RuleBase
from kbeval.model.text import count

_MOST_FORETOLD = 4  # answers whose verdict is named
# The groups of one log share a reasoner, and mostly repeat a few findings.
_ASKED: WeakKeyDictionary[object, dict[Hashable, Condition | None]] = WeakKeyDictionary()


def questions(case: Case) -> Iterator[Step]:
    findings, asked = case.findings(), _ASKED.setdefault(case.reasoner, {})
    if (key := key_of(findings)) not in asked:
        asked[key] = _first(case)
    if (condition := asked[key]) is None:
        return
    name, meaning = condition.name, condition.description.rstrip(".")
    verdicts = [
        f"If `{Statement(name, value)}`: {verdict}."
        for value in condition.values
        if (verdict := case.decision({**findings, name: (value,)}))
    ]
    if (more := len(verdicts) - _MOST_FORETOLD) > 0:
        verdicts[_MOST_FORETOLD:] = [f"{count(more, 'other answer')} would decide too."]
    action = f"Look up `{name}`{f' ({meaning})' if meaning else ''}, and pass it with --observed."
    outlook = " ".join(["It starts the cheapest plan that was found.", *verdicts])
    yield Step("question", (name,), action, outlook)


def _first(case: Case) -> Condition | None:
    askable = case.rules.assumable.keys() - assumptions(case.rules)
    if not askable:
        return None
    from kbeval.logic.planning import next_question

    try:
        return next_question(case.rules, case.findings(), askable)
    except KbevalError:  # rules that are too large to plan for still get their verdict
        return None


def assumptions(rules: RuleBase) -> set[str]:
    """The conditions that say how to read a log, which nobody can look up.

    Each is in the premise of a rule that names a measured condition, or another assumption.
    """
    found, bearing = set[str](), {name for name, each in rules.conditions.items() if each.call}
    guarded = [(_named(r.premise), _named(r.formula)) for r in rules.rules if bearing and r.premise]
    while bearing:
        bearing = {name for guards, named in guarded if named & bearing for name in guards} - found
        found |= bearing
    return found & rules.assumable.keys()


def _named(formula: Formula) -> set[str]:
    return {leaf.condition for leaf in leaves(formula) if isinstance(leaf, Statement)}
