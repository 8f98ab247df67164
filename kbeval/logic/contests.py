"""`solve` for any rule base: of scenarios or causes, with modules or with observed facts."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import islice
from math import inf, lcm
from typing import Any

from kbeval.logic import solving
from kbeval.logic.causes import Causes
from kbeval.logic.diagnosis import Diagnoser
from kbeval.logic.factoring import factor
from kbeval.logic.limits import Limits, OutOfWork
from kbeval.logic.numbering import Numbering
from kbeval.logic.sat import too_hard
from kbeval.logic.sealing import sealed
from kbeval.logic.search import Batch
from kbeval.logic.search_problems import SearchProblems
from kbeval.logic.showing import Showing
from kbeval.logic.solution import Answer, Reason, Solution, as_dict
from kbeval.model.errors import error, suggest
from kbeval.model.formulas import Statement, Value
from kbeval.model.rules import RuleBase

# Sets that the search may propose: for all answers together, and the least for one.
_PROPOSALS, _LEAST_PROPOSALS = 20_000, 1_000


def answers(rules: RuleBase, asked: str | None) -> Sequence[str]:
    """The one that was asked for, or all. An unknown one is refused."""
    if not rules.causes:
        return solving.targets(rules, asked)
    if asked is not None and asked not in rules.answers:
        hint = suggest(asked, rules.causes, "The causes are")
        hint += ' Write "not CAUSE" for the absence of one.'
        raise error("unknown-scenario", f"there is no cause `{asked}`", hint=hint)
    return rules.answers if asked is None else (asked,)


def solve(rules: RuleBase, *, scenario: str | None = None, **options: Any) -> Solution:
    """The options are those of `solving.solve`."""
    if rules.causes:
        solution = _solve_causes(sealed(rules), answers(rules, scenario), **options)
    else:
        solution = solving.solve(sealed(rules), scenario=scenario, **options)
    return replace(solution, observed=tuple(rules.observed.values()))


def streams(
    rules: RuleBase, scenario: str | None, max_size: int | None
) -> tuple[dict[str, Iterator[Batch]], Sequence[Statement]]:
    """Every set of each answer, and the statements that their numbers stand for."""
    names, rules = answers(rules, scenario), sealed(rules)
    if rules.causes:
        showing = Showing(Causes(rules))
        found = {name: _every_set(showing, name, max_size) for name in names}
        return found, showing.numbering.statements
    problems = SearchProblems(rules)
    return {n: solving.batches(problems, n, max_size) for n in names}, problems.numbering.statements


def iter_sets(rules: RuleBase, scenario: str, max_size: int | None) -> Iterator[dict[str, Value]]:
    if not rules.causes:
        return solving.iter_sets(sealed(rules), scenario, max_size=max_size)
    found, statements = streams(rules, scenario, max_size)
    return (as_dict(tuple(statements[n] for n in numbers)) for (numbers,) in found[scenario])


def _every_set(showing: Showing, answer: str, max_size: int | None) -> Iterator[Batch]:
    try:
        yield from ([found] for found in showing.sets(answer, Limits(size=_size(max_size))))
    except OutOfWork:
        raise too_hard(f"the sets of `{answer}` cannot all be listed") from None


def _size(max_size: int | None) -> float:
    return inf if max_size is None else max_size


def _solve_causes(
    rules: RuleBase,
    names: Sequence[str],
    max_size: int | None = None,
    limit: int | None = solving.LIMIT,
    count: bool = False,
    cheapest: bool = False,
    explain: bool = False,
) -> Solution:
    causes = Causes(rules)
    # It refuses bad options, with no work on a rule base that has nothing in it.
    options: dict[str, Any] = {"count": count, "cheapest": cheapest, "explain": explain}
    blank = solving.solve(RuleBase("", ("",), {}, ()), max_size=max_size, limit=limit, **options)
    showing, diagnoser = Showing(causes), Diagnoser(rules)
    named = showing.numbering.named
    costs = [Fraction(str(rules.conditions[s.condition].cost)) for s in Numbering(rules).statements]
    # In whole units, and a little more for each statement, so that free ones are not added.
    unit = lcm(*(cost.denominator for cost in costs)) * (len(costs) + 1) if cheapest else 0
    weights = [int(cost * unit) + 1 for cost in costs]
    most = solving.MOST_LISTED if count or not limit else limit

    def answer(name: str) -> Answer:
        limits = Limits(max(_LEAST_PROPOSALS, _PROPOSALS / len(names)), _size(max_size))
        found, complete = [], False
        with suppress(OutOfWork):
            for numbers in islice(showing.sets(name, limits, weights), most + 1):
                found.append(numbers)
            complete = len(found) <= most
        found = sorted(found[:most], key=lambda each: (sum(weights[n] for n in each), each))
        if count:
            return Answer(count=len(found), complete=complete, consistent=showing.can_hold(name))
        return Answer(
            tuple(map(named, found)),
            len(found),
            complete,
            consistent=showing.can_hold(name),
            factored=tuple(tuple(map(named, family)) for family in factor(found, weights)),
            costs=tuple(float(sum(costs[n] for n in each)) for each in found),
            reasons=tuple((reason(name, named(each)),) for each in found if explain),
        )

    def reason(name: str, statements: tuple[Statement, ...]) -> Reason:
        rival, findings = causes.rival(name), {s.condition: (s.value,) for s in statements}
        return Reason(rival, statements, diagnoser.clash(findings, rival))

    return replace(blank, scenarios={name: answer(name) for name in names})
