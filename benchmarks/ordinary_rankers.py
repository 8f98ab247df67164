"""Logs of rankers as teams keep them, each with a trap for `ranking` and a known truth."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from benchmarks.cases import Case

MARGIN = 0.05
START = np.datetime64("2026-01-05T00:00:00")


def attention(slots, fall=0.8):
    return np.arange(1.0, slots + 1) ** -fall


def by_score(score, **grids):
    """Each grid, with every list in the order of the score."""
    order = np.argsort(-score, axis=1)
    return {name: np.take_along_axis(grid, order, axis=1) for name, grid in grids.items()}


def truth_of(appeal):
    """By the slope of each slot's log mean appeal on -ln position."""
    slope = np.polyfit(np.log(attention(appeal.shape[1], 1)), np.log(appeal.mean(axis=0)), 1)[0]
    return "good" if slope > MARGIN else "bad" if slope < -MARGIN else "irrelevant"


def case(taken, truth, product, *, decidable=False, logged=True, given=(), **roles):
    lists, slots = np.nonzero(np.broadcast_to(logged, taken.shape))
    grids = {"outcome": taken.astype(int), **product, **roles}
    columns = {n: np.broadcast_to(grid, taken.shape)[lists, slots] for n, grid in grids.items()}
    options = {"rules": "ranking", "given": list(given)}
    if product:
        options["columns"] = {"product": list(product)}
    data = pd.DataFrame({"list": lists, "position": slots + 1, **columns})
    return Case(data, options, truth, decidable)


def bestsellers(
    seed, variety=0.1, staling=0.0, by="count", timed=True, every=5, lists=4_000, decidable=False
):
    """A shelf of 80 products, re-sorted by their clicks every few lists. New ones push out the old.

    Appeal differs by `variety`, and its log falls by `staling` over a product's time on the shelf.
    `by` is a count of clicks, their rate, or a count that fades.
    """
    random, slots, shelf, stay = np.random.default_rng(seed), 8, 80, 600
    arrived = np.arange(lists)[:, None] * shelf // stay
    place = np.argsort(random.random((lists, shelf)), axis=1)[:, :slots]  # 0 is the oldest
    item, stock = arrived + place, shelf + lists * shelf // stay
    charm = random.lognormal(-1.8, variety, stock)
    appeal = np.minimum(charm[item] * np.exp(staling * (place / shelf - 0.5)), 1)
    clicks, showings = np.zeros((2, stock))
    taken = np.zeros(item.shape, bool)
    for start in range(0, lists, every):
        now = slice(start, start + every)
        score = (clicks + 1) / (showings + 15) if by == "rate" else clicks
        ties = 1e-9 * random.random(item[now].shape)
        shown = by_score(score[item[now]] + ties, item=item[now], appeal=appeal[now])
        item[now], appeal[now] = shown["item"], shown["appeal"]
        taken[now] = random.random(ties.shape) < appeal[now] * attention(slots)
        clicks *= 0.99**every if by == "fading" else 1
        np.add.at(clicks, item[now], taken[now])
        np.add.at(showings, item[now], 1)
    time = {"time": START + 300 * np.arange(lists)[:, None]} if timed else {}
    product = {"weight": random.gamma(3, 1, stock)[item]}
    return case(taken, truth_of(appeal), product, decidable=decidable, item=item, **time)


def badge(seed, pull, lift=2.0, skill=0.7, pinned=0, lists=3_000, decidable=False):
    """A badge lifts its rows, or has them `pinned` on top, and multiplies appeal by `pull`."""
    random, shape = np.random.default_rng(seed), (lists, 8)
    stars = random.normal(size=shape)
    marked = np.broadcast_to(np.arange(8) < pinned, shape) if pinned else random.random(shape) < 0.3
    score = skill * stars + (99 if pinned else lift) * marked + random.normal(size=shape)
    product = by_score(score, stars=stars, badge=marked * 1)
    appeal = np.exp(0.3 * product["stars"]) * np.where(product["badge"], pull, 1)
    appeal = np.minimum(0.35 * appeal / max(pull, 1), 1)
    taken = random.random(shape) < appeal * attention(8)
    return case(taken, truth_of(appeal), product, decidable=decidable)


def predicted_rate(seed, name, lists=2_500):
    """A good ranker logs its prediction under this name, and explores a little."""
    random, shape = np.random.default_rng(seed), (lists, 8)
    appeal = random.beta(2, 10, shape)
    guess = appeal * random.lognormal(0, 0.3, shape)
    shown = by_score(np.log(guess) + random.gumbel(0, 0.4, shape), guess=guess, appeal=appeal)
    taken = random.random(shape) < shown["appeal"] * attention(8)
    return case(taken, truth_of(shown["appeal"]), {name: shown["guess"]}, decidable=True)


def two_stages(seed, second=1.0, lists=3_000):
    """A retrieval score is logged and `complete_log` given, though a good re-ranker follows."""
    random, shape = np.random.default_rng(seed), (lists, 8)
    retrieval, fit = random.normal(size=(2, *shape))
    shown = by_score(retrieval + second * fit, retrieval=retrieval, fit=fit)
    appeal = np.minimum(0.15 * np.exp(0.6 * shown["fit"] - 0.1 * shown["retrieval"]), 1)
    taken = random.random(shape) < appeal * attention(8)
    product = {"retrieval": shown["retrieval"]}
    return case(taken, truth_of(appeal), product, given=["complete_log"])


