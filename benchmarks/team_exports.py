"""Exports as teams' tools write them, each drafted by `init` and judged with the draft unread."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.cases import Case
from benchmarks.ordinary_experiments import dates
from benchmarks.ordinary_rankers import attention, by_score, truth_of

_FOLDER = tempfile.TemporaryDirectory()


def exported(columns, truth, given="randomised", decidable=False, refutable=False):
    log = Path(tempfile.mkdtemp(dir=_FOLDER.name), "export.csv")
    pd.DataFrame(columns).to_csv(log, index=False)
    return Case(log, {"given": given.split()}, truth, decidable, refutable)


def compared(columns, lift, given="randomised", decidable=None, refutable=False):
    truth = "good" if lift > 0 else "bad" if lift < 0 else "irrelevant"
    decidable = bool(lift) if decidable is None else decidable
    return exported(columns, truth, given, decidable, refutable)


def variant(treated, names=("control", "treatment")):
    return np.array(names)[treated * 1]


def mailing(seed, lift=0.0):
    """A row a customer. The holdout has no time of sending, and opened nothing."""
    rng, size = np.random.default_rng(seed), 40_000
    mailed, keen = rng.random(size) < 0.85, rng.gamma(2, 0.5, size)
    bought = rng.random(size) < 0.1 * keen * (1 + lift * mailed)
    log = {"customer_id": rng.permutation(size), "group": variant(mailed, ("holdout", "mailed"))}
    log["sent_at"] = dates(rng.random(size) * 3).floor("s").where(mailed)
    log["opened"] = np.where(mailed, rng.random(size) < 0.2 * keen, np.nan)
    log["revenue"] = (bought * rng.lognormal(3.5, 0.5, size)).round(2)
    return compared(log, lift)


def flag_evaluations(seed, lift=0.0):
    """The new code reads the flag more often, and each reading has the user's outcome joined on."""
    rng, size = np.random.default_rng(seed), 9_000
    on, keen = rng.random(size) < 0.5, rng.gamma(2, 0.5, size)
    converted = rng.random(size) < 0.2 * keen * (1 + lift * on)
    user = np.repeat(np.arange(size), 1 + rng.poisson(keen * (1 + 2 * on)))
    log = {"timestamp": dates(rng.random(len(user)) * 14).floor("ms"), "flag_key": "new-checkout"}
    log |= {"distinct_id": [f"u{n:x}" for n in user], "variation": variant(on[user], ("off", "on"))}
    return compared(log | {"converted": converted[user]}, lift)


def by_platform(seed, lift=0.0, totals=False):
    """Each platform is rolled out to a share of its own, and converts at its own rate."""
    rng, size = np.random.default_rng(seed), 40_000
    platform = rng.integers(3, size=size)
    treated = rng.random(size) < np.array([0.5, 0.1, 0.25])[platform]
    converted = rng.random(size) < np.array([0.14, 0.06, 0.09])[platform] * (1 + lift * treated)
    log = pd.DataFrame({"user_id": range(size), "date": dates(rng.integers(14, size=size))})
    log["platform"] = np.array(["ios", "android", "web"])[platform]
    log["variant"], log["converted"] = variant(treated), converted * 1
    if totals:
        groups = log.groupby(["date", "platform", "variant"], as_index=False).converted
        log = groups.agg(users="size", conversions="sum")
    return compared(log, lift)


def bandit(seed, lift=0.0):
    """Daily totals. Traffic drifts to one arm while a campaign fades."""
    rng, day = np.random.default_rng(seed), np.arange(21)
    share = 1 / (1 + np.exp(-np.cumsum(rng.normal(0.12, 0.15, len(day)))))
    visitors = rng.poisson(6_000 * np.c_[1 - share, share])
    rate = (0.04 + 0.05 * np.exp(-day / 6))[:, None] * [1, 1 + lift]
    log = {"day": dates(day.repeat(2)), "variation": np.tile(["Original", "Variation 1"], len(day))}
    log |= {"visitors": visitors.ravel(), "conversions": rng.binomial(visitors, rate).ravel()}
    return compared(log, lift)


def seats(seed, lift=0.0):
    """Companies were assigned, and a row is one of their seats."""
    rng, size = np.random.default_rng(seed), 500
    firm = np.repeat(np.arange(size), 1 + rng.negative_binomial(3, 0.15, size))
    treated, habit = rng.random(size) < 0.5, rng.gamma(5, 0.2, size)
    log = {"user_id": rng.permutation(len(firm)), "workspace": [f"ws-{n}" for n in firm]}
    log |= {"bucket": variant(treated[firm]), "role": rng.choice(["admin", "member"], len(firm))}
    log["clicks"] = rng.poisson(4 * (habit * (1 + lift * treated))[firm])
    return compared(log, lift, decidable=False)


