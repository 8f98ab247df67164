"""Scores for each row from models that never saw its user, and how far they can be relied on."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kbeval.stats.arrays import Floats, Mask
from kbeval.stats.influence import by_cluster
from kbeval.testers.ranking.features import Features
from kbeval.testers.ranking.learning import Appeal, Height, learn
from kbeval.testers.ranking.lists import Lists, errors_above_flat

# Averaging over several splits keeps a small log's estimate from hanging on one of them.
# It gets as many as make up this many rows.
_MOST_SPLITS, _SMALL_ROWS = 3, 60_000
LEAST_RELIABILITY = 0.25  # below this, next to nothing was learned
_PLAINLY = 3.0  # standard errors


@dataclass(frozen=True)
class Scores:
    # Each has one column for each of its parts that varies.
    appeal: Floats  # what shoppers take
    order: Floats  # what the ranker puts on top
    reliability: float  # the correlation between what two halves of the log teach

    @cached_property
    def both(self) -> Floats:
        return np.hstack([self.appeal, self.order])


def cross_fit(lists: Lists, features: Features, seed: int) -> Scores:
    random = np.random.default_rng(seed)
    splits = min(max(_SMALL_ROWS // len(lists), 1), _MOST_SPLITS)
    held_out, agreement = np.zeros((2, 2, len(lists))), np.zeros(2)
    for _ in range(splits):
        half = _halves(lists, random)
        for index, (first, second) in enumerate(_teach(lists, features, half)):
            held_out[index] += np.where(half, second, first) / splits
            agreement[index] += _correlation(lists, first.sum(axis=0), second.sum(axis=0)) / splits
    # Where the order follows the attributes, what matters is how well that was learned.
    follows = errors_above_flat(lists, held_out[1].sum(axis=0)) > _PLAINLY
    appeal, order = (
        np.array([part for part in parts if lists.centred(part).std() > 1e-9])
        .reshape(-1, len(lists))
        .T
        for parts in held_out
    )
    return Scores(appeal, order, float(agreement[int(follows)]))


def _teach(lists: Lists, features: Features, half: Mask) -> Iterable[tuple[Floats, Floats]]:
    """Every row's appeal, and then its height, as each half of the lists predicts it."""

    def from_half(keep: Mask) -> list[Floats]:
        rows = lists.take(keep)
        return [learn(target(rows), features, lists.row) for target in (Appeal, Height)]

    with ThreadPoolExecutor(1 if len(lists) < _SMALL_ROWS else 2) as pool:
        return zip(*pool.map(from_half, (half, ~half)), strict=True)


def _halves(lists: Lists, random: np.random.Generator) -> Mask:
    """Whole clusters and whole lists, with those that have an outcome split evenly."""
    events = by_cluster(lists.outcome, lists.cluster) > 0
    order = np.lexsort([random.random(len(events)), events])
    side = np.empty(len(events), bool)
    side[order] = np.arange(len(events)) % 2 == 0
    return lists.spread(side[lists.cluster[lists.starts]])


def _correlation(lists: Lists, first: Floats, second: Floats) -> float:
    first, second = lists.centred(first), lists.centred(second)
    return float(first @ second / (np.linalg.norm(first) * np.linalg.norm(second) + 1e-300))
