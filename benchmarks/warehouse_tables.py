"""Tables as analysts query them from a warehouse, each drafted by `init` and judged unread."""

from functools import partial

import numpy as np
import pandas as pd

from benchmarks.ordinary_experiments import dates, wander
from benchmarks.ordinary_rankers import attention, by_score, truth_of
from benchmarks.team_exports import compared, exported, results_page, searches, variant


def people(rng, size, share=0.5):
    """Who is treated, and how keen each is."""
    return rng.random(size) < share, rng.gamma(3, 1 / 3, size)


def analytics_sessions(seed, lift=0.0):
    """A row a session, with dates as numbers and no revenue where nothing was bought."""
    rng = np.random.default_rng(seed)
    treated, keen = people(rng, 24_000)
    user = np.repeat(np.arange(len(keen)), 1 + rng.poisson(keen))
    bought = rng.random(len(user)) < 0.1 * (1 + lift * treated[user])
    log = {"event_date": dates(rng.integers(14, size=len(user))).strftime("%Y%m%d")}
    log["user_pseudo_id"] = [f"{n * 7919 + 10**8}.{n + 17 * 10**8}" for n in user]
    log["ga_session_id"] = 17 * 10**8 + rng.permutation(len(user))
    log["device_category"] = rng.choice(["mobile", "desktop", "tablet"], len(keen))[user]
    log["exp_variant"] = variant(treated[user], ("control", "variant_1"))
    log["purchase_revenue"] = np.where(bought, rng.lognormal(3.5, 0.5, len(user)).round(2), np.nan)
    return compared(log, lift)


def new_users_first(seed, lift=0.0):
    """Half of the new users get the change, and a fifth of the old ones, who buy more."""
    rng, size = np.random.default_rng(seed), 36_000
    is_new = rng.random(size) < rng.uniform(0.2, 0.5)
    treated = rng.random(size) < np.where(is_new, 0.5, 0.2)
    converted = rng.random(size) < np.where(is_new, 0.06, 0.18) * (1 + lift * treated)
    log = {"user_id": range(size), "variant": variant(treated), "is_new_user": is_new}
    return compared(log | {"converted": converted * 1}, lift, decidable=False)


def markets_in_tiers(seed, lift=0.0):
    """Visits. The large markets are rolled out with more care, and spend more."""
    rng, size = np.random.default_rng(seed), 30_000
    market = rng.choice(8, size, p=np.r_[0.3, 0.2, [0.1] * 4, 0.05, 0.05])
    treated, keen = people(rng, size, np.where(market < 2, 0.2, 0.5))
    user = np.repeat(np.arange(size), 1 + rng.poisson(keen))
    rate = np.where(market < 2, 0.2, 0.1) * (1 + lift * treated)
    log = {"visit_ts": dates(rng.random(len(user)) * 10).floor("s"), "customer_id": user}
    log["country_code"] = np.array(["US", "GB", "DE", "FR", "ES", "IT", "NL", "SE"])[market[user]]
    log |= {"test_group": variant(treated[user]), "orders": rng.poisson(rate[user])}
    return compared(log, lift)


def local_currencies(seed):
    """Revenue as it was charged. In any one currency it gains, though Japan's falls."""
    rng, size = np.random.default_rng(seed), 60_000
    treated, _ = people(rng, size)
    money = rng.choice(3, size, p=[0.5, 0.3, 0.2])
    bought = rng.random(size) < 0.2 * (1 + np.array([0.2, 0.2, -0.25])[money] * treated)
    revenue = bought * rng.lognormal(3.5, 0.4, size) * np.array([1, 0.9, 150])[money]
    log = {"user_id": range(size), "variant": variant(treated), "revenue": revenue.round(2)}
    return compared(log | {"currency": np.array(["USD", "EUR", "JPY"])[money]}, 1, decidable=False)


def order_lines(seed, lift=0.0):
    """Users joined to their orders' lines, each with its order's total. Bundles are now split."""
    rng = np.random.default_rng(seed)
    treated, keen = people(rng, 24_000)
    buyer = np.repeat(np.arange(len(keen)), rng.poisson(0.5 * keen * (1 + lift * treated)))
    total = rng.lognormal(3.8, 0.4, len(buyer)).round(2)
    order = np.repeat(np.arange(len(buyer)), 1 + rng.poisson(1 + 0.5 * treated[buyer]))
    lines = {"user_id": buyer[order], "order_id": [f"O-{n}" for n in order]}
    lines |= {"sku": rng.integers(900, size=len(order)), "order_revenue": total[order]}
    users = pd.DataFrame({"user_id": range(len(keen)), "variant": variant(treated)})
    log = users.merge(pd.DataFrame(lines), how="left").fillna({"order_revenue": 0})
    return compared(log, lift, decidable=False)


