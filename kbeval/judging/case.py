"""One part of a log, measured and ready to be reasoned about."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TypeVar

from kbeval.judging.measuring import Readings
from kbeval.judging.verdict import State
from kbeval.logic.diagnosis import Diagnoser
from kbeval.logic.elimination import Reasoner, reasoner_for
from kbeval.model.evidence import Evidence
from kbeval.model.formulas import Value
from kbeval.model.rules import RuleBase, absence
from kbeval.model.text import shortened
from kbeval.stats.estimates import Estimate
from kbeval.testers.base.measurement import Measurement, Observation

T = TypeVar("T")
Findings = Mapping[str, tuple[Value, ...]]
# A reading this much wider has over half of its variance from what it rests on.
_DOMINANT = 1.5
_MOST_NAMED = 5


@dataclass(frozen=True)
class Case:
    rules: RuleBase
    reasoner: Reasoner | Diagnoser
    readings: Readings
    alphas: Mapping[str, float]
    sequential: bool
    modules: Mapping[str, "Case"] = field(default_factory=dict)  # each in its own names

    @classmethod
    def blank(cls, rules: RuleBase, sequential: bool) -> "Case":
        """With no readings yet. The cases that are made from it share its reasoners."""
        modules = {name: cls.blank(rules.module(name), sequential) for name in rules.modules}
        return cls(rules, reasoner_for(rules), {}, {}, sequential, modules)

    def measured(self, readings: Readings, alphas: Mapping[str, float]) -> "Case":
        modules = {
            name: inner.measured(inner._own(name, readings), inner._own(name, alphas))
            for name, inner in self.modules.items()
        }
        return replace(self, readings=readings, alphas=alphas, modules=modules)

    def _own(self, module: str, outer: Mapping[str, T]) -> dict[str, T]:
        names = {name: f"{module}.{name}" for name in self.rules.conditions}
        return {name: outer[full] for name, full in names.items() if full in outer}

    def home(self, condition: str) -> tuple["Case", str]:
        """The case of the module that measures a condition, and its name there."""
        if module := self.rules.conditions[condition].module:
            return self.modules[module].home(condition.removeprefix(f"{module}."))
        return self, condition

    @property
    def consulted(self) -> set[str]:
        """The conditions that could rule out an answer, a module's own among them."""
        inner = (f"{name}.{each}" for name, case in self.modules.items() for each in case.consulted)
        return {*self.reasoner.consulted, *inner}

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
        if growth not in self._grown:  # advice asks again for each assumption that it tries
            self._grown[growth] = self._values(self.measurements, growth)
        return self._grown[growth] | self._values(changed or {}, growth)

    def _values(self, of: Mapping[str, Measurement], growth: float) -> dict[str, tuple[Value, ...]]:
        return {
            name: m.possible(self.alphas[name], self.sequential, 1 if m.alpha else growth)[0]
            for name, m in of.items()
        }

    @cached_property
    def _grown(self) -> dict[float, dict[str, tuple[Value, ...]]]:
        return {}

    @cached_property
    def found(self) -> Findings:
        return self.findings()

    @cached_property
    def possible(self) -> tuple[str, ...]:
        return self.reasoner.possible(self.found)

    def decision(self, findings: Findings) -> str | None:
        """The scenario that these findings would leave, or the causes that they would settle."""
        possible = self.reasoner.possible(findings)
        if self.rules.exclusive:
            return possible[0] if len(possible) == 1 else None
        now, then = (states(self.rules, left) for left in (self.possible, possible))
        settled = [f"{c} {then[c]}" for c in then if now[c] == "unknown" != then[c]]
        return shortened(settled, _MOST_NAMED) or None


def states(rules: RuleBase, possible: Collection[str]) -> dict[str, State]:
    """Of each cause, from the answers that are left. A contradiction settles none."""
    left = set(possible)
    named: dict[tuple[bool, bool], State] = {(True, False): "present", (False, True): "absent"}
    return {c: named.get((c in left, absence(c) in left), "unknown") for c in rules.causes}
