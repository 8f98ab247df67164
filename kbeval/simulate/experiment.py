"""Draws the logs of the worlds in `experiment_worlds.py`, with columns named after roles."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.random import Generator
from numpy.typing import NDArray

from kbeval.simulate.experiment_worlds import World

Array = NDArray[Any]
Columns = dict[str, Any]

_START = np.datetime64("2025-01-06")
_DAYS = 14  # of an experiment


def simulate(world: World, units: int, seed: int, days: int = 365) -> pa.Table:
    """A daily series has `days` rows, and every other world has `units` users."""
    size = days if world.maker == "days" else units
    return pa.table(_MAKERS[world.maker](np.random.default_rng(seed), size, **world.options))


def _conversions(rng: Generator, units: int, effect: float = 0, lost: float = 0) -> Columns:
    treated = rng.random(units) < 0.5
    bought = rng.random(units) < 0.5 * (1 + effect * treated)
    kept = np.flatnonzero(~treated | bought | (rng.random(units) >= lost))
    return _rows(rng, kept, treated, outcome=bought[kept].astype(np.int8))


def _three_arms(rng: Generator, units: int) -> Columns:
    arm = rng.integers(3, size=units)
    bought = rng.random(units) < 0.5 * np.array([1, 1.15, 0.85])[arm]
    names = pa.array(["control", "better", "worse"]).take(arm)
    return {"unit": np.arange(units), "arm": names, "outcome": bought.astype(np.int8)}


def _no_control(rng: Generator, units: int) -> Columns:
    return {"unit": np.arange(units), "outcome": rng.binomial(1, 0.5 * 1.15, units)}


def _revenue(rng: Generator, units: int, control_share: float, effect: float = 0) -> Columns:
    treated = rng.random(units) >= control_share
    bought = rng.random(units) < 0.03 * (1 + effect * treated)
    spend = bought * rng.lognormal(3, 1.3, units)
    return _rows(rng, np.arange(units), treated, outcome=spend.round(2))


def _visits(rng: Generator, units: int, more_visits: float = 0, effect: float = 0) -> Columns:
    treated, taste = rng.random(units) < 0.5, _tastes(rng, units)
    extra = 1 + more_visits * treated
    unit = np.repeat(np.arange(units), 1 + rng.poisson(3 * extra - 1))
    spend = rng.exponential((10 * taste * (1 + effect * treated) / extra)[unit])
    return _rows(rng, unit, treated, outcome=spend.round(2))


def _with_baseline(rng: Generator, units: int, effect: float = 0, selection: float = 0) -> Columns:
    taste = _tastes(rng, units)
    treated = rng.random(units) < 1 / (1 + taste**-selection)
    before, spend = 50 * taste * rng.gamma(20, 1 / 20, (2, units))
    spend *= 1 + effect * treated
    return _rows(rng, np.arange(units), treated, baseline=before.round(2), outcome=spend.round(2))


def _clicks(rng: Generator, units: int, effect: float = 0) -> Columns:
    treated, shown = rng.random(units) < 0.5, 1 + rng.poisson(20 * _tastes(rng, units))
    clicks = rng.binomial(shown, np.minimum(1, rng.beta(2, 38, units) * (1 + effect * treated)))
    return _rows(rng, np.arange(units), treated, trials=shown, outcome=clicks)


def _summaries(rng: Generator, units: int, effect: float) -> Columns:
    treated = rng.random(units) < 0.5
    spend = rng.exponential(20 * _tastes(rng, units) * (1 + effect * treated))
    arms = spend[~treated], spend[treated]
    return {
        "arm": _arms(np.arange(2)),
        "size": [len(own) for own in arms],
        "outcome": [own.mean() for own in arms],
        "variance": [own.var(ddof=1) for own in arms],
    }


def _resellers(rng: Generator, units: int, effect: float) -> Columns:
    treated = rng.random(units) < 0.5
    spend = rng.poisson(_tastes(rng, units) * (1 + effect * treated)) * rng.gamma(4, 8, units)
    spend[rng.choice(units, 3, replace=False)] = rng.uniform(20_000, 40_000, 3)
    return _rows(rng, np.arange(units), treated, outcome=spend.round(2))


def _requests(rng: Generator, units: int, wider: float) -> Columns:
    """The treated arm's waits spread out about the same mean."""
    treated, usual = rng.random(units) < 0.5, 200 * rng.gamma(20, 1 / 20, units)
    unit = np.repeat(np.arange(units), 1 + rng.poisson(3 * _tastes(rng, units)))
    shape = np.where(treated, 10 / (1 + wider) ** 2, 10)[unit]
    return _rows(rng, unit, treated, outcome=rng.gamma(shape, usual[unit] / shape).round(1))


def _with_traits(
    rng: Generator, units: int, effect: float = 0, selection: float = 0, hidden: float = 0
) -> Columns:
    """Users opt in by their logged traits with `selection`, and by their taste with `hidden`."""
    age, tenure = rng.integers(18, 76, units), rng.exponential(400, units).round()
    paying, taste = rng.random(units) < 0.3, _tastes(rng, units)
    keen = 0.3 * np.log1p(tenure) + 0.5 * paying - ((age - 40) / 40) ** 2 - 1.6
    treated = rng.logistic(size=units) < selection * keen + hidden * np.log(taste)
    before, spend = 50 * np.exp(keen) * taste * rng.gamma(8, 1 / 8, (2, units))
    traits = {"age": age, "tenure": tenure, "plan": pa.array(["free", "paid"]).take(paying * 1)}
    amounts = {"baseline": before.round(2), "outcome": (spend * (1 + effect * treated)).round(2)}
    return _rows(rng, np.arange(units), treated, **traits, **amounts)


