"""Murakami and Uno's search for minimal hitting sets (MMCS), on blocks of nodes at a time.

A set grows only by a vertex of the missed edge with the fewest candidates, and only while each
member still hits an edge that no other member does.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import product
from math import inf
from typing import NamedTuple

import numpy as np

from kbeval.logic.arrays import Array, Lists, is_empty, pack, set_cells, whole_words
from kbeval.logic.hypergraph import Hypergraph
from kbeval.logic.limits import Limits
from kbeval.logic.search import BATCH, Batch, Numbers, Search, depth_first
from kbeval.logic.search_problems import SearchProblem

MOST_NODES = 4096  # in a block: enough to hide the cost of a NumPy call, and still in the cache
_MOST_CELLS = 2**21  # of nodes by vertices by words of edges, which bounds a block's memory


class _Nodes(NamedTuple):
    """Sets of one size. Bitsets of edges have a row for each word and a column for each node."""

    members: Array  # size by nodes
    weight: Array
    free: Array  # nodes by vertices: the candidates
    missed: Array  # the edges that no member hits
    once: Array  # those that exactly one does


class Hitting(Search):
    def __init__(self, problem: SearchProblem, weights: Sequence[int], graph: Hypergraph) -> None:
        super().__init__(problem, weights)
        self._twins = Lists(graph.twins)
        self._firsts = np.array([same[0] for same in graph.twins], np.int32)
        self._conflicts = Lists(graph.conflicts)
        self._width = whole_words(len(graph.twins))
        self._edge_count = graph.edges
        hits = Lists(graph.hits).table(whole_words(graph.edges))
        self._hits = pack(hits)
        self._misses = ~self._hits
        self._edges = np.zeros((hits.shape[1], self._width), bool)
        self._edges[:, : len(hits)] = hits.T
        self._edge_bits = pack(self._edges)
        self._forbidden = Lists(graph.forbidden)
        self._in_forbidden = self._forbidden.table(self._width).T.astype(np.int16)
        self._weights = np.array([weights[same[0]] for same in graph.twins], np.int64)
        self._lightest = int(self._weights.min()) if graph.twins else 0
        self._order = np.arange(self._width, dtype=np.min_scalar_type(self._width))
        cells = self._width * (len(self._hits) + len(graph.forbidden) // 4)
        self._visited = 0
        self._block = max(1, min(MOST_NODES, _MOST_CELLS // cells))

    def sets(self, limits: Limits) -> Iterator[Numbers]:
        for rows in self._rows(limits):
            weights = self._weights[rows].sum(axis=1)
            order = np.argsort(weights, kind="stable")
            for row, weight in zip(order.tolist(), weights[order].tolist(), strict=True):
                for found in product(*(self._twins.lists[v] for v in rows[row].tolist())):
                    if weight > limits.weight:
                        limits.skip(weight)
                        break
                    limits.spend(20 + 3 * len(found))
                    yield tuple(sorted(found))
                if weight > limits.weight:
                    break

    def counts(self, limits: Limits) -> Iterator[tuple[int, int]]:
        for rows in self._rows(limits):
            yield rows.shape[1], int(self._sets_in(rows).sum())

    def batches(self, limits: Limits) -> Iterator[Batch]:
        for rows in self._rows(limits):
            yield from self._expand(rows.astype(np.int32, order="C"))

    def _sets_in(self, rows: Array) -> Array:
        """How many sets each row of vertices stands for."""
        most = int(self._twins.sizes.max(initial=1)) ** rows.shape[1] * len(rows)
        sizes = self._twins.sizes[rows.T]
        counts: Array = sizes.prod(axis=0, dtype=np.int64 if most < 2**63 else object)
        return counts

    def _expand(self, rows: Array) -> Iterator[Array]:
        """Replaces vertices by their statements, without holding more than a batch or so."""
        waiting = [(rows, 0)]
        while waiting:
            rows, column = waiting.pop()
            if column == rows.shape[1]:
                yield rows
                continue
            total = self._twins.sizes.take(rows[:, column]).sum()
            if total == len(rows):
                rows[:, column] = self._firsts.take(rows[:, column])
                waiting.append((rows, column + 1))
            elif len(rows) > 1 and total > 4 * BATCH:
                waiting += [(rows[len(rows) // 2 :], column), (rows[: len(rows) // 2], column)]
            else:
                source, statements = self._twins.pairs(rows[:, column])
                rows = rows.take(source, axis=0)
                rows[:, column] = statements
                waiting.append((rows, column + 1))

    def _rows(self, limits: Limits) -> Iterator[Array]:
        """The minimal sets of vertices, a row each."""
        everything = pack(np.arange(len(self._edges))[None] < self._edge_count)
        free = self._order[None] < len(self._weights)
        root: _Nodes | Array = _Nodes(
            np.empty((0, 1), np.intp), np.zeros(1, np.int64), free, everything, everything & 0
        )
        if not self._edge_count:
            yield np.empty((1, 0), np.intp)
            return
        self._visited = 0
        for found in depth_first(root, partial(self._grow, limits)):
            if not isinstance(found, _Nodes):
                yield found

    def _grow(self, limits: Limits, nodes: _Nodes | Array) -> Iterator[_Nodes | Array]:
        """The finished sets that one more vertex makes, then blocks of the unfinished ones."""
        if not isinstance(nodes, _Nodes) or len(nodes.members) >= limits.size:
            return
        size, words = len(nodes.members) + 1, len(self._hits)
        options = nodes.free & self._edges.take(self._narrowest(nodes, limits), axis=0)
        parent, vertex = set_cells(options, self._width)
        limits.spend(2500 + 100 * size + options.size / 100 + len(parent) * (2 + words) / 6)
        done = is_empty(nodes.missed.take(parent, 1) & self._misses.take(vertex, 1))
        keep = np.flatnonzero(self._within(limits, nodes, parent, vertex, done))
        limits.spend(len(keep) * size * (1 + words + len(self._forbidden.sizes)) / 20)
        keep = keep[self._minimal(nodes, parent[keep], vertex[keep])]
        if self._forbidden.lists:
            held = self._in_forbidden[nodes.members].sum(axis=0, dtype=np.int16)
            held = held[parent[keep]] + self._in_forbidden[vertex[keep]]
            keep = keep[(held < self._forbidden.sizes).all(axis=1)]
        finished, growing = keep[done[keep]], keep[~done[keep]]
        if len(finished):
            yield np.vstack([nodes.members.take(parent[finished], 1), vertex[finished]]).T
        parent, vertex = parent[growing], vertex[growing]
        later = np.zeros_like(options)
        later[parent, vertex] = True
        nodes = nodes._replace(free=nodes.free ^ options)
        start = 0
        while start < len(parent):
            # Small blocks at first, so that the first sets come at once.
            part = slice(start, start + min(self._block, 128 + self._visited // 2))
            self._visited += len(parent[part])
            yield self._children(nodes, later, parent[part], vertex[part])
            start = part.stop

    def _narrowest(self, nodes: _Nodes, limits: Limits) -> Array:
        """For each node, the missed edge with the fewest candidates."""
        missed = np.ascontiguousarray(nodes.missed.T).view(np.uint8)
        node, edge = set_cells(
            np.unpackbits(missed, bitorder="little").view(bool), len(self._edges)
        )
        limits.spend(len(edge) * (3 + len(self._edge_bits)) / 12)
        shared = pack(nodes.free).take(node, 1) & self._edge_bits.take(edge, 1)
        score = np.bitwise_count(shared).sum(axis=0, dtype=np.int64) << 32 | edge
        sizes = np.bitwise_count(nodes.missed).sum(axis=0, dtype=np.intp)
        starts = sizes.cumsum() - sizes
        best: Array = np.minimum.reduceat(score, starts) & 0xFFFFFFFF
        return best

    def _within(
        self, limits: Limits, nodes: _Nodes, parent: Array, vertex: Array, done: Array
    ) -> Array:
        """Which children have room to finish."""
        keep = done | (len(nodes.members) + 2 <= limits.size)
        if limits.weight < inf:
            least = nodes.weight[parent] + self._weights[vertex] + ~done * self._lightest
            heavy = keep & (least > limits.weight)
            if heavy.any():
                limits.skip(int(least[heavy].min()))
            keep &= ~heavy
        return keep

    def _minimal(self, nodes: _Nodes, parent: Array, vertex: Array) -> Array:
        """Which children leave every member an edge of its own."""
        keep = np.ones(len(parent), bool)
        spared = self._misses.take(vertex, 1)
        for member in nodes.members:
            own = nodes.once & self._hits.take(member, 1)
            keep &= ~is_empty(own.take(parent, 1) & spared)
        return keep

    def _children(self, nodes: _Nodes, later: Array, parent: Array, vertex: Array) -> _Nodes:
        """Of its edge's vertices, a child may add only those of its later, growing siblings."""
        free = later.take(parent, 0) & (self._order > self._order[vertex, None])
        free |= nodes.free.take(parent, 0)
        free[self._conflicts.pairs(vertex)] = False
        missed, hits = nodes.missed.take(parent, 1), self._hits.take(vertex, 1)
        return _Nodes(
            np.vstack([nodes.members.take(parent, 1), vertex]),
            nodes.weight[parent] + self._weights[vertex],
            free,
            missed & ~hits,
            nodes.once.take(parent, 1) & ~hits | missed & hits,
        )
