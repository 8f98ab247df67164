"""The text of `solve`."""

from collections.abc import Iterator

from kbeval.logic.solution import Answer, Family, Reason, Solution
from kbeval.model.text import count, join
from kbeval.report.citing import cited

EMPTY_SET = "(nothing to measure: no other scenario can hold)"


def lines(solution: Solution) -> Iterator[str]:
    listed = solution.scenarios
    if solution.observed:
        yield f"Observed: {join(map(str, solution.observed))}."
        listed = {name: answer for name, answer in listed.items() if answer.consistent}
        if out := [name for name in solution.scenarios if name not in listed]:
            yield f"Ruled out: {join(out)}."
    for name, answer in listed.items():
        yield f"{name}: {_headline(solution, answer)}"
        if solution.cheapest or solution.explained:
            for index, found in enumerate(answer.sets):
                cost = f"  (cost {answer.costs[index]:,.12g})" if solution.cheapest else ""
                yield f"  {_family(tuple((statement,) for statement in found))}{cost}"
                for reason in answer.reasons[index] if solution.explained else ():
                    yield from _reason(reason)
        else:
            yield from (f"  {_family(family)}" for family in answer.factored)
    if not all(answer.complete for answer in solution.scenarios.values()):
        yield ""
        if solution.counted:
            yield "Counting was cut short. --scenario and --max-size narrow it."
        else:
            yield "For more, use --limit N, --all or --count."


def _headline(solution: Solution, answer: Answer) -> str:
    if not answer.consistent:
        return "no distinguishing set, as its own rules clash; `kbeval check` shows where"
    bound = solution.max_size
    within = "" if bound is None else f" of at most {count(bound, 'statement')}"
    if answer.complete and not answer.count:
        why = " fits what was observed" if solution.observed else "; `kbeval check` says why"
        return f"no distinguishing set{within or why}"
    sets = f"{answer.count:,} minimal distinguishing set{'s' * (answer.count != 1)}{within}"
    if answer.complete:
        return sets
    if solution.counted:
        return f"at least {sets}"
    best = "cheapest" if solution.cheapest else "smallest"
    if answer.ordered:
        return f"cut short at {sets}, the {best} first"
    return f"cut short at {sets}; the search was too long to be sure that they are the {best}"


def _family(family: Family) -> str:
    fixed = [str(part[0]) for part in family if len(part) == 1]
    choices = [f"one of {', '.join(map(str, part))}" for part in family if len(part) > 1]
    return ", and ".join(filter(None, [", ".join(fixed), *choices])) or EMPTY_SET


def _reason(reason: Reason) -> Iterator[str]:
    if reason.statements:
        yield f"    {reason.rival} is ruled out by {join(map(str, reason.statements))}"
    else:
        yield f"    {reason.rival} is ruled out by its own rules"
    yield from (f"      {line}" for line in cited(reason.clash))
    if reason.fails_when:
        yield f"      which fails when {reason.fails_when}"
