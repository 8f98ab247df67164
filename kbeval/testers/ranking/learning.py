"""Learns a score from the attributes: a linear part, then shrunken look-up tables.

The tables take up kinks, categories, single items, and pairs such as a shopper's taste with a
product's style. A table is used only where it plainly beats noise, so a small log gets the
linear part alone. Both parts compare rows within their list.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import combinations, product

import numpy as np
from numpy.typing import NDArray

from kbeval.testers.ranking.choice import attention, expect
from kbeval.testers.ranking.columns import Column, Columns
from kbeval.testers.ranking.lists import Lists
from kbeval.testers.sampling import Codes, Floats

_RIDGE = 1.0  # a prior of about ±1 for an attribute's whole range
_ENOUGH_ALONE, _ENOUGH_AS_PAIR = 3.0, 5.0  # standard deviations above noise
_MOST_PAIRS = 8
_SCREENED_CELLS = 20_000_000  # rows times pairs
_MOST_SCREENED = 400  # pairs
_SWEEPS = 2

Pair = tuple[Column, Column]
Table = Callable[[Codes], Codes]  # rows of the sample -> their entries in the table


class Target(ABC):
    lists: Lists

    @abstractmethod
    def errors(self, score: Floats) -> tuple[Floats, Floats]:
        """The gradient and the curvature of the log likelihood at each row's score."""


class Height(Target):
    """What the ranker puts on top."""

    def __init__(self, lists: Lists) -> None:
        self.lists = lists

    def errors(self, score: Floats) -> tuple[Floats, Floats]:
        residual = self.lists.centred(self.lists.height - score)
        variance = max(residual.var(), 1e-3)
        return residual / variance, np.full(len(score), 1 / variance)


class Appeal(Target):
    """What shoppers take, beyond what its position explains."""

    def __init__(self, lists: Lists) -> None:
        self.lists = lists.compared
        self._attention = attention(self.lists).score

    def errors(self, score: Floats) -> tuple[Floats, Floats]:
        expected = expect(self.lists, self._attention + score)
        return self.lists.weight * self.lists.outcome - expected, expected


def learn(target: Target, columns: Columns, rows: Codes) -> Floats:
    """The linear part and the tables' part of the score, one line each, for these sample rows."""
    score, learned = np.zeros(len(target.lists)), np.zeros((2, len(rows)))

    def add(tables: Iterable[Table]) -> None:
        chosen = list(tables)
        for table, values in zip(chosen, _backfit(target, chosen, score), strict=True):
            learned[1] += values[np.minimum(table(rows), len(values) - 1)]

    items = [] if columns.item is None else [columns.item]
    if isinstance(target, Height) and columns.settled:
        # An attribute such as past click-through rate mixes an item's usual position with its
        # appeal. Letting the item explain position first keeps that appeal out of this score.
        add(_single_tables(target, items, score))
        items = []
    ranks = [column.rank for column in columns.varying if column.rank is not None]
    for slope, rank in zip(_linear(target, ranks, score), ranks, strict=True):
        learned[0] += slope * rank[rows]
    add(_single_tables(target, [column.fine for column in columns.varying] + items, score))
    add(_pair_tables(target, columns, score))
    return learned


def _linear(target: Target, ranks: list[NDArray[np.float32]], score: Floats) -> Floats:
    """Ridge slopes for what `score` leaves, which are added to it in place."""
    slopes = np.zeros(len(ranks))
    if not ranks:
        return slopes
    design = target.lists.centred(np.array([rank[target.lists.row] for rank in ranks], float).T)
    for _ in range(_SWEEPS):
        gradient, curvature = target.errors(score)
        information = design.T @ (design * curvature[:, None]) + _RIDGE * np.eye(len(ranks))
        step = np.linalg.solve(information, design.T @ gradient - _RIDGE * slopes)
        slopes += step
        score += design @ step
    return slopes


def _single_tables(target: Target, columns: list[Codes], score: Floats) -> Iterator[Table]:
    gradient, curvature = target.errors(score)
    for codes in columns:
        if _strength(codes[target.lists.row], gradient, curvature) > _ENOUGH_ALONE:
            yield codes.__getitem__