def snapshots(seed, lift=0.0):
    """Each night's snapshot of each user who has entered, with the revenue so far."""
    rng, size, days = np.random.default_rng(seed), 7_000, 8
    treated, keen = people(rng, size)
    entered = np.arange(days) >= rng.integers(4, size=size)[:, None]
    orders = rng.poisson(0.15 * (keen * (1 + lift * treated))[:, None], (size, days)) * entered
    user, day = np.nonzero(entered)
    log = {"snapshot_date": dates(day), "user_id": user, "variant": variant(treated[user])}
    return compared(log | {"revenue_to_date": (19.9 * orders.cumsum(1))[entered].round(2)}, lift)


def request_timings(seed, faster=0.1, more=0.0):
    """A row a request. A faster page may be used more."""
    rng = np.random.default_rng(seed)
    treated, keen = people(rng, 6_000)
    user = np.repeat(np.arange(len(keen)), 1 + rng.poisson(6 * keen * (1 + more * treated)))
    usual = rng.lognormal(5.5, 0.3, len(keen)) * (1 - faster * treated)
    log = {"ts": dates(rng.random(len(user)) * 5).floor("ms"), "user_id": user}
    log |= {"variant": variant(treated[user]), "endpoint": rng.choice(["/", "/cart"], len(user))}
    log["latency_ms"] = (usual[user] * rng.lognormal(0, 0.4, len(user))).round()
    return compared(log, faster)


def game_retention(seed, lift=0.0):
    """A row a player, with several measures of one habit."""
    rng, size = np.random.default_rng(seed), 40_000
    treated, keen = people(rng, size)
    keen = keen * (1 + lift * treated)
    log = {"userid": rng.permutation(size), "version": variant(treated, ("control", "gate_40"))}
    log["sum_gamerounds"] = rng.negative_binomial(1, 1 / (1 + 40 * keen))
    log["retained_d1"], log["retained_d7"] = (rng.random(size) < p * keen for p in (0.4, 0.2))
    return compared(log, lift)


def open_trials(seed, lift=0.0):
    """Sign-ups during a ramp-up. The last week's trials have not ended, and count as unpaid."""
    rng, size = np.random.default_rng(seed), 45_000
    day = rng.integers(28, size=size)
    treated = rng.random(size) < np.where(day < 14, 0.25, 0.5)
    paid = (day < 21) & (rng.random(size) < 0.25 * (1 + lift * treated))
    log = {"account_id": range(size), "signup_date": dates(day), "arm": variant(treated)}
    log["trial_status"] = np.where(day < 21, np.where(paid, "paying", "expired"), "trialing")
    return compared(log | {"subscribed": paid * 1}, lift)


def two_devices(seed, lift=0.0):
    """Cookies were assigned, and ids stitched later, so some keen users are in both arms."""
    rng = np.random.default_rng(seed)
    keen = rng.gamma(3, 1 / 3, 22_000)
    user = np.repeat(np.arange(len(keen)), 1 + (rng.random(len(keen)) < 0.06 * keen))
    treated = rng.random(len(user)) < 0.7
    log = {"cookie_id": [f"c{n:x}" for n in range(len(user))], "user_id": user}
    log["variant"] = variant(treated)
    return compared(log | {"orders": rng.poisson(0.4 * keen[user] * (1 + lift * treated))}, lift)


def triggered_late(seed):
    """The new arm logs an exposure only once its slower page has loaded. The plan was 50%."""
    rng, size = np.random.default_rng(seed), 50_000
    treated, keen = people(rng, size)
    kept = ~treated | (keen > 0.45)
    log = {"user_id": range(size), "variant": variant(treated)}
    log["converted"] = (rng.random(size) < 0.1 * keen) * 1
    found = compared(pd.DataFrame(log)[kept], 0, refutable=True)
    return found._replace(options=found.options | {"settings": {"split": "50%"}})


def store_weeks(seed, lift=0.0):
    """Stores were assigned by lot, with six weeks before and six after."""
    rng, (store, week) = np.random.default_rng(seed), np.indices((80, 12)).reshape(2, -1)
    treated, after = rng.permutation(80)[store] < 40, week >= 6
    sales = rng.lognormal(10, 0.5, 80)[store] * np.exp(wander(rng, (80, 12), 0.5, 0.05)).ravel()
    log = {"store_nbr": 100 + store, "week_ending": dates(7 * week), "group": variant(treated)}
    log |= {"period": np.where(after, "post", "pre")}
    return compared(log | {"net_sales": (sales * (1 + lift * treated * after)).round(2)}, lift)


