"""The search as a hitting-set problem: take one statement from every edge."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from itertools import groupby, permutations

from kbeval.logic.clusters import product
from kbeval.logic.limits import Limits, OutOfWork
from kbeval.logic.numbering import Edge
from kbeval.logic.search_problems import SearchProblem

# Composite rules multiply a rival's edges. Past two a rival and this many, branching is quicker.
MOST_EXTRA_EDGES = 400
_WORK_AN_EDGE = 5000  # to multiply them out; past this too, the search branches


@dataclass(frozen=True)
class Hypergraph:
    """A vertex stands for statements that can replace each other in any minimal set."""

    twins: list[list[int]]  # for each vertex, its statements
    hits: list[list[int]]  # for each vertex, its edges
    edges: int
    conflicts: list[list[int]]  # for each vertex, those that cannot be taken with it
    forbidden: list[list[int]]  # three or more vertices that cannot all be taken


def edges_of(problem: SearchProblem) -> list[Edge] | None:
    """An atomic rival is one edge, and a composite one has an edge for each way it can hold.

    None where they are too many, or where only a SAT solver can tell what fits the target.
    """
    usable = frozenset(problem.statements)
    if any(not usable.isdisjoint(cluster.statements) for cluster in problem.target.hard):
        return None
    edges: list[Edge] = []
    for rival in problem.rivals:
        if rival.atomic:
            edges.append(rival.singles)
            continue
        families, ways = [], 1
        for cluster in (*rival.terms, *rival.hard):
            if cluster.edges is None:
                return None
            own = (usable & rival.statements) - rival.singles
            families.append(list(dict.fromkeys(edge & own for edge in cluster.edges)))
            ways *= len(families[-1])
            if len(edges) + ways > 2 * len(problem.rivals) + MOST_EXTRA_EDGES:
                return None
        try:
            unions = product(families, lambda edge: True, Limits(_WORK_AN_EDGE * MOST_EXTRA_EDGES))
        except OutOfWork:
            return None
        edges += [rival.singles | union for union in unions]
    return sorted(dict.fromkeys(edges), key=len)


def hypergraph(problem: SearchProblem, edges: Sequence[Edge], weights: Sequence[int]) -> Hypergraph:
    """Vertices that hit the most edges for their weight come first, so that good sets do."""
    hits: dict[int, list[int]] = defaultdict(list)
    for index, edge in enumerate(edges):
        for n in edge:
            hits[n].append(index)
    bars = [sorted(term) for term in problem.forbidden if hits.keys() >= term]
    pairs = [(a, b) for bar in bars if len(bar) == 2 for a, b in permutations(bar)]
    larger = [bar for bar in bars if len(bar) > 2]
    alone = {n for bar in larger for n in bar}
    # Pairs of a condition's values would square, so the first of each kind stands for the rest.
    kinds = _kinds_of_value(problem, hits, pairs, alone)
    pairs = [(a, b) for a, b in pairs if a in kinds and b in kinds]
    for _, values in groupby(kinds, key=problem.numbering.siblings.__getitem__):
        pairs += permutations(values, 2)
    conflicts = defaultdict(list)
    for a, b in pairs:
        # No minimal set holds both of two statements if one hits all that the other does.
        if len({*hits[a], *hits[b]}) > max(len(hits[a]), len(hits[b])):
            conflicts[a].append(b)
    alike: dict[Hashable, list[int]] = defaultdict(list)
    for n, kind in kinds.items():
        key = tuple(hits[n]), weights[n], frozenset(conflicts[n]), n if n in alone else None
        alike[key] += kind
    twins = sorted(
        map(sorted, alike.values()), key=lambda same: weights[same[0]] / len(hits[same[0]])
    )
    vertex = {n: index for index, same in enumerate(twins) for n in same}
    return Hypergraph(
        twins,
        [hits[same[0]] for same in twins],
        len(edges),
        [sorted({vertex[n] for n in conflicts[same[0]]}) for same in twins],
        [[vertex[n] for n in bar] for bar in larger],
    )


def _kinds_of_value(
    problem: SearchProblem,
    hits: Mapping[int, Sequence[int]],
    barred: Iterable[tuple[int, int]],
    alone: Set[int],
) -> dict[int, list[int]]:
    """The values of one condition that nothing tells apart, under the first of them."""
    partners = defaultdict(set)
    for a, b in barred:
        partners[a].add(b)
    kinds = defaultdict(list)
    for n in sorted(hits):
        condition, own = problem.numbering.siblings[n].start, n if n in alone else None
        kinds[condition, tuple(hits[n]), frozenset(partners.get(n, ())), own].append(n)
    return {kind[0]: kind for kind in kinds.values()}