def _pair_tables(target: Target, columns: Columns, score: Floats) -> Iterator[Table]:
    pairs = [*product(columns.varying, columns.steady), *combinations(columns.varying, 2)]
    screened = slice(_SCREENED_CELLS // min(max(len(pairs), 1), _MOST_SCREENED))
    gradient, curvature = (values[screened] for values in target.errors(score))
    rows = target.lists.row[screened]
    codes = {c.label: c.coarse[rows].astype(np.intp) for c in columns.varying + columns.steady}
    if len(pairs) > _MOST_SCREENED:
        pairs = _shortlist(pairs, codes, gradient)
    widths = {label: values.max() + 1 for label, values in codes.items()}
    strengths = [
        _strength(codes[a.label] * widths[b.label] + codes[b.label], gradient, curvature)
        for a, b in pairs
    ]
    for index in np.argsort(np.negative(strengths), kind="stable")[:_MOST_PAIRS]:
        if strengths[index] > _ENOUGH_AS_PAIR:
            yield _crossed(*pairs[index])


def _shortlist(pairs: list[Pair], codes: Mapping[str, Codes], gradient: Floats) -> list[Pair]:
    """The pairs whose product follows the errors most, which one matrix product finds.

    Categories have no order to multiply by, so pairs of them go first, up to half the list.
    """
    values = np.array(list(codes.values()), np.float32)
    values -= values.mean(axis=1, keepdims=True)
    values /= np.maximum(values.std(axis=1, keepdims=True), 1e-6)
    follows = abs((values * gradient.astype(np.float32)) @ values.T)
    place = {label: index for index, label in enumerate(codes)}
    pairs = sorted(pairs, key=lambda pair: -follows[place[pair[0].label], place[pair[1].label]])
    unordered = sorted(pairs, key=lambda pair: pair[0].ordered + pair[1].ordered)
    chosen = [*unordered[: _MOST_SCREENED // 2], *pairs[: _MOST_SCREENED // 2]]
    return list({(a.label, b.label): (a, b) for a, b in chosen}.values())


def _crossed(first: Column, second: Column) -> Table:
    width = int(second.coarse.max()) + 1
    return lambda rows: first.coarse[rows].astype(np.intp) * width + second.coarse[rows]


def _strength(entries: Codes, gradient: Floats, curvature: Floats) -> float:
    """How far the entries' summed errors exceed noise, in standard deviations.

    The statistic is the sum of products of different rows' errors within an entry, so it is
    zero on average however few rows an entry has.
    """
    sums, squares = np.bincount(entries, gradient), np.bincount(entries, gradient**2)
    mass = np.bincount(entries, curvature)
    weight = 1 / (mass + mass.sum() / np.count_nonzero(mass))
    spread = 2 * ((weight * np.maximum(mass, squares)) ** 2).sum()
    return float(weight @ (sums**2 - squares) / np.sqrt(spread))


def _backfit(target: Target, tables: list[Table], score: Floats) -> list[Floats]:
    """Fits each table to what the others leave, adding it to `score` in place.

    A table has one more entry than was seen, holding 0, for every unseen one.
    """
    entries = [table(target.lists.row) for table in tables]
    fitted = [np.zeros(int(codes.max()) + 2) for codes in entries]
    for _, (codes, values) in product(range(_SWEEPS), zip(entries, fitted, strict=True)):
        gradient, curvature = target.errors(score)
        mass = np.bincount(codes, curvature, len(values))
        sums = np.bincount(codes, gradient, len(values)) + mass * values
        # Empirical Bayes: the spread of the true entries is what the sums have beyond noise.
        noise = np.bincount(codes, gradient**2, len(values))
        weight = 1 / (mass + mass.sum() / np.count_nonzero(mass)) ** 2
        spread = max(weight @ (sums**2 - noise), 0) / (weight @ mass**2)
        step = np.clip(sums * spread / (mass * spread + 1) - values, -1, 1)
        values += step
        score += step[codes]
    return fitted