def _switchback(
    rng: Generator, units: int, effect: float = 0, borrowed: float = 0, evenings: bool = False
) -> Columns:
    """A row for each ride. Each hour draws its arm, and may take what it gains from the next."""
    hour = np.arange(24 * _DAYS)
    treated = hour % 24 >= 16 if evenings else rng.random(len(hour)) < 0.5
    level = (1 - 0.3 * np.cos((hour - 6) * np.pi / 12)) * rng.lognormal(0, 0.05, len(hour))
    level *= 1 + effect * treated - borrowed * np.roll(treated, 1)
    second = np.sort(rng.integers(3_600 * len(hour), size=units))
    unit, time = second // 3_600, _START + second.astype("timedelta64[s]")
    fare = rng.gamma(5, 4 * level[unit]).round(2)
    return {"unit": unit, "arm": _arms(treated[unit]), "time": time, "outcome": fare}


def _daily_counts(rng: Generator, units: int, effect: float = 0) -> Columns:
    day, treated = np.divmod(np.arange(2 * _DAYS), 2)
    shown = rng.poisson(20 * units / len(day), len(day))
    rate = 0.05 * rng.uniform(0.8, 1.2, _DAYS)[day] * (1 + effect * treated)
    clicks = rng.binomial(shown, rate)
    return {"time": _START + day, "arm": _arms(treated), "trials": shown, "outcome": clicks}


def _panel(
    rng: Generator,
    units: int,
    effect: float = 0,
    growth: float = 0,
    head_start: float = 0,
    arms: bool = True,
    days_before: int = _DAYS,
) -> Columns:
    """A row for each order, so a user who buys nothing in a period has no row in it."""
    treated = rng.random(units) < 0.5 if arms else np.ones(units, bool)
    taste = _tastes(rng, units)
    orders = rng.poisson(taste * (days_before + _DAYS) / 7)
    unit = np.repeat(np.arange(units), orders)
    day = rng.integers(-days_before, _DAYS, size=len(unit))
    after, exposed = day >= 0, treated[unit]
    mean = 20 * (1 + head_start * exposed) * (1 + growth * after) * (1 + effect * after * exposed)
    return {
        "unit": unit,
        **({"arm": _arms(exposed)} if arms else {}),
        "time": _START + day,
        "after": after.astype(np.int8),
        "outcome": rng.gamma(4, mean / 4).round(2),
    }


def _holdout(rng: Generator, units: int, effect: float, credited: float) -> Columns:
    """`credited` and `effect` are both shares of what a user in the holdout buys."""
    treated, rate = rng.random(units) < 0.5, 2 * _tastes(rng, units)
    through = rng.poisson(rate * credited * treated)
    otherwise = rng.poisson(rate * (1 + (effect - credited) * treated))
    columns = _rows(rng, np.arange(units), treated, outcome=through + otherwise)
    return {**columns, "arm": _arms(treated, "holdout"), "recommended": through}


def _days(
    rng: Generator,
    days: int,
    correlation: float = 0,
    growth: float = 0,
    weekend: float = 0,
    carry_over: float = 0.3,
) -> Columns:
    swings = rng.standard_normal((days, 2))
    for day in range(1, days):
        swings[day] = carry_over * swings[day - 1] + (1 - carry_over**2) ** 0.5 * swings[day]
    interest, other = swings.T
    sales = correlation * interest + (1 - correlation**2) ** 0.5 * other
    index = np.arange(days)
    shared = (1 + growth) ** (index / days) * (1 + weekend * (index % 7 >= 5))
    shown = rng.poisson(1_000_000, days)
    return {
        "time": _START + index,
        "impressions": shown,
        "clicks": rng.binomial(shown, 0.03 * shared * np.exp(0.1 * interest)),
        "revenue": (20_000 * shared * np.exp(0.1 * sales)).round(2),
    }


def _tastes(rng: Generator, units: int) -> Array:
    """How much more than the average each user buys."""
    return rng.gamma(4, 1 / 4, units)


def _arms(treated: Array, control: str = "control") -> pa.Array:
    return pa.array([control, "treatment"]).take(treated.astype(np.int8))


def _rows(rng: Generator, unit: Array, treated: Array, **columns: Array) -> Columns:
    day = _START + rng.integers(_DAYS, size=len(unit))
    return {"unit": unit, "arm": _arms(treated[unit]), "time": day, **columns}


_MAKERS: dict[str, Callable[..., Columns]] = {
    "conversions": _conversions,
    "three_arms": _three_arms,
    "no_control": _no_control,
    "revenue": _revenue,
    "visits": _visits,
    "with_baseline": _with_baseline,
    "clicks": _clicks,
    "summaries": _summaries,
    "resellers": _resellers,
    "requests": _requests,
    "with_traits": _with_traits,
    "switchback": _switchback,
    "daily_counts": _daily_counts,
    "panel": _panel,
    "holdout": _holdout,
    "days": _days,
}
