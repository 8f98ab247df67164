"""Experiments and launches as teams log them. Sizes and strengths vary with the seed."""

from functools import partial

import numpy as np
import pandas as pd

from benchmarks.cases import Case

START = pd.Timestamp("2026-02-02")
ARMS = np.array(["control", "new"])


def case(log, lift, given="randomised", *, decidable=None, refutable=False, **options):
    options = {"rules": "experiment", "given": given.split(), **options}
    truth = "good" if lift > 0 else "bad" if lift < 0 else "irrelevant"
    return Case(log, options, truth, bool(lift) if decidable is None else decidable, refutable)


def dates(days):
    return START + pd.to_timedelta(days, "D")


def wander(rng, shape, carry, spread):
    noise = rng.normal(0, spread, shape)
    for day in range(1, shape[-1]):
        noise[..., day] = carry * noise[..., day - 1] + np.sqrt(1 - carry**2) * noise[..., day]
    return noise


def ramp(seed, lift=0.0, step=(0.02, 0.4), rows="events"):
    """The treated share rises in one or two steps. Early users have longer to act."""
    rng = np.random.default_rng(seed)
    users, days = rng.integers(15_000, 40_000), rng.integers(10, 22)
    arrival = rng.integers(days, size=users)
    stages = np.digitize(arrival, np.sort(rng.integers(2, days - 1, 2)))
    treated = rng.random(users) < 0.5 - rng.uniform(*step) * (1 - stages / 2)
    keenness = rng.gamma(3, 1 / 3, users) * (1 - 0.4 * arrival / days)
    later = rng.poisson(0.3 * keenness * (days - 1 - arrival))
    unit = np.r_[np.arange(users), np.repeat(np.arange(users), later)]
    day = np.r_[arrival, rng.integers(arrival[unit[users:]], days)]
    orders = rng.poisson(0.7 * (1 + lift * treated[unit]))
    log = pd.DataFrame({"unit": unit, "arm": ARMS[treated[unit] * 1], "time": dates(day)})
    log["outcome"] = orders
    if rows == "users":
        log = log.groupby(["unit", "arm"], as_index=False).agg({"time": "min", "outcome": "sum"})
        log["baseline"] = rng.poisson(5 * keenness)
    return case(log, lift)


def extra_visits(seed, lift=0.0):
    """A mail brings more visits, each smaller, so the treated are also first seen earlier."""
    rng = np.random.default_rng(seed)
    treated, more = rng.random(16_000) < 0.5, rng.uniform(1.1, 1.5)
    unit = np.repeat(np.arange(len(treated)), 1 + rng.poisson(3 * more**treated - 1))
    spend = rng.exponential(9 * ((1 + lift) / more) ** treated[unit]) * (
        rng.random(len(unit)) < 0.8
    )
    time = dates(rng.integers(14, size=len(unit)))
    log = pd.DataFrame({"unit": unit, "arm": ARMS[treated[unit] * 1], "time": time})
    return case(log.assign(outcome=spend), lift)


def orders(seed, declared=False, holdout=(0.05, 0.5)):
    """Only buyers have rows. The change brings more of them, with small baskets."""
    rng = np.random.default_rng(seed)
    share = round(rng.uniform(*holdout), 2)
    treated, draw = rng.random(250_000 if declared else 40_000) > share, rng.random
    usual, extra = draw(len(treated)) < 0.08, treated & (draw(len(treated)) < 0.035)
    basket = rng.lognormal(3, 0.6, len(treated)) * np.where(usual, 1, 0.55)
    log = pd.DataFrame({"unit": range(len(treated)), "arm": ARMS[treated * 1], "outcome": basket})
    settings = {"split": share, "absent_units": "zero"} if declared else {}
    return case(log[usual | extra], 1, decidable=declared, settings=settings)