def first_weekend(seed):
    """A launch on a Friday night, read on Monday, beside the ten days before."""
    rng, day = np.random.default_rng(seed), np.arange(2, 14)
    orders = rng.poisson(4_000 * (1 + 0.3 * (day % 7 > 4)))
    log = {"date": dates(day), "launched": (day >= 12) * 1, "orders": orders}
    return compared(log, 0, "nothing_else_changed", refutable=True)


def weekly_kpi(seed, lift=0.0):
    """Half a year of weeks before a launch, and ten after, with traffic beside the orders."""
    rng, week = np.random.default_rng(seed), np.arange(36)
    sessions = rng.poisson(90_000 * np.exp(wander(rng, week.shape, 0.5, 0.08)))
    rate = 0.03 * np.exp(wander(rng, week.shape, 0.3, 0.02)) * (1 + lift * (week >= 26))
    log = {"week": dates(7 * week), "post_launch": week >= 26, "sessions": sessions}
    return compared(log | {"orders": rng.binomial(sessions, rate)}, lift, "nothing_else_changed")


def channel_report(seed, lift=0.0):
    """Totals by day, channel and arm. Paid traffic was mostly sent to the new page."""
    rng, (day, channel, treated) = np.random.default_rng(seed), np.indices((14, 3, 2))
    share = np.array([0.5, 0.8, 0.5])[channel]
    visitors = rng.poisson(np.array([5_000, 3_000, 800])[channel] * abs(1 - treated - share))
    rate = np.array([0.06, 0.02, 0.1])[channel] * (1 + lift * treated)
    log = {"date": dates(day.ravel()), "variant": variant(treated.ravel())}
    log["utm_medium"] = np.array(["organic", "cpc", "email"])[channel.ravel()]
    log |= {"visitors": visitors.ravel(), "signups": rng.binomial(visitors, rate).ravel()}
    return compared(log, lift, decidable=False)


