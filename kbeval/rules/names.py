"""Looks up the scenarios, conditions and values that rules and assumptions name."""

from collections.abc import Collection, Iterator
from heapq import nlargest

from kbeval.model.errors import KbevalError, nearest, suggest
from kbeval.model.formulas import (
    BOOLEAN,
    And,
    Formula,
    Not,
    Or,
    Scenario,
    Statement,
    Value,
    as_word,
    leaves,
)
from kbeval.model.quoting import spell
from kbeval.model.rules import Condition, Given, RuleBase
from kbeval.model.spans import Span
from kbeval.rules.limits import DEEPEST
from kbeval.rules.mistakes import MOST_LISTED, refusal
from kbeval.rules.problems import Problems
from kbeval.rules.syntax import Claim, Compound, HasValue, Token, first_token, renamed

_UNKNOWN = Scenario("")  # stands in after an error, and never reaches a rule base
_SHORTLIST, _SAMPLED = 1_000, 40  # names, and letters of one, that keep a suggestion quick
_TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def value_of(condition: Condition, text: str, span: Span | None) -> Value:
    value = _TRUTHS.get(text.lower(), text) if set(condition.values) == {*BOOLEAN} else text
    if value not in condition.values:
        hint = suggest(text, _words(condition), "Its values are")
        raise refusal("unknown-value", span, name=condition.name, value=text, hint=hint)
    return value


def truth_of(condition: Condition, span: Span | None) -> Value:
    """The value that a condition's bare name asserts."""
    if True not in condition.values:
        words = _words(condition)
        values = ", ".join(words[:MOST_LISTED])
        raise refusal("needs-value", span, name=condition.name, first=words[0], values=values)
    return True


def _words(condition: Condition) -> list[str]:
    return list(map(as_word, condition.values))


class Names:
    def __init__(self, scenarios: Collection[str], declared: RuleBase, problems: Problems) -> None:
        """`declared` has the conditions and the modules."""
        self._scenarios = scenarios
        self._declared = declared
        self._conditions = declared.conditions
        self._problems = problems
        self._atoms: dict[tuple[str, str | None], Formula] = {}

    def formula(self, claim: Claim, depth: int = 0) -> Formula:
        if isinstance(claim, Token):
            return self._atom(claim, None)
        if isinstance(claim, HasValue):
            return self._atom(*claim)
        if depth == DEEPEST:
            raise refusal("too-deep", first_token(claim).span)
        operands = tuple([self.formula(operand, depth + 1) for operand in claim.operands])
        if claim.connective is not Not:
            return And(operands) if claim.connective is And else Or(operands)
        match operands[0]:
            case Statement(condition, bool(value)):
                return Statement(condition, not value)
        return Not(operands[0])

    def givens(self, claim: Claim) -> Iterator[tuple[str, Given]]:
        """What a `given` line assumes, and by which name. `given A and B` is two assumptions."""
        parts = [claim]
        if isinstance(claim, Compound) and claim.connective is And:
            parts = claim.operands
        for part in parts:
            said = first_token(part).value
            reached = [] if said in self._scenarios else self._declared.reach(said)
            for name in reached or [said]:
                if given := self._given(renamed(part, {said: name})):
                    yield said, given

    def _given(self, claim: Claim) -> Given | None:
        span = first_token(claim).span
        atoms = set(leaves(formula := self.formula(claim)))
        if _UNKNOWN in atoms:
            return None
        named = {atom.condition if isinstance(atom, Statement) else None for atom in atoms}
        if len(named) > 1 or (name := named.pop()) is None:
            raise refusal("bad-given", span)
        values = self._conditions[name].values
        return Given(name, tuple(value for value in values if _holds(formula, value)), span)

    def measured(self, name: Token) -> list[str]:
        """The conditions that a name in an `effect` line stands for."""
        if (module := self._declared.modules.get(name.value)) and module.effect:
            return [f"{name.value}.{condition}" for condition in module.effect]
        condition = self._conditions.get(name.value)
        if (condition and condition.call) or name.value in self._problems.excused:
            return [name.value]
        if condition or name.value in self._scenarios:
            raise refusal("bad-effect", name.span, name=name.value)
        raise self._unknown(name)

    def _atom(self, name: Token, value: Token | None) -> Formula:
        key = name.value, value.value if value else None
        if key not in self._atoms:
            self._atoms[key] = _UNKNOWN  # so that each fault is reported once
            with self._problems:
                self._atoms[key] = self._look_up(name, value)
        return self._atoms[key]

    def _look_up(self, name: Token, value: Token | None) -> Formula:
        if name.value in self._scenarios:
            if value:
                raise refusal("scenario-value", value.span, name=name.value)
            return Scenario(name.value)
        if condition := self._conditions.get(name.value):
            if value:
                return Statement(name.value, value_of(condition, value.value, value.span))
            return Statement(name.value, truth_of(condition, name.span))
        if name.value in self._problems.excused:
            return _UNKNOWN
        self._problems.excused.add(name.value)
        raise self._unknown(name)

    def _unknown(self, token: Token) -> KbevalError:
        name = token.value
        owners = [other.name for other in self._conditions.values() if name in other.values]
        module, _, rest = name.rpartition(".")
        if module in self._conditions and rest in self._conditions[module].values:
            hint = f"Write `{spell(module)} is {spell(rest)}`."
        elif inner := self._declared.reach(name):
            hint = f"A rule says whose it is, as in `{spell(inner[0])}`."
        elif name in self._declared.modules:
            cause = self._declared.modules[name].scenarios[0]
            hint = f"This module has causes. Name one, as in `{spell(f'{name}.{cause}')}`."
        elif owners:
            owner = next((owner for owner in owners if owner in token.line.text), owners[0])
            hint = f"It is a value: write `{spell(owner)} is {spell(name)}`."
        elif match := nearest(name, _shortlist(name, [*self._scenarios, *self._conditions])):
            hint = f"did you mean `{match}`? If it is new, add `condition {spell(name)}`."
        else:
            hint = f"Declare it: `condition {spell(name)}`."
        return refusal("unknown-name", token.span, name=name, hint=hint)


def _shortlist(name: str, known: list[str]) -> list[str]:
    """The names that share most pairs of letters with it. Comparing them all takes seconds."""
    pairs = {name[start : start + 2] for start in range(min(len(name), _SAMPLED))}
    return nlargest(_SHORTLIST, known, key=lambda other: sum(pair in other for pair in pairs))


def _holds(formula: Formula, value: Value) -> bool:
    """Whether a formula about one condition holds when that has the value."""
    match formula:
        case Not(operand):
            return not _holds(operand, value)
        case And(operands):
            return all(_holds(operand, value) for operand in operands)
        case Or(operands):
            return any(_holds(operand, value) for operand in operands)
    return isinstance(formula, Statement) and formula.value == value
