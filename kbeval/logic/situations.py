"""Where a run of questions has got to: who is left, how likely each is, and what to ask."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from functools import cached_property
from math import inf
from typing import NamedTuple

import numpy as np

from kbeval.logic.arrays import Array
from kbeval.logic.knowledge import Knowledge
from kbeval.logic.least_cost import by_information, by_likeliest_path, by_ruling_out
from kbeval.logic.neighbours import Neighbours
from kbeval.logic.prospects import Prospects
from kbeval.logic.search import depth_first

_DIGITS = 11  # chances and scores that agree this far are equal, whatever the order of their sums


class Branch(NamedTuple):
    statements: list[int]  # the answers that lead here
    chance: float
    then: Situation


class Inquiry:
    """All the situations that have been met. Many runs of questions end in the same one."""

    def __init__(self, knowledge: Mapping[str, Knowledge], askable: Collection[str]) -> None:
        """Of one consistent scenario or more, and one condition or more."""
        self.scenarios = list(knowledge)
        self.prospects = Prospects(list(knowledge.values()))
        conditions = knowledge[self.scenarios[0]].rules.conditions
        self.conditions = list(conditions.values())
        self.costs = np.array([condition.cost for condition in self.conditions], float)
        self._neighbours = Neighbours(knowledge, askable)
        self._met: dict[bytes, Situation] = {}
        everyone, open_ = np.arange(len(knowledge)), np.array([c in askable for c in conditions])
        self.start = self.situation(everyone, np.full(len(everyone), 1 / len(everyone)), open_)

    @cached_property
    def near(self) -> Array:
        """Scenarios by scenarios: whether the two might be left together at the end."""
        places = {name: place for place, name in enumerate(self.scenarios)}
        near = np.eye(len(places), dtype=bool)
        for name, place in places.items():
            near[place, [places[other] for other in self._neighbours.of(name)]] = True
        return near

    def situation(self, standing: Array, chances: Array, unasked: Array) -> Situation:
        prospects = self.prospects
        prospects.limits.spend(250 + len(standing) * (5 + prospects.ways.shape[1] / 200))
        ways = prospects.ways[standing]
        telling = unasked & (prospects.by_condition((ways != ways[0]).any(0)) > 0)
        # A tangle that all of them have says nothing of which is true.
        tangled = [prospects.tangled[n] for n in standing.tolist()]
        tangles = frozenset().union(*tangled) - frozenset.intersection(*tangled)
        open_ = telling.copy()
        for tangle in tangles:
            open_[prospects.tangles[tangle].conditions] = True
        open_ &= unasked
        key = standing.tobytes() + chances.round(_DIGITS).tobytes() + np.packbits(open_).tobytes()
        if key not in self._met:
            self._met[key] = Situation(self, standing, chances, open_, bool(telling.any()), tangles)
        return self._met[key]


class Situation:
    def __init__(
        self,
        inquiry: Inquiry,
        standing: Array,
        chances: Array,
        open_: Array,
        telling: bool,
        tangles: frozenset[int],
    ) -> None:
        self.inquiry = inquiry
        self.standing, self.chances = standing, chances  # a prospect for each scenario left
        self._open = open_  # the conditions that could bear on them
        self._telling = telling  # whether some one answer would rule a scenario out
        self._tangles = tangles  # that they do not all share
        self._branches: dict[int, list[Branch]] = {}
        self.choice: int | None = None  # the first question of the best tree that is known
        self.high = inf if open_.any() else 0.0  # that tree costs no more

    @property
    def scenarios(self) -> list[int]:
        return [self.inquiry.prospects.scenario[n] for n in self.standing.tolist()]

    @cached_property
    def finished(self) -> bool:
        """Whether no answers could rule out any of those left."""
        seen = {self}

        def following(situation: Situation) -> Iterator[Situation]:
            for question in np.flatnonzero(situation._open)[:1].tolist():
                for branch in situation.branches(question):
                    if branch.then not in seen:
                        seen.add(branch.then)
                        yield branch.then

        if any(situation._telling for situation in depth_first(self, following)):
            return False
        self.high = 0.0
        return True

    def branches(self, question: int) -> list[Branch]:
        """The likeliest first. A scenario is as likely to give any answer that it allows."""
        if question not in self._branches:
            prospects = self.inquiry.prospects
            unasked = self._open.copy()
            unasked[question] = False
            leading: dict[Situation, list[tuple[int, float]]] = {}
            for statement in prospects.numbering.siblings[prospects.starts[question]]:
                ways = prospects.ways[self.standing, statement]
                if len(left := np.flatnonzero(ways)):
                    standing, chances = self.standing[left], self.chances[left] / ways[left]
                    if self._tangles:
                        standing = np.array(
                            [prospects.after(n, statement) for n in standing.tolist()]
                        )
                    chance = float(chances.sum())
                    then = self.inquiry.situation(standing, chances / chance, unasked)
                    leading.setdefault(then, []).append((statement, chance))
            branches = [
                Branch([n for n, _ in answers], sum(chance for _, chance in answers), then)
                for then, answers in leading.items()
            ]
            self._branches[question] = sorted(branches, key=lambda b: -round(b.chance, _DIGITS))
        return self._branches[question]

    @property
    def questions(self) -> list[int]:
        """Those that could help, first those that narrow the field most for their cost."""
        listed: list[int] = self._ranked.tolist()
        return listed

    @cached_property
    def _ranked(self) -> Array:
        prospects = self.inquiry.prospects
        chances, allowing = self._answers()
        gains = prospects.by_condition(chances * np.log2(len(self.standing) / allowing.clip(1)))
        # An answer that rules nobody out may still bring a composite rule nearer to doing so.
        for prospect, chance in zip(self.standing.tolist(), self.chances, strict=True):
            for tangle in self._tangles & prospects.tangled[prospect]:
                conditions = prospects.tangles[tangle].conditions
                gains[conditions] += chance / 2 / len(conditions)
        open_ = np.flatnonzero(self._open)
        prices = self.inquiry.costs[open_] / gains[open_].round(_DIGITS).clip(10**-_DIGITS)
        return open_[np.lexsort((-gains[open_].round(_DIGITS), prices))].astype(np.int32)

    @cached_property
    def low(self) -> float:
        """No tree costs less. A search raises it."""
        if self.finished:
            return 0.0
        prospects, costs = self.inquiry.prospects, self.inquiry.costs[self._open]
        prospects.limits.spend(600 + len(self.standing) ** 2 / 20)
        scenarios = self.scenarios
        together = (self.inquiry.near[np.ix_(scenarios, scenarios)] * self.chances).sum(1)
        chances, allowing = self._answers()
        answers = prospects.by_condition(allowing > 0)[self._open].clip(max=len(scenarios))
        bounds = [costs.min(), by_information(self.chances, together, answers, costs)]
        if not self._tangles:
            likeliest = np.maximum.reduceat(chances, prospects.starts)[self._open]
            bounds.append(by_likeliest_path(1 - together.max(), 1 - likeliest, costs))
        return float(max(bounds))

    def raise_low(self) -> None:
        """By a bound that is too slow to find for every situation."""
        if self._tangles or self.finished:
            return
        inquiry, prospects = self.inquiry, self.inquiry.prospects
        statements = np.flatnonzero(self._open[prospects.condition_of])
        allowed = prospects.ways[np.ix_(self.standing, statements)] > 0
        apart = ~inquiry.near[np.ix_(self.scenarios, self.scenarios)]
        costs = inquiry.costs[prospects.condition_of[statements]]
        each = np.concatenate(list(by_ruling_out(allowed, apart, costs, prospects.limits)))
        self.low = max(self.low, float(self.chances @ each))

    def _answers(self) -> tuple[Array, Array]:
        """For each statement, its chance and how many of the scenarios allow it."""
        prospects = self.inquiry.prospects
        prospects.limits.spend(400 + (2 + len(self.standing)) * prospects.ways.shape[1] / 25)
        ways = prospects.ways[self.standing]
        allowed = ways > 0
        return self.chances @ (allowed / np.maximum(ways, 1)), allowed.sum(0)