def daily(seed, lift=0.0, knows=None, even=False):
    """A dashboard's totals by day and arm, with a weekly cycle and news that both arms share."""
    rng = np.random.default_rng(seed)
    days, share = rng.integers(21, 43), 0.5 if even else round(rng.uniform(0.15, 0.85), 2)
    traffic = (
        50_000 * (1 + 0.3 * (np.arange(days) % 7 > 4)) * np.exp(wander(rng, (days,), 0.6, 0.1))
    )
    visitors = rng.poisson(traffic * np.array([[share], [1 - share]]))
    rate = 0.04 * np.exp(wander(rng, (days,), 0.5, 0.15)) * np.array([[1], [1 + lift]])
    log = pd.DataFrame({"time": np.tile(dates(np.arange(days)), 2), "arm": ARMS.repeat(days)})
    log["outcome"], log["people"] = rng.binomial(visitors, rate).ravel(), visitors.ravel()
    if knows == "visitors":
        return case(log, lift, "randomised trials_are_units", columns={"trials": "people"})
    if knows == "running":
        log[["outcome", "people"]] = log.groupby("arm")[["outcome", "people"]].cumsum()
        options = {"columns": {"trials": "people"}, "settings": {"running_totals": "yes"}}
        return case(log, lift, "randomised trials_are_units", **options)
    if knows == "no date":
        return case(log.rename(columns={"time": "report_date"}), lift, decidable=False)
    settings = {"split": share} if knows == "split" else {}
    return case(log, lift, decidable=bool(lift and settings), settings=settings)


def own_swings(seed, days=(10, 18), carry=(0.6, 0.9), spread=(0.03, 0.1), rows="amounts", lift=0.0):
    """Daily totals in which each arm has slow swings of its own."""
    rng = np.random.default_rng(seed)
    days, size = rng.integers(*days), rng.uniform(500, 8_000)
    swings = wander(rng, (2, days), rng.uniform(*carry), rng.uniform(*spread))
    level = size * np.exp(swings + wander(rng, (days,), 0.5, 0.1)) * np.array([[1], [1 + lift]])
    log = pd.DataFrame({"time": np.tile(dates(np.arange(days)), 2), "arm": ARMS.repeat(days)})
    log["outcome"] = rng.poisson(level).ravel() * (19.99 if rows == "amounts" else 1)
    if rows == "trials":
        return case(log.assign(trials=round(30 * size)), lift, "randomised trials_are_units")
    return case(log, lift, settings={"split": "50%"})


def impressions(seed, role="trials"):
    """An A/A test by user, exported as each day's impressions and clicks."""
    rng = np.random.default_rng(seed)
    days = rng.integers(2, 40)
    shown = rng.poisson(rng.lognormal(0.5, 1.3, (2, 1_500, 1)), (2, 1_500, days))
    clicks = rng.binomial(shown, rng.beta(0.7, 12, (2, 1_500, 1)))
    log = pd.DataFrame({"time": np.tile(dates(np.arange(days)), 2), "arm": ARMS.repeat(days)})
    return case(log.assign(outcome=clicks.sum(1).ravel(), **{role: shown.sum(1).ravel()}), 0)


def scattered_days(seed):
    """Each arm's rate has daily noise of its own, far beyond that of its visitors."""
    rng = np.random.default_rng(seed)
    days = rng.integers(3, 20)
    log = pd.DataFrame({"time": np.tile(dates(np.arange(days)), 2), "arm": ARMS.repeat(days)})
    log["trials"] = rng.poisson(9_000, len(log))
    log["outcome"] = rng.binomial(log["trials"], 0.1 * rng.lognormal(0, 0.15, len(log)))
    return case(log, 0, "randomised trials_are_units")


def earlier_totals(seed, lift=0.0):
    """Each user's total before and after a randomised change."""
    rng = np.random.default_rng(seed)
    habit, treated = rng.lognormal(3.2, 1.1, 5_000), rng.random(5_000) < rng.uniform(0.3, 0.7)
    log = pd.DataFrame({"unit": np.tile(range(5_000), 2), "arm": np.tile(ARMS[treated * 1], 2)})
    log["after"] = np.repeat([0, 1], 5_000)
    log["outcome"] = rng.poisson(np.r_[habit, habit * (1 + lift * treated)])
    return case(log, lift, settings={"split": 1 - treated.mean()})


