"""What a command line or a Python caller assumes, or has looked up."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from kbeval.model.errors import suggest
from kbeval.model.formulas import BOOLEAN, Value
from kbeval.model.rules import Condition, Given, RuleBase
from kbeval.model.spans import Span
from kbeval.model.text import shortened
from kbeval.rules.arguments import option
from kbeval.rules.mistakes import MOST_LISTED, refusal
from kbeval.rules.names import truth_of, value_of
from kbeval.rules.problems import Problems

_CAUSE_WORDS = {"present": "true", "absent": "false"}


def assumptions(
    rules: RuleBase, assumed: Mapping[str, Value], problems: Problems
) -> dict[str, Given]:
    """`--given A`, `A=false`, `ctr=higher`, `ctr="not lower"` or `"not A"`, over the files'."""
    facts = dict(rules.givens)
    for name, said in assumed.items():
        with problems:
            span = option("--given", name, said)
            found = _facts(rules, rules.conditions, name, said, span, "bad-given")
            facts |= prevailing(found, facts)
            if all(facts[fact.condition].values != fact.values for fact in found):
                closer = shortened([f"`{fact.condition}`" for fact in found], 3)
                raise refusal("outranked", span, name=name, names=closer)
    return facts


def prevailing(later: Iterable[Given], earlier: Mapping[str, Given]) -> dict[str, Given]:
    """Those that no earlier assumption names with a longer prefix."""
    return {g.condition: g for g in later if g.aim >= earlier.get(g.condition, g).aim}


def observations(
    rules: RuleBase, observed: Mapping[str, Value], problems: Problems
) -> dict[str, Given]:
    """`--observed` has the forms of `--given`, and may name a cause. All that it says holds."""
    known = {**rules.conditions, **{c: Condition(c, verdict=True) for c in rules.causes}}
    facts: dict[str, Given] = {}
    for name, said in observed.items():
        span = option("--observed", name, said)
        is_cause = name in known and known[name].verdict and known[name].values == BOOLEAN
        word = _CAUSE_WORDS.get(str(said), said) if is_cause else said
        with problems:
            for fact in _facts(rules, known, name, word, span, "bad-observed"):
                earlier = facts.get(fact.condition, fact).values
                if not (left := tuple(value for value in fact.values if value in earlier)):
                    raise refusal("impossible-given", span, name=fact.condition)
                facts[fact.condition] = replace(fact, values=left)
    return facts


def _facts(
    rules: RuleBase, known: Mapping[str, Condition], name: str, said: Value, span: Span, code: str
) -> list[Given]:
    """`code` is that of the error for a scenario's name."""
    negated = name not in known and name.lower().startswith("not ")
    name = name[4:].strip() if negated else name
    reached = [name] if name in rules.scenarios else rules.reach(name)
    if not reached or reached[0] not in known:
        if name in rules.scenarios:
            raise refusal(code, span, name=name)
        hint = suggest(name, known, "The conditions are", most=MOST_LISTED)
        raise refusal("unknown-name", span, name=name, hint=hint)
    facts = (_fact(known[each], said, negated, span) for each in reached)
    return [replace(f, aim=rules.aim(name, f.condition)) for f in facts]


def _fact(condition: Condition, said: Value, negated: bool, span: Span) -> Given:
    text = str(said).lower() if isinstance(said, bool) else str(said).strip()
    if text not in condition.values and text.lower().startswith("not "):
        negated, text = not negated, text[4:].strip()
    value = truth_of(condition, span) if said is True else value_of(condition, text, span)
    values = tuple(other for other in condition.values if (other == value) != negated)
    return Given(condition.name, values)
