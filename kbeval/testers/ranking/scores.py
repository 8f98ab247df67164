"""Scores for each row from models that never saw its outcome, and how far they can be relied on."""

from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from kbeval.stats.arrays import Codes, Floats, Mask
from kbeval.stats.influence import by_cluster
from kbeval.testers.ranking.features import Features
from kbeval.testers.ranking.history import History, Learned
from kbeval.testers.ranking.learning import Appeal, Height, Target, learn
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
    follows: bool  # whether the order plainly follows its score
    timed: bool  # whether single items were learned from earlier lists only
    # Both, less what was learned of single items from lists that may have come later, if any was.
    without_hindsight: Floats | None

    @cached_property
    def both(self) -> Floats:
        return np.hstack([self.appeal, self.order])


class _Lesson(NamedTuple):
    """What the halves are taught from."""

    features: Features
    of_appeal: Sequence[Codes] = ()  # further tables
    of_order: Sequence[Codes] = ()
    usual_height: Floats | None = None  # each row's, which the attributes need not explain


def cross_fit(lists: Lists, features: Features, history: History | None, seed: int) -> Scores:
    """Halves of the users teach each other. With a history, single items are left to that."""
    lesson, usual = _lesson(lists, features, history)
    held_out, products = _held_out(lists, lesson, np.random.default_rng(seed))
    if history:
        by_order = [ids for ids in features.ids if not usual or ids is not features.item]
        tasks: list[tuple[type[Target], list[Codes], list[Learned]]]
        tasks = [(Appeal, features.ids, []), (Height, by_order, usual)]
        for index, (target, tables, parts) in enumerate(tasks):
            base = held_out[index, :2].sum(axis=0) + sum(part.score for part in parts)
            for part in [*parts, *_from_history(lists, history, target, tables, base)]:
                held_out[index, 1] += part.score
                size = np.linalg.norm(lists.centred(part.score)) ** 2
                products[index] += size * np.array([part.reliability, 1])
    # Where the order follows the attributes, what matters is how well that was learned.
    follows = errors_above_flat(lists, held_out[1, :2].sum(axis=0)) > _PLAINLY
    agreed, size = products[int(follows)]
    linear, tables, by_id = held_out.swapaxes(0, 1)
    return Scores(
        appeal=_varying(lists, held_out[0, :2]),
        order=_varying(lists, held_out[1, :2]),
        reliability=float(agreed / (size + 1e-300)),
        follows=follows,
        timed=history is not None,
        without_hindsight=_varying(lists, [*linear, *(tables - by_id)]) if by_id.any() else None,
    )


def _lesson(
    lists: Lists, features: Features, history: History | None
) -> tuple[_Lesson, list[Learned]]:
    """With the items' usual heights, where those are to be learned before the attributes."""
    if not history:
        return _Lesson(features), []
    plain, items = features.without_ids(), features.item
    if items is None:
        return _Lesson(plain), []
    age, first = history.age(items), [items] if features.settled else []
    usual = _from_history(lists, history, Height, first, np.zeros(len(lists)))
    if not usual:
        return _Lesson(plain, [age], [age]), []
    return _Lesson(plain, [age], [age, *history.standing(items)], usual[0].score), usual


def _from_history(
    lists: Lists, history: History, kind: type[Target], tables: Sequence[Codes], base: Floats
) -> list[Learned]:
    """Each table that beats noise, fitted to what `base` and those before it leave."""
    found: list[Learned] = []
    target = kind(lists)
    fitted = slice(None) if len(target.lists) == len(lists) else lists.in_event_list
    errors = np.zeros((2, len(lists)))
    for ids in tables:
        errors[:, fitted] = target.errors((base + sum(part.score for part in found))[fitted])
        if learned := history.learn(ids, errors[0], errors[1]):
            found.append(learned)
    return found


def _held_out(lists: Lists, lesson: _Lesson, random: np.random.Generator) -> tuple[Floats, Floats]:
    """For appeal and then height: the parts that `learn` gives, and `_products` of the halves."""
    splits = min(max(_SMALL_ROWS // len(lists), 1), _MOST_SPLITS)
    held_out, products = np.zeros((2, 3, len(lists))), np.zeros((2, 2))
    for _ in range(splits):
        half = _halves(lists, random)
        for index, (first, second) in enumerate(_teach(lists, lesson, half)):
            held_out[index] += np.where(half, second, first) / splits
            products[index] += _products(lists, first[0] + first[1], second[0] + second[1]) / splits
    return held_out, products


def _teach(lists: Lists, lesson: _Lesson, half: Mask) -> Iterable[tuple[Floats, Floats]]:
    """Every row's appeal, and then its height, as each half of the lists predicts it."""

    def from_half(keep: Mask) -> list[Floats]:
        rows, usual = lists.take(keep), lesson.usual_height
        height = Height(rows, 0 if usual is None else usual[keep])
        return [
            learn(Appeal(rows), lesson.features, lists.row, lesson.of_appeal),
            learn(height, lesson.features, lists.row, lesson.of_order),
        ]

    with ThreadPoolExecutor(1 if len(lists) < _SMALL_ROWS else 2) as pool:
        return zip(*pool.map(from_half, (half, ~half)), strict=True)


def _halves(lists: Lists, random: np.random.Generator) -> Mask:
    """Whole clusters and whole lists, with those that have an outcome split evenly."""
    events = by_cluster(lists.outcome, lists.cluster) > 0
    order = np.lexsort([random.random(len(events)), events])
    side = np.empty(len(events), bool)
    side[order] = np.arange(len(events)) % 2 == 0
    return lists.spread(side[lists.cluster[lists.starts]])


def _products(lists: Lists, first: Floats, second: Floats) -> Floats:
    """The top and the bottom of their correlation within lists."""
    first, second = lists.centred(first), lists.centred(second)
    return np.array([first @ second, np.linalg.norm(first) * np.linalg.norm(second)])


def _varying(lists: Lists, parts: Iterable[Floats]) -> Floats:
    kept = [part for part in parts if lists.centred(part).std() > 1e-9]
    return np.array(kept).reshape(-1, len(lists)).T