def price_rise(seed):
    rng, size = np.random.default_rng(seed), 20_000
    dearer = rng.random(size) < 0.3
    log = {"subscription_id": range(size), "cell": variant(dearer, ("Control", "Price B"))}
    log["months_subscribed"] = rng.geometric(0.08, size)
    log["cancelled"] = np.where(rng.random(size) < 0.07 + 0.025 * dearer, "Yes", "No")
    return compared(log, -1)


def late_start(seed, lift=0.0):
    """Everyone is logged as control until the test starts, in a week that sells more."""
    rng, size = np.random.default_rng(seed), 45_000
    day = rng.integers(21, size=size)
    treated = (day >= 7) & (rng.random(size) < 0.5)
    bought = rng.random(size) < np.where(day >= 7, 0.12, 0.08) * (1 + lift * treated)
    log = {"visitor_id": range(size), "first_seen": dates(day + rng.random(size)).floor("s")}
    return compared(log | {"variant": variant(treated), "purchased": bought}, lift)


def stopped_arm(seed):
    """One of three arms is switched off early, before sales rise."""
    rng, size = np.random.default_rng(seed), 40_000
    day = rng.integers(18, size=size)
    arm = np.where(day < 6, rng.integers(3, size=size), rng.integers(2, size=size))
    log = {"user_id": range(size), "assigned_date": dates(day)}
    log["variant"] = np.array(["control", "b", "c"])[arm]
    return compared(log | {"converted": (rng.random(size) < 0.08 + 0.004 * day) * 1}, 0)


def scraper(seed):
    """Page views, of which one visitor in one arm makes a tenth and clicks on most."""
    rng, size = np.random.default_rng(seed), 8_000
    user = np.r_[np.repeat(np.arange(size), rng.geometric(0.3, size)), np.zeros(3_000, int)]
    log = {"anonymous_id": user, "received_at": dates(rng.random(len(user)) * 7).floor("ms")}
    log["experiment_group"] = variant((rng.random(size) < 0.5)[user])
    return compared(log | {"clicked": rng.random(len(user)) < np.where(user, 0.1, 0.8)}, 0)


def ledger(seed, holdout=0.1, refunded=0.06):
    """Payments and refunds, so only buyers have rows, and some add up to nothing. A gain."""
    rng, size = np.random.default_rng(seed), 80_000
    treated, usual = rng.random(size) > holdout, rng.random(size) < 0.1
    buyer = np.flatnonzero(usual | treated & (rng.random(size) < 0.04))
    paid = (rng.lognormal(3.6, 0.5, len(buyer)) * np.where(usual[buyer], 1, 0.4)).round(2)
    returned = rng.random(len(buyer)) < refunded
    customer = np.r_[buyer, buyer[returned]]
    log = {"transaction_id": range(len(customer)), "customer_id": customer}
    log |= {"variant": variant(treated[customer]), "revenue": np.r_[paid, -paid[returned]]}
    return compared(log, 1, decidable=False)


def free_orders(seed):
    """Orders, a few of them paid wholly by voucher. The change brings more, and smaller. A gain."""
    rng, size = np.random.default_rng(seed), 60_000
    treated, usual = rng.random(size) < 0.5, rng.random(size) < 0.1
    buyer = np.flatnonzero(usual | treated & (rng.random(size) < 0.04))
    paid = rng.lognormal(3.6, 0.5, len(buyer)) * np.where(usual[buyer], 1, 0.4)
    log = {"order_id": range(len(buyer)), "user_id": buyer, "ab_group": variant(treated[buyer])}
    log["order_value"] = (paid * (rng.random(len(buyer)) > 0.02)).round(2)
    return compared(log, 1, decidable=False)


def hourly_orders(seed):
    """A dashboard's hourly totals of a 90/10 test, with no denominator. A gain."""
    rng, hour = np.random.default_rng(seed), np.arange(24 * 10)
    usual = 200 * (1.2 + np.sin(hour / 24 * 2 * np.pi))
    log = {"hour": dates(hour.repeat(2) / 24).round("h"), "variant": variant(np.tile([0, 1], 240))}
    orders = rng.poisson(usual[:, None] * [0.9, 0.1 * 1.1]).ravel()
    return compared(log | {"orders": orders}, 1, decidable=False)


