"""Writes many sets as a few families: "one of A, B, and one of C, D"."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby

from kbeval.logic.search import Numbers

_Family = frozenset[frozenset[int]]
MOST_WORK = 5_000_000  # for a round of merging, which only shortens the printed answer


def factor(sets: Sequence[Numbers], weights: Sequence[int]) -> list[list[Numbers]]:
    """Families that stand for exactly these sets, each once. Sets of unlike weight stay apart."""
    families: list[_Family] = []
    for _, alike in groupby(sets, lambda found: (len(found), sum(weights[n] for n in found))):
        families += _merged([frozenset(frozenset((n,)) for n in found) for found in alike])
    return [sorted(tuple(sorted(part)) for part in family) for family in families]


def _merged(families: list[_Family]) -> list[_Family]:
    """Joins families that differ in one part, the largest groups first, until none do."""
    while sum(len(family) ** 2 for family in families) <= MOST_WORK:
        sharing = defaultdict(list)
        for index, family in enumerate(families):
            for part in sorted(family, key=min, reverse=True):
                sharing[family - {part}].append((index, part))
        joined, taken = dict(enumerate(families)), set[int]()
        for rest, members in sorted(sharing.items(), key=lambda item: -len(item[1])):
            free = {index: part for index, part in members if index not in taken}
            if len(free) > 1:
                taken.update(free)
                for index in free:
                    del joined[index]
                joined[min(free)] = rest | {frozenset[int]().union(*free.values())}
        if not taken:
            break
        families = [joined[index] for index in sorted(joined)]
    return families
