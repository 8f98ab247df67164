"""Summary rows, caps, percentiles, covariates, units that chose their arm, and switchbacks."""

from functools import partial

import numpy as np
import pandas as pd
from scipy.special import expit

from benchmarks.ordinary_experiments import ARMS, START, case, dates, wander

SUMMARY = {"size": "n", "variance": "spread"}


def summaries(seed, lift=0.0, rows="arms", lost=0.0):
    """The count, mean and variance of skewed spend, for each arm or each day's new users."""
    rng, size = np.random.default_rng(seed), 60_000
    share, day = rng.choice([0.2, 0.5, 0.7]), rng.integers(21, size=size)
    treated = rng.random(size) > share
    spend = (rng.random(size) < 0.3) * rng.lognormal(3, 0.8, size) * (1 + lift * treated)
    users = pd.DataFrame({"arm": ARMS[treated * 1], "time": dates(day), "spend": spend})
    users = users[~treated | (spend > 0) | (rng.random(size) >= lost)]
    figures = {"n": "size", "outcome": "mean", "spread": "var"}
    options = {"columns": SUMMARY, "settings": {"split": share}, "refutable": bool(lost)}
    if rows == "running":
        looks = (users[users.time <= last].assign(time=last) for last in dates(np.arange(21)))
        users, options["settings"]["running_totals"] = pd.concat(looks), "yes"
    keys = ["arm"] + ["time"] * (rows != "arms")
    log = users.groupby(keys, as_index=False).spend.agg(**figures)
    return case(log, lift, "randomised" + " trials_are_units" * (rows == "days"), **options)


def resellers(seed, lift=0.0):
    """A few users order a thousand times what the others do."""
    rng, size = np.random.default_rng(seed), 30_000
    treated = rng.random(size) < rng.uniform(0.2, 0.8)
    orders = rng.poisson(rng.gamma(1, 0.5, size) * (1 + lift * treated))
    unit = np.repeat(np.arange(size), np.maximum(orders, 1))
    scale = np.where(rng.random(size) < 3e-4, 30_000, 30) * (orders > 0)
    log = pd.DataFrame({"unit": unit, "arm": ARMS[treated[unit] * 1]})
    return case(log.assign(outcome=rng.gamma(3, scale[unit] / 3)), lift, settings={"cap": "99%"})


def latencies(seed, slower=0.0, share="95%", step=0.01, users=4_000, ramp=False):
    """Requests of users who differ in both their number and their speed."""
    rng = np.random.default_rng(seed)
    entry = rng.integers(14, size=users)
    treated = rng.random(users) < (np.where(entry < 7, 0.1, 0.5) if ramp else rng.uniform(0.3, 0.7))
    unit = np.repeat(np.arange(users), np.ceil(rng.lognormal(1.5, 1, users)).astype(int))
    usual = rng.normal(5, 0.35, users) + 0.03 * entry
    wait = np.exp(rng.normal(usual[unit], 0.4)) * (1 + slower * treated[unit])
    log = pd.DataFrame({"unit": unit, "arm": ARMS[treated[unit] * 1], "time": dates(entry[unit])})
    log["outcome"] = np.ceil(wait / step) * step
    settings = {"quantile": share, "better": "lower"}
    return case(log, -slower, "randomised every_unit_logged", settings=settings)


def _people(rng, size):
    """Traits, and the usual spend and the keenness that bend and cross with them."""
    age, visits = rng.uniform(18, 75, size), rng.poisson(rng.gamma(1.5, 4, size))
    plan, region = rng.choice(3, size, p=[0.6, 0.3, 0.1]), rng.integers(12, size=size)
    log = pd.DataFrame({"unit": range(size), "x_age": age, "x_visits": visits, "x_region": region})
    log["x_plan"] = np.array(["free", "plus", "pro"])[plan]
    log.loc[rng.random(size) < 0.05, "x_age"] = np.nan
    mid = np.nan_to_num(((log.x_age - 45) / 15) ** 2, nan=1)
    busy, local = np.log1p(visits) - 1.6, rng.normal(0, 1, 12)[region]
    spend = 40 * np.exp(0.4 * busy + 0.3 * plan - 0.15 * mid + 0.1 * local)
    return log, spend, 0.6 * busy + 0.4 * plan * (busy > 0) - 0.3 * mid + 0.3 * local


def known_users(seed, lift=0.0, size=8_000, moved=False):
    """A randomised test with covariates. With `moved`, one was measured during the test."""
    rng = np.random.default_rng(seed)
    log, usual, _ = _people(rng, size)
    treated = rng.random(size) < rng.uniform(0.3, 0.7)
    log["arm"], log["outcome"] = ARMS[treated * 1], rng.gamma(8, usual * (1 + lift * treated) / 8)
    if moved:
        log["x_basket"] = log["outcome"] * rng.gamma(30, 1 / 30, size)
    options = {"columns": {"covariates": "x_*"}, "decidable": bool(lift) and not moved}
    return case(log, lift, "randomised every_unit_logged", refutable=moved, **options)


def opt_in(seed, lift=0.0, size=8_000, hidden=0.0, outcome="spend", invited=False):
    """Keen users opt in, and would have spent more anyway."""
    rng = np.random.default_rng(seed)
    log, usual, keen = _people(rng, size)
    taste = rng.normal(size=size)
    chose = rng.random(size) < expit(rng.uniform(-1.5, 0.3) + keen + hidden * taste)
    if invited:  # all the busiest were moved over, and nobody else
        chose = log["x_visits"].to_numpy() > 8
    usual = usual * np.exp(0.2 * taste)
    mean, log["arm"] = usual * (1 + lift * chose), ARMS[chose * 1]
    log["outcome"] = rng.gamma(4, mean / 4) if outcome != "flag" else rng.random(size) < mean / 300
    log["baseline"] = rng.gamma(4, usual / 4)
    if outcome == "orders":
        parts = 1 + rng.poisson(1, size)
        log = log.assign(outcome=log.outcome / parts).loc[np.repeat(log.index, parts)]
        log["outcome"] *= rng.gamma(9, 1 / 9, len(log))
    options = {"columns": {"covariates": "x_*"}, "refutable": bool(hidden or invited)}
    return case(log, lift, "no_hidden_confounders", **options)