def by_country(seed):
    """Totals for each country and arm of an 80/20 test, with no denominator or date. A gain."""
    rng = np.random.default_rng(seed)
    usual = rng.lognormal(7, 0.6, 40)
    log = {"country": [f"C{n}" for n in np.arange(40).repeat(2)]}
    log["variant"] = variant(np.tile([0, 1], 40))
    orders = rng.poisson(usual[:, None] * [0.8, 0.2 * 1.1]).ravel()
    return compared(log | {"orders": orders}, 1, decidable=False)


def dashboard_rates(seed, lift=0.0):
    """A sheet with thousands separators, and the rate worked out beside the counts."""
    rng, day = np.random.default_rng(seed), np.arange(14).repeat(2)
    treated = np.tile([0, 1], 14)
    users = rng.poisson(4_000 * (1 + 0.3 * (day % 7 > 4)))
    buyers = rng.binomial(users, (0.05 + 0.01 * (day % 7 > 4)) * (1 + lift * treated))
    log = {"Date": dates(day).strftime("%b %d, %Y"), "Variant": variant(treated, ("Control", "B"))}
    log |= {"Users": [f"{n:,}" for n in users], "Purchases": buyers}
    found = compared(log | {"Conversion rate": [f"{r:.2%}" for r in buyers / users]}, lift)
    return found._replace(options=found.options | {"decimal": "."})  # as `init` asks


def partial_week(seed):
    """Weekly sales around a launch that did nothing. The export ends two days into a week."""
    rng, week = np.random.default_rng(seed), np.arange(16)
    sales = rng.normal(70_000, 900, 16) * np.where(week == 15, 2 / 7, 1)
    log = {"week_start": dates(7 * week), "post_launch": (week >= 12) * 1, "sales": sales.round()}
    return compared(log, 0, "nothing_else_changed", refutable=True)


def big_cities(seed, lift=0.0):
    """The largest markets get the change, while all grow by the same percentage into a season."""
    rng, (market, week) = np.random.default_rng(seed), np.indices((40, 20)).reshape(2, -1)
    size, after = np.sort(rng.lognormal(9, 0.7, 40)), week >= 14
    sales = size[market] * (1 + 0.2 * after) * (1 + lift * after * (market >= 28))
    log = {"dma": [f"M{n}" for n in market], "week": dates(7 * week), "post": after * 1}
    log["group"] = variant(market >= 28, ("control", "test"))
    log["sales"] = (sales * rng.lognormal(0, 0.03, len(week))).round()
    return compared(log, lift, "parallel_trends", refutable=True)


def results_page(rng, skill, lists=4_000, slots=10):
    shape = lists, slots
    rating, price = rng.normal(4, 0.4, shape).round(1), rng.lognormal(3, 0.5, shape).round(2)
    worth = 1.1 * (rating - 4) - 0.5 * (np.log(price) - 3)
    score = skill * worth + rng.normal(0, 0.5, shape)
    shown = by_score(score, rating=rating, price=price, appeal=np.minimum(0.2 * np.exp(worth), 1))
    return shown, shown.pop("appeal")


def searches(shown, clicked, truth, logged=True, given="complete_log", **options):
    lists, slots = np.nonzero(np.broadcast_to(logged, clicked.shape))
    grids = {**shown, "clicked": clicked * 1}
    log = {name: np.broadcast_to(grid, clicked.shape)[lists, slots] for name, grid in grids.items()}
    return exported({"request_id": lists, "position": slots, **log}, truth, given, **options)


def viewport(seed, skill=0.0, goes_on=0.4):
    """A row is logged only once it is scrolled into view, and a click often ends the scrolling."""
    rng = np.random.default_rng(seed)
    shown, appeal = results_page(rng, skill, 6_000, 12)
    clicked = rng.random(appeal.shape) < 0.6 * appeal
    stays = rng.random(appeal.shape) < np.where(clicked, goes_on, 0.92)
    seen = np.cumprod(np.c_[np.ones(len(stays)), stays[:, :-1]], axis=1) > 0
    return searches(shown, clicked, truth_of(appeal), seen, decidable=skill > 0)


