"""Ordinary logs for `level`, `trend`, `correlation` and `effect`, whose truth is known."""

import tempfile
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.random import default_rng
from scipy.signal import lfilter

from benchmarks.cases import Case

_FOLDER = tempfile.TemporaryDirectory()
_BURN_IN = 200


@cache
def _rules(call: str) -> Path:
    path = Path(tempfile.mkdtemp(dir=_FOLDER.name), "direction.kb")
    path.write_text(
        f"scenarios above, level, below\ncondition it = {call}\neffect it\n"
        "if above then it is positive\nif level then it is none\nif below then it is negative\n"
    )
    return path


def _case(columns, call, effect, decidable=None):
    truth = "above" if effect > 0 else "below" if effect < 0 else "level"
    decidable = bool(effect) if decidable is None else decidable
    return Case(pd.DataFrame(columns), {"rules": _rules(call)}, truth, decidable)


def _dates(day):
    return np.datetime64("2026-02-04", "s") + day * 86_400


def _swings(rng, days, carry):
    """With a spread of 1."""
    shocks = rng.normal(size=days + _BURN_IN)
    return lfilter([(1 - carry**2) ** 0.5], [1, -carry], shocks)[_BURN_IN:]


def _owners(rng, owners, rows, spread):
    activity = np.exp(spread * rng.normal(size=owners))
    return np.repeat(np.arange(owners), rng.multinomial(rows, activity / activity.sum()))


def skewed(seed, rows=1_000, spread=2.2, buyers=1.0, refunds=0.0, cost=0.0, sign=1, gap=0.0):
    """Spend with a long tail, less refunds and a cost. `gap` is in units of the mean spend."""
    rng = default_rng(seed)
    spend = np.exp(spread * rng.normal(size=rows) - spread**2 / 2) / buyers
    spend *= (rng.random(rows) < buyers) * np.where(rng.random(rows) < refunds, -1, 1)
    target = sign * (1 - 2 * refunds - cost) - gap
    profit = sign * (spend - cost * rng.gamma(4, 1 / 4, rows))
    return _case({"profit": profit}, f"level(of: profit, against: {target}, margin: 0.01)", gap)


def power_law(seed, rows=2_000, shape=1.5):
    watched = default_rng(seed).pareto(shape, rows) * (shape - 1)
    return _case({"watched": watched}, "level(of: watched, against: 1)", 0)


def daily_metric(seed, days=56, carry=0.75, weekend=0.0, gap=0.0):
    day = np.arange(days)
    score = 50 + gap + 2 * _swings(default_rng(seed), days, carry)
    score += weekend * ((day % 7 > 4) - 2 / 7)
    return _case({"time": _dates(day), "score": score}, "level(of: score, against: 50)", gap)


def visits_by_day(seed, days=28, swing=0.08, carry=0.6, gap=0.0):
    """Each day's visitors share its mood."""
    rng = default_rng(seed)
    day = rng.integers(days, size=15_000)
    rate = (0.2 + gap) * (1 + swing * _swings(rng, days, carry))
    columns = {"time": _dates(day), "user": rng.integers(6_000, size=len(day))}
    columns["clicked"] = rng.random(len(day)) < rate[day]
    return _case(columns, "level(of: clicked, against: 20%)", gap)


def joined(seed, call, days=35, rows=20_000, dated=True, carry=0.0, link=0.0, gap=0.0):
    """Two daily figures, repeated on each of the day's rows."""
    rng = default_rng(seed)
    budget, other = (_swings(rng, days, carry) for _ in range(2))
    takings = 900 + gap + 60 * (link * budget + (1 - link**2) ** 0.5 * other)
    day = _owners(rng, days, rows, 0.3)
    columns = {"takings": takings.round(2)[day], "budget": (300 + 40 * budget).round(2)[day]}
    return _case(columns | ({"time": _dates(day)} if dated else {}), call, link or gap)


def heavy(seed, owner, owners=600, spread=1.6, effect=0.0, flag=False, named=True):
    """A trait of users or of items, a few of which have most of the rows."""
    rng = default_rng(seed)
    own = _owners(rng, owners, 15_000, spread)
    trait = rng.random(owners)
    trait = trait.round() if flag else trait
    rate = rng.gamma(2, 0.04, owners) + effect * trait
    columns = {"trait": trait[own], "bought": rng.random(len(own)) < rate[own]}
    columns["user"] = rng.integers(4_000, size=len(own))
    columns |= {owner: own} if named else {}
    return _case(columns, "effect(of: bought, on: trait, margin: 1%)", effect)


def own_count(seed, effect=0.0):
    """A count that is each row's own, and mostly 0 or 1. Its ties share nothing."""
    rng = default_rng(seed)
    visits = rng.negative_binomial(0.4, 0.1, 15_000)
    bought = rng.random(len(visits)) < 0.2 + effect * np.log1p(visits)
    columns = {"time": _dates(rng.integers(21, size=len(visits))), "visits": visits}
    return _case(columns | {"bought": bought}, "effect(of: bought, on: visits)", effect)


