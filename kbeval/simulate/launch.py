"""Draws the logs of the worlds in `launch_worlds.py`, with columns named after roles."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.random import Generator

from kbeval.simulate.launch_worlds import World
from kbeval.stats.arrays import Floats

DAYS_AFTER = 28
_START = np.datetime64("2023-01-02")
_WEEKDAYS = np.array([1, 0.95, 0.95, 1, 1.1, 1.3, 1.2])
_GROWTH = 0.001  # a day
_STAGE = 14  # days between two stages, and until an effect that builds up is whole


class Launch(NamedTuple):
    table: pa.Table
    effect: float  # the true one, as a share of what the treated would have had


def simulate(world: World, units: int, seed: int) -> Launch:
    """Regions of many sizes share their weekdays, their growth and some of their luck."""
    rng, day = np.random.default_rng(seed), np.arange(world.days + DAYS_AFTER)
    starts = np.full(units, float(world.days))
    if world.design == "one":
        starts[1:] = np.inf
    elif world.design == "stages":
        starts += np.array([-_STAGE, 0, _STAGE, np.inf])[np.arange(units) % 4]
    since, exposure = day - starts[:, None], (len(day) - starts).clip(0)[:, None]
    lead, after = exposure / exposure.max(), since >= 0
    peak = world.season * ((day - world.days) % 364 < 1.5 * DAYS_AFTER)
    shared = _GROWTH * day + _luck(rng, 1, len(day), 0.015)
    own = _luck(rng, units, len(day), 0.02) + world.drift * lead * day / len(day)
    due = rng.lognormal(9, 0.7, (units, 1)) * _WEEKDAYS[day % 7] * np.exp(shared + own)
    due *= (1 + peak) * (1 + world.early * (since >= -7))
    gain = world.effect * (lead * ((since + 1) / _STAGE).clip(0, 1) if world.growing else after)
    outcome = rng.poisson(due * (1 + gain))
    if world.design == "all":
        columns = {"time": _START + day, "after": after[0], "outcome": outcome.sum(axis=0)}
    else:
        names = pa.array([f"region {n + 1}" for n in range(units)])
        columns = {
            "unit": names.take(np.repeat(np.arange(units), len(day))),
            "time": np.tile(_START + day, units),
            "after": after.ravel(),
            "outcome": outcome.ravel(),
        }
    table = pa.table(columns | {"after": columns["after"].astype(np.int8)})
    return Launch(table, float((due * gain).sum() / due[after].sum()))


def _luck(rng: Generator, series: int, days: int, size: float) -> Floats:
    """Each day keeps over half of the last one's."""
    luck, kept = rng.normal(0, size, (series, days)), 0.6
    for day in range(1, days):
        luck[:, day] = kept * luck[:, day - 1] + (1 - kept**2) ** 0.5 * luck[:, day]
    return luck
