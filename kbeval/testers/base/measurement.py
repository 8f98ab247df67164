"""What a tester returns: a measurement that can be read as evidence at any alpha."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from kbeval.model.charts import Chart
from kbeval.model.evidence import Evidence
from kbeval.model.formulas import BOOLEAN, DIRECTION, Value
from kbeval.stats.estimates import Estimate
from kbeval.testers.base.claims import Claim

# Of intervals that are only reported. They rule nothing out, so they take none of the run's.
REPORTED_ALPHA = 0.05


class Unmeasurable(Exception):
    """Raised by a tester when the log cannot support any value. Every value stays possible."""

    def __init__(self, reason: str, *, lacks: tuple[str, ...] = (), too_few: bool = False) -> None:
        """`lacks` names the parameters that would help; `too_few` says that more data would."""
        super().__init__(reason)
        self.reason = reason
        self.lacks = lacks
        self.too_few = too_few


@dataclass(frozen=True, slots=True)
class CrossCheck:
    """Another fair reading of the data. A value that it allows stays possible, for this reason."""

    estimate: Estimate
    reason: str
    widens: bool = False  # whether the printed interval takes it in
    rests_on: tuple[int, str] | None = None  # such as (35, "day"): only more of those narrow it
    lasting: bool = False  # whether it stays as wide however much data there is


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
    metric: str = ""  # what the estimate is of, such as "spend per user"
    relative: Estimate | None = None  # the estimate as a fraction of its base, with that error too
    headline: "Measurement | None" = None  # the verdict's main number, where it is not the estimate
    claim: Claim | None = None  # how the first sentence says it

    def read(self, alpha: float, sequential: bool = False) -> Evidence:
        values, reasons = self.possible(alpha, sequential)
        return Evidence(
            values=values,
            estimate=self.estimate.back(self.estimate.value),
            interval=self.interval(alpha, sequential),
            relative=self.relative.back(self.relative.value) if self.relative else None,
            relative_interval=self._relative_interval(alpha, sequential),
            lower_is_better=self.values == DIRECTION[::-1],
            margin=self.margin,
            alpha=alpha,
            guard=self.alpha is not None,
            units=self.estimate.units,
            unit=self.unit,
            summary=self.summary,
            notes=tuple(dict.fromkeys((*reasons, *self.notes))),
            details=self.details,
            charts=self.charts,
        )

    def interval(self, alpha: float, sequential: bool = False) -> tuple[float, float]:
        estimates = self.estimate, *(check.estimate for check in self.cross_checks if check.widens)
        lows, highs = zip(*(found.interval(alpha, sequential) for found in estimates), strict=True)
        return min(lows), max(highs)

    def _relative_interval(self, alpha: float, sequential: bool) -> tuple[float, float] | None:
        """Each end lies as much further out as the cross-checks put the printed one."""
        if self.relative is None:
            return None
        printed = self.interval(alpha, sequential)
        if self.relative is self.estimate:
            return printed
        centre, share = (each.back(each.value) for each in (self.estimate, self.relative))
        own, ends = (each.interval(alpha, sequential) for each in (self.estimate, self.relative))
        low, high = (
            end if wide == narrow else _stretched(share, end, wide - centre, narrow - centre)
            for end, wide, narrow in zip(ends, printed, own, strict=True)
        )
        return low, high

    def possible(
        self, alpha: float, sequential: bool = False, growth: float = 1
    ) -> tuple[tuple[Value, ...], list[str]]:
        """The values that are left, and the reasons for those that the interval does not reach.

        With `growth`, as they would stand on so many times the data, if the estimates held.
        """
        low, high = self.estimate.grown(growth).interval(alpha, sequential)
        reasons = []
        doubts = (doubt for doubt in self.doubts if doubt.lifted_at > growth)
        others: list[CrossCheck | Doubt] = [*self.cross_checks, *doubts]
        for other in others:
            if isinstance(other, CrossCheck):
                ends = other.estimate.grown(1 if other.lasting else growth).interval(
                    alpha, sequential
                )
            else:
                ends = (
                    -math.inf if other.lean == "towards zero" and low <= 0 else low,
                    math.inf if other.lean == "downwards" or high >= 0 else high,
                )
            wider = min(low, ends[0]), max(high, ends[1])
            if self.reached(*wider) != self.reached(low, high):
                reasons.append(other.reason)
            low, high = wider
        return self.reached(low, high), reasons

    def reached(self, low: float, high: float) -> tuple[Value, ...]:
        reached = (
            high > self.margin,
            low <= self.margin and high >= -self.margin,
            low < -self.margin,
        )
        pairs = zip(self.values, reached, strict=True)
        return tuple(dict.fromkeys(value for value, possible in pairs if possible))


def _stretched(centre: float, end: float, wide: float, narrow: float) -> float:
    if not narrow or math.isinf(wide):
        return math.copysign(math.inf, wide)
    return centre + (end - centre) * wide / narrow


@dataclass(frozen=True, slots=True)
class Observation(Measurement):
    """What the log plainly shows of its own rows, true or false. It takes none of the run's alpha.

    A rule base lets it stand in for an assumption: `if not rows_grouped then rows_are_units`.
    """

    remedy: str = ""  # what to do where it is true
    refutes: bool = False  # whether the log then speaks against that assumption

    def read(self, alpha: float, sequential: bool = False) -> Evidence:
        values = self.possible(alpha)[0]
        return Evidence(values, guard=True, summary=self.summary, details=self.details)

    def possible(
        self, alpha: float, sequential: bool = False, growth: float = 1
    ) -> tuple[tuple[Value, ...], list[str]]:
        return (bool(self.estimate.value),), []


def observed(holds: bool, summary: str, remedy: str = "", refutes: bool = False) -> Observation:
    found = Estimate(float(holds), 0, 0)
    return Observation(
        found, 0, BOOLEAN, summary=summary, alpha=0, remedy=remedy, refutes=refutes and holds
    )
