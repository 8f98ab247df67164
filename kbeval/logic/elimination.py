"""Which scenarios the evidence leaves, and why the others are out."""

from collections.abc import Hashable
from functools import cached_property
from types import MappingProxyType

from kbeval.logic.clashes import smallest_clash
from kbeval.logic.diagnosis import Diagnoser
from kbeval.logic.knowledge import Findings, key_of, knowledge_of
from kbeval.model.formulas import Value
from kbeval.model.rules import Clash, RuleBase

_NOTHING: Findings = MappingProxyType({})
Expected = dict[str, dict[str, tuple[Value, ...]]]


class Reasoner:
    """Findings map a condition to the values that evidence leaves. Assumptions always apply."""

    def __init__(self, rules: RuleBase) -> None:
        self._rules = rules
        self._knowledge = knowledge_of(rules)
        # The groups of one log mostly repeat a few findings.
        self._possible: dict[Hashable, tuple[str, ...]] = {}
        self._clashes: dict[Hashable, Clash] = {}
        self._expected: dict[Hashable, Expected] = {}

    @cached_property
    def consulted(self) -> set[str]:
        """The conditions whose evidence could rule a scenario out."""
        free = self._rules.assumable
        return {name for known in self._knowledge.values() for name in known.binding(free)}

    def possible(self, findings: Findings) -> tuple[str, ...]:
        if (key := key_of(findings)) not in self._possible:
            admitting = (name for name, known in self._knowledge.items() if known.admits(findings))
            self._possible[key] = tuple(admitting)
        return self._possible[key]

    def clash(self, findings: Findings, scenario: str | None) -> Clash:
        """Why a scenario is ruled out, on as few assumptions as can be, then as briefly.

        With None, the smallest reason why all are. It is a ValueError if there is no clash.
        """
        if (key := (scenario, key_of(findings))) not in self._clashes:
            known = [k for name, k in self._knowledge.items() if scenario in (None, name)]
            self._clashes[key] = smallest_clash(known, findings, spare_givens=scenario is not None)
        return self._clashes[key]

    def allowed(
        self, scenario: str, condition: str, findings: Findings = _NOTHING
    ) -> tuple[Value, ...]:
        """The values that the condition can have in the scenario, along with the findings."""
        return tuple(
            value
            for value in self._rules.conditions[condition].values
            if value in findings.get(condition, (value,))
            and self._knowledge[scenario].admits({**findings, condition: (value,)})
        )

    def expected(self, findings: Findings = _NOTHING) -> Expected:
        """The values that each scenario allows each measured condition, with these findings."""
        if (key := key_of(findings)) not in self._expected:
            own = (each for each in self._rules.conditions.values() if not each.module)
            measured = [each.name for each in own if each.call or each.verdict]
            self._expected[key] = {
                s: {name: self.allowed(s, name, findings) for name in measured}
                for s in self._knowledge
            }
        return self._expected[key]


def reasoner_for(rules: RuleBase) -> Reasoner | Diagnoser:
    return Diagnoser(rules) if rules.causes else Reasoner(rules)
