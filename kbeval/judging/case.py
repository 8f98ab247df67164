"""One part of a log, measured and ready to be reasoned about."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from kbeval.judging.measuring import Readings
from kbeval.logic.elimination import Reasoner
from kbeval.model.evidence import Evidence
from kbeval.model.formulas import Value
from kbeval.model.rules import RuleBase
from kbeval.testers.base.measurement import Measurement, Observation

Findings = Mapping[str, tuple[Value, ...]]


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
            return reading.read(self.alphas[name], self.sequential)
        return Evidence(self.rules.conditions[name].values, reason=reading.reason)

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
