"""A number with its error, and its interval at any alpha."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache

# With fewer events than this, their spread says little about the next one.
FEWEST_EVENTS = 10
# With fewer independent units than this, a clustered error is itself too uncertain to use.
FEWEST_CLUSTERS = 20
# A sequential interval is tightest near this many units, and valid at any number.
_SEQUENTIAL_UNITS = 1_000
# Where the looks are numbered, so many of the first share half of alpha.
_EARLY_LOOKS = 10


@dataclass(frozen=True, slots=True)
class Estimate:
    """A number whose error is about normal, on a scale that `back` maps to the user's."""

    value: float
    error: float
    units: int  # the independent things behind it
    df: float | None = None  # degrees of freedom; units - 1 unless given
    back: Callable[[float], float] = float  # must be increasing, such as math.tanh
    # From 1, where a growing log gives one new estimate a period, from the same units.
    look: int | None = field(default=None, kw_only=True)

    @property
    def freedom(self) -> float:
        return self.units - 1 if self.df is None else self.df

    def interval(self, alpha: float, sequential: bool = False) -> tuple[float, float]:
        df = self.freedom
        tail = alpha / 2
        if sequential:
            tail = tail * _spent_on(self.look) if self.look else _sequential_tail(alpha, self.units)
        reach = critical(tail, df) * self.error
        if not math.isfinite(reach + self.value):
            return -math.inf, math.inf
        return self.back(self.value - reach), self.back(self.value + reach)

    def grown(self, factor: float) -> "Estimate":
        """As it would stand on `factor` times the data."""
        error, units = self.error / math.sqrt(factor), round(self.units * factor)
        df = self.df and self.df * factor
        return Estimate(self.value, error, units, df, self.back, look=self.look)


@lru_cache(maxsize=1_024)
def critical(tail: float, df: float) -> float:
    """How many errors leave this much of Student's distribution above them."""
    from statistics import NormalDist

    z = -NormalDist().inv_cdf(tail) if tail > 0 else math.inf
    # There the series is right to six digits, and SciPy need not be imported.
    if df > 4 * z**2 + 12:
        terms = (  # Abramowitz and Stegun, 26.7.5
            (z**3 + z) / 4,
            (5 * z**5 + 16 * z**3 + 3 * z) / 96,
            (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
            (79 * z**9 + 776 * z**7 + 1482 * z**5 - 1920 * z**3 - 945 * z) / 92160,
        )
        return z + sum(term / df**power for power, term in enumerate(terms, start=1))
    from scipy.special import stdtrit

    return -float(stdtrit(df, tail)) if df > 0 else math.inf


def rare_error(events: float, units: int) -> float:
    """An error for the rate of a few events, which is not 0 when none was seen.

    Two of them reach at least as far as the exact Poisson bound.
    """
    return (math.sqrt(events) + 2) / units


def wilson(share: float, trials: float, errors: float) -> tuple[float, float]:
    """The interval of a share, reaching so many errors each way."""
    pull = errors**2 / max(trials, 1e-9)
    reach = math.sqrt(pull * max(share * (1 - share), 0) + pull**2 / 4)
    low, high = ((share + pull / 2 + end) / (1 + pull) for end in (-reach, reach))
    return min(max(low, 0.0), 1.0), min(max(high, 0.0), 1.0)


def share_against(share: float, planned: float, units: int) -> Estimate:
    """With the error that gives the likelihood-ratio test, which holds at uneven splits."""
    parts = ((share, planned), (1 - share, 1 - planned))
    deviance = 2 * units * sum(seen * math.log(seen / due) for seen, due in parts if seen)
    if deviance < 0.01:  # the quotient below tends to this, through 0 / 0
        error = math.sqrt(planned * (1 - planned) / units)
    else:
        error = abs(share - planned) / math.sqrt(deviance)
    return Estimate(share - planned, error, units, math.inf)


def _spent_on(look: int) -> float:
    """Its share of alpha. Over every look, these sum to 1."""
    return _EARLY_LOOKS / ((_EARLY_LOOKS + look - 1) * (_EARLY_LOOKS + look))


def _sequential_tail(alpha: float, units: int) -> float:
    """Robbins' normal mixture bounds every look at once.

    As a tail probability, Student's distribution can widen it while the variance is uncertain.
    """
    ratio = max(units, 1) / _SEQUENTIAL_UNITS
    bound = math.sqrt((1 + 1 / ratio) * math.log((1 + ratio) / alpha**2))
    return max(math.erfc(bound / math.sqrt(2)) / 2, 1e-300)
