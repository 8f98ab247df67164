"""`solve`: the minimal distinguishing sets of each scenario, listed, counted or streamed."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from itertools import chain, groupby, islice, product
from math import fsum, inf

from kbeval.logic.factoring import factor
from kbeval.logic.limits import Fund, Limits, OutOfWork
from kbeval.logic.ordering import Lightest, combine, lightest
from kbeval.logic.routes import is_narrow, search_for
from kbeval.logic.search import Batch
from kbeval.logic.search_problems import SearchProblem, SearchProblems
from kbeval.logic.solution import Answer, Solution, as_dict
from kbeval.logic.threads import one_thread
from kbeval.model.errors import error, suggest
from kbeval.model.formulas import Value
from kbeval.model.rules import RuleBase

LIMIT = 100  # sets of one scenario listed by default; more would not be read
MOST_LISTED = 100_000  # sets of one scenario held at once, where no limit is asked for
# For each scenario. The sets can be exponentially many, and a command must still end.
LIST_WORK, WORK_A_SET, COUNT_WORK = 20_000_000, 3_000, 100_000_000
# To find each scenario's very lightest set: the most for one, and what each adds to their fund.
FIRST_WORK, FUND_A_SCENARIO = 200_000_000, 4_000_000
BOUNDED_WORK = 3_000_000  # the least for the other sets, where bounds make the search worth it
_FULL_SHARES = 5  # more scenarios than this share the work of that many
_SORTED = 1000  # a stream of up to this many sets is held back, to come smallest first
_MOST_COUNTED = 10**4000  # Python refuses to print much longer numbers


def solve(
    rules: RuleBase,
    *,
    scenario: str | None = None,
    max_size: int | None = None,
    limit: int | None = LIMIT,
    count: bool = False,
    cheapest: bool = False,
    explain: bool = False,
) -> Solution:
    names, size = targets(rules, scenario), _size(max_size)
    if limit is not None and limit < 1:
        raise error("bad-option", f"the limit must be 1 or more, not {limit}")
    if count and (cheapest or explain):
        raise error("bad-option", "a count lists no sets, so it cannot order or explain them")
    problems, share = SearchProblems(rules), min(1, _FULL_SHARES / len(names))
    weights = _costs(problems) if cheapest else [1] * len(problems.numbering.statements)
    fund, answers = Fund(FIRST_WORK + FUND_A_SCENARIO * len(names), FIRST_WORK), {}
    for name in names:
        if (problem := problems.of(name)) is None:
            answers[name] = Answer(consistent=False)
        elif count:
            answers[name] = _count(problem, weights, size, share * COUNT_WORK)
        else:
            # The cheapest sets of the parts may add up to more statements than are allowed.
            parts = [problem] if cheapest and size < inf else problem.split()
            answers[name] = _list(parts, weights, size, limit or MOST_LISTED, share, fund)
        if explain:
            from kbeval.logic.explaining import reasons

            why = tuple(reasons(found, name, problems.knowledge) for found in answers[name].sets)
            answers[name] = replace(answers[name], reasons=why)
    return Solution(answers, max_size, count, cheapest, explain)


def iter_sets(
    rules: RuleBase, scenario: str, *, max_size: int | None = None
) -> Iterator[dict[str, Value]]:
    """Every set of one scenario, in bounded memory."""
    targets(rules, scenario)
    problems = SearchProblems(rules)
    found = chain.from_iterable(batches(problems, scenario, _size(max_size)))
    return (as_dict(problems.numbering.named(sorted(numbers))) for numbers in found)


def batches(problems: SearchProblems, scenario: str, max_size: float | None) -> Iterator[Batch]:
    """Every set as numbers of statements. Only a short stream is sorted."""
    if (problem := problems.of(scenario)) is None:
        return
    weights = [1] * len(problems.numbering.statements)
    searches = [search_for(part, weights) for part in problem.split()]
    size = _size(max_size)
    # Searching the whole would try every set of the other parts against one that has none.
    if len(searches) > 1 and any(next(s.sets(Limits(size=size)), None) is None for s in searches):
        return
    search = searches[0] if len(searches) == 1 else search_for(problem, weights)
    first = sorted(islice(search.sets(Limits(size=size)), _SORTED + 1), key=lambda s: (len(s), s))
    if len(first) <= _SORTED:
        yield from (list(same) for _, same in groupby(first, len))
    else:
        yield from search.batches(Limits(size=size))


def targets(rules: RuleBase, scenario: str | None) -> Sequence[str]:
    if scenario is not None and scenario not in rules.scenarios:
        hint = suggest(scenario, rules.scenarios, "The scenarios are")
        raise error("unknown-scenario", f"there is no scenario `{scenario}`", hint=hint)
    return rules.scenarios if scenario is None else (scenario,)


def _size(max_size: float | None) -> float:
    if max_size is not None and max_size < 0:
        raise error("bad-option", f"the largest size must be 0 or more, not {max_size}")
    return inf if max_size is None else max_size


def _costs(problems: SearchProblems) -> list[int]:
    """In whole units, so that 0.1 + 0.2 ties with 0.3."""
    costs = [problems.rules.conditions[s.condition].cost for s in problems.numbering.statements]
    places = 12 - int(f"{max(costs, default=1):e}".partition("e")[2])
    return [round(Decimal(cost).scaleb(places)) for cost in costs]


def _list(
    parts: Sequence[SearchProblem],
    weights: Sequence[int],
    size: float,
    limit: int,
    share: float,
    fund: Fund,
) -> Answer:
    wanted = limit + 1  # the one more tells whether the list is cut short
    work = LIST_WORK * share / min(len(parts), _FULL_SHARES) + WORK_A_SET * wanted
    # Whether the parts' sets still fit the size together depends on how light that one is.
    spare = size == inf or len(parts) == 1

    def lightest_of(part: SearchProblem) -> Lightest:
        if is_narrow(part, weights):
            plain = lightest(search_for(part, weights), wanted, size, work, fund, spare)
            if plain.proven:
                return plain
        search = search_for(part, weights, wanted)
        if not search.sharp:
            return lightest(search, wanted, size, work, fund, spare)
        least = BOUNDED_WORK / min(len(parts), _FULL_SHARES)
        with one_thread():
            return lightest(search, wanted, size, max(work, least), fund, spare)

    best = combine(list(map(lightest_of, parts)), wanted)
    found = [ranked.statements for ranked in best.sets if ranked.size <= size]
    named, conditions = parts[0].numbering.named, parts[0].target.knowledge.rules.conditions
    sets = tuple(map(named, found[:limit]))
    return Answer(
        sets,
        len(sets),
        complete=best.proven and len(found) <= limit,
        ordered=best.proven,
        factored=tuple(tuple(map(named, family)) for family in factor(found[:limit], weights)),
        costs=tuple(float(f"{fsum(conditions[s.condition].cost for s in d):.12g}") for d in sets),
    )


def _count(problem: SearchProblem, weights: Sequence[int], size: float, work: float) -> Answer:
    """Independent parts multiply. Sizes are told apart only where they are bounded."""
    total, complete = Counter({0: 1}), True
    parts = problem.split()
    for part in parts:
        own: Counter[int] = Counter()
        limits = Limits(work / min(len(parts), _FULL_SHARES), size)
        try:
            for length, number in search_for(part, weights).counts(limits):
                own[length if size < inf else 0] += number
        except OutOfWork:
            complete = False
        else:
            if not own:
                return Answer()
        before, total = total, Counter()
        for (a, ways), (b, more) in product(before.items(), own.items()):
            if a + b <= size:
                total[a + b] += ways * more
    count = min(total.total(), _MOST_COUNTED)
    return Answer(count=count, complete=complete and count < _MOST_COUNTED)