def load_more(seed, skill=0.0, page=6, pages=4, buyers_go_on=0.0, lists=4_000):
    """A further page is served to most who have not bought, and to `buyers_go_on` of the rest."""
    random, shape = np.random.default_rng(seed), (lists, page * pages)
    stars = random.normal(size=shape)
    product = by_score(skill * stars + random.normal(size=shape), stars=stars)
    appeal = 0.05 * np.exp(0.5 * product["stars"])
    taken = random.random(shape) < appeal * np.tile(attention(page, 0.3), pages)
    bought = taken.reshape(lists, pages, page).any(axis=2)
    turns = random.random(bought.shape) < np.where(bought, buyers_go_on, 0.85)
    served = np.cumprod(np.c_[np.ones(lists), turns[:, :-1]], axis=1).repeat(page, axis=1) > 0
    return case(taken, truth_of(appeal), product, decidable=skill > 0, logged=served)


def shop_with(random, appeal, shoppers):
    """`scan` take what they see, `trust` the top blindly, and `stop` at their first pick."""
    slots, draw = appeal.shape[1], random.random(appeal.shape)
    if shoppers == "stop":
        return (draw < appeal) & (np.cumsum(draw < appeal, axis=1) == 1)
    blind = 0.25 * attention(slots, 1.2) if shoppers == "trust" else 0
    return draw < attention(slots, 0.6) * (appeal + (1 - appeal) * blind)


def exploration(seed, shoppers, skill=0.0, retrieved=1.2, slots=6, lists=6_000):
    """Ranked lists hold items that are better by `retrieved` than those of the random slice."""
    random, shape = np.random.default_rng(seed), (lists, slots)
    marked = random.random((lists, 1)) < 0.35
    worth = random.normal(0, 0.7, shape)
    worth = by_score(skill * worth * ~marked + random.normal(size=shape), worth=worth)["worth"]
    appeal = 1 / (1 + np.exp(2.4 - worth - retrieved * ~marked))
    taken, truth = shop_with(random, appeal, shoppers), truth_of(appeal[~marked[:, 0]])
    return case(taken, truth, {}, decidable=not retrieved, shuffled=marked * 1)


def shuffled_top(seed, top=3, slots=10, lists=4_000):
    """A good ranker, whose slice is shuffled in its `top` slots alone."""
    random, shape = np.random.default_rng(seed), (lists, slots)
    marked, stars = random.random((lists, 1)) < 0.4, random.normal(size=shape)
    stars = by_score(stars + random.normal(size=shape), stars=stars)["stars"]
    mixed = np.where(marked & (np.arange(slots) < top), random.random(shape), -np.arange(slots))
    product = by_score(mixed, stars=stars)
    appeal = np.minimum(0.2 * np.exp(0.5 * product["stars"]), 1)
    taken, truth = shop_with(random, appeal, "scan"), truth_of(appeal[~marked[:, 0]])
    return case(taken, truth, product, decidable=True, shuffled=marked * 1)


def time_on_screen(seed, seen_adds=1.0, taken_adds=0.5, lists=4_000):
    """A random order, with the log of each row's time on screen under a name that hides it."""
    random, shape = np.random.default_rng(seed), (lists, 8)
    stars, seen = random.normal(size=shape), random.random(shape) < attention(8)
    taken = seen & (random.random(shape) < 0.15 * np.exp(0.4 * stars))
    signal = seen_adds * seen + taken_adds * taken + random.normal(size=shape)
    found = case(taken, "irrelevant", {"stars": stars, "signal": np.exp(signal)})
    return found._replace(refutable=True)


WORLDS: dict[str, Callable[[int], Case]] = {
    "bestsellers-alike": bestsellers,
    "bestsellers-by-rate": partial(bestsellers, by="rate", every=1, lists=2_000),
    "bestsellers-untimed": partial(bestsellers, timed=False),
    "bestsellers-varied": partial(bestsellers, variety=0.8, decidable=True),
    "bestsellers-stale": partial(bestsellers, variety=0.25, staling=2),
    "bestsellers-stale-untimed": partial(bestsellers, variety=0.25, staling=2, timed=False),
    "trending": partial(bestsellers, by="fading"),
    "boosted-ads": partial(badge, pull=0.12),
    "boosted-sold-out": partial(badge, pull=0, lift=1),
    "pinned-ads": partial(badge, pull=0.2, pinned=2),
    "seen-last-week": partial(badge, pull=2.5, skill=-0.6, decidable=True),
    "bought-before": partial(badge, pull=6, skill=-0.6, decidable=True),
    "predicted-rate": partial(predicted_rate, name="p_click"),
    "reranked": two_stages,
    "reranked-lightly": partial(two_stages, second=0.6),
    "load-more": load_more,
    "load-more-some-buyers": partial(load_more, page=12, pages=2, buyers_go_on=0.2),
    "load-more-good": partial(load_more, skill=1),
    "exploration-trust": partial(exploration, shoppers="trust", skill=0.4),
    "exploration-stop": partial(exploration, shoppers="stop"),
    "exploration-stop-long": partial(exploration, shoppers="stop", retrieved=0.5, slots=16),
    "honest-slice-trust": partial(exploration, shoppers="trust", skill=2, retrieved=0),
    "honest-slice-stop": partial(exploration, shoppers="stop", skill=2, retrieved=0),
    "honest-slice-reversed": partial(exploration, shoppers="scan", skill=-2, retrieved=0),
    "shuffled-top": shuffled_top,
    "time-on-screen": time_on_screen,
    "time-on-screen-faint": partial(time_on_screen, seen_adds=0.5, taken_adds=0.3),
    "time-after-click": partial(time_on_screen, seen_adds=0, taken_adds=1.3),
}
