"""What a series would have done after a launch, with an error from launches made up before it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Literal, NamedTuple

import numpy as np

from kbeval.stats.arrays import NOISE, Codes, Floats
from kbeval.stats.estimates import Estimate

# Real series have holidays and outages, so their misses have tails this heavy however many we see.
_MOST_FREEDOM = 4
_MEMORIES = (1 / 8, 1 / 2, 2, 100)  # how long a level is remembered, in horizons
_MOST_ORIGINS = 120
_MOST_YEARS = 3  # older ones say less about this year's season than they add noise
_TREND_HORIZONS = 7  # over which a slope is fitted
_TRIED_HORIZONS = 12  # over which launches are made up, or `_MOST_YEARS` if that is longer
_FEWEST_HORIZONS = 5  # in a history; a shorter one gets shorter made-up launches
_SPENT_CHOOSING = 1.5  # degrees of freedom, on the method
_TREND_GAIN = 2.0  # in mean squared misses
_LEAST_KNOWN = 0.4  # of a history's periods
_MEDIAN_STEP = 0.954  # between two draws of a standard normal

Trend = Literal["none", "straight", "compound"]


class Calendar(NamedTuple):
    week: int = 1  # periods after which weekdays recur
    year: int = 0  # likewise for the season, or 0


class Method(NamedTuple):
    memory: float  # periods over which the level fades
    trend: Trend = "none"


@dataclass(frozen=True)
class Counterfactual:
    effect: Estimate  # the mean gap over the periods after
    path: Floats  # what each period would have been; NaN where nothing is said
    made_up: int  # launches that the error comes from
    trend: Trend = "none"
    years: int = 0  # earlier ones that the season comes from
    owed: float = 0  # how much of the effect goes if the last periods before are not looked at


def forecast(
    values: Floats, shape: Floats, origins: Codes, ahead: Floats, method: Method, span: int
) -> Floats:
    """The totals of `values` over each column of `ahead`, from the periods before its origin.

    A series is a multiple of its `shape`, and that multiple has a level and perhaps a slope, which
    is fitted over `span` periods. A missing period is 0 in both. Series may be stacked as rows.
    """
    times = np.arange(values.shape[-1], dtype=float)
    ages = origins - times[:, None]
    recent = np.where(ages > 0, np.exp(-ages.clip(0) / method.memory), 0)

    def mean(of: Floats, over: Floats) -> Floats:
        return _divided(of @ over, shape @ over)

    level = mean(values, recent)
    if method.trend != "none":
        window = ((ages > 0) & (ages <= span)).astype(float)
        usual, middle = mean(values, window), mean(shape * times, window)
        spread = mean(shape * times**2, window) - middle**2
        slope = _divided(mean(values * times, window) - usual * middle, spread)
        rise = slope * (mean(shape * times, ahead) - mean(shape * times, recent))
        growth = np.exp(_divided(rise, usual).clip(-9, 9))
        level = level + rise if method.trend == "straight" else level * growth
    totals: Floats = level * (shape @ ahead)
    return totals


def windows(size: int, origins: Codes, horizon: int) -> Floats:
    """A column for each origin, which is 1 in the periods that follow it."""
    ages = np.arange(size)[:, None] - origins
    return ((ages >= 0) & (ages < horizon)).astype(float)


def origins_between(first: int, last: int) -> Codes:
    return np.arange(last, first - 1, -max(1, math.ceil((last - first) / _MOST_ORIGINS)))[::-1]


def history_from(values: Floats, start: int) -> int:
    """Where the history begins. A stray date long before the others is no part of it."""
    known = np.flatnonzero(~np.isnan(values[:start]))
    dense = np.arange(len(known), 0, -1) >= _LEAST_KNOWN * (start - known)
    return int(known[dense][0]) if dense.any() else start


def brief(horizon: int) -> int:
    return math.ceil(horizon / 4)


def latest(start: int, horizon: int, calendar: Calendar) -> int:
    """How many periods before a launch could, by an outage or a sale, set its level alone."""
    return min(max(brief(horizon), calendar.week), start // 4)


def weekdays(values: Floats, start: int, week: int, first: int = 0) -> Floats:
    """In each period, the mean of its weekday from `first` to `start`."""
    day = np.arange(values.shape[-1]) % week
    same = np.equal.outer(day[first:start], np.arange(week)).astype(float)
    past = values[..., first:start]
    return _divided(np.nan_to_num(past) @ same, ~np.isnan(past) @ same)[..., day]


def earlier_years(values: Floats, year: int, years: int) -> Floats:
    """The mean of each period's values in so many years before it, and NaN until all exist."""
    size = values.shape[-1]
    lagged = np.array([values[..., (years - n) * year : size - n * year] for n in _upto(years)])
    seen = (~np.isnan(lagged)).sum(axis=0)
    found = np.full(values.shape, np.nan)
    found[..., years * year :] = np.nansum(lagged, axis=0) / np.where(seen, seen, np.nan)
    return found


