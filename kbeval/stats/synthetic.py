"""What one series would have done after a launch, as a blend of others that did not get it.

Launches made up at earlier dates show how far each series strays from its blend. Launches made up
in the controls, at the real date, show how much further they strayed then, and out of sample.
"""

import math
from dataclasses import dataclass

import numpy as np

from kbeval.stats import forecasts
from kbeval.stats.arrays import NOISE, Codes, Floats
from kbeval.stats.estimates import Estimate
from kbeval.stats.forecasts import Calendar, Counterfactual, Method

MOST_CONTROLS = 40  # the nearest; more add time and little else
_FITTED_HORIZONS, _FITTED_PERIODS = 7, 182  # weights go stale, so only the longer of these is used
# Penalties, in units of a typical series' noise about the others: on weights that are uneven,
# and on a sum of weights that is not 1.
_UNEVEN, _OFF_ONE = 0.4, 4.0
_OWN_SHARE = 0.6  # how much a series' own misses count, beside those of all of them
_MEMORIES = (1 / 16, 1 / 4, 1 / 2, 1, 4, 100)  # how long a level is remembered, in horizons
_AS_WELL = 0.03  # in the logarithm of a miss
_FEWEST_HORIZONS = 4
_MOST_FREEDOM = 6  # outages give real misses tails this heavy, however many are seen
_OUT_OF_SAMPLE = 1.2  # times the misses in the periods that the weights were fitted to
_FEWEST_PEERS = 3  # to say what a usual fit is
_ABSOLUTE_TO_NORMAL = math.sqrt(math.pi / 2)


@dataclass(frozen=True)
class Blend:
    found: Counterfactual
    weights: Floats  # of each control
    # How many times as far the series strays from its blend as the controls do, in logs and for
    # its noise; and that distance in its own units.
    straying: Estimate | None
    stray: float
    drift: Estimate  # what its trend away from the blend would alone make of the effect


