"""K(s): all that the rules and assumptions say when s is the true scenario."""

from collections import ChainMap, defaultdict, deque
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from kbeval.logic.constraints import (
    FALSE,
    TRUE,
    Among,
    Constraint,
    Domains,
    atoms,
    conditions_in,
    conjuncts,
    gate,
    negate,
    simplify,
    specialise,
)
from kbeval.logic.groups import linked
from kbeval.logic.sat import Sat
from kbeval.model.errors import error
from kbeval.model.formulas import Scenario, Statement, Value, leaves
from kbeval.model.rules import RuleBase

Findings = Mapping[str, Collection[Value]]


class Part(NamedTuple):
    """One conjunct of a rule or assumption."""

    source: int  # counts the rules, then the facts
    constraint: Constraint


class Knowledge:
    """Atomic rules narrow each condition's values. Only what remains needs a SAT solver."""

    def __init__(self, rules: RuleBase, domains: Domains, parts: Sequence[Part]) -> None:
        self.rules = rules
        self.parts = parts
        self.all_values = domains
        self.narrowed: dict[str, frozenset[Value]] = {}
        self.domains = ChainMap(self.narrowed, domains)  # type: ignore[arg-type]
        self.composite: list[Constraint] = []
        self._propagate()

    @cached_property
    def consistent(self) -> bool:
        if not all(self.narrowed.values()) or FALSE in self.composite:
            return False
        return not self.composite or self._sat.holds()

    @cached_property
    def entangled(self) -> dict[str, None]:
        """The conditions of the composite constraints."""
        return {name: None for part in self.composite for name in conditions_in(part)}

    @cached_property
    def parts_on(self) -> Mapping[str, list[Part]]:
        found = defaultdict(list)
        for part in self.parts:
            for name in conditions_in(part.constraint):
                found[name].append(part)
        return found

    @cached_property
    def clusters(self) -> list[Constraint]:
        """The composite constraints, in groups that share no condition, each self-contained."""
        groups = [gate(True, group) for group in linked(self.composite, conditions_in)]
        return [gate(True, [group, *self._bounds(conditions_in(group))]) for group in groups]

    @cached_property
    def constraint(self) -> Constraint:
        return gate(True, [*self._bounds(self.narrowed), *self.composite])

    @cached_property
    def negation(self) -> Constraint:
        return negate(self.constraint, self.all_values)

    def admits(self, findings: Findings) -> bool:
        """Whether the knowledge can hold while each condition has one of its found values."""
        if not self.consistent:
            return False
        if any(self.domains[name].isdisjoint(values) for name, values in findings.items()):
            return False
        asked = [Among(n, frozenset(v)) for n, v in findings.items() if n in self.entangled]
        return not asked or self._sat.holds(map(self._sat.literal, asked))

    def binding(self, free: Collection[str]) -> set[str]:
        """The conditions that are constrained even though the `free` ones may take any value.

        A free condition with a value that satisfies all its mentions, such as an assumption that
        only guards rules, can take that value and switch those rules off.
        """
        easiest = {name: self.domains[name] for name in self.entangled if name in free}
        for atom in (atom for part in self.composite for atom in atoms(part)):
            if atom.condition in easiest:
                easiest[atom.condition] &= atom.values
        domains = {**self.domains, **{name: values for name, values in easiest.items() if values}}
        left = (simplify(part, domains) for part in self.composite)
        return {*self.narrowed, *(name for part in left for name in conditions_in(part))}

    @cached_property
    def _sat(self) -> Sat:
        sat = Sat(self.rules)
        sat.require(gate(True, [*self.composite, *self._bounds(self.entangled)]))
        return sat

    def _bounds(self, names: Collection[str]) -> list[Constraint]:
        return [Among(name, self.narrowed[name]) for name in names if name in self.narrowed]

    def _propagate(self) -> None:
        """Narrows by atomic parts, and by composite ones that this makes atomic in turn."""
        narrowed, domains = self.narrowed, self.all_values
        waiting: deque[Constraint] = deque()
        for _, part in self.parts:
            if isinstance(part, Among):
                name = part.condition
                narrowed[name] = narrowed.get(name, domains[name]) & part.values
            else:
                waiting.append(part)
        kept: dict[Constraint, None] = {}
        watching: dict[str, list[Constraint]] = defaultdict(list)
        while waiting:
            for part in conjuncts(simplify(waiting.popleft(), self.domains)):
                if isinstance(part, Among):
                    narrowed[part.condition] = self.domains[part.condition] & part.values
                    for affected in watching.pop(part.condition, ()):
                        if affected in kept:
                            del kept[affected]
                            waiting.append(affected)
                elif part not in kept:
                    kept[part] = None
                    for name in conditions_in(part):
                        watching[name].append(part)
        self.composite = list(kept)


def key_of(findings: Findings) -> Hashable:
    return tuple((name, *values) for name, values in findings.items())


def domains_of(rules: RuleBase) -> Domains:
    return {name: frozenset(condition.values) for name, condition in rules.conditions.items()}


def knowledge_of(rules: RuleBase) -> dict[str, Knowledge]:
    if rules.causes:
        message = f"{rules.name} has causes, and this needs scenarios, of which exactly one holds"
        hint = "`judge`, `solve` and plain `check` take causes."
        raise error("needs-scenarios", message, hint=hint)
    domains = domains_of(rules)
    parts: dict[str, list[Part]] = {scenario: [] for scenario in rules.scenarios}
    for scenario, part in _parts(rules, domains):
        parts[scenario].append(part)
    return {scenario: Knowledge(rules, domains, own) for scenario, own in parts.items()}


def _parts(rules: RuleBase, domains: Domains) -> Iterator[tuple[str, Part]]:
    """A rule costs time only in the scenarios where it says something."""
    for source, rule in enumerate(rules.rules):
        if isinstance(rule.premise, Scenario) and isinstance(rule.conclusion, Statement):
            yield rule.premise.name, Part(source, specialise(rule.conclusion, None, domains))
            continue
        formula = rule.formula
        named = {leaf.name for leaf in leaves(formula) if isinstance(leaf, Scenario)}
        said = {scenario: specialise(formula, scenario, domains) for scenario in named}
        elsewhere = specialise(formula, None, domains)
        for scenario in named if elsewhere == TRUE else rules.scenarios:
            for constraint in conjuncts(said.get(scenario, elsewhere)):
                yield scenario, Part(source, constraint)
    for source, given in enumerate(rules.facts, len(rules.rules)):
        for scenario in rules.scenarios:
            yield scenario, Part(source, Among(given.condition, frozenset(given.values)))
