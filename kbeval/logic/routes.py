"""Picks the search that suits a problem."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from math import inf

from kbeval.logic.branching import Branching
from kbeval.logic.definitions import levelwise
from kbeval.logic.hypergraph import edges_of, hypergraph
from kbeval.logic.limits import Limits
from kbeval.logic.search import Numbers, Search
from kbeval.logic.search_problems import SearchProblem

TINY = 6  # statements and rivals; up to here, trying subsets is quicker than importing NumPy
_FEW_STATEMENTS, _FEW_RIVALS = 20, 2  # and up to here, so is branching
MOST_CELLS = 20_000_000  # bounds the memory of the tables that the NumPy search builds
FEW_EDGES = 12  # up to here, and with equal weights, the smallest sets need no bounds
_NARROW = 40  # statements
MOST_BOUNDED = 10_001  # sets; for more, the search without bounds is quicker


class Levelwise(Search):
    def sets(self, limits: Limits) -> Iterator[Numbers]:
        for found in self._all:
            if len(found) <= limits.size:
                if self.weight(found) <= limits.weight:
                    yield found
                else:
                    limits.skip(self.weight(found))

    @cached_property
    def _all(self) -> list[Numbers]:
        problem = self.problem
        numbers = {problem.numbering.statements[n]: n for n in problem.statements}
        rivals = [rival.knowledge for rival in problem.rivals]
        found = levelwise(list(numbers), problem.target.knowledge, rivals)
        return [tuple(numbers[statement] for statement in chosen) for chosen in found]


def search_for(problem: SearchProblem, weights: Sequence[int], wanted: float = inf) -> Search:
    """For that many of the lightest sets."""
    if max(len(problem.statements), len(problem.rivals)) <= TINY:
        return Levelwise(problem, weights)
    is_small = len(problem.statements) <= _FEW_STATEMENTS and len(problem.rivals) <= _FEW_RIVALS
    edges = None if is_small else edges_of(problem)
    if edges and wanted <= MOST_BOUNDED and _worth_bounding(problem, weights, len(edges)):
        from kbeval.logic.bounding import Bounding

        return Bounding.of(problem, weights, edges)
    if edges is not None:
        graph = hypergraph(problem, edges, weights)
        if len(graph.twins) * (graph.edges + len(graph.forbidden)) <= MOST_CELLS:
            from kbeval.logic.hitting import Hitting

            return Hitting(problem, weights, graph)
    return Branching(problem, weights)


def is_narrow(problem: SearchProblem, weights: Sequence[int]) -> bool:
    """Many rivals on few statements of one weight, which a search without bounds ends sooner."""
    statements = problem.statements
    is_crowded = len(statements) <= _NARROW and len(problem.rivals) >= 5 * len(statements)
    return is_crowded and len({weights[n] for n in statements}) == 1


def _worth_bounding(problem: SearchProblem, weights: Sequence[int], edges: int) -> bool:
    if not 0 < len(problem.statements) * edges <= MOST_CELLS // 2:
        return False
    return edges > FEW_EDGES or len({weights[n] for n in problem.statements}) > 1
