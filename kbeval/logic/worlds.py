"""Asks a SAT solver for a world that only one scenario fits, which decides if any set exists."""

from collections.abc import Iterator

from kbeval.logic.constraints import negate
from kbeval.logic.limits import Limits
from kbeval.logic.sat import Sat
from kbeval.logic.search import Numbers
from kbeval.logic.search_problems import SearchProblem


def some_sets(problem: SearchProblem, limits: Limits) -> Iterator[Numbers]:
    """Minimal sets in no order, for when a search loses its way. None only if there are none."""
    sat = Sat(problem.target.knowledge.rules)
    sat.require(problem.target.knowledge.constraint)
    outside = [sat.literal(rival.knowledge.negation) for rival in problem.rivals]
    numbering = problem.numbering
    while sat.holds(outside):
        world = sat.witness()
        pairs = zip(problem.statements, numbering.named(problem.statements), strict=True)
        chosen = {n for n, said in pairs if world.get(said.condition) == said.value}
        chosen = {n for rival in problem.rivals for n in rival.core(chosen)}
        for n in sorted(chosen, reverse=True):
            chosen.remove(n)
            touched = [rival for rival in problem.rivals if n in rival.statements]
            if any(rival.fits(chosen) for rival in touched):
                chosen.add(n)
        found = tuple(sorted(chosen))
        yield found
        limits.spend(10 * sum(len(rival.statements) for rival in problem.rivals))
        domains = problem.target.knowledge.all_values
        sat.add([sat.literal(negate(numbering.atom(n), domains)) for n in found])
