"""What a tester returns: a measurement that can be read as evidence at any alpha."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from statistics import NormalDist
from typing import Literal

from kbeval.model.charts import Chart
from kbeval.model.evidence import Evidence
from kbeval.model.formulas import DIRECTION, Value

# A sequential interval is tightest near this many units, and valid at any number.
_SEQUENTIAL_UNITS = 1_000
# Past this many degrees of freedom, Student's quantile is the normal one to three digits.
_NORMAL_FROM = 100_000


class Unmeasurable(Exception):
    """Raised by a tester when the log cannot support any value. Every value stays possible."""

    def __init__(self, reason: str, *, lacks: tuple[str, ...] = (), too_few: bool = False) -> None:
        """`lacks` names the parameters that would help; `too_few` says that more data would."""
        super().__init__(reason)
        self.reason = reason
        self.lacks = lacks
        self.too_few = too_few


@dataclass(frozen=True, slots=True)
class Estimate:
    """A number whose error is about normal, on a scale that `back` maps to the user's."""

    value: float
    error: float
    units: int  # the independent things behind it
    df: float | None = None  # degrees of freedom; units - 1 unless given
    back: Callable[[float], float] = float  # must be increasing, such as math.tanh

    def interval(self, alpha: float, sequential: bool = False) -> tuple[float, float]:
        reach = self._critical(alpha, sequential) * self.error
        if not math.isfinite(reach + self.value):
            return -math.inf, math.inf
        return self.back(self.value - reach), self.back(self.value + reach)

    def grown(self, factor: float) -> "Estimate":
        """As it would stand on `factor` times the data."""
        return replace(
            self,
            error=self.error / math.sqrt(factor),
            units=round(self.units * factor),
            df=self.df and self.df * factor,
        )

    def _critical(self, alpha: float, sequential: bool) -> float:
        tail = alpha / 2
        if sequential:
            # Robbins' normal mixture bounds every look at once. Passing it through its tail
            # probability lets Student's distribution widen it while the variance is uncertain.
            ratio = max(self.units, 1) / _SEQUENTIAL_UNITS
            bound = math.sqrt((1 + 1 / ratio) * math.log((1 + ratio) / alpha**2))
            tail = max(math.erfc(bound / math.sqrt(2)) / 2, 1e-300)
        df = self.units - 1 if self.df is None else self.df
        if df >= _NORMAL_FROM:
            return -NormalDist().inv_cdf(tail)
        from scipy.special import stdtrit

        return -float(stdtrit(df, tail)) if df > 0 else math.inf


@dataclass(frozen=True, slots=True)
class CrossCheck:
    """Another fair reading of the data. A value that it allows stays possible, for this reason."""

    estimate: Estimate
    reason: str


@dataclass(frozen=True, slots=True)
class Doubt:
    """A known lean of the estimate, which leaves the interval open on that side."""

    lean: Literal["towards zero", "downwards"]
    reason: str
    lifted_at: float = math.inf  # how many times the data would lift it


@dataclass(frozen=True, slots=True)
class Measurement:
    estimate: Estimate
    margin: float
    # The condition's value above the margin, within it, and below minus the margin.
    values: tuple[Value, ...] = DIRECTION
    unit: str = "row"
    summary: str = ""
    cross_checks: tuple[CrossCheck, ...] = ()
    doubts: tuple[Doubt, ...] = ()
    alpha: float | None = None  # a level of its own, taken from the run's before that is shared
    notes: tuple[str, ...] = ()
    details: Mapping[str, object] = field(default_factory=dict)
    charts: tuple[Chart, ...] = ()

    def read(self, alpha: float, sequential: bool = False) -> Evidence:
        low, high = interval = self.estimate.interval(alpha, sequential)
        reasons = []
        for check in self.cross_checks:
            other = check.estimate.interval(alpha, sequential)
            wider = min(low, other[0]), max(high, other[1])
            if self._values(*wider) != self._values(low, high):
                reasons.append(check.reason)
            low, high = wider
        for doubt in self.doubts:
            wider = (
                -math.inf if doubt.lean == "towards zero" and low <= 0 else low,
                math.inf if doubt.lean == "downwards" or high >= 0 else high,
            )
            if self._values(*wider) != self._values(low, high):
                reasons.append(doubt.reason)
            low, high = wider
        return Evidence(
            values=self._values(low, high),
            estimate=self.estimate.back(self.estimate.value),
            interval=interval,
            margin=self.margin,
            alpha=alpha,
            guard=self.alpha is not None,
            units=self.estimate.units,
            unit=self.unit,
            summary=self.summary,
            notes=(*reasons, *self.notes),
            details=self.details,
            charts=self.charts,
        )

    def grown(self, factor: float) -> "Measurement":
        """As it would stand on `factor` times the data, if the estimate held."""
        return replace(
            self,
            estimate=self.estimate.grown(factor),
            cross_checks=tuple(
                replace(check, estimate=check.estimate.grown(factor)) for check in self.cross_checks
            ),
            doubts=tuple(doubt for doubt in self.doubts if doubt.lifted_at > factor),
        )

    def _values(self, low: float, high: float) -> tuple[Value, ...]:
        reached = (
            high > self.margin,
            low <= self.margin and high >= -self.margin,
            low < -self.margin,
        )
        pairs = zip(self.values, reached, strict=True)
        return tuple(dict.fromkeys(value for value, possible in pairs if possible))