def sessions(seed, id_name, lift=0.0):
    """Users were assigned, and each has a row for every session."""
    rng = np.random.default_rng(seed)
    users = rng.integers(3_000, 6_000)
    who = np.repeat(np.arange(users), np.ceil(rng.lognormal(1.2, 1, users)).astype(int))
    treated = (rng.random(users) < rng.uniform(0.3, 0.7))[who]
    bought = rng.random(len(who)) < rng.beta(1, 5, users)[who] * (1 + lift * treated)
    log = pd.DataFrame({id_name: who, "arm": ARMS[treated * 1], "outcome": bought})
    return case(log.assign(browser=rng.integers(4, size=len(who))), lift)


def single_rows(seed, lift=0.0):
    """One row a user and no id, beside columns that group the rows across arms."""
    rng = np.random.default_rng(seed)
    treated = rng.random(20_000) < rng.uniform(0.1, 0.9)
    log = pd.DataFrame({"arm": ARMS[treated * 1], "postcode": rng.integers(6_000, size=20_000)})
    log["time"] = dates(rng.uniform(0, 10, 20_000))
    log["coupon"] = np.where(treated, "spring", None)
    return case(log.assign(outcome=rng.random(20_000) < 0.3 * (1 + lift * treated)), lift)


def platforms(seed, lift=0.0, shares=(0.5, 0.1, 0.25), names=True, rows="users", declared=False):
    """Each platform is rolled out to a share of its own, and converts at its own rate."""
    rng, size = np.random.default_rng(seed), 40_000
    platform, day = rng.integers(len(shares), size=size), rng.integers(14, size=size)
    treated = rng.random(size) < np.array(shares)[platform]
    bought = rng.random(size) < np.array([0.2, 0.08, 0.12])[platform] * (1 + lift * treated)
    log = pd.DataFrame({"unit": range(size), "time": dates(day), "arm": ARMS[treated * 1]})
    log["platform"] = np.array(["ios", "android", "web"])[platform] if names else platform
    log["outcome"] = bought * 1
    if rows != "users":
        keys = ["time"] * (rows == "days") + ["platform", "arm"]
        log = log.groupby(keys, as_index=False).outcome.agg(trials="size", outcome="sum")
    given, columns = "randomised trials_are_units", {"strata": "platform"} if declared else {}
    return case(log, lift, given, decidable=bool(lift and declared), columns=columns)


def responses(seed, lift=0.25):
    """One split for all, beside other things that the change moves."""
    rng, size = np.random.default_rng(seed), 30_000
    treated, keen = rng.random(size) < rng.choice([0.5, 0.8, 0.9]), rng.gamma(3, 1 / 3, size)
    gain = keen * (1 + lift * treated)
    visited = rng.random(size) < 0.4 * gain
    bought = visited & (rng.random(size) < 0.5)
    log = pd.DataFrame({"unit": range(size), "arm": ARMS[treated * 1], "visited": visited})
    log["sessions"], log["returned"] = rng.poisson(3 * gain), rng.random(size) < 0.3 * gain
    log["last_step"] = np.array(["none", "browse", "paid"])[visited * 1 + bought]
    log["widget"] = np.where(treated & (rng.random(size) < 0.2 * keen), "used", "unused")
    log["country"] = rng.choice(["DE", "FR", "US", "JP"], size)
    return case(log.assign(outcome=bought), lift)


def switchback(seed, minutes, lift=0.0, bound=False):
    """Blocks of time were assigned, and demand wanders from block to block."""
    rng = np.random.default_rng(seed)
    blocks = 300
    block = np.repeat(np.arange(blocks), rng.poisson(60, blocks))
    treated = (rng.random(blocks) < 0.5)[block]
    fare = rng.gamma(5, 4 * np.exp(wander(rng, (blocks,), 0.3, 0.1))[block] * (1 + lift * treated))
    time = START + pd.to_timedelta((block + rng.random(len(block))) * minutes, "min")
    log = pd.DataFrame({"time": time, "arm": ARMS[treated * 1], "outcome": fare})
    return case(log.assign(unit=block) if bound else log, lift)


def flag_on_events(seed, lift=0.0, declared=False):
    """Whether the user converted stands on each of their events. The change adds events."""
    rng = np.random.default_rng(seed)
    treated = rng.random(8_000) < 0.5
    converted = rng.random(8_000) < 0.25 * (1 + lift * treated)
    unit = np.repeat(np.arange(8_000), 1 + rng.poisson(2 + rng.uniform(0.5, 2) * treated))
    log = pd.DataFrame({"unit": unit, "arm": ARMS[treated[unit] * 1], "outcome": converted[unit]})
    return case(log, lift, settings={"unit_outcome": "repeated"} if declared else {})


