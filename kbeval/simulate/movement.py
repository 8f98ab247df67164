"""Daily totals of visits and orders, by platform, country and channel."""

from itertools import product

import numpy as np
import pyarrow as pa

from kbeval.simulate.movement_worlds import World

# Each value's share of the traffic, and its factor on the rate.
_SEGMENTS = {
    "platform": {"android": (0.35, 0.9), "ios": (0.3, 1.3), "web": (0.35, 0.75)},
    "country": {"br": (0.15, 0.7), "de": (0.2, 1.1), "fr": (0.15, 1.0), "us": (0.5, 1.1)},
    "channel": {"direct": (0.45, 1.3), "paid": (0.2, 0.4), "search": (0.35, 1.0)},
}
_RATE, _TRAFFIC_SWING = 0.05, 0.05
_WEEKDAYS = np.array([1.05, 1.05, 1.05, 1.0, 1.0, 0.9, 0.85])


def simulate(world: World, visits: int, seed: int) -> pa.Table:
    """`visits` are those of a day."""
    random = np.random.default_rng(seed)
    day = np.arange(7 * world.weeks + world.days)
    week, after = day // 7, (day >= 7 * world.weeks)[:, None]
    labels = dict(zip(_SEGMENTS, np.array([*product(*_SEGMENTS.values())]).T, strict=True))

    def swings(size: float) -> np.ndarray:
        found = random.normal(size=week[-1] + 1)
        for at in range(1, len(found)):
            found[at] = world.carry * found[at - 1] + np.sqrt(1 - world.carry**2) * found[at]
        return np.asarray(np.exp(size * found)[week, None])

    cycle = _WEEKDAYS[day % 7, None]
    traffic, rate = visits * cycle, _RATE * cycle * swings(world.swing)
    for name, values in _SEGMENTS.items():
        for value, (share, factor) in values.items():
            inside = labels[name] == value
            traffic = traffic * np.where(inside, share * swings(_TRAFFIC_SWING), 1)
            rate = rate * np.where(inside, factor * swings(world.own_swing), 1)
    traffic *= np.where(after & (labels["channel"] == "paid"), world.mix, 1)
    rate *= np.where(after & (labels["platform"] == "android"), world.segment, 1)
    trials = random.poisson(traffic)
    outcome = random.binomial(trials, np.where(after, rate * world.board + world.points, rate))

    web = after & (labels["platform"] == "web")
    if world.broken in ("outcomes", "days"):
        outcome *= ~(web if world.broken == "outcomes" else (day >= day[-2])[:, None])
    columns = {"time": (np.datetime64("2024-03-04") + day)[:, None], "after": after * 1, **labels}
    if world.broken == "labels":
        lost = web & (day % 2 == 0)[:, None]
        columns["platform"] = np.where(lost, "unknown", labels["platform"])
    kept = (trials > 0) & ~(web & (world.broken == "rows"))
    columns |= {"trials": trials, "outcome": outcome}
    return pa.table({name: np.broadcast_to(v, kept.shape)[kept] for name, v in columns.items()})