def rate_and_traffic(seed, truth, days=120, traffic=0.35, dilution=0.0):
    """Revenue grows with traffic, and a campaign's visitors click less."""
    rng = default_rng(seed)
    crowd, interest, basket = (_swings(rng, days, 0.3) for _ in range(3))
    shown = rng.poisson(400_000 * np.exp(traffic * crowd + 0.2 * (np.arange(days) % 7 > 4)))
    rate = 0.04 * np.exp(0.06 * interest - dilution * traffic * crowd)
    link = {"proxy": 0.9, "weak": 0, "opposed": -0.9}[truth]
    revenue = 0.1 * shown * np.exp(0.06 * (link * interest + (1 - link**2) ** 0.5 * basket))
    columns = {"time": _dates(np.arange(days)), "impressions": shown, "revenue": revenue}
    data = pd.DataFrame(columns | {"clicks": rng.binomial(shown, rate)})
    return Case(data, {"rules": "ctr_revenue"}, truth, True)


def late_orders(seed, days=56, delay=3.0, batch=False, rise=0.0, every="day", decidable=None):
    """Orders count for the day of the visit, and those of the last days have not all come in."""
    rng = default_rng(seed)
    day = np.arange(days)
    age = days - day - 0.5
    arrived = np.where(age < delay, 0.65, 1) if batch else 1 - np.exp(-age / max(delay, 1e-9))
    visits = rng.poisson(40_000, days)
    orders = rng.binomial(visits, 0.05 * (1 + rise * day / days) * arrived)
    columns = {"time": _dates(day + 5), "visits": visits, "orders": orders}
    return _case(columns, f"trend(of: orders, per: visits, every: {every})", rise, decidable)


_LEVEL = "level(of: takings, against: 900)"
_EFFECT = "effect(of: takings, on: budget, margin: 1%)"
_CORRELATION = "correlation(of: takings, with: budget)"

WORLDS: dict[str, Callable[[int], Case]] = {
    "skewed": skewed,
    "skewed, 200 rows": partial(skewed, rows=200, spread=2),
    "skewed, extremely": partial(skewed, rows=3_000, spread=3),
    "skewed, few buyers": partial(skewed, rows=5_000, buyers=0.03, spread=1.8),
    "skewed, refunds": partial(skewed, refunds=0.1),
    "skewed, losses": partial(skewed, cost=1.5, sign=-1),
    "skewed, power law": power_law,
    "skewed, above": partial(skewed, rows=5_000, spread=1.8, cost=0.5, gap=0.4),
    "skewed, below": partial(skewed, rows=20_000, spread=1.5, gap=-0.3),
    "days": daily_metric,
    "days, slow": partial(daily_metric, days=90, carry=0.9),
    "days, 17 with weekends": partial(daily_metric, days=17, carry=0.4, weekend=10),
    "days, above": partial(daily_metric, carry=0.5, weekend=10, gap=4),
    "days, of visits": visits_by_day,
    "days, of visits, 5": partial(visits_by_day, days=5, swing=0.15),
    "days, of visits, above": partial(visits_by_day, days=14, swing=0, gap=0.025),
    **{
        f"joined, {name}{kind}": partial(joined, call=call, **options)
        for name, call, effect in (
            ("level", _LEVEL, {"gap": 90}),
            ("effect", _EFFECT, {"link": 0.85}),
            ("correlation", _CORRELATION, {"link": 0.85}),
        )
        for kind, options in (
            ("", {"carry": 0.7}),
            (", undated", {"dated": False}),
            (", above", effect),
            (", undated, above", effect | {"dated": False}),
        )
    },
    "heavy users": partial(heavy, owner="user"),
    "heavy users, extremely": partial(heavy, owner="user", owners=200, spread=2.2),
    "heavy users, above": partial(heavy, owner="user", spread=1.3, effect=0.15),
    "heavy items": partial(heavy, owner="item", owners=80, named=False),
    "heavy items, 12": partial(heavy, owner="item", owners=12, spread=0.5, named=False),
    "heavy items, a flag": partial(heavy, owner="item", owners=80, flag=True),
    "heavy items, above": partial(
        heavy, owner="item", owners=200, spread=1, effect=0.15, named=False
    ),
    "own count": own_count,
    "own count, above": partial(own_count, effect=0.03),
    "traffic, proxy": partial(rate_and_traffic, truth="proxy"),
    "traffic, proxy, campaigns": partial(
        rate_and_traffic, truth="proxy", traffic=0.7, dilution=0.3
    ),
    "traffic, weak, campaigns": partial(rate_and_traffic, truth="weak", dilution=0.5),
    "traffic, opposed": partial(rate_and_traffic, truth="opposed"),
    "late orders": late_orders,
    "late orders, slow": partial(late_orders, days=28, delay=6),
    "late orders, slight": partial(late_orders, days=120, delay=1),
    "late orders, a batch": partial(late_orders, days=42, delay=7, batch=True),
    "late orders, weekly": partial(late_orders, days=84, every="week"),
    "late orders, rising": partial(late_orders, rise=0.1, decidable=False),
    "late orders, falling": partial(late_orders, days=90, delay=2, rise=-0.4),
    "prompt orders, falling": partial(late_orders, delay=0, rise=-0.15),
    "prompt orders, rising": partial(late_orders, delay=0, rise=0.15),
}
