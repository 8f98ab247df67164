"""Evidence: the values of a condition that the data leave possible."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from kbeval.model.charts import Chart
from kbeval.model.formulas import Value


@dataclass(frozen=True, slots=True)
class Evidence:
    values: tuple[Value, ...]
    estimate: float | None = None
    interval: tuple[float, float] | None = None
    margin: float | None = None  # in the estimate's unit
    alpha: float | None = None  # this condition's share
    guard: bool = False  # a check on an assumption, at a level of its own
    units: int = 0  # how many independent things the interval rests on
    unit: str = "row"  # what they are
    summary: str = ""  # the estimate in a plain sentence
    reason: str = ""  # why it could not be measured
    notes: tuple[str, ...] = ()
    details: Mapping[str, object] = field(default_factory=dict)  # the tester's own JSON keys
    charts: tuple[Chart, ...] = ()
    relative: float | None = None  # 0.05 is +5%; None where there is no base to divide by
    relative_interval: tuple[float, float] | None = None  # which allows for the base's own error
    lower_is_better: bool = False  # so `positive` is a fall

    @property
    def measured(self) -> bool:
        return not self.reason

    def share(self, amount: float) -> float | None:
        """An amount in the estimate's unit, such as the margin, as a share of the base."""
        if self.relative == self.estimate and self.relative_interval == self.interval:
            return amount if self.interval else None
        return amount * self.relative / self.estimate if self.relative and self.estimate else None

    @property
    def quiet(self) -> bool:
        """Whether it is a look at the log's rows that found nothing amiss."""
        return self.guard and self.interval is None and self.values == (False,)

    def to_dict(self) -> dict[str, object]:
        return {
            "values": self.values,
            "estimate": self.estimate,
            "interval": self.interval,
            "relative": self.relative,
            "relative_interval": self.relative_interval,
            "margin": self.margin,
            "alpha": self.alpha,
            "units": self.units,
            "unit": self.unit,
            "summary": self.summary,
            "reason": self.reason or None,
            "notes": self.notes,
            "details": self.details,
        }