def uneven_periods(seed, lift=0.1, declared=False):
    """Each user's total over a long period before and a short one after."""
    rng = np.random.default_rng(seed)
    days = np.repeat([rng.integers(20, 60), rng.integers(10, 18)], 6_000)
    rate = np.tile(rng.gamma(2, 0.2, 6_000), 2) * np.repeat([1, 1 + lift], 6_000)
    log = pd.DataFrame({"unit": np.tile(range(6_000), 2), "after": np.repeat([0, 1], 6_000)})
    log["outcome"] = rng.poisson(rate * days)
    log = log.assign(per=days) if declared else log
    return case(log, lift, "nothing_else_changed", decidable=declared)


def launch(seed, lift=0.0, growth=0.0, carry=0.0, rows="days"):
    """A launch to everyone, with weekends, and perhaps growth that was there before."""
    rng = np.random.default_rng(seed)
    before, after = rng.integers(21, 50), rng.integers(10, 30)
    day = np.arange(before + after)
    level = np.exp(rng.uniform(-growth, growth) * day + wander(rng, day.shape, carry, 0.03))
    level *= (1 + 0.25 * (day % 7 > 4)) * (1 + lift * (day >= before))
    if rows == "visits":
        day = np.repeat(day, rng.poisson(700, len(day)))
        outcome = rng.random(len(day)) < 0.3 * level[day]
    elif rows == "joined":  # the day's total stands on each of its rows
        day = np.repeat(day, rng.poisson(300, len(day)))
        outcome = rng.poisson(3_000 * level)[day]
    else:
        outcome = rng.poisson(3_000 * level)
    log = pd.DataFrame({"time": dates(day), "after": day >= before, "outcome": outcome})
    log = log.assign(row=range(len(log)))
    return case(log, lift, "nothing_else_changed", refutable=bool(growth))


