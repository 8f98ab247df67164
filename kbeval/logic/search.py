"""What every way of searching a problem offers."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby, islice
from typing import Any, TypeVar

from kbeval.logic.limits import Limits
from kbeval.logic.search_problems import SearchProblem

Numbers = tuple[int, ...]  # a set of statements, in ascending order
Batch = Any  # sets of one size: a list of Numbers, or an array with an unsorted row for each
BATCH = 8192  # sets handed on at once: enough to hide the cost of a call, in bounded memory

Node = TypeVar("Node")


class Search(ABC):
    """Finds each minimal set within the limits once, in an order of its own that never varies."""

    # Whether the first sets are near enough the lightest to foresee the work of finding those.
    greedy = False
    # Whether a ceiling cuts it so sharply that the very lightest set is worth a search of its own.
    sharp = False

    def __init__(self, problem: SearchProblem, weights: Sequence[int]) -> None:
        self.problem = problem
        self.weights = weights

    @abstractmethod
    def sets(self, limits: Limits) -> Iterator[Numbers]: ...

    @property
    def floor(self) -> int:
        """No set is lighter."""
        return 0

    def for_one_set(self) -> "Search":
        """A search that may pass over any sets, so long as it keeps one of the lightest."""
        return self

    def counts(self, limits: Limits) -> Iterator[tuple[int, int]]:
        """Pairs of a size and a number of further sets of that size."""
        return ((len(found), 1) for found in self.sets(limits))

    def batches(self, limits: Limits) -> Iterator[Batch]:
        sets = self.sets(limits)
        while some := sorted(islice(sets, BATCH // 8), key=len):
            yield from (list(same) for _, same in groupby(some, key=len))

    def weight(self, statements: Iterable[int]) -> int:
        return sum(map(self.weights.__getitem__, statements))


def depth_first(root: Node, children: Callable[[Node], Iterator[Node]]) -> Iterator[Node]:
    """Without recursion, since a set may have thousands of statements."""
    path = [iter((root,))]
    while path:
        node = next(path[-1], None)
        if node is None:
            path.pop()
        else:
            yield node
            path.append(children(node))
