"""Picks the search that suits a puzzle."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from kbeval.logic.branching import Branching
from kbeval.logic.definitions import levelwise
from kbeval.logic.hypergraph import edges_of, hypergraph
from kbeval.logic.limits import Limits
from kbeval.logic.puzzles import Puzzle
from kbeval.logic.search import Numbers, Search

TINY = 6  # statements and rivals; up to here, trying subsets is quicker than importing NumPy
MOST_CELLS = 20_000_000  # of the tables that the NumPy search builds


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
        puzzle = self.puzzle
        numbers = {puzzle.numbering.statements[n]: n for n in puzzle.statements}
        rivals = [rival.knowledge for rival in puzzle.rivals]
        found = levelwise(list(numbers), puzzle.target.knowledge, rivals)
        return [tuple(numbers[statement] for statement in chosen) for chosen in found]


def search_for(puzzle: Puzzle, weights: Sequence[int]) -> Search:
    if max(len(puzzle.statements), len(puzzle.rivals)) <= TINY:
        return Levelwise(puzzle, weights)
    edges = edges_of(puzzle)
    if edges is not None:
        graph = hypergraph(puzzle, edges, weights)
        if len(graph.twins) * (graph.edges + len(graph.forbidden)) <= MOST_CELLS:
            from kbeval.logic.hitting import Hitting

            return Hitting(puzzle, weights, graph)
    return Branching(puzzle, weights)
