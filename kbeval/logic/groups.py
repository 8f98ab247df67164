"""Splits a question into independent ones."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TypeVar

T = TypeVar("T")


def linked(items: Sequence[T], keys: Callable[[T], Iterable[Hashable]]) -> list[list[T]]:
    """The smallest groups between which no key is shared, in the items' order."""
    keys_of = [list(keys(item)) for item in items]
    holders = defaultdict(list)
    for index, own in enumerate(keys_of):
        for key in own:
            holders[key].append(index)
    groups, seen = [], set()
    for first in range(len(items)):
        if first in seen:
            continue
        seen.add(first)
        group = [first]
        for index in group:
            for key in keys_of[index]:
                new = set(holders.pop(key, ())) - seen
                seen |= new
                group += new
        groups.append([items[index] for index in sorted(group)])
    return groups
