"""Where shoppers go of their own accord, learned only from pairs that no page showed.

Training clicks place the items in a space and give a coarse model of the traffic between its
regions. Test clicks, which that model never saw, then sharpen it by distance in that space.
"""

import warnings
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import eigsh

from kbeval.comparing.clicks import Steps
from kbeval.comparing.pairs import Floats, Ints, Matrix, Pairs, cells, row_of_each
from kbeval.stats.counts import fit_choice, shrunk_rates

_FEWEST_CLICKS = 100  # on visible pairs, in each period: about ten for each slope that is fitted
_DIMENSIONS = 32  # of the space; time and memory grow with it
_MOST_REGIONS = 100  # their affinities are a dense square table
_ITEMS_A_REGION = 20  # so that two regions have enough pairs to give an affinity
_PASSES, _ROUNDS = 3, 4  # of filling in, and of scaling in each; fixed, so that time is bounded
_DRAWS, _DRAWS_A_PAGE = 200_000, 8  # sampled targets stand in for all pairs, on every page
_KNOTS = (0.02, 0.1, 0.3, 0.6)  # quantiles of clicks' distance, closest where the odds bend most
_CHUNK = 200_000  # pairs whose places are held at once


@dataclass(frozen=True)
class Guess:
    clicks: Floats  # the spontaneous test clicks that each hidden pair would have had
    region: Ints  # of each item


def guess_hidden(train: Steps, test: Steps, entries: Ints, hidden: Pairs) -> Guess | None:
    """None when too few clicks are visible to learn from.

    `entries` counts the sessions that start at each item. It is all that tells the appeal of an
    item that every page shows.
    """
    seen, held_out = (steps.outside(hidden).counts for steps in (train, test))
    if min(seen.sum(), held_out.sum()) < _FEWEST_CLICKS:
        return None
    page, target = hidden.page, hidden.target
    # Left at zero, hidden pairs push close items apart. Each pass fills them in for the next.
    filled = seen
    for _ in range(_PASSES):
        place = _places(filled)
        coarse = _fit_traffic(seen, _regions(place), entries, hidden)
        odds = _odds(_Features.fitted(place, coarse, seen, hidden, held_out), held_out)
        clicks = odds * seen.sum(axis=1)[page]
        filled = seen + sparse.csr_array((clicks, (page, target)), shape=seen.shape)
    return Guess(odds * held_out.sum(axis=1)[page], coarse.region)


def _odds(describe: "_Features", held_out: Matrix) -> Floats:
    """Each hidden pair's clicks, for each click from its page to a visible target."""
    coarse, hidden, items = describe.coarse, describe.hidden, held_out.shape[0]
    leaving = held_out.sum(axis=1, dtype=np.float64)
    draws = _DRAWS_A_PAGE + (_DRAWS * leaving / leaving.sum()).astype(np.int64)
    page = np.repeat(np.arange(items), draws)
    target = coarse.draw(page, np.random.default_rng(0))
    free = (page != target) & ~hidden.holds(page, target)
    page, target = page[free], target[free]
    usable = np.bincount(page, minlength=items) > 0

    drawn, origin = describe(page, target), row_of_each(held_out)
    clicked = (held_out.data * usable[origin]) @ describe(origin, held_out.indices)
    slopes = fit_choice(clicked, drawn, page, leaving * usable)

    visible = np.bincount(page, np.exp(drawn @ slopes), items) / draws
    page, target = hidden.page, hidden.target
    sharpened = coarse.chance(page, target) * np.exp(describe(page, target) @ slopes)
    odds: Floats = np.divide(sharpened, visible[page], out=np.zeros(len(page)), where=usable[page])
    return odds


def _places(counts: Matrix) -> Floats:
    """Unit vectors that are close for items with the same neighbours.

    Both directions count, so an item that is shown everywhere is placed by where people go next.
    """
    items = counts.shape[0]
    both = (counts + counts.T).astype(np.float64)
    degree = both.sum(axis=1)
    scale = sparse.diags_array((degree + degree.mean() / 10) ** -0.5)
    graph = scale @ both @ scale
    if items <= 10 * _DIMENSIONS:
        values, vectors = np.linalg.eigh(graph.toarray())
    else:
        start = np.random.default_rng(0).normal(size=items)
        values, vectors = eigsh(graph, _DIMENSIONS + 1, which="LA", v0=start, tol=1e-2)
    # The strongest direction is only popularity, and the weakest kept gives the level of noise.
    kept = np.argsort(-values)[1 : _DIMENSIONS + 1]
    strength = np.maximum(values[kept], 0) ** 2
    place = vectors[:, kept] * np.sqrt(strength - strength[-1]) * (degree > 0)[:, None]
    length = np.linalg.norm(place, axis=1, keepdims=True)
    unit: Floats = (place / np.maximum(length, 1e-12)).astype(np.float32)
    return unit


