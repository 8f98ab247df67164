"""Shops whose shoppers' own tastes are known, and sessions drawn from them."""

from dataclasses import dataclass

import numpy as np

from kbeval.comparing.clicks import Clicks
from kbeval.comparing.pairs import EMPTY, Floats, Ints, Lists
from kbeval.model.origins import Origin

CATEGORIES, LINKS, SLOTS = 10, 5, 10
_FURTHER_CLICKS = 4  # the mean, after a session's first
_SPONTANEOUS, _PROMPTED = 0.2, 0.8
_MARKS = 512
_SECOND = 1_000_000
_PERIOD = 28 * 86_400 * _SECOND
_OPENING = 1_704_067_200 * _SECOND  # 1 January 2024


@dataclass(frozen=True)
class Shop:
    category: Ints
    links: Lists
    entry: Floats  # the chance that a session starts at each item
    taste: Floats  # pages by targets: the chance of each spontaneous click
    slot_decay: float = 0  # slot k draws 1 / k ** this of the attention
    choosiness: float = 0  # a shown item's pull grows with this power of its taste

    def pull(self, lists: Lists) -> Floats:
        """How strongly each slot draws clicks. A row of average items adds up to 1."""
        attention = np.arange(1.0, lists.shape[1] + 1) ** -self.slot_decay
        liking = np.take_along_axis(self.taste, lists, axis=1) * len(lists)
        pull: Floats = (lists != EMPTY) * liking**self.choosiness * attention / attention.sum()
        return pull


def paper_shop(items: int, rng: np.random.Generator) -> Shop:
    """Chen et al., section 3.3.1."""
    category = rng.integers(CATEGORIES, size=items)
    chance = np.triu(rng.random((items, items)), 1)
    chance += chance.T
    similarity = np.where(category[:, None] == category, 0.3 + 0.6 * chance, 0.01 + 0.34 * chance)
    return Shop(category, _links(items, rng), np.full(items, 1 / items), _chances(similarity))


def smooth_shop(items: int, rng: np.random.Generator) -> Shop:
    """Tastes fade with distance and form no groups; popularity and slots are uneven.

    Each pair also has a quirk of its own, which nothing about other pairs reveals.
    """
    from scipy.spatial.distance import cdist

    place = rng.normal(size=(items, 4))
    distance = cdist(place, place)
    popularity = rng.lognormal(0, 0.9, items)
    quirk = rng.lognormal(0, 0.4, (items, items))
    entry = popularity**0.7 * rng.lognormal(0, 0.4, items)
    return Shop(
        category=distance[:, :CATEGORIES].argmin(axis=1),
        links=_links(items, rng),
        entry=entry / entry.sum(),
        taste=_chances(popularity * quirk * np.exp(-1.5 * distance)),
        slot_decay=0.8,
        choosiness=0.3,
    )


SHOPS = {"paper": paper_shop, "smooth": smooth_shop}


def browse(shop: Shop, live: Lists | None, sessions: int, rng: np.random.Generator) -> Clicks:
    """Four weeks with no recommender, or the next four with these lists on the pages."""
    items = len(shop.category)
    panels = [shop.links] if live is None else [shop.links, live]
    shown = np.hstack([*panels, np.full((items, 1), EMPTY)])  # the last choice is none of them
    sizes = [LINKS, shown.shape[1] - LINKS - 1, 1]
    origins = np.tile(np.repeat([Origin.LINK, Origin.LIST, Origin.SPONTANEOUS], sizes), items)
    pull = np.hstack([shop.pull(panel) * _PROMPTED / len(panels) for panel in panels])
    choice = _Chooser(np.hstack([pull, np.full((items, 1), _SPONTANEOUS)]))
    own_way = _Chooser(shop.taste)

    length = 1 + rng.poisson(_FURTHER_CLICKS, sessions)
    first = np.cumsum(length) - length
    item = np.empty(length.sum(), np.int32)
    origin = np.full(len(item), Origin.SPONTANEOUS, np.int8)
    rows, left = first, length - 1
    item[first] = page = rng.choice(items, sessions, p=shop.entry)
    while len(going := np.flatnonzero(left)):
        rows, left, page = rows[going] + 1, left[going] - 1, page[going]
        cell = choice.draw(page, rng)
        target = shown.ravel()[cell]
        own = np.flatnonzero(target == EMPTY)
        target[own] = own_way.draw(page[own], rng) % items
        item[rows], origin[rows], page = target, origins[cell], target

    session = np.repeat(np.arange(sessions, dtype=np.int32), length)
    place = np.arange(len(item)) - np.repeat(first, length)
    start = np.linspace(0, _PERIOD // _SECOND, sessions, endpoint=False).astype(np.int64)
    time = np.repeat(_OPENING + _PERIOD * (live is not None) + start * _SECOND, length)
    time += place * (30 * _SECOND)
    return Clicks(session, item, time, place > 0, items, shop.category, origin)


class _Chooser:
    """Draws a cell in each of many rows, in proportion to that row's weights."""

    def __init__(self, weights: Floats) -> None:
        reached = np.cumsum(weights, axis=1)
        self._ladder = (reached / reached[:, -1:] + np.arange(len(weights))[:, None]).ravel()
        # Starting each search near its end is several times faster than bisecting.
        marks = np.arange(len(weights) * _MARKS) / _MARKS
        self._starts = np.searchsorted(self._ladder, marks, "right").astype(np.int32)

    def draw(self, rows: Ints, rng: np.random.Generator) -> Ints:
        """As indices into the flattened weights."""
        height = rows + rng.random(len(rows), np.float32).astype(np.float64)
        cell: Ints = self._starts[(height * _MARKS).astype(np.int64)]
        short = np.flatnonzero(self._ladder[cell] <= height)
        while len(short):
            cell[short] += 1
            short = short[self._ladder[cell[short]] <= height[short]]
        return cell


def _links(items: int, rng: np.random.Generator) -> Lists:
    ahead = [1 + rng.choice(items - 1, LINKS, replace=False) for _ in range(items)]
    return ((np.arange(items)[:, None] + ahead) % items).astype(np.int32)


def _chances(weights: Floats) -> Floats:
    np.fill_diagonal(weights, 0)
    chances: Floats = weights / weights.sum(axis=1, keepdims=True)
    return chances