def regions(seed, lift=0.0, parting=0.0, unit=True, treated=8):
    """Regions of unlike size share the seasons, and each has slow swings of its own."""
    rng = np.random.default_rng(seed)
    days, count = 2 * rng.integers(21, 36), 24
    day, new = np.arange(days), np.arange(count)[:, None] < treated
    swings = wander(rng, (count, days), 0.7, 0.04) + wander(rng, (days,), 0.8, 0.05)
    level = rng.lognormal(7, 0.3, (count, 1)) * np.exp(swings + rng.uniform(0, parting) * new * day)
    sales = rng.poisson(level * (1 + lift * new * (day >= days // 2)))
    log = pd.DataFrame({"unit" if unit else "market": np.arange(count).repeat(days)})
    log["arm"], log["time"] = ARMS[new * 1].repeat(days), np.tile(dates(day), count)
    log["after"], log["outcome"] = np.tile(day >= days // 2, count), sales.ravel()
    return case(log, lift, "parallel_trends", refutable=bool(parting))


def stages(seed):
    """Regions go live one after another while sales grow. The change does nothing."""
    rng = np.random.default_rng(seed)
    region, day = np.divmod(np.arange(20 * 70), 70)
    live = day >= rng.integers(15, 55, 20)[region]
    sales = rng.poisson(500 * np.exp(0.005 * day))
    log = pd.DataFrame({"unit": region, "time": dates(day), "after": live, "outcome": sales})
    return case(log, 0, "nothing_else_changed", refutable=True)


WORLDS = {
    "A ramp-up": ramp,
    "A ramp-up by a few points": partial(ramp, step=(0.01, 0.06)),
    "A ramp-up, +8%": partial(ramp, lift=0.08, step=(0.02, 0.3)),
    "A ramp-up, a row a user, with a baseline": partial(ramp, rows="users"),
    "More and smaller visits": extra_visits,
    "More and smaller visits, +12%": partial(extra_visits, lift=0.12),
    "Orders only, a gain": orders,
    "Orders only, even arms, a gain": partial(orders, holdout=(0.5, 0.5)),
    "Orders only, declared, a gain": partial(orders, declared=True, holdout=(0.1, 0.5)),
    "Daily totals of unequal arms": daily,
    "Daily totals, date not bound": partial(daily, knows="no date"),
    "Daily totals with `split`": partial(daily, knows="split"),
    "Daily totals with `split`, +6%": partial(daily, lift=0.06, knows="split"),
    "Daily totals with visitors": partial(daily, knows="visitors"),
    "Daily totals with visitors, −6%": partial(daily, lift=-0.06, knows="visitors"),
    "Running totals": partial(daily, knows="running"),
    "Running totals, +6%": partial(daily, lift=0.06, knows="running"),
    "Daily totals, each arm's own swings": own_swings,
    "Daily totals, own swings, a week": partial(own_swings, days=(5, 9)),
    "Daily totals, own swings, a month or two": partial(own_swings, days=(25, 60)),
    "Daily totals, own swings, brief": partial(own_swings, carry=(0.2, 0.6)),
    "Daily totals, own swings, very slow": partial(own_swings, days=(21, 43), carry=(0.9, 0.95)),
    "Daily totals, own swings, counts": partial(own_swings, rows="counts"),
    "Daily totals, own swings, faint": partial(own_swings, spread=(0.005, 0.03), rows="counts"),
    "Daily totals, own swings, with visitors": partial(own_swings, rows="trials"),
    "Daily totals, own swings, faint, with visitors": partial(
        own_swings, spread=(0.005, 0.03), rows="trials"
    ),
    "Daily totals, own swings, +50%": partial(own_swings, days=(25, 60), lift=0.5),
    "Daily impressions as `trials`": impressions,
    "Daily impressions as `per`": partial(impressions, role="per"),
    "Days that scatter": scattered_days,
    "A pretest": earlier_totals,
    "A pretest, +5%": partial(earlier_totals, lift=0.05),
    "Sessions, id not bound": partial(sessions, id_name="member_no"),
    "Sessions of a `user`": partial(sessions, id_name="user"),
    "Sessions of a `user`, +30%": partial(sessions, id_name="user", lift=0.3),
    "A row a user, no id": single_rows,
    "A row a user, no id, +20%": partial(single_rows, lift=0.2),
    "A split for each platform": platforms,
    "The same, a few points apart": partial(platforms, shares=(0.5, 0.4, 0.45)),
    "The same, one platform left out": partial(platforms, shares=(0.5, 0, 0.5)),
    "The same, by a flag, even in all": partial(platforms, shares=(0.7, 0.3), names=False),
    "The same, daily totals": partial(platforms, rows="days"),
    "Strata declared": partial(platforms, declared=True),
    "Strata declared, +20%": partial(platforms, lift=0.2, declared=True),
    "Strata declared, daily totals": partial(platforms, rows="days", declared=True),
    "Strata declared, daily totals, +25%": partial(
        platforms, lift=0.25, rows="days", declared=True
    ),
    "Strata declared, six totals, +20%": partial(platforms, lift=0.2, rows="all", declared=True),
    "Other columns that the change moves, +25%": responses,
    "A switchback by half-hours, not bound": partial(switchback, minutes=30),
    "A switchback by days, not bound": partial(switchback, minutes=1_440),
    "A switchback, bound": partial(switchback, minutes=120, bound=True),
    "A switchback, bound, +12%": partial(switchback, minutes=120, lift=0.12, bound=True),
    "A user's flag on each event": flag_on_events,
    "The same, declared": partial(flag_on_events, declared=True),
    "The same, declared, +20%": partial(flag_on_events, lift=0.2, declared=True),
    "Totals of unequal periods, +10%": uneven_periods,
    "The same with their days, +10%": partial(uneven_periods, declared=True),
    "A launch amid growth": partial(launch, growth=0.006),
    "A launch amid slow swings": partial(launch, carry=0.8),
    "A launch amid slow swings, by visit": partial(launch, carry=0.8, rows="visits"),
    "A launch, daily totals joined onto rows": partial(launch, rows="joined"),
    "A launch, +20%": partial(launch, lift=0.2),
    "Regions": regions,
    "Regions that were moving apart": partial(regions, parting=0.005),
    "Regions, not bound": partial(regions, unit=False, treated=2),
    "Regions, +25%": partial(regions, lift=0.25),
    "A roll-out in stages amid growth": stages,
}
