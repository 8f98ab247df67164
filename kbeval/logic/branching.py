"""The search for rivals with many composite rules: take a rival, and try each way to refute it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from kbeval.logic.limits import Limits
from kbeval.logic.numbering import Term
from kbeval.logic.search import Numbers, Search, depth_first
from kbeval.logic.search_problems import SearchProblem, Side


class _Node(NamedTuple):
    chosen: frozenset[int]
    standing: list[int]  # the rivals not yet ruled out
    needed: dict[int, Term]  # for each of the others, what all its terms in `chosen` share
    alive: int  # a bit for each term that the set may yet contain
    barred: frozenset[int]  # statements that it may not contain
    begun: int  # a bit for each term that is a single statement, or has a chosen one


class Branching(Search):
    """A branch excludes the ways that came before it, so no set is met twice and none is stored."""

    greedy = True

    def __init__(self, problem: SearchProblem, weights: Sequence[int]) -> None:
        super().__init__(problem, weights)
        self._terms: list[Term] = []
        self._owners: list[int] = []
        self._spans: list[range] = []
        for index, rival in enumerate(problem.rivals):
            own = [*(frozenset((n,)) for n in sorted(rival.singles)), *rival.all_terms]
            self._spans.append(range(len(self._terms), len(self._terms) + len(own)))
            self._terms += own
            self._owners += [index] * len(own)
        self._masks = [(1 << span.stop) - (1 << span.start) for span in self._spans]
        self._terms += problem.forbidden  # these belong to no rival, and are never alive
        self._containing: dict[int, list[int]] = defaultdict(list)
        for index, term in enumerate(self._terms):
            for n in term:
                self._containing[n].append(index)
        self._bits: dict[int, int] = {}
        self._hard = [index for index, rival in enumerate(problem.rivals) if rival.hard]
        usable = frozenset(problem.statements)
        self._guards = [c for c in problem.target.hard if not usable.isdisjoint(c.statements)]
        asked = [*self._guards, *(cluster for rival in problem.rivals for cluster in rival.hard)]
        self._sat_steps = sum(cluster.steps for cluster in asked)
        self._lightest = min(map(weights.__getitem__, usable), default=0)

    def sets(self, limits: Limits) -> Iterator[Numbers]:
        everyone = list(range(len(self._spans)))
        singles = sum(1 << t for t, term in enumerate(self._terms) if len(term) == 1)
        root = _Node(frozenset(), everyone, {}, sum(self._masks), frozenset(), singles)
        for node in depth_first(root, partial(self._children, limits)):
            if not node.standing:
                yield tuple(sorted(node.chosen))

    def _children(self, limits: Limits, node: _Node) -> Iterator[_Node]:
        if not node.standing:
            return
        chosen, alive, barred = node.chosen, node.alive, node.barred
        rival = min(node.standing, key=lambda index: self._ways(index, alive))
        span = self._spans[rival]
        limits.spend(40 + 6 * len(node.standing) + 10 * len(span))
        own = alive >> span.start
        ways = [(self._terms[t] - chosen, t) for t in span if own >> (t - span.start) & 1]
        ahead = self._ahead(node)
        for extra, term in sorted(ways, key=lambda way: self._price(way[0], ahead, node.begun)):
            if child := self._extend(node, extra, alive, barred, limits):
                yield child
            alive &= ~(1 << term)
        for cluster in self.problem.rivals[rival].hard:
            limits.spend(10 * cluster.steps)
            for n in sorted(cluster.open_edge(chosen) - self.problem.target.singles):
                if child := self._extend(node, frozenset((n,)), alive, barred, limits):
                    yield child
                barred |= {n}

    def _ways(self, rival: int, alive: int) -> int:
        hard = len(self._terms) if self.problem.rivals[rival].hard else 0
        return (alive & self._masks[rival]).bit_count() + hard

    def _price(self, extra: Term, ahead: int, begun: int) -> float:
        """Weight for each term that the statements advance; one nearly whole counts for more."""
        weight = advanced = 0
        for n in extra:
            terms = self._with(n) & ahead
            advanced += terms.bit_count() + 3 * (terms & begun).bit_count()
            weight += self.weights[n]
        return weight / advanced

    def _ahead(self, node: _Node) -> int:
        """The terms that could still rule out a standing rival."""
        return node.alive & sum(map(self._masks.__getitem__, node.standing))

    def _extend(
        self, node: _Node, extra: Term, alive: int, barred: frozenset[int], limits: Limits
    ) -> _Node | None:
        """The node with more statements, unless no minimal set can come of it."""
        chosen = node.chosen | extra
        limits.spend(30 + 4 * len(chosen))
        weight = self.weight(chosen)
        if len(chosen) > limits.size or not barred.isdisjoint(extra):
            return None
        if weight > limits.weight:
            limits.skip(weight)
            return None
        needed, begun = dict(node.needed), node.begun
        for n in extra:
            begun |= self._with(n)
            limits.spend(20 + len(self._containing[n]) + len(self._terms) // 100)
            for sibling in self.problem.numbering.siblings[n]:
                if sibling != n:
                    if sibling in chosen:
                        return None
                    alive &= ~self._with(sibling)
            for t in self._containing[n]:
                term = self._terms[t]
                if term <= chosen:
                    if not alive >> t & 1:
                        return None
                    needed[self._owners[t]] = needed.get(self._owners[t], term) & term
        standing = [rival for rival in node.standing if rival not in needed]
        if self._sat_steps:
            limits.spend(self._sat_steps + 20 * len(chosen))
            if not all(cluster.fits(chosen) for cluster in self._guards):
                return None
            rivals = self.problem.rivals
            standing = [r for r in standing if not rivals[r].hard or rivals[r].fits(chosen)]
        if standing and weight + self._lightest > limits.weight:
            limits.skip(weight + self._lightest)
            return None
        child = _Node(chosen, standing, needed, alive, barred, begun)
        return child if self._all_of_use(child, limits) else None

    def _all_of_use(self, node: _Node, limits: Limits) -> bool:
        """Whether each statement is needed against some rival, or may come to be."""
        rivals = self.problem.rivals
        limits.spend(10 + 3 * len(rivals))
        idle = node.chosen.difference(*(t for r, t in node.needed.items() if not rivals[r].hard))
        ahead = self._ahead(node)
        return all(
            self._with(n) & ahead
            or any(_hinges_on(n, rivals[r], node.chosen, limits) for r in self._hard)
            for n in sorted(idle)
        )

    def _with(self, statement: int) -> int:
        """A bit for each term that has the statement."""
        if statement not in self._bits:
            self._bits[statement] = sum(1 << t for t in self._containing[statement])
        return self._bits[statement]


def _hinges_on(statement: int, rival: Side, chosen: frozenset[int], limits: Limits) -> bool:
    """Whether the rival could hold but for this one statement."""
    if statement not in rival.statements:
        return False
    limits.spend(3 * sum(cluster.steps + 20 * len(chosen) for cluster in rival.hard))
    others = chosen - {statement}
    touched = [cluster for cluster in rival.hard if statement in cluster.statements]
    return rival.fits(others) and (
        any(cluster.fits(others, against=statement) for cluster in touched)
        or not rival.fits(chosen)
    )
