"""Branch and bound for the lightest hitting sets, on blocks of nodes at a time.

It grows sets as `hitting` does, but drops a node once `prices` shows that it cannot finish under
the ceiling. That costs more for each node, and pays where only the lightest sets are wanted.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from math import ceil, gcd, inf
from typing import NamedTuple

import numpy as np

from kbeval.logic.arrays import Array, Lists, set_cells
from kbeval.logic.limits import Limits
from kbeval.logic.prices import priced
from kbeval.logic.search import Numbers, Search, depth_first
from kbeval.logic.search_problems import SearchProblem

_FIRST_ROUNDS, _ROUNDS = 12, 5  # of pricing; a node starts from its parent's prices
_FIRST_NODES, _MOST_NODES = 8, 128  # in a block: few at first, so that the first sets come at once
_MOST_PRODUCT = 2**25  # of nodes by vertices by edges, in a block
_MOST_COMPARED = 4000  # vertices, each with every other


class _Nodes(NamedTuple):
    """Sets of one size, a row each. The columns are only those that some row still needs."""

    members: Array
    weight: Array
    vertices: Array
    edges: Array
    free: Array  # nodes by vertices: the candidates
    prices: Array  # nodes by edges: above 0 where no member hits the edge


class _Branches(NamedTuple):
    """The children of a block. Each takes a vertex, and may not take its elder siblings'."""

    nodes: _Nodes
    parent: Array
    vertex: Array
    birth: Array  # nodes by vertices: the child that takes it, or a number past the last
    order: Array  # the most promising children first


