"""Learns a score from the attributes: a linear part, then shrunken look-up tables.

The tables take up kinks, categories, single items, and pairs such as a shopper's taste with a
product's style. A table is used only where it plainly beats noise, so a small log gets the
linear part alone. Both parts compare rows within their list.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import product

import numpy as np
from numpy.typing import NDArray

from kbeval.stats.arrays import Codes, Floats
from kbeval.stats.regression import least_squares
from kbeval.stats.shrinkage import table_step, table_strength
from kbeval.testers.ranking.features import Feature, Features
from kbeval.testers.ranking.lists import Lists, attention

_RIDGE = 1.0  # a prior of about ±1 for an attribute's whole range
ENOUGH_ALONE, _ENOUGH_AS_PAIR = 3.0, 5.0  # standard deviations above noise
# What the search for pairs may cost: rows times pairs, pairs looked at, and pairs used.
_MOST_CELLS, _MOST_TRIED, _MOST_PAIRS = 20_000_000, 400, 8
_SWEEPS = 2  # the scores are only inputs to a later fit, so they need not converge

Table = Callable[[Codes], Codes]  # rows of the sample -> their entries in the table


class Target(ABC):
    def __init__(self, lists: Lists) -> None:
        self.lists = lists

    @abstractmethod
    def errors(self, score: Floats) -> tuple[Floats, Floats]:
        """The gradient and the curvature of the log likelihood at each row's score."""


class Height(Target):
    """What the ranker puts on top, beyond what is `known` of each row's height."""

    def __init__(self, lists: Lists, known: Floats | float = 0) -> None:
        super().__init__(lists)
        self._height = lists.height - known

    def errors(self, score: Floats) -> tuple[Floats, Floats]:
        residual = self.lists.centred(self._height - score)
        variance = max(residual.var(), 1e-3)
        return residual / variance, np.full(len(score), 1 / variance)


class Appeal(Target):
    """What shoppers take, beyond what its position explains."""

    def __init__(self, lists: Lists) -> None:
        super().__init__(lists.compared)
        self._attention = attention(self.lists).score

    def errors(self, score: Floats) -> tuple[Floats, Floats]:
        expected = self.lists.counts.expect(self._attention + score)
        return self.lists.counts.taken - expected, expected


def learn(target: Target, features: Features, rows: Codes, further: Sequence[Codes] = ()) -> Floats:
    """A line each, for these sample rows: the linear part, the tables' part, and the ids' of that.

    `further` are tables beside the features' own.
    """
    score, learned = np.zeros(len(target.lists)), np.zeros((3, len(rows)))
    by_id = [ids.__getitem__ for ids in features.ids]

    def add(tables: Iterable[Table]) -> None:
        chosen = list(tables)
        for table, values in zip(chosen, _backfit(target, chosen, score), strict=True):
            learned[1 : 2 + (table in by_id)] += values[np.minimum(table(rows), len(values) - 1)]

    items = [] if features.item is None else [features.item]
    if isinstance(target, Height) and features.settled:
        # An attribute such as past click-through rate mixes an item's usual position with its
        # appeal. Letting the item explain position first keeps that appeal out of this score.
        add(_single_tables(target, items, score))
        items = []
    ranks = [f.rank for f in features.varying if f.rank is not None]
    for slope, rank in zip(_linear(target, ranks, score), ranks, strict=True):
        learned[0] += slope * rank[rows]
    own = [codes for feature in features.varying for codes in feature.tables]
    add(_single_tables(target, [*own, *items, *further], score))
    add(_pair_tables(target, features, score))
    return learned


def _linear(target: Target, ranks: list[NDArray[np.float32]], score: Floats) -> Floats:
    """Ridge slopes for what `score` leaves, which are added to it in place."""
    slopes = np.zeros(len(ranks))
    if not ranks:
        return slopes
    design = target.lists.centred(np.array([rank[target.lists.row] for rank in ranks], float).T)
    for _ in range(_SWEEPS):
        gradient, curvature = target.errors(score)
        working = design @ slopes + gradient / np.maximum(curvature, 1e-300)
        step = least_squares(design, working, curvature, _RIDGE) - slopes
        slopes += step
        score += design @ step
    return slopes


def _single_tables(target: Target, tables: list[Codes], score: Floats) -> Iterator[Table]:
    gradient, curvature = target.errors(score)
    for codes in tables:
        if table_strength(codes[target.lists.row], gradient, curvature) > ENOUGH_ALONE:
            yield codes.__getitem__


def _pair_tables(target: Target, features: Features, score: Floats) -> Iterator[Table]:
    every, varying = features.varying + features.steady, len(features.varying)
    across = np.indices((varying, len(features.steady))).reshape(2, -1) + np.array([[0], [varying]])
    places = np.hstack([across, np.triu_indices(varying, 1)])  # they grow with the square
    first = slice(_MOST_CELLS // min(max(places.shape[1], 1), _MOST_TRIED))
    gradient, curvature = (values[first] for values in target.errors(score))
    rows = target.lists.row[first]
    codes = {c: c.coarse[rows].astype(np.intp) for c in every}
    if places.shape[1] > _MOST_TRIED:
        places = places[:, _shortlist(places, codes, gradient)]
    pairs = [(every[a], every[b]) for a, b in places.T]
    widths = {feature: values.max() + 1 for feature, values in codes.items()}
    strengths = [
        table_strength(codes[a] * widths[b] + codes[b], gradient, curvature) for a, b in pairs
    ]
    for index in np.argsort(np.negative(strengths), kind="stable")[:_MOST_PAIRS]:
        if strengths[index] > _ENOUGH_AS_PAIR:
            yield _crossed(*pairs[index])


def _shortlist(pairs: Codes, codes: Mapping[Feature, Codes], gradient: Floats) -> list[int]:
    """The pairs whose product follows the errors most, which one matrix product finds.

    Categories have no order to multiply by, so pairs of them go first, up to half the list.
    """
    values = np.array(list(codes.values()), np.float32)
    values -= values.mean(axis=1, keepdims=True)
    values /= np.maximum(values.std(axis=1, keepdims=True), 1e-6)
    follows = abs((values * gradient.astype(np.float32)) @ values.T)[pairs[0], pairs[1]]
    ordered = np.array([feature.ordered for feature in codes], np.int8)[pairs].sum(axis=0)

    def strongest(among: Codes) -> list[int]:
        if len(among) > _MOST_TRIED:  # spares sorting them all
            among = among[
                follows[among] >= np.partition(follows[among], -_MOST_TRIED)[-_MOST_TRIED]
            ]
        return list(among[np.argsort(-follows[among], kind="stable")[: _MOST_TRIED // 2]])

    unordered = [pair for n in range(3) for pair in strongest(np.flatnonzero(ordered == n))]
    return list(dict.fromkeys(unordered[: _MOST_TRIED // 2] + strongest(np.arange(len(follows)))))


def _crossed(first: Feature, second: Feature) -> Table:
    width = int(second.coarse.max()) + 1
    return lambda rows: first.coarse[rows].astype(np.intp) * width + second.coarse[rows]


def _backfit(target: Target, tables: list[Table], score: Floats) -> list[Floats]:
    """Fits each table to what the others leave, adding it to `score` in place.

    A table has one more entry than was seen, holding 0, for every unseen one.
    """
    entries = [table(target.lists.row) for table in tables]
    fitted = [np.zeros(int(codes.max()) + 2) for codes in entries]
    for _, (codes, values) in product(range(_SWEEPS), zip(entries, fitted, strict=True)):
        step = table_step(codes, values, *target.errors(score))
        values += step
        score += step[codes]
    return fitted
