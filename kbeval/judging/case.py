"""One part of a log, measured and ready to be reasoned about."""

from collections.abc import Mapping
from dataclasses import dataclass

from kbeval.judging.measuring import Readings
from kbeval.logic.elimination import Reasoner
from kbeval.model.evidence import Evidence
from kbeval.model.formulas import Value
from kbeval.model.rules import RuleBase
from kbeval.testers.measurement import Measurement

Findings = Mapping[str, tuple[Value, ...]]


@dataclass(frozen=True)
class Case:
    rules: RuleBase
    reasoner: Reasoner
    readings: Readings
    alphas: Mapping[str, float]
    sequential: bool

    @property
    def measurements(self) -> dict[str, Measurement]:
        return {name: r for name, r in self.readings.items() if isinstance(r, Measurement)}

    def evidence(self, name: str) -> Evidence:
        reading = self.readings[name]
        if isinstance(reading, Measurement):
            return reading.read(self.alphas[name], self.sequential)
        return Evidence(self.rules.conditions[name].values, reason=reading.reason)

    def findings(self, changed: Mapping[str, Measurement] | None = None) -> Findings:
        """The values that the evidence leaves, or would leave with some measurements changed."""
        return {
            name: measurement.read(self.alphas[name], self.sequential).values
            for name, measurement in {**self.measurements, **(changed or {})}.items()
        }

    def decision(self, findings: Findings) -> str | None:
        possible = self.reasoner.possible(findings)
        return possible[0] if len(possible) == 1 else None
