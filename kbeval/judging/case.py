"""One part of a log, measured and ready to be reasoned about."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from kbeval.judging.measuring import Readings
from kbeval.logic.elimination import Reasoner
from kbeval.model.evidence import Evidence
from kbeval.model.formulas import Value
from kbeval.model.rules import RuleBase
from kbeval.stats.estimates import Estimate
from kbeval.testers.base.measurement import Measurement, Observation

Findings = Mapping[str, tuple[Value, ...]]
# A reading this much wider has over half of its variance from what it rests on.
_DOMINANT = 1.5


@dataclass(frozen=True)
class Case:
    rules: RuleBase
    reasoner: Reasoner
    readings: Readings
    alphas: Mapping[str, float]
    sequential: bool

    @cached_property
    def measurements(self) -> dict[str, Measurement]:
        return {name: r for name, r in self.readings.items() if isinstance(r, Measurement)}

    @cached_property
    def observations(self) -> dict[str, Observation]:
        return {name: r for name, r in self.readings.items() if isinstance(r, Observation)}

    def evidence(self, name: str) -> Evidence:
        reading = self.readings[name]
        if isinstance(reading, Measurement):
            units, unit = self.basis(name)
            return replace(reading.read(self.alphas[name], self.sequential), units=units, unit=unit)
        return Evidence(self.rules.conditions[name].values, reason=reading.reason)

    def basis(self, name: str, every_check: bool = False) -> tuple[int, str]:
        """What the width of the printed interval, or of the widest reading, mostly rests on."""
        found = self.measurements[name]

        def width(estimate: Estimate) -> float:
            low, high = estimate.interval(self.alphas[name], self.sequential)
            return high - low

        checks = (check for check in found.cross_checks if check.widens or every_check)
        rivals = [(width(check.estimate), check.rests_on) for check in checks if check.rests_on]
        if rivals and max(rivals)[0] > _DOMINANT * width(found.estimate):
            return max(rivals)[1]
        return found.estimate.units, found.unit

    def findings(
        self, changed: Mapping[str, Measurement] | None = None, growth: float = 1
    ) -> Findings:
        """The values that the evidence leaves, or would with other measurements or more data.

        More data could only make a check fire, so checks stay as they are.
        """
        return {
            name: m.possible(self.alphas[name], self.sequential, 1 if m.alpha else growth)[0]
            for name, m in {**self.measurements, **(changed or {})}.items()
        }

    def decision(self, findings: Findings) -> str | None:
        possible = self.reasoner.possible(findings)
        return possible[0] if len(possible) == 1 else None