def blend(treated: Floats, controls: Floats, start: int, calendar: Calendar) -> Blend:
    """`controls` has a row for each, and varies before `start`. Missing periods are NaN."""
    horizon = len(treated) - start
    first = start - max(_FITTED_HORIZONS * horizon, _FITTED_PERIODS)
    first = max(first, forecasts.history_from(treated, start))
    series = np.vstack([treated, controls])
    scales = _scales(series[:, first:start])
    week = calendar.week if start - first >= 2 * calendar.week else 1
    even = series / scales[:, None]
    even -= forecasts.weekdays(even, start, week, first)
    even[1:] = _filled(even[1:])
    fitted = first + np.flatnonzero(~np.isnan(even[0, first:start] + even[1, first:start]))
    distances = np.var(even[:, fitted] - even[0, fitted], axis=1)
    kept = np.r_[0, 1 + np.argsort(distances[1:], kind="stable")[:MOST_CONTROLS]]
    weights = _weights(even[kept][:, fitted])
    gaps = even[kept[: len(weights)]] - weights @ even[kept]
    gaps[:, np.isnan(gaps[0])] = np.nan

    short = max(1, min(horizon, (start - first) // _FEWEST_HORIZONS))
    origins = forecasts.origins_between(first + max(short // 2, 2), start - short)
    gaps, years = _less_seasons(gaps, origins, start, short, calendar)
    method = _method(gaps, origins, short, max(horizon, 2 * week))
    misses = _misses(gaps, origins, short, method)
    briefly = forecasts.brief(short)
    briefer = _misses(gaps, forecasts.origins_between(origins[0], start - briefly), briefly, method)
    brief = _sizes(briefer, _fading(briefer.shape[1], 4))
    sizes = _pooled(forecasts.stretched(misses, horizon / short), brief, _noise(gaps[:, fitted]))
    real = _misses(gaps, np.array([start]), horizon, method)[:, 0]
    apart = (origins[-1] - origins[0]) / short + 1
    factor, df = _calibrated(np.abs(real[1:]) / sizes[1:], apart)
    error = sizes[0] * factor
    again = _misses(gaps[:1], forecasts.anniversaries(start, horizon, calendar), horizon, method)
    if again.size and not years:  # a season that was not taken out must not pass for the effect
        error = max(error, abs(float(again.mean())))

    level = np.nanmean(gaps[0, start:]) - real[0]
    path = treated - (gaps[0] - level) * scales[0]
    path[:first] = np.nan
    effect = Estimate(float(real[0] * scales[0]), float(error * scales[0]), len(fitted), df)
    earlier = gaps[:1].copy()
    earlier[:, start - forecasts.latest(start, horizon, calendar) : start] = np.nan
    owed = (real[0] - _misses(earlier, np.array([start]), horizon, method)).sum() * scales[0]
    shares = np.zeros(len(series))
    shares[kept] = weights[0]
    return Blend(
        Counterfactual(
            effect, path, misses.shape[1] + len(gaps) - 1, years=years, owed=float(owed)
        ),
        shares[1:],
        _straying(_sizes(misses), gaps[:, fitted], apart),
        float(_sizes(misses)[0] * scales[0]),
        _drift(gaps, fitted, start, method, float(scales[0])),
    )


def _scales(series: Floats) -> Floats:
    """Each one's level, so that large and small ones move alike; 1 where levels mean nothing."""
    means: Floats = np.nanmean(series, axis=1)
    return means if np.nanmin(series) >= 0 and means.min() > 0 else np.ones(len(series))


def _filled(controls: Floats) -> Floats:
    """Through a gap, a control keeps its distance from the others."""
    known = ~np.isnan(controls)
    seen, times = known.sum(axis=0), np.arange(controls.shape[1])
    usual = np.nansum(controls, axis=0) / np.where(seen, seen, np.nan)
    for row in np.flatnonzero(~known.all(axis=1)):
        own = known[row]
        controls[row] = usual + np.interp(times, times[own], (controls[row] - usual)[own])
    return controls


def _weights(series: Floats) -> Floats:
    """A row for the first series, and for each control that has others, of non-negative weights."""
    from scipy.optimize import nnls

    size, products = len(series), np.cov(series, aweights=_fading(series.shape[1], 2))
    unit = float(np.median(np.var(np.diff(series - series[1:].mean(axis=0)), axis=1))) / 2
    unit = max(unit, NOISE**0.75 * float(products.max()), NOISE**2)
    weights = np.zeros((size if size > 2 else 1, size))
    for row, own in enumerate(weights):
        others = np.setdiff1d(np.arange(1, size), [row])
        penalty = unit * (_UNEVEN * np.eye(len(others)) + _OFF_ONE)
        root = np.linalg.cholesky(products[np.ix_(others, others)] + penalty)
        target = products[others, row] + penalty.mean(axis=1)
        own[others] = nnls(root.T, np.linalg.solve(root, target))[0]
    return weights


def _fading(periods: int, rate: float) -> Floats:
    """Weights by which the first period counts e to the `rate` times less than the last."""
    return np.exp(np.linspace(-rate, 0, periods))


def _misses(gaps: Floats, origins: Codes, horizon: int, method: Method) -> Floats:
    """Each series' mean gap after each origin, less its level before."""
    known, values = (~np.isnan(gaps)).astype(float), np.nan_to_num(gaps)
    ahead = forecasts.windows(gaps.shape[1], origins, horizon)
    periods = known @ ahead
    usable = (periods > 0).all(axis=0) & (known.cumsum(axis=1)[:, origins - 1] > 0).all(axis=0)
    due = forecasts.forecast(values, known, origins, ahead, method, 0)
    misses: Floats = (values @ ahead - due)[:, usable] / periods[:, usable]
    return misses


def _sizes(misses: Floats, weight: Floats | None = None) -> Floats:
    sizes: Floats = np.sqrt(np.average(misses**2, axis=1, weights=weight)) + NOISE
    return sizes


def _method(gaps: Floats, origins: Codes, short: int, horizon: int) -> Method:
    """The shortest memory that does about as well as any, since the fit flatters long ones."""
    methods = [Method(share * horizon) for share in _MEMORIES]
    sizes = np.array([np.log(_sizes(_misses(gaps, origins, short, m))).mean() for m in methods])
    return methods[int(np.argmax(sizes <= sizes.min() + _AS_WELL))]


def _less_seasons(
    gaps: Floats, origins: Codes, start: int, short: int, calendar: Calendar
) -> tuple[Floats, int]:
    """Less the earlier years' gaps, if the treated series then misses less."""
    horizon = gaps.shape[1] - start
    years = forecasts.years_in(start, horizon, calendar.year, _FEWEST_HORIZONS * short + 2)
    if not years:
        return gaps, 0
    yearly = gaps - forecasts.earlier_years(gaps, calendar.year, years)
    if np.isnan(yearly[0, start:]).all():
        return gaps, 0
    # The season may lie outside the periods that the weights were fitted to.
    first = max(years * calendar.year + short, min(origins[0], start - calendar.year))
    tried, method = forecasts.origins_between(first, start - short), Method(short)
    plain, seasonal = (_misses(own[:1], tried, short, method) for own in (gaps, yearly))
    helps = seasonal.size > 1 and _sizes(seasonal)[0] < _sizes(plain)[0]
    return (yearly, years) if helps else (gaps, 0)


def _pooled(sizes: Floats, brief: Floats, noise: Floats) -> Floats:
    """Few whole horizons fit in a history, so briefer misses and the other series' have a say."""
    logs = np.log(sizes / noise + NOISE)
    own = (logs + np.log(brief / noise)) / 2
    pooled: Floats = noise * np.exp(logs.mean() + _OWN_SHARE * (own - own.mean()))
    # A series that strays more than its brief misses suggest is drifting, and keeps its own size.
    return np.maximum(pooled, _OWN_SHARE * sizes)


def _calibrated(ratios: Floats, apart: float) -> tuple[float, float]:
    """How many times their usual miss the controls had at the launch, and the freedom of that.

    With few controls it leans on what is usual out of sample.
    """
    peers, dates = max(len(ratios) - 1, 0), min(max(apart, 1), _MOST_FREEDOM)
    seen = _ABSOLUTE_TO_NORMAL * float(ratios.mean()) if peers else 0
    df = min(max(apart - 2, 1), _FEWEST_HORIZONS) + peers / 4
    return (peers * seen + dates * _OUT_OF_SAMPLE) / (peers + dates), min(df, _MOST_FREEDOM)


def _straying(sizes: Floats, gaps: Floats, apart: float) -> Estimate | None:
    if len(sizes) <= _FEWEST_PEERS:
        return None
    own, *others = np.log(sizes / _lenient(_noise(gaps)))
    usual = float(np.median(others))
    spread = _ABSOLUTE_TO_NORMAL * float(np.abs(np.array(others) - usual).mean())
    return Estimate(float(own) - usual, max(spread, 0.5 / math.sqrt(apart)), len(others))


def _drift(gaps: Floats, fitted: Codes, start: int, method: Method, scale: float) -> Estimate:
    """Its error is the controls' scatter, as their gaps wander too."""
    times = fitted[~np.isnan(gaps[:, fitted]).any(axis=0)]
    slopes = np.polyfit(times, gaps[:, times].T, 1)[0]
    line = np.arange(gaps.shape[1]) + 0 * gaps[:1]
    lever = scale * float(_misses(line, np.array([start]), gaps.shape[1] - start, method)[0, 0])
    if len(gaps) <= _FEWEST_PEERS:
        return Estimate(float(slopes[0]) * lever, math.inf, 2)
    noise = _lenient(_noise(gaps[:, times] - np.outer(slopes, times)))
    spread = math.sqrt(np.mean((slopes[1:] / noise[1:]) ** 2)) * float(noise[0])
    return Estimate(float(slopes[0]) * lever, spread * lever, len(gaps) - 1)


def _noise(gaps: Floats) -> Floats:
    noise: Floats = np.nan_to_num(np.abs(np.diff(gaps, axis=1))).mean(axis=1) + NOISE
    return noise


def _lenient(noise: Floats) -> Floats:
    """A treated series with less than the controls is not held to a closer fit than theirs."""
    floored: Floats = np.r_[max(noise[0], float(np.median(noise[1:]))), noise[1:]]
    return floored
