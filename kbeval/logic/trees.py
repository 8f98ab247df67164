"""The search for the cheapest tree of questions. It leaves its choices in the situations."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from math import inf

from kbeval.logic.limits import Limits, OutOfWork
from kbeval.logic.situations import Inquiry, Situation

# For a first tree, for trying other questions in it, and for the exact search.
FIRST_WORK, TRIAL_WORK, EXACT_WORK = 15_000_000, 15_000_000, 50_000_000
BOUND_WORK = 10_000_000
DEEPEST = 300  # questions in a row; the search recurses, and so does whatever reads the JSON
_TRIED = 5  # questions, in each situation
_RISES = 40  # steps in which a bar climbs to the cost
_NEARLY = 1 - 1e-10  # costs this near are equal


def search(inquiry: Inquiry) -> None:
    """Chooses nothing where even one whole tree is too much work."""
    start = inquiry.start
    if attempt(inquiry, FIRST_WORK, partial(_complete, start)):
        for stage, work in ((_trials, TRIAL_WORK), (_exact, EXACT_WORK)):
            attempt(inquiry, work, partial(stage, start))
            for situation in _upwards(start):
                situation.high = _high(situation, first_question(situation))


def attempt(inquiry: Inquiry, work: float, task: Callable[[], object]) -> bool:
    """Whether the task ended within that much work."""
    inquiry.prospects.limits = Limits(work)
    with suppress(OutOfWork):
        task()
        return True
    return False


def first_question(situation: Situation) -> int:
    return situation.questions[0] if situation.choice is None else situation.choice


def meets(low: float, cost: float) -> bool:
    return low >= cost * _NEARLY


def lower_bound(inquiry: Inquiry, cost: float) -> float:
    """Works the bound up towards the cost of the tree in hand."""
    start = inquiry.start
    attempt(inquiry, inf, lambda: start.low)
    if not meets(start.low, cost):
        attempt(inquiry, BOUND_WORK, start.raise_low)
        attempt(inquiry, BOUND_WORK, lambda: _rise(start, cost))
    return start.low


def _rise(start: Situation, cost: float) -> None:
    """Shows that no tree is under a bar, then under a higher one."""
    while not meets(start.low, cost) and not meets(bar := start.low + cost / _RISES, cost):
        _settle(start, bar, 0)
        if not meets(start.low, bar):
            return


def _complete(situation: Situation, question: int | None = None, depth: int = 0) -> None:
    """Finds some tree, with that first question if any, and keeps it if it is the best so far."""
    if situation.finished or (question is None and situation.high < inf):
        return
    if depth == DEEPEST:
        raise OutOfWork
    question = situation.questions[0] if question is None else question
    for branch in situation.branches(question):
        _complete(branch.then, None, depth + 1)
    _offer(situation, question)


def _trials(start: Situation) -> None:
    """From the top down, tries the next best questions, each with a quick tree below it."""
    waiting, seen = [start], {start}
    for situation in waiting:
        if meets(situation.low, situation.high):
            continue
        for question in situation.questions[:_TRIED]:
            if not meets(_low(situation, question), situation.high):
                _complete(situation, question)
        below = [branch.then for branch in situation.branches(first_question(situation))]
        waiting += [then for then in below if then not in seen]
        seen.update(below)


def _exact(start: Situation) -> None:
    """The small subtrees first, so that the tree is better wherever the work runs out."""
    for situation in sorted(_upwards(start), key=lambda each: len(each.standing)):
        _offer(situation, first_question(situation))
        _settle(situation, inf, 0)


def _settle(situation: Situation, bar: float, depth: int) -> None:
    """Finds the cheapest tree, or else shows that none is under the bar."""
    if meets(situation.low, min(bar, situation.high)):
        return
    if depth == DEEPEST:
        raise OutOfWork
    least = inf
    for question in situation.questions:
        branches = situation.branches(question)
        situation.inquiry.prospects.limits.spend(30 * len(branches))
        for _, chance, then in branches:
            low, ceiling = _low(situation, question), min(bar, situation.high)
            if meets(low, ceiling):
                break
            _settle(then, then.low + (ceiling - low) / chance, depth + 1)
        _offer(situation, question)
        least = min(least, _low(situation, question))
    situation.low = max(situation.low, least)


def _offer(situation: Situation, question: int) -> None:
    if (high := _high(situation, question)) < situation.high * _NEARLY:
        situation.high, situation.choice = high, question


def _high(situation: Situation, question: int) -> float:
    rest = sum(chance * then.high for _, chance, then in situation.branches(question))
    return float(situation.inquiry.costs[question]) + rest


def _low(situation: Situation, question: int) -> float:
    rest = sum(chance * then.low for _, chance, then in situation.branches(question))
    return float(situation.inquiry.costs[question]) + rest


def _upwards(start: Situation) -> list[Situation]:
    """The situations in which the best tree asks, each once, and after all those below it."""

    def below(situation: Situation) -> Iterator[Situation]:
        return (branch.then for branch in situation.branches(first_question(situation)))

    done: dict[Situation, None] = {}
    path = [] if start.choice is None else [(start, below(start))]
    while path:
        then = next(path[-1][1], None)
        if then is None:
            done[path.pop()[0]] = None
        elif then.choice is not None and then not in done:
            path.append((then, below(then)))
    return list(done)
