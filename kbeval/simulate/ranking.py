"""A shop that shows ranked lists, with every item's true appeal known."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from kbeval.simulate.ranking_worlds import World

Grid = NDArray[Any]  # one row a list, one column a slot

_CATEGORIES = np.array([f"aisle {letter}" for letter in "abcdefghijklmnopqrst"])
_SPONSORED_SLOTS = 2
_CAROUSEL_SLOTS = 4


@dataclass
class _Shop:
    """One value for each shown row, under construction."""

    world: World
    random: np.random.Generator
    logged: dict[str, Grid] = field(default_factory=dict)
    hidden: dict[str, Grid] = field(default_factory=dict)

    def reorder(self, order: Grid) -> None:
        for grids in (self.logged, self.hidden):
            for name, grid in grids.items():
                grids[name] = np.take_along_axis(grid, order, axis=1)

    def each_list(self, values: NDArray[Any]) -> Grid:
        return np.broadcast_to(values[:, None], self.logged["item"].shape)

    def some_lists(self, share: float) -> Grid:
        return self.each_list(self.random.random(len(self.logged["item"])) < share)

    def noise(self) -> Grid:
        return self.random.normal(size=self.logged["item"].shape)


def simulate(world: World, lists: int, seed: int) -> tuple[pa.Table, float]:
    """The log, and the true slope of appeal on -ln position within its ranked lists."""
    shop = _stock(world, lists, np.random.default_rng(seed))
    _describe_lists(shop)
    _rank(shop)
    shown = _shown(shop)
    outcome = _shop_around(shop, shown)
    slope = _true_slope(shop, shown)
    return _export(shop, shown, outcome), slope


def _stock(world: World, lists: int, random: np.random.Generator) -> _Shop:
    """Draws the catalogue, the shoppers and each list's candidates."""
    quality, price, style, shade, charm, whim = random.normal(size=(6, world.items))
    category = random.integers(len(_CATEGORIES), size=world.items)
    known = 0.5 * quality - 0.6 * np.maximum(price, 0)
    # Among a few hundred items, a useless number follows appeal by chance unless it is made not to.
    basis = np.column_stack([np.ones(world.items), known, charm])
    shade, whim = (v - basis @ np.linalg.lstsq(basis, v)[0] for v in (shade, whim))

    queries = world.queries or lists
    candidates = _candidates(random, queries, world.items, world.candidates or world.length)
    item = candidates[random.integers(queries, size=lists)] if world.queries else candidates
    user = np.arange(lists)
    if world.heavy_users:
        activity = random.lognormal(sigma=1.5, size=max(lists // 10, 1))
        user = random.choice(len(activity), size=lists, p=activity / activity.sum())
    taste, eagerness = random.normal(size=(2, lists))[:, user]
    favourite = random.integers(len(_CATEGORIES), size=lists)[user]

    shop = _Shop(world, random, {"item": item})
    match = 0.35 * taste[:, None] * style[item] + 0.8 * (favourite[:, None] == category[item])
    shop.logged |= {
        "user": shop.each_list(user),
        "customer_taste": shop.each_list(taste),
        "customer_visits": shop.each_list(np.round(np.exp(1.5 + 0.6 * eagerness))),
        "customer_favourite": shop.each_list(favourite),
        "product_quality": quality[item],
        "product_price": np.exp(3.5 + 0.4 * price[item]),
        "product_style": style[item],
        "product_shade": shade[item],
        "product_category": category[item],
    }
    shop.hidden = {
        "known": known[item] + match,
        "match": match,
        "charm": 0.35 * charm[item],
        "mood": 0.35 * shop.noise(),  # of this shopper for this item; no column could hold it
        "whim": whim[item],
        "eagerness": shop.each_list(0.4 * eagerness),
    }
    return shop


def _candidates(random: np.random.Generator, lists: int, items: int, length: int) -> Grid:
    """Distinct items for each list: one from each of `length` stretches of the catalogue."""
    stretch = items // length
    chosen = random.integers(stretch, size=(lists, length)) + stretch * np.arange(length)
    return (chosen + random.integers(items, size=(lists, 1))) % items


def _describe_lists(shop: _Shop) -> None:
    world, logged, hidden = shop.world, shop.logged, shop.hidden
    if world.price_levels:
        level = shop.each_list(shop.random.normal(size=len(logged["item"])))
        logged["product_shade"] = logged["product_shade"] + 1.5 * level
        hidden["eagerness"] = hidden["eagerness"] - 0.7 * level
    if world.devices:
        mobile = hidden["mobile"] = shop.some_lists(0.5)
        # Phones are shown a narrower and higher range, so the attribute says which curve applies.
        shade = logged["product_shade"]
        logged["product_shade"] = np.where(mobile, 0.5 * shade + 1, shade)
        if world.devices != "unlogged":
            logged[world.devices] = np.where(mobile, "phone", "desktop")
    if world.past_rate:
        usual = 1 + (world.length - 1) / (1 + np.exp(1.7 * hidden["whim"]))
        logged["product_past_rate"] = np.exp(_item_appeal(shop)) / usual / 10


def _appeal(shop: _Shop) -> Grid:
    appeal: Grid = shop.hidden["known"] + shop.hidden["charm"] + shop.hidden["mood"]
    return appeal


def _item_appeal(shop: _Shop) -> Grid:
    """The part that is the same for every shopper."""
    appeal: Grid = shop.hidden["known"] - shop.hidden["match"] + shop.hidden["charm"]
    return appeal


_SCORES: dict[str, Callable[[_Shop], Grid]] = {
    "appeal": _appeal,
    "item appeal": _item_appeal,
    "attributes": lambda shop: shop.hidden["known"],
    "reversed": lambda shop: -shop.hidden["known"],
    "match": lambda shop: shop.hidden["match"],
    "unlogged": lambda shop: shop.hidden["mood"],
    "useless": lambda shop: shop.logged["product_shade"],
    "useless, lowest first": lambda shop: -shop.logged["product_shade"],
    "whim": lambda shop: shop.hidden["whim"],
    "noise by device": lambda shop: shop.noise() * (1 + 1.5 * shop.hidden["mobile"]),
    "random": lambda shop: shop.noise(),
}


def _rank(shop: _Shop) -> None:
    world = shop.world
    score = _SCORES[world.ranker](shop) + world.noise * shop.noise()
    if world.logs_score:
        shop.logged["product_score"] = score
    if world.shuffled:
        marked = shop.logged["shuffled"] = shop.some_lists(world.shuffled)
        if world.devices:
            marked = shop.logged["shuffled"] = marked & shop.hidden["mobile"]
        score = np.where(marked & shop.some_lists(world.truly_shuffled), shop.noise(), score)
    shop.reorder(np.argsort(-score, axis=1)[:, : world.length])
    if world.sponsored:
        top = np.arange(world.length) < _SPONSORED_SLOTS
        shop.logged["product_sponsored"] = np.broadcast_to(top, shop.logged["item"].shape)


def _shown(shop: _Shop) -> Grid:
    """Which slots each list has."""
    world, lists = shop.world, len(shop.logged["item"])
    length = np.full(lists, world.length)
    if world.lengths == "varied":
        length = shop.random.integers(3, world.length + 1, size=lists)
    elif world.lengths == "two":
        length[shop.random.random(lists) < 0.5] = _CAROUSEL_SLOTS
    boost = world.short_lists_convert * np.log(world.length / length)
    shop.hidden["eagerness"] = shop.hidden["eagerness"] + boost[:, None]
    shown: Grid = np.arange(world.length) < length[:, None]
    return shown


def _shop_around(shop: _Shop, shown: Grid) -> Grid:
    """What the shoppers see and take."""
    world, random = shop.world, shop.random
    bias = np.where(shop.hidden["mobile"], 1.6, 0.3) if world.devices else world.bias
    attention = np.arange(1.0, world.length + 1) ** -bias * shown
    attention[:, : world.overlooked] /= 3
    pull = np.exp(_appeal(shop) + shop.hidden["eagerness"])
    if world.heavy_users:
        # Each user has habits of their own, which repeat in every list of theirs.
        liking, patience = random.normal(size=(2, len(shown)))[:, shop.logged["user"]]
        shade = 0.4 * shop.logged["product_shade"]
        pull = pull * np.exp(liking * shade - shade**2 / 2)
        attention = attention * np.arange(1.0, world.length + 1) ** np.minimum(0.5 * patience, bias)
    pull *= world.rate * shown.sum() / (pull * attention).sum()
    if world.shopper in ("at most one", "exactly one"):
        utility = np.log(pull * attention + 1e-300) + random.gumbel(size=shown.shape)
        best = utility.max(axis=1, keepdims=True)
        leaves = random.gumbel(size=best.shape) > best
        picked: Grid = (utility == best) & (~leaves | (world.shopper == "exactly one"))
        return picked
    seen = shop.hidden["seen"] = random.random(shown.shape) < attention / max(1, attention.max())
    counts: Grid = random.poisson(pull * max(1, attention.max())) * seen
    if world.shopper == "stops":
        counts[(counts > 0).cumsum(axis=1) > 1] = 0
    if world.outcome == "revenue":
        return np.round(counts * random.lognormal(3, 1.2, size=shown.shape), 2)
    return counts if world.outcome == "count" else counts > 0


def _true_slope(shop: _Shop, shown: Grid) -> float:
    ranked = ~shop.logged["shuffled"][:, 0] if shop.world.shuffled else slice(None)
    rows = shown[ranked]
    height = -np.log(np.arange(1, shop.world.length + 1)) * rows
    height = (height - height.sum(axis=1, keepdims=True) / rows.sum(axis=1, keepdims=True)) * rows
    return float((height * _appeal(shop)[ranked]).sum() / max((height**2).sum(), 1e-9))


def _kept(shop: _Shop, shown: Grid, took: Grid) -> Grid:
    """The rows that reach the log."""
    slots = np.arange(shop.world.length)
    any_taken = took.sum(axis=1, keepdims=True) > 0
    first = np.where(any_taken, took.argmax(axis=1, keepdims=True), shop.world.length)
    rules: dict[str, Callable[[], Grid]] = {
        "all": lambda: shown,
        "lists with an outcome": lambda: any_taken,
        "few empty lists": lambda: any_taken | shop.some_lists(0.1),
        "few empty rows": lambda: took | (shop.random.random(shown.shape) < 0.2),
        "down to the outcome": lambda: slots <= first,
        "as far as scrolled": lambda: slots <= first + shop.random.integers(4, size=first.shape),
    }
    kept: Grid = shown & rules[shop.world.keeps]()
    return kept


def _export(shop: _Shop, shown: Grid, outcome: Grid) -> pa.Table:
    world, random = shop.world, shop.random
    kept = _kept(shop, shown, outcome > 0)
    lists, slots = np.nonzero(kept)
    if world.leak == "value":
        shop.logged["product_viewed"] = shop.hidden["seen"]
    elif world.leak == "missing":
        shop.logged["product_paid"] = np.where(outcome > 0, shop.logged["product_price"], np.nan)
    elif world.leak == "soft":
        chance = np.where(outcome > 0, 0.7, 0.1 * shop.hidden["seen"])
        shop.logged["product_basket"] = random.random(shown.shape) < chance
    for number in range(world.idle_attributes):
        shop.logged[f"product_extra_{number}"] = shop.noise()
    seconds = np.sort(random.integers(28 * 86_400, size=len(shown)))
    columns = {
        "list": lists + 1,
        "time": np.datetime64("2024-03-04T00:00:00") + seconds[lists],
        "position": slots + 1,
        "outcome": outcome[kept],
        **{name: grid[kept] for name, grid in shop.logged.items()},
    }
    for name in ("customer_favourite", "product_category"):
        columns[name] = _CATEGORIES[columns[name]]
    if world.gaps:
        columns["product_quality"][random.random(len(lists)) < world.gaps] = np.nan
    if world.event_rows:
        taken = np.flatnonzero(columns["outcome"])
        columns = {name: np.append(values, values[taken]) for name, values in columns.items()}
        columns["outcome"][taken] = 0
    wanted = (name for name in columns if not name.startswith(world.omits))
    return pa.table({name: _column(columns[name]) for name in wanted})


def _column(values: NDArray[Any]) -> pa.Array:
    if values.dtype.kind == "f":
        return pa.array(np.round(values, 4), mask=np.isnan(values))
    return pa.array(values.astype(np.int8) if values.dtype.kind == "b" else values)