def shops(seed, label=int, pull=0.7):
    """Each of many shops pushes the change to a share of its own. The pushy ones sell more."""
    rng, size = np.random.default_rng(seed), 6_000
    pushy = rng.normal(size=rng.integers(30, 1_000))
    shop = rng.integers(len(pushy), size=size)
    chose = rng.random(size) < expit(pull * pushy[shop] - 0.5)
    log = pd.DataFrame({"unit": range(size), "arm": ARMS[chose * 1], "shop": shop.astype(label)})
    log["outcome"] = rng.gamma(4, 10 * np.exp(0.2 * pushy[shop]))
    return case(log, 0, "no_hidden_confounders", refutable=True, columns={"covariates": "shop"})


def turns(seed, lift=0.0, hours=1.0, days=14, after=0.0, cities=1, schedule="random", totals=False):
    """Blocks of time amid a daily cycle. `after` is what a treated block does to the next."""
    rng = np.random.default_rng(seed)
    blocks = round(days * 24 / hours)
    hour = np.arange(blocks) * hours
    treated = rng.random((cities, blocks)) < 0.5
    if schedule == "alternating":
        treated[:] = np.arange(blocks) % 2
    elif schedule == "evenings":
        treated = rng.random((cities, blocks)) < np.where(hour % 24 >= 15, 0.85, 0.25)
    cycle = 0.25 * np.sin((hour + hours / 2 - 12) * np.pi / 12) + 0.1 * (hour // 24 % 7 > 4)
    level = np.exp(cycle + wander(rng, treated.shape, 0.6, 0.06) + rng.normal(0, 0.3, (cities, 1)))
    level *= 1 + lift * treated + after * np.roll(treated, 1, axis=1)
    unit = np.repeat(np.arange(level.size), rng.poisson(60 * np.tile(np.exp(cycle), cities)))
    since = hour[unit % blocks] + hours * rng.random(len(unit)) * (not totals)
    log = pd.DataFrame({"unit": unit, "arm": ARMS[treated.ravel()[unit] * 1], "per": 1})
    log["time"], log["city"] = START + pd.to_timedelta(since, "h"), unit // blocks
    log["outcome"] = rng.gamma(5, 4 * level.ravel()[unit])
    if totals:
        log = log.groupby(["unit", "arm", "time", "city"], as_index=False).sum()
    options = {"columns": {"strata": "city"} if cities > 1 else {}}
    return case(log, lift + after, refutable=schedule != "random", **options)


WORLDS = {
    "Summary rows": summaries,
    "Summary rows, +15%": partial(summaries, lift=0.15),
    "Summary rows by day": partial(summaries, rows="days"),
    "Summary rows by day, +20%": partial(summaries, lift=0.2, rows="days"),
    "Summary rows that run on": partial(summaries, rows="running"),
    "Summary rows, idle users lost": partial(summaries, lost=0.1),
    "A cap on resellers": resellers,
    "A cap on resellers, +15%": partial(resellers, lift=0.15),
    "A percentile of latency": latencies,
    "A percentile of latency, 20% slower": partial(latencies, slower=0.2),
    "A percentile, the 99th": partial(latencies, share="99%"),
    "A percentile, the median in steps": partial(latencies, share="50%", step=25),
    "A percentile of few users": partial(latencies, share="90%", users=400),
    "A percentile in a ramp-up": partial(latencies, ramp=True),
    "Covariates": known_users,
    "Covariates, +7%": partial(known_users, lift=0.07),
    "Covariates of few users": partial(known_users, size=150),
    "Covariates, one moved by the change": partial(known_users, lift=0.1, moved=True),
    "Opting in": opt_in,
    "Opting in, +12%": partial(opt_in, lift=0.12),
    "Opting in, few users": partial(opt_in, size=500),
    "Opting in, many users": partial(opt_in, size=40_000),
    "Opting in, a yes or no": partial(opt_in, outcome="flag"),
    "Opting in, rows of orders, −12%": partial(opt_in, lift=-0.12, outcome="orders"),
    "Opting in by shop": shops,
    "Opting in by shop, faintly": partial(shops, pull=0.25),
    "Opting in by shop, named and faintly": partial(shops, label=str, pull=0.25),
    "Opting in for a hidden reason": partial(opt_in, hidden=1.0),
    "Opting in with no overlap": partial(opt_in, invited=True),
    "Turns by the hour": turns,
    "Turns by the hour, +9%": partial(turns, lift=0.09),
    "Turns by the day": partial(turns, hours=24, days=56),
    "Turns by the day, +25%": partial(turns, lift=0.25, hours=24, days=56),
    "Turns in four cities, a row a block": partial(turns, hours=3, cities=4, totals=True),
    "Turns in four cities, −8%": partial(turns, lift=-0.08, hours=3, cities=4, totals=True),
    "Turns that borrow from the next block": partial(turns, lift=0.05, after=-0.05),
    "Turns that strictly alternate": partial(
        turns, lift=0.05, after=-0.05, hours=8, schedule="alternating"
    ),
    "Turns that favour evenings": partial(turns, schedule="evenings"),
}
