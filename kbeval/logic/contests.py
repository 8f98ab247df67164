"""`solve` for any rule base. The set search sees only rival scenarios and plain conditions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

from kbeval.logic import solving
from kbeval.logic.causes import Causes
from kbeval.logic.sealing import sealed
from kbeval.logic.solution import Answer, Reason, Solution, Statements
from kbeval.model.errors import error, suggest
from kbeval.model.rules import Given, RuleBase
from kbeval.model.text import join


@dataclass(frozen=True, slots=True, repr=False)
class Remaining(Solution):
    """What is left to measure, once some facts have been looked up."""

    observed: tuple[Given, ...] = ()

    def text_view(self) -> Iterator[str]:
        from kbeval.logic.views.solution import lines

        yield f"Observed: {join(map(str, self.observed))}."
        left = {name: answer for name, answer in self.scenarios.items() if answer.consistent}
        if out := [name for name in self.scenarios if name not in left]:
            yield f"Ruled out: {join(out)}."
        yield from lines(replace(self, scenarios=left))

    def to_dict(self) -> dict[str, Any]:
        return {**Solution.to_dict(self), "observed": list(map(str, self.observed))}


def answers(rules: RuleBase, asked: str | None) -> Sequence[str]:
    """The one that was asked for, or all. An unknown one is refused."""
    if not rules.causes:
        return solving.targets(rules, asked)
    if asked is not None and asked not in rules.answers:
        hint = suggest(asked, rules.causes, "The causes are")
        hint += ' Write "not CAUSE" for the absence of one.'
        raise error("unknown-scenario", f"there is no cause `{asked}`", hint=hint)
    return rules.answers if asked is None else (asked,)


def contests(rules: RuleBase, asked: str | None) -> Iterator[tuple[RuleBase, str | None]]:
    """Rule bases of scenarios, each with the one to solve for, or None for all."""
    answers(rules, asked)
    rules = sealed(rules)
    if not rules.causes:
        yield rules, asked
        return
    causes = Causes(rules)
    for cause in rules.causes if asked is None else [causes.atoms[asked].condition]:
        yield causes.contest(cause), asked


def solve(
    rules: RuleBase, *, scenario: str | None = None, explain: bool = False, **options: Any
) -> Solution:
    first, *others = (
        solving.solve(contest, scenario=asked, explain=explain, **options)
        for contest, asked in contests(rules, scenario)
    )
    found = {name: a for each in (first, *others) for name, a in each.scenarios.items()}
    if explain and rules.causes:
        found = dict(_explained(sealed(rules), found))
    solution = replace(first, scenarios=found)
    if not rules.observed:
        return solution
    parts = {field.name: getattr(solution, field.name) for field in fields(Solution)}
    return Remaining(**parts, observed=tuple(rules.observed.values()))


def _explained(rules: RuleBase, found: dict[str, Answer]) -> Iterator[tuple[str, Answer]]:
    """By the user's own rules, which a contest no longer has."""
    from kbeval.logic.diagnosis import Diagnoser

    diagnoser, causes = Diagnoser(rules), Causes(rules)

    def reason(statements: Statements, rival: str) -> Reason:
        clash = diagnoser.clash({s.condition: (s.value,) for s in statements}, rival)
        return Reason(rival, statements, clash)

    for name, answer in found.items():
        reasons = tuple((reason(each, causes.rival(name)),) for each in answer.sets)
        yield name, replace(answer, reasons=reasons)