def years_in(start: int, horizon: int, year: int, spare: int) -> int:
    """How many earlier years can give the season, and leave `spare` periods to try it on."""
    if not year or horizon > year or start < year + spare:
        return 0
    return max(1, min((start - spare) // year - 1, _MOST_YEARS))


def anniversaries(start: int, horizon: int, calendar: Calendar) -> Codes:
    """The launch's date in earlier years."""
    years = _MOST_YEARS if horizon <= calendar.year else 0
    dates = start - calendar.year * np.array(_upto(years), np.intp)
    return dates[dates >= calendar.week]


def stretched(misses: Floats, factor: float) -> Floats:
    """The size of a miss over a horizon so many times as long as that of these.

    Chance adds up as in a random walk at worst, and a steady lean in proportion.
    """
    size: Floats = np.sqrt(misses.var(axis=-1) * factor + (misses.mean(axis=-1) * factor) ** 2)
    return size


def own_past(values: Floats, start: int, calendar: Calendar) -> Counterfactual:
    """By the method that missed least on made-up launches. Missing periods are NaN."""
    horizon = len(values) - start
    reach = max(_TRIED_HORIZONS * max(horizon, calendar.week), _MOST_YEARS * calendar.year)
    cut = max(history_from(values, start), start - 2 * reach)
    values, start = values[cut:], start - cut
    short = max(1, min(horizon, start // _FEWEST_HORIZONS))
    span = _TREND_HORIZONS * max(horizon, calendar.week)
    years = years_in(start, horizon, calendar.year, _FEWEST_HORIZONS * max(short, calendar.week))
    models = list(_models(values, start, calendar, years, span))

    def tried(first: int) -> Codes:
        return origins_between(max(first + (start - first) // 3, start - reach), start - short)

    trends: tuple[Trend, ...] = ("none", "straight", "compound")
    memories = (share * max(horizon, 2 * calendar.week, 4) for share in _MEMORIES)
    methods = [Method(*pair) for pair in product(memories, trends)]
    shared = tried(years * calendar.year)
    model, method = min(
        ((m, way) for m in models for way in methods if m.relative or way.trend != "compound"),
        key=lambda pair: _size(pair[0].misses(shared, short, pair[1])) * _handicap(pair[1]),
    )
    origins = tried(model.years * calendar.year)
    misses = model.misses(origins, short, method)
    error = _error(model, method, origins, start, short, calendar)
    path, after = model.path(start, method), values[start:]
    compared = ~np.isnan(after + path)
    gap = float(np.mean((after - path)[compared])) if compared.any() else math.nan
    if model.relative and compared.any():
        # A trend that heads for 0 does not take the error with it.
        level = model.path(start, Method(method.memory))
        error *= float(max(path[compared].mean(), level[compared].mean()))
    apart = len(misses) / len(origins) * (int(origins[-1] - origins[0]) / short + 1)
    df = min(max(apart - _SPENT_CHOOSING, 1), _MOST_FREEDOM)
    owed = (model.path(start, method, latest(start, horizon, calendar)) - path)[compared]
    effect = Estimate(gap, error, int((~np.isnan(values[:start])).sum()), df)
    path = np.r_[np.full(cut + start, np.nan), path]
    lift = float(owed.mean()) if len(owed) else 0
    return Counterfactual(effect, path, len(misses), method.trend, model.years, lift)


def _error(
    model: "_Model", method: Method, origins: Codes, start: int, short: int, calendar: Calendar
) -> float:
    """Noise evens out over the horizon. The rest of a made-up launch's miss lasts, or grows."""
    misses, horizon = model.misses(origins, short, method), len(model.values) - start
    if len(misses) < 2:
        return math.inf
    noise, factor = model.noise(origins[0], start), horizon / short
    lasting = float(stretched(misses, factor)) ** 2 - noise / short * factor
    if origins[-1] - origins[0] < calendar.year:
        # These dates have not met every holiday, and briefer launches show what one can do.
        briefer = _size(model.misses(origins, brief(short), method))
        lasting = max(lasting, briefer - noise / brief(short))
    error = math.sqrt(max(lasting, noise / start) + noise / horizon)
    again = model.misses(anniversaries(start, horizon, calendar), horizon, method)
    if len(again) and not model.years:  # a season that is left in must not pass for the effect
        return max(error, abs(float(again.mean())))
    return error


class _Model:
    """A series that is a multiple of its `cycle`, or else that cycle plus a level."""

    def __init__(self, values: Floats, cycle: Floats, relative: bool, years: int, span: int):
        self.relative, self.years, self.span = relative, years, span
        self.known = ~np.isnan(values + cycle)
        self.offset = 0 * cycle if relative else cycle
        self.values = np.where(self.known, values - self.offset, 0)
        self.shape = np.where(self.known, cycle if relative else 1, 0)

    def misses(self, origins: Codes, horizon: int, method: Method) -> Floats:
        """As shares of the forecast where the series is `relative`, and else as means."""
        ahead = windows(len(self.values), origins, horizon)
        due = forecast(self.values, self.shape, origins, ahead, method, self.span)
        bases = due if self.relative else self.shape @ ahead
        usable = (bases > 0) & (np.cumsum(self.known)[origins - 1] > 0)
        misses: Floats = (self.values @ ahead - due)[usable] / bases[usable]
        return misses

    def noise(self, first: int, end: int) -> float:
        """An ordinary period's variance about its neighbours, which a longer mean evens out."""
        known = first + np.flatnonzero(self.shape[first:end] > 0)
        multiples = self.values[known] / self.shape[known]
        if len(known) < 2 or (self.relative and not multiples.any()):
            return 0.0
        step = np.median(np.abs(np.diff(multiples))) / (multiples.mean() if self.relative else 1)
        return float(step / _MEDIAN_STEP) ** 2

    def path(self, start: int, method: Method, unseen: int = 0) -> Floats:
        """As forecast `unseen` periods before the start."""
        size = len(self.values)
        ahead = np.eye(size, size - start, -start)
        due = forecast(
            self.values, self.shape, np.array([start - unseen]), ahead, method, self.span
        )
        due = due.clip(0) if self.relative else due
        return np.where(self.known[start:], due + self.offset[start:], np.nan)


def _models(
    values: Floats, start: int, calendar: Calendar, years: int, span: int
) -> Iterator[_Model]:
    past = values[:start][~np.isnan(values[:start])]
    # Shares of a level mean nothing where it can be 0 or less.
    relative = bool(past.min() >= 0 and np.median(past) > 0)
    week = weekdays(values, start, calendar.week, max(0, start - span))
    yield _Model(values, week, relative, 0, span)
    if years:
        season = earlier_years(values, calendar.year, years)
        if not np.isnan(season[start:][~np.isnan(values[start:])]).all():
            yield _Model(values, season, relative, years, span)


def _handicap(method: Method) -> float:
    """A random walk often looks like a trend, so one has to do plainly better."""
    return 1 if method.trend == "none" else _TREND_GAIN


def _size(misses: Floats) -> float:
    return float(np.mean(misses**2)) if len(misses) > 1 else math.inf


def _upto(last: int) -> range:
    return range(1, last + 1)


def _divided(top: Floats, bottom: Floats) -> Floats:
    """0 where there is nothing to divide by."""
    quotient: Floats = top / np.where(np.abs(bottom) > NOISE**20, bottom, np.inf)
    return quotient
