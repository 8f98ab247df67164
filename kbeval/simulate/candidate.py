"""A shop with a live ranker and a candidate, where what either order would bring is known."""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from kbeval.simulate.candidate_worlds import World

Grid = NDArray[Any]  # one row a list, one column a slot

_ITEMS = 5_000
_STOPPING = 0.5  # of those who take a row, in the world where some stop
_BLIND = np.array([0.03, 0.01])  # the chance of a blind click on the top slots


class Truth(NamedTuple):
    gain: float  # the candidate's, over the live order
    worth: float  # the live order's, over a shuffle


def simulate(world: World, lists: int, seed: int) -> tuple[pa.Table, Truth]:
    random = np.random.default_rng(seed)
    rows = _stock(world, lists, random)
    phone = random.random((lists, 1)) < 0.6
    length = np.full((lists, 1), world.length)
    if world.keeps == "varied":
        length = random.integers(4, world.length + 1, size=(lists, 1))
    shown = np.arange(world.length) < length
    attention = _attention(world, phone) * shown

    def ordered(key: Grid, pinned: int = world.pinned) -> Grid:
        order = np.argsort(np.where(shown, -key, np.inf), axis=1)
        if pinned:  # the first item is the advert
            others = order[order > 0].reshape(lists, -1)
            order = np.insert(others, pinned - 1, 0, axis=1)
        return order

    def brings(order: Grid) -> float:
        appeal, price = (np.take_along_axis(rows[name], order, 1) for name in ("appeal", "price"))
        return float((_chances(world, appeal, attention) * (price if world.revenue else 1)).sum())

    live, chance = ordered(rows["key"]), random.random(shown.shape)
    shuffle = np.mean([brings(ordered(sign * chance, 0)) for sign in (1, -1)])
    truth = Truth(brings(ordered(rows["candidate"])) / brings(live) - 1, brings(live) / shuffle - 1)

    is_shuffled = random.random((lists, 1)) < world.shuffled
    order = np.where(is_shuffled, ordered(chance), live)
    rows = {name: np.take_along_axis(grid, order, 1) for name, grid in rows.items()}
    taken = _take(world, rows["appeal"], attention, random)
    columns = {
        "list": np.arange(1, lists + 1)[:, None],
        "position": np.arange(1, world.length + 1),
        "item": rows["item"],
        "outcome": taken * rows["price"].round(2) if world.revenue else taken.astype(np.int8),
        "candidate": (rows["candidate"] + world.leak * taken).round(5),
    }
    if world.score:
        columns["score"] = _logged(world, rows["score"], attention, random)
    if world.queries:
        columns["query"] = rows["query"]
    if world.shuffled:
        columns["shuffled"] = is_shuffled.astype(np.int8)
    if world.attention == "devices":
        columns["surface"] = np.where(phone, "phone", "desktop")
    kept = shown & _kept(world, taken, random)
    return pa.table({n: np.broadcast_to(c, kept.shape)[kept] for n, c in columns.items()}), truth


def _stock(world: World, lists: int, random: np.random.Generator) -> dict[str, Grid]:
    """Each list's items in no order, and what the two rankers make of them."""
    sets = world.queries or lists
    shape, stretch = (sets, world.length), _ITEMS // world.length
    item = random.integers(stretch, size=shape) + stretch * np.arange(world.length)
    quality, dearness = random.normal(size=(2, _ITEMS))[:, item]
    focus = random.gamma(6, 1 / 6, size=(sets, 1))  # some queries have a clear answer
    fit = focus * (0.5 * quality + 0.55 * random.normal(size=shape)) - 0.2 * dearness
    level = 0.45 * random.normal(size=(sets, 1))
    seen, live_error, candidate_error = random.normal(size=(3, *shape))
    score = level + fit + 0.3 * seen + world.live_noise * live_error
    rows = {
        "item": item,
        "query": np.broadcast_to(np.arange(sets)[:, None], shape),
        "appeal": 1 - np.exp(-world.rate * np.exp(level + fit)),
        "price": np.exp(3 + 0.6 * dearness),
        "score": score,
        "key": score + world.reranker * fit,
        "candidate": fit + 0.3 * seen + world.candidate_noise * candidate_error,
    }
    rows["candidate"] += world.chases_price * dearness
    if world.queries:
        asked = random.choice(sets, lists, p=(often := 1 / np.arange(5, sets + 5)) / often.sum())
        rows = {name: grid[asked] for name, grid in rows.items()}
        rows["key"] += world.drift * random.normal(size=rows["key"].shape)
    return rows


def _attention(world: World, phone: Grid) -> Grid:
    slot = np.arange(world.length)
    curves: dict[str, Grid] = {
        "power": (slot + 1.0) ** -0.9,
        "flat": np.ones(world.length),
        "grid": 0.5 ** (slot // 3) * np.array([1, 1.05, 0.8])[slot % 3],
        "fold": 0.9**slot * np.where(slot < 4, 1, 0.5),
        "devices": (slot + 1.0) ** np.where(phone, -1.3, -0.5),
    }
    return curves[world.attention]


def _stopping(world: World) -> float:
    return {"stops": _STOPPING, "reads on": 1}.get(world.shopper, 0)


def _chances(world: World, appeal: Grid, attention: Grid) -> Grid:
    """Of each row being taken."""
    pull: Grid = appeal * attention
    if world.shopper in ("one", "always one"):
        pull /= pull.sum(axis=1, keepdims=True) + (world.shopper == "one")
    elif world.shopper == "trusts":
        pull[:, : len(_BLIND)] += _BLIND * (1 - pull[:, : len(_BLIND)])
    elif stopping := _stopping(world):
        pull[:, 1:] *= np.cumprod(1 - stopping * pull[:, :-1], axis=1)
    return pull


def _take(world: World, appeal: Grid, attention: Grid, random: np.random.Generator) -> Grid:
    if stopping := _stopping(world):
        wanted = random.random(appeal.shape) < appeal * attention
        stops = wanted & (random.random(appeal.shape) < stopping)
        taken: Grid = wanted & (stops.cumsum(axis=1) == stops)
    elif world.shopper in ("one", "always one"):
        reached = _chances(world, appeal, attention).cumsum(axis=1) > random.random(
            (len(appeal), 1)
        )
        taken = reached.cumsum(axis=1) * reached == 1
    else:
        taken = random.random(appeal.shape) < _chances(world, appeal, attention)
    return taken


def _logged(world: World, score: Grid, attention: Grid, random: np.random.Generator) -> Grid:
    match world.score:
        case "skewed":
            score = np.exp(1.5 * score - 5)
        case "scaled":
            score = (score + 6) * random.lognormal(0, 0.8, size=(len(score), 1))
        case "rounded" | "coarse":
            score = score.round(1 if world.score == "rounded" else 0)
        case "slotted":
            score = np.exp(score) * attention
        case _:
            score = score.round(5)
    return score


def _kept(world: World, taken: Grid, random: np.random.Generator) -> Grid:
    kept: Grid = np.ones_like(taken)
    match world.keeps:
        case "taken lists":
            kept &= taken.any(axis=1, keepdims=True)
        case "few rows":
            kept = taken | (random.random(taken.shape) < 0.3)
        case "down to the outcome":
            kept = taken.cumsum(axis=1) == taken
    return kept
