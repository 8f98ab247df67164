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

    @property
    def measured(self) -> bool:
        return not self.reason

    @property
    def quiet(self) -> bool:
        """Whether it is a look at the log's rows that found nothing amiss."""
        return self.guard and self.interval is None and self.values == (False,)

    def to_dict(self) -> dict[str, object]:
        return {
            "values": self.values,
            "estimate": self.estimate,
            "interval": self.interval,
            "margin": self.margin,
            "alpha": self.alpha,
            "units": self.units,
            "unit": self.unit,
            "summary": self.summary,
            "reason": self.reason or None,
            "notes": self.notes,
            "details": self.details,
        }
