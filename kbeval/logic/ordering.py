"""The lightest sets of a problem, for a bounded amount of work."""

from collections.abc import Sequence
from contextlib import suppress
from heapq import heappop, heappush
from itertools import islice
from math import inf, log
from typing import NamedTuple

from kbeval.logic.limits import Fund, Limits, OutOfWork
from kbeval.logic.search import Numbers, Search
from kbeval.logic.worlds import some_sets

_TRIAL_WORK = 30_000  # shorter passes say little about the growth of later ones
_QUICK_WORK = 500_000  # most searches for the very lightest set end before a shortcut would pay
_LONGEST_FUNDED = 50  # statements; a longer set is proved lightest at once or hardly ever


class Ranked(NamedTuple):
    """Sorts lightest first, then shortest, then in the order of declaration."""

    weight: int
    size: int
    statements: Numbers


class Lightest(NamedTuple):
    sets: list[Ranked]
    proven: bool  # that no set left out is lighter, and that none is left out if there is room


class _Shortlist:
    def __init__(self, search: Search, capacity: int, spare: bool = False) -> None:
        """A `spare` last set only shows that there are more, so any set will do for it."""
        self._search, self._capacity, self._spare = search, capacity, spare
        self._heap: list[tuple[int, int, Numbers]] = []
        self._listed: set[Numbers] = set()

    @property
    def bar(self) -> float:
        """The weight that a set must be under to get in."""
        if len(self._heap) < self._capacity:
            return inf
        return -min(self._heap[1:3] if self._spare else self._heap[:1])[0]

    def offer(self, found: Numbers) -> None:
        weight = self._search.weight(found)
        if weight < self.bar and found not in self._listed:
            heappush(self._heap, (-weight, -len(found), found))
            self._listed.add(found)
            if len(self._heap) > self._capacity:
                self._listed.remove(heappop(self._heap)[2])

    def ranked(self) -> list[Ranked]:
        return sorted(Ranked(-weight, -size, found) for weight, size, found in self._heap)


def lightest(
    search: Search, wanted: int, size: float, work: float, fund: Fund, spare: bool = False
) -> Lightest:
    """Takes any sets first, so that there is an answer however hard the lightest are to find."""
    best = _Shortlist(search, wanted, spare)
    with suppress(OutOfWork):
        for found in islice(search.sets(Limits(work / 4, size)), wanted):
            best.offer(found)
        if best.bar == inf:
            return Lightest(best.ranked(), True)
    if best.bar == inf:
        with suppress(OutOfWork):
            exists = False
            for found in islice(some_sets(search.problem, Limits(work / 4)), wanted):
                exists = True
                if len(found) <= size:
                    best.offer(found)
            if not exists:
                return Lightest([], True)
    with suppress(OutOfWork):
        floor = _very_lightest(search, best, size, fund) if search.sharp else 0
        proven = _deepen(search, best, Limits(work, size), floor)
        return Lightest(best.ranked(), proven)
    return Lightest(best.ranked(), False)


def _very_lightest(search: Search, best: _Shortlist, size: float, fund: Fund) -> float:
    """Offers one set that none is lighter than, and gives its weight."""
    first = _Shortlist(search, 1)
    for known in best.ranked()[:1]:
        first.offer(known.statements)
    try:
        _deepen(search, first, Limits(_QUICK_WORK, size), search.floor)
    except OutOfWork:
        if any(known.size > _LONGEST_FUNDED for known in first.ranked()):
            raise
        narrower = search.for_one_set()
        with fund.drawn(size, _QUICK_WORK) as limits:
            _deepen(narrower, first, limits, narrower.floor)
    finally:
        for found in first.ranked():
            best.offer(found.statements)
    return first.bar


def _deepen(search: Search, best: _Shortlist, limits: Limits, floor: float) -> bool:
    """Searches again and again under a rising ceiling, until no lighter set can be missing.

    Every set that is lighter than the floor has been offered.
    """
    spent = inf
    while floor < best.bar:
        limits.weight, limits.skipped = min(floor + floor // 8, best.bar - 1), inf
        start, before = floor, limits.work
        for found in search.sets(limits):
            best.offer(found)
            if best.bar <= floor:
                return True
            limits.weight = min(limits.weight, best.bar - 1)
        floor = limits.skipped
        spent, last = before - limits.work, spent
        if search.greedy and _hopeless(best, limits, floor - start, floor, spent, last):
            return False
    return True


def _hopeless(
    best: _Shortlist, limits: Limits, rise: float, floor: float, spent: float, last: float
) -> bool:
    """Whether passes that keep growing as this one did would run out of work far too soon.

    The lightest sets may be much lighter than those in hand, so a third of the gap is left out.
    """
    if best.bar == inf or floor >= best.bar or not 0 < last < spent or spent < _TRIAL_WORK:
        return False
    passes = (best.ranked()[0].weight - floor) * 2 / 3 / max(rise, 1)
    return log(spent) + passes * log(spent / last) > log(1 + 10 * limits.work)


def combine(parts: Sequence[Lightest], wanted: int) -> Lightest:
    """The lightest ways to take one set from each of some independent problems."""
    if any(part.proven and not part.sets for part in parts):
        return Lightest([], True)
    best = parts[0].sets
    for part in parts[1:]:
        # The pair at (i, j) is no lighter than the (i + 1) * (j + 1) pairs up to it.
        pairs = sorted(
            (a.weight + b.weight, a.size + b.size, i, j)
            for i, a in enumerate(best)
            for j, b in enumerate(part.sets[: wanted // (i + 1)])
        )
        best = [
            Ranked(weight, size, best[i].statements + part.sets[j].statements)
            for weight, size, i, j in pairs[:wanted]
        ]
    ranked = sorted(found._replace(statements=tuple(sorted(found.statements))) for found in best)
    return Lightest(ranked, all(part.proven for part in parts))