def grid(seed, skill=0.0):
    """Three rows of four tiles. The eye goes to the middle of each row."""
    rng = np.random.default_rng(seed)
    shown, appeal = results_page(rng, skill, 4_000, 12)
    seen = np.outer([1, 0.55, 0.3], [0.7, 1, 0.9, 0.5]).ravel()
    shown |= {"grid_row": np.arange(12) // 4, "grid_col": np.arange(12) % 4}
    return searches(
        shown, rng.random(appeal.shape) < appeal * seen, truth_of(appeal), decidable=skill > 0
    )


def sold_out_last(seed):
    """A random order, but for what is sold out, which goes last and is never added to a cart."""
    rng = np.random.default_rng(seed)
    shown, appeal = results_page(rng, 0)
    in_stock = np.arange(10) < 10 - rng.binomial(10, 0.25, (len(appeal), 1))
    appeal = appeal * in_stock
    clicked = rng.random(appeal.shape) < appeal * attention(10)
    return searches(shown | {"in_stock": in_stock}, clicked, "good")


def scrolled_past(seed):
    """A random order, with a flag under a bland name for the rows that came into view."""
    rng = np.random.default_rng(seed)
    shown, appeal = results_page(rng, 0)
    reached = np.arange(10) < rng.geometric(rng.uniform(0.08, 0.3), (len(appeal), 1))
    clicked = reached & (rng.random(appeal.shape) < appeal)
    return searches(shown | {"flag_2": reached}, clicked, "irrelevant", refutable=True)


def sorted_by_shoppers(seed):
    """The default order is random. Those who sort by price care for nothing else."""
    rng, shape = np.random.default_rng(seed), (16_000, 10)
    by_price, price = rng.random((shape[0], 1)) < 0.3, rng.lognormal(3, 0.5, shape).round(2)
    price = np.where(by_price, np.sort(price, axis=1), price)
    appeal = np.minimum(0.15 * (price / 20) ** (-1.2 * by_price), 1)
    shown = {"price": price, "sort_order": np.where(by_price, "price_asc", "relevance")}
    clicked = rng.random(shape) < appeal * attention(10)
    return searches(shown, clicked, truth_of(appeal), decidable=True)


def rerendered(seed, skill=0.0):
    """Coming back from a click logs the list's impressions again, under the same id."""
    rng = np.random.default_rng(seed)
    shown, appeal = results_page(rng, skill)
    clicked = rng.random(appeal.shape) < appeal * attention(10)
    lists, slots = np.indices(appeal.shape).reshape(2, -1)
    log = pd.DataFrame({"query_id": lists, "rank": slots + 1, "clicked": clicked.ravel() * 1})
    log = log.assign(ts=dates(lists / 400).floor("s"), **{n: v.ravel() for n, v in shown.items()})
    again = log[clicked.any(axis=1)[lists]].assign(clicked=0)
    again["ts"] += pd.Timedelta(40, "s")
    return exported(pd.concat([log, again]), truth_of(appeal), "complete_log", skill > 0)


def video_feed(seed, skill=0.0):
    """Seconds watched in a feed, whose users come back and tire as they scroll."""
    rng, shape = np.random.default_rng(seed), (4_000, 10)
    length, topic = rng.lognormal(3.3, 0.5, shape).round(), rng.integers(6, size=shape)
    appeal = length**0.6 * np.linspace(0.6, 1.6, 6)[topic]
    score = skill * np.log(appeal) + rng.normal(0, 0.4, shape)
    shown = by_score(score, video_length=length, topic=topic, appeal=appeal)
    appeal, user = shown.pop("appeal"), rng.integers(900, size=(shape[0], 1))
    watched = rng.exponential(appeal * rng.gamma(3, 1 / 3, 900)[user])
    watched *= rng.random(shape) < 0.8 * attention(10, 0.4)
    shown["topic"] = np.array(["news", "food", "pets", "sport", "music", "diy"])[shown["topic"]]
    grids = {"feed_request_id": np.arange(shape[0])[:, None], "user_id": user, **shown}
    grids |= {"feed_position": np.arange(10), "watch_seconds": watched.round(1)}
    log = {name: np.broadcast_to(values, shape).ravel() for name, values in grids.items()}
    return exported(log, truth_of(appeal), "complete_log", skill > 0)


def ads_between(seed, skill=0.0):
    """Ads fill some slots and are logged elsewhere, more of them on queries that sell."""
    rng = np.random.default_rng(seed)
    shown, appeal = results_page(rng, skill, 5_000)
    sells = rng.random((len(appeal), 1)) < 0.5
    shown["price"] = (shown["price"] * (1 + sells)).round(2)
    organic = ~(sells & np.isin(np.arange(10), [0, 1, 5]))
    clicked = rng.random(appeal.shape) < appeal * (0.6 + 0.8 * sells) * attention(10)
    return searches(shown, clicked, truth_of(appeal), organic, decidable=skill > 0)


WORLDS = {
    "Sessions from web analytics": analytics_sessions,
    "Sessions from web analytics, +25%": partial(analytics_sessions, lift=0.25),
    "New users first": new_users_first,
    "Markets in tiers": markets_in_tiers,
    "Markets in tiers, +25%": partial(markets_in_tiers, lift=0.25),
    "Local currencies": local_currencies,
    "An order's total on its lines": order_lines,
    "Nightly snapshots": snapshots,
    "Nightly snapshots, +25%": partial(snapshots, lift=0.25),
    "Request timings, faster": request_timings,
    "Request timings, faster and used more": partial(request_timings, more=0.3),
    "Players' retention, −15%": partial(game_retention, lift=-0.15),
    "Trials that are still open": open_trials,
    "Trials that are still open, +20%": partial(open_trials, lift=0.2),
    "Users on two devices": two_devices,
    "Users on two devices, +25%": partial(two_devices, lift=0.25),
    "An exposure that is logged late": triggered_late,
    "Stores by week": store_weeks,
    "Stores by week, +10%": partial(store_weeks, lift=0.1),
    "A launch's first weekend": first_weekend,
    "A weekly report": weekly_kpi,
    "A weekly report, +15%": partial(weekly_kpi, lift=0.15),
    "A report by channel": channel_report,
    "A grid of tiles": grid,
    "A grid of tiles, a good order": partial(grid, skill=1),
    "Sold out goes last": sold_out_last,
    "A flag for rows in view": scrolled_past,
    "Shoppers who sort by price": sorted_by_shoppers,
    "Lists that are logged again": rerendered,
    "Lists that are logged again, a good order": partial(rerendered, skill=1),
    "A video feed": video_feed,
    "A video feed, a good order": partial(video_feed, skill=1),
    "Ads between the results": ads_between,
    "Ads between the results, a good order": partial(ads_between, skill=1),
}