def _regions(place: Floats) -> Ints:
    from scipy.cluster.vq import kmeans2

    wanted = min(_MOST_REGIONS, max(1, len(place) // _ITEMS_A_REGION))
    starts = np.random.default_rng(0).choice(len(place), wanted, replace=False)
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # of an empty region
        _, region = kmeans2(place, place[starts], minit="matrix")
    return np.unique(region, return_inverse=True)[1]


@dataclass(frozen=True)
class _Traffic:
    """Clicks go to a target in proportion to its appeal, times the affinity of the two regions."""

    region: Ints
    appeal: Floats
    affinity: Floats

    @property
    def _flow(self) -> Floats:
        flow: Floats = self.affinity * np.bincount(self.region, self.appeal)
        return flow

    def lift(self, page: Ints, target: Ints) -> Floats:
        relative = self.affinity * self.appeal.sum() / self._flow.sum(axis=1, keepdims=True)
        lift: Floats = relative[self.region[page], self.region[target]]
        return lift

    def chance(self, page: Ints, target: Ints) -> Floats:
        chance: Floats = self.lift(page, target) * self.appeal[target] / self.appeal.sum()
        return chance

    def draw(self, page: Ints, rng: np.random.Generator) -> Ints:
        target = np.empty_like(page)
        home = self.region[page]
        for region, affinity in enumerate(self.affinity):
            rows = np.flatnonzero(home == region)
            weights = affinity[self.region] * self.appeal
            target[rows] = rng.choice(len(weights), len(rows), p=weights / weights.sum())
        return target


def _fit_traffic(counts: Matrix, region: Ints, entries: Ints, hidden: Pairs) -> _Traffic:
    """Scales pages, targets and regions in turn to their totals over the visible pairs."""
    items, regions = len(region), int(region.max()) + 1
    member = sparse.csr_array((np.ones(items), (np.arange(items), region)))
    leaving, arriving = counts.sum(axis=1), counts.sum(axis=0)
    between = (member.T @ counts @ member).toarray()
    # A page never leads to itself, so that pair is hidden too.
    page, target = (np.append(ends, np.arange(items)) for ends in (hidden.page, hidden.target))
    cell = region[page] * regions + region[target]

    appeal: Floats = np.ones(items)
    affinity = np.ones((regions, regions))
    for _ in range(_ROUNDS):
        mass = np.bincount(region, appeal)
        visible = (affinity @ mass)[region] - np.bincount(
            page, affinity.flat[cell] * appeal[target]
        )
        visits = leaving / np.maximum(visible, 1e-9)  # a page may hide every target
        crowd = np.bincount(region, visits)

        lost = np.bincount(target, affinity.flat[cell] * visits[page])
        chances = np.maximum((crowd @ affinity)[region] - lost, 0)
        appeal = shrunk_rates(arriving, chances, np.log1p(entries))

        lost = np.bincount(cell, visits[page] * appeal[target], regions**2).reshape(regions, -1)
        expected = np.maximum(np.outer(crowd, np.bincount(region, appeal)) - lost, 0)
        affinity = (between + 1) / (expected + 1)
    return _Traffic(region, appeal, affinity)


@dataclass(frozen=True)
class _Features:
    """A bent line in a pair's log distance, the coarse model's own terms, and the way back."""

    place: Floats
    coarse: _Traffic
    seen: Matrix
    hidden: Pairs
    knots: Floats
    closest: float  # the line is not carried past the clicks that fitted it

    @classmethod
    def fitted(
        cls, place: Floats, coarse: _Traffic, seen: Matrix, hidden: Pairs, counts: Matrix
    ) -> "_Features":
        distance = _log_distance(place, row_of_each(counts), counts.indices)
        knots = np.quantile(distance, _KNOTS)
        return cls(place, coarse, seen, hidden, knots, float(distance.min()))

    def __call__(self, page: Ints, target: Ints) -> Floats:
        distance = np.maximum(_log_distance(self.place, page, target), self.closest)
        appeal = np.log(self.coarse.appeal / self.coarse.appeal.mean())
        columns = [distance, *(np.minimum(distance - knot, 0) for knot in self.knots)]
        columns += [np.log(self.coarse.lift(page, target)), appeal[target]]
        hidden_back = self.hidden.holds(target, page)
        usual_back = self.seen.sum(axis=1)[target] * self.coarse.chance(target, page)
        back = np.log((cells(self.seen, target, page) + 1) / (usual_back + 1))
        return np.column_stack([*columns, hidden_back, back * ~hidden_back])


def _log_distance(place: Floats, page: Ints, target: Ints) -> Floats:
    cosine = np.empty(len(page))
    for start in range(0, len(page), _CHUNK):
        part = slice(start, start + _CHUNK)
        cosine[part] = np.einsum("ij,ij->i", place[page[part]], place[target[part]])
    distance: Floats = np.log(1.02 - cosine)  # finite for two items in one place
    return distance
