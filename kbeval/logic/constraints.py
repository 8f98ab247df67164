"""What a rule says once the scenario is known: `and` and `or` over conditions, with no `not`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from kbeval.model.formulas import And, Formula, Not, Scenario, Statement, Value

Domains = Mapping[str, frozenset[Value]]  # condition -> the values left to it


class Among(NamedTuple):
    """A condition has one of these values."""

    condition: str
    values: frozenset[Value]


class Gate(NamedTuple):
    """Every part holds, or at least one does."""

    every: bool
    parts: tuple[Constraint, ...]


Constraint = Among | Gate
TRUE, FALSE = Gate(True, ()), Gate(False, ())


def gate(every: bool, parts: Iterable[Constraint]) -> Constraint:
    """A flat gate, without constants."""
    flat: list[Constraint] = []
    for part in parts:
        if isinstance(part, Gate) and part.every == every:
            flat += part.parts
        elif isinstance(part, Gate) and not part.parts:
            return part
        else:
            flat.append(part)
    if len(flat) == 1:
        return flat[0]
    names = {part.condition if isinstance(part, Among) else None for part in flat}
    if len(names) == 1 and (name := names.pop()) is not None:
        # `ctr is higher or ctr is same` is as atomic as `ctr is not lower`.
        first, *others = (part.values for part in flat if isinstance(part, Among))
        values = first.intersection(*others) if every else first.union(*others)
        return Among(name, values) if values else FALSE
    return Gate(every, tuple(flat))


def specialise(
    formula: Formula, scenario: str | None, domains: Domains, holds: bool = True
) -> Constraint:
    """The formula, or its negation, where `scenario` is true and all others are false."""
    if isinstance(formula, Statement):
        name, value = formula.condition, frozenset((formula.value,))
        return Among(name, value if holds else domains[name] - value)
    if isinstance(formula, Scenario):
        return TRUE if (formula.name == scenario) == holds else FALSE
    if isinstance(formula, Not):
        return specialise(formula.operand, scenario, domains, not holds)
    parts = [specialise(operand, scenario, domains, holds) for operand in formula.operands]
    return gate(isinstance(formula, And) == holds, parts)


def negate(constraint: Constraint, domains: Domains) -> Constraint:
    if isinstance(constraint, Among):
        return Among(constraint.condition, domains[constraint.condition] - constraint.values)
    return Gate(not constraint.every, tuple([negate(part, domains) for part in constraint.parts]))


def simplify(constraint: Constraint, domains: Domains) -> Constraint:
    """What is left to say when each condition is known to lie in its domain."""
    if isinstance(constraint, Gate):
        constraint = gate(constraint.every, [simplify(part, domains) for part in constraint.parts])
    if isinstance(constraint, Among):
        left = domains[constraint.condition]
        if left <= constraint.values:
            return TRUE
        if left.isdisjoint(constraint.values):
            return FALSE
    return constraint


def conjuncts(constraint: Constraint) -> tuple[Constraint, ...]:
    return constraint.parts if isinstance(constraint, Gate) and constraint.every else (constraint,)


def atoms(constraint: Constraint) -> Iterator[Among]:
    waiting = [constraint]
    while waiting:
        part = waiting.pop()
        if isinstance(part, Among):
            yield part
        else:
            waiting += reversed(part.parts)


def conditions_in(constraint: Constraint) -> list[str]:
    return list(dict.fromkeys(atom.condition for atom in atoms(constraint)))