def training_set(seed, skill=0.0, negatives=1.0):
    """Only searches with a click are kept, and a share of their other rows."""
    rng = np.random.default_rng(seed)
    shown, appeal = results_page(rng, skill, 7_000)
    clicked = rng.random(appeal.shape) < appeal * attention(10)
    kept = clicked.any(axis=1, keepdims=True) & (clicked | (rng.random(appeal.shape) < negatives))
    return searches(shown, clicked, truth_of(appeal), kept, decidable=skill > 0)


def exact_matches(seed):
    """A random order. Precise queries return few results, which are well rated and much clicked."""
    rng = np.random.default_rng(seed)
    shown, appeal = results_page(rng, 0, 6_000)
    precise = rng.random((len(appeal), 1)) < 0.4
    shown["rating"] = (shown["rating"] + 0.5 * precise).round(1)
    clicked = rng.random(appeal.shape) < appeal * (1 + 1.5 * precise) * attention(10)
    found = np.where(precise, rng.integers(1, 4, precise.shape), 10)
    return searches(shown, clicked, "irrelevant", np.arange(10) < found)


def two_widgets(seed):
    """A page has two rows in random order, each counted from 1. The shorter has better items."""
    rng = np.random.default_rng(seed)
    shown, appeal = results_page(rng, 0, 3_000, 16)
    first, slot = np.arange(16) < 4, np.r_[1:5, 1:13]
    shown["rating"] = (shown["rating"] + 0.5 * first).round(1)
    clicked = rng.random(appeal.shape) < appeal * np.where(first, 1.7, 0.5) * slot**-0.7
    grids = {"page_view_id": np.arange(3_000)[:, None], "slot": slot, **shown, "click": clicked * 1}
    grids["widget"] = np.where(first, "recently_viewed", "you_may_like")
    log = {name: np.broadcast_to(grid, appeal.shape).ravel() for name, grid in grids.items()}
    return exported(log, "irrelevant", "complete_log")


def catalogue_joined(seed):
    """A fixed, arbitrary order. `popularity`, from today's catalogue, counts these clicks."""
    rng, lists = np.random.default_rng(seed), 5_000
    item = rng.integers(60, size=(lists, 1)) * 8 + np.arange(8)
    charm = rng.lognormal(-1.7, 0.15, 480)
    clicked = rng.random(item.shape) < charm[item] * attention(8)
    popularity = np.bincount(item.ravel(), clicked.ravel()) + rng.poisson(2, 480)
    shown = {"sku": item, "price": rng.lognormal(3, 0.5, 480).round(2)[item]}
    shown["popularity"] = popularity[item]
    return searches(shown, clicked, truth_of(charm[item]), given="", refutable=True)


WORLDS = {
    "A mailing with a holdout": mailing,
    "A mailing, +25%": partial(mailing, lift=0.25),
    "Flag evaluations": flag_evaluations,
    "Flag evaluations, +25%": partial(flag_evaluations, lift=0.25),
    "A share for each platform": by_platform,
    "A share for each platform, +30%": partial(by_platform, lift=0.3),
    "A share for each platform, daily totals": partial(by_platform, totals=True),
    "A bandit's daily totals": bandit,
    "A bandit's daily totals, +20%": partial(bandit, lift=0.2),
    "Seats of assigned companies": seats,
    "A price rise and cancellations": price_rise,
    "A test that starts late": late_start,
    "A test that starts late, +20%": partial(late_start, lift=0.2),
    "An arm that is stopped": stopped_arm,
    "A scraper": scraper,
    "Payments and refunds": ledger,
    "Payments and many refunds": partial(ledger, holdout=0.5, refunded=0.35),
    "Orders, some free": free_orders,
    "Hourly totals of unequal arms": hourly_orders,
    "Countries' totals of unequal arms": by_country,
    "A dashboard's sheet": dashboard_rates,
    "A dashboard's sheet, +18%": partial(dashboard_rates, lift=0.18),
    "A last week cut short": partial_week,
    "The largest markets": big_cities,
    "The largest markets, +20%": partial(big_cities, lift=0.2),
    "Rows in the viewport": viewport,
    "Rows in the viewport, a good order": partial(viewport, skill=1),
    "Rows in the viewport, few stop": partial(viewport, goes_on=0.86),
    "Searches with a click": training_set,
    "Sampled non-clicks": partial(training_set, negatives=0.3),
    "Sampled non-clicks, a good order": partial(training_set, skill=1, negatives=0.3),
    "Precise queries": exact_matches,
    "Two widgets on a page": two_widgets,
    "Today's catalogue joined on": catalogue_joined,
}