class Bounding(Search):
    sharp = True

    def __init__(
        self, problem: SearchProblem, weights: Sequence[int], statements: Array, hits: Array
    ) -> None:
        """`hits` has a row for each of the statements, and a column for each edge."""
        super().__init__(problem, weights)
        self._statements, self._hits = statements, hits
        numbers = statements.tolist()
        own = [weights[n] for n in numbers]
        self._unit = gcd(*own) or 1
        self._weights = np.array(own, np.int64) // self._unit
        self._conditions = np.array([problem.numbering.siblings[n].start for n in numbers])
        vertex = {n: place for place, n in enumerate(numbers)}
        terms = [[vertex[n] for n in t] for t in problem.forbidden if vertex.keys() >= t]
        self._terms = Lists(terms)
        self._in_term = self._terms.table(len(numbers))
        self._block = max(1, min(_MOST_NODES, _MOST_PRODUCT // hits.size))
        self._visited = 0

    @classmethod
    def of(
        cls, problem: SearchProblem, weights: Sequence[int], edges: Sequence[frozenset[int]]
    ) -> "Bounding":
        statements = np.array(problem.statements)
        table = Lists(edges).table(problem.statements[-1] + 1)
        return cls(problem, weights, statements, table.T[statements])

    @property
    def floor(self) -> int:
        return self._start[0] * self._unit

    def for_one_set(self) -> "Bounding":
        """Without the statements that another can replace in any set, at no more weight."""
        if len(self._hits) > _MOST_COMPARED:
            return self
        hits, weights, conditions = self._hits.astype(np.float32), self._weights, self._conditions
        sizes = hits.sum(1)
        worse, better = set_cells(hits @ hits.T == sizes[:, None], len(hits))
        alone = np.bincount(conditions)[conditions] == 1
        fits = alone[better] | (conditions[better] == conditions[worse])
        fits &= (self._in_term.sum(0)[better] == 0) & (weights[better] <= weights[worse])
        fits &= (
            (sizes[better] > sizes[worse]) | (weights[better] < weights[worse]) | (better < worse)
        )
        kept = np.setdiff1d(np.arange(len(hits)), worse[fits])
        return Bounding(self.problem, self.weights, self._statements[kept], self._hits[kept])

    def sets(self, limits: Limits) -> Iterator[Numbers]:
        self._visited = 0
        root: _Nodes | Array = self._start[1]
        for found in depth_first(root, partial(self._grow, limits)):
            for row in () if isinstance(found, _Nodes) else found:
                limits.spend(40 + 3 * len(row))
                if int(self._weights[row].sum()) <= self._ceiling(limits):
                    yield tuple(sorted(self._statements[row].tolist()))
        if (ceiling := self._ceiling(limits)) < self._heaviest(limits):
            limits.skip((ceiling + 1) * self._unit)

    @cached_property
    def _start(self) -> tuple[int, _Nodes]:
        """A weight that no set is under, and the empty set."""
        hits = self._hits.astype(np.float32)
        free, room = np.ones((1, len(hits)), bool), np.full(1, inf, np.float32)
        rarity = 1 / np.maximum(hits.sum(0, keepdims=True), 1)
        weights = self._weights.astype(np.float32)
        cheapest = np.where(self._hits, np.maximum(weights, 1)[:, None], weights.max() + 1).min(0)
        root = priced(
            hits, weights, cheapest * rarity * rarity, free, room, _FIRST_ROUNDS, Limits()
        )
        vertices, edges = map(np.arange, hits.shape)
        none = np.empty((1, 0), np.intp)
        return ceil(root.bound[0]), _Nodes(none, none.sum(1), vertices, edges, free, root.prices)

    def _heaviest(self, limits: Limits) -> int:
        """A minimal set has no more members than there are edges."""
        return int(min(limits.size, self._hits.shape[1])) * int(self._weights.max())

    def _ceiling(self, limits: Limits) -> int:
        return int(min(limits.weight, self._heaviest(limits) * self._unit)) // self._unit

    def _grow(self, limits: Limits, nodes: _Nodes | Array) -> Iterator[_Nodes | Array]:
        """The finished sets that one more vertex makes, and blocks of the unfinished ones."""
        if not isinstance(nodes, _Nodes) or nodes.members.shape[1] >= limits.size:
            return
        branches, start = self._branches(nodes, limits), 0
        while start < len(branches.order):
            some = branches.order[start : start + min(self._block, _FIRST_NODES + self._visited)]
            start += len(some)
            yield from self._children(branches, some, limits)
            self._visited += len(some)

    def _branches(self, nodes: _Nodes, limits: Limits) -> _Branches:
        """Each node that can still finish branches on its edge with the fewest candidates."""
        hits = self._hits.take(nodes.vertices, 0).take(nodes.edges, 1).astype(np.float32)
        limits.spend(2000 + hits.size / 100)
        weights, room = self._weights[nodes.vertices], self._ceiling(limits) - nodes.weight
        free = nodes.free & (weights <= room[:, None])
        # Better prices do not pay without a limit, or with room for only two more.
        limited = min(limits.weight, limits.size) < inf
        rounds = _ROUNDS if limited and room.max() >= 3 * weights.min() else 0
        floats = weights.astype(np.float32), nodes.prices, free, room.astype(np.float32)
        kept, bound, prices, gratis, free, merit = priced(hits, *floats, rounds, limits)
        # Choices that cost nothing would only multiply the others, so they come last.
        widths = np.where(prices > 0, free.astype(np.float32) @ hits + gratis * len(hits), inf)
        parent, vertex = set_cells(free & (hits.T[widths.argmin(1)] > 0), len(weights))
        elder_first = np.lexsort((-merit[parent, vertex], parent))
        parent, vertex = parent[elder_first], vertex[elder_first]
        birth = np.full(free.shape, len(parent), np.int32)
        birth[parent, vertex] = np.arange(len(parent))
        members, weight = nodes.members[kept], nodes.weight[kept]
        promise = (weight + bound)[parent] + weights[vertex] * (1 - merit[parent, vertex])
        nodes = nodes._replace(members=members, weight=weight, free=free, prices=prices)
        return _Branches(nodes, parent, vertex, birth, promise.argsort(kind="stable"))

    def _children(
        self, branches: _Branches, some: Array, limits: Limits
    ) -> Iterator[_Nodes | Array]:
        nodes, parent = branches.nodes, branches.parent[some]
        taken = nodes.vertices[branches.vertex[some]]
        members = np.column_stack([nodes.members[parent], taken])
        weight = nodes.weight[parent] + self._weights[taken]
        prices = nodes.prices[parent] * ~self._hits[taken].take(nodes.edges, 1)
        limits.spend(1500 + members.size * (self._hits.shape[1] + len(self._in_term)) / 300)
        sound, done = self._sound(members), ~prices.any(1)
        if (sound & done).any():
            yield members[sound & done]
        growing = sound & ~done & (weight + self._weights.min() <= self._ceiling(limits))
        parent, some, taken = parent[growing], some[growing], taken[growing]
        free = nodes.free[parent] & (branches.birth[parent] > some[:, None])
        free &= self._conditions[nodes.vertices] != self._conditions[taken, None]
        prices = prices[growing]
        vertices, edges = np.flatnonzero(free.any(0)), np.flatnonzero(prices.any(0))
        if len(vertices):
            columns = nodes.vertices[vertices], nodes.edges[edges]
            rows = free.take(vertices, 1), prices.take(edges, 1)
            yield _Nodes(members[growing], weight[growing], *columns, *rows)

    def _sound(self, members: Array) -> Array:
        """Which sets fit the target, and leave every member an edge of its own."""
        hit = self._hits[members.T]
        once = hit.sum(0, dtype=np.int16) == 1
        sound: Array = (hit & once).any(2).all(0)
        if len(self._in_term):
            held = self._in_term[:, members].sum(2)
            sound &= (held < self._terms.sizes[:, None]).all(0)
        return sound
