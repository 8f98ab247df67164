"""Finds the scenarios that no set distinguishes, with the rivals to blame and a way to mend it."""

from collections.abc import Iterator, Mapping
from functools import partial
from math import prod

from kbeval.logic.clashes import minimal_core
from kbeval.logic.constraints import FALSE, Constraint, conditions_in, gate, simplify
from kbeval.logic.knowledge import Knowledge
from kbeval.logic.sat import Sat
from kbeval.logic.worlds import apart
from kbeval.model.findings import Finding
from kbeval.model.formulas import Statement, Value
from kbeval.model.text import join

MOST_WORLDS = 4096  # python-constraint may try them all; past this a SAT solver finds the witness


def inadequate(knowledge: Mapping[str, Knowledge]) -> Iterator[Finding]:
    """A scenario has a distinguishing set exactly when some world fits it and no rival."""
    possible = {name: known for name, known in knowledge.items() if known.consistent}
    for name, target in possible.items():
        near = {r: known for r, known in possible.items() if r != name and _may_meet(target, known)}
        if not near:
            continue
        sat, outside = apart(target, near.values())
        if sat.holds(outside):
            continue
        enough = minimal_core(sat, list(dict.fromkeys(outside)))
        alone = next(([literal] for literal in outside if not sat.holds([literal])), enough)
        rivals = [list(near)[outside.index(literal)] for literal in alone]
        world = witness(target, near[rivals[0]])
        blame = join((f"`{rival}`" for rival in rivals), "or")
        yield Finding(
            "inadequate",
            f"nothing distinguishes `{name}`: whatever fits it also fits {blame}",
            _mend(name, target, rivals[0], near[rivals[0]], world),
            scenario=name,
            rivals=tuple(rivals),
            witness=world,
        )


def witness(one: Knowledge, other: Knowledge) -> dict[str, Value]:
    """A value for every condition, such that both scenarios' knowledge holds."""
    left = {name: one.domains[name] & other.domains[name] for name in one.all_values}
    options = {
        name: [value for value in condition.values if value in left[name]]
        for name, condition in one.rules.conditions.items()
    }
    entangled = {name: options[name] for name in {**one.entangled, **other.entangled}}
    world = {name: values[0] for name, values in options.items()}
    if prod(map(len, entangled.values())) > MOST_WORLDS:
        sat = Sat(one.rules)
        sat.require(gate(True, [one.constraint, other.constraint]))
        sat.holds()
        world |= sat.witness()
    elif entangled:
        from constraint import Problem

        problem = Problem()
        for name, values in entangled.items():
            problem.addVariable(name, values)
        for part in (*one.composite, *other.composite):
            problem.addConstraint(partial(_holds, part), conditions_in(part))
        world |= problem.getSolution()
    return world


def _holds(constraint: Constraint, *values: Value) -> bool:
    pairs = zip(conditions_in(constraint), values, strict=True)
    return simplify(constraint, {name: frozenset((value,)) for name, value in pairs}) != FALSE


def _may_meet(one: Knowledge, other: Knowledge) -> bool:
    theirs = other.narrowed
    return not any(
        name in theirs and values.isdisjoint(theirs[name]) for name, values in one.narrowed.items()
    )


def _mend(
    name: str, target: Knowledge, rival: str, other: Knowledge, world: Mapping[str, Value]
) -> str:
    """Prefers a rule that the rival could take on without clashing."""
    for condition, value in world.items():
        rest = {condition: target.all_values[condition] - {value}}
        if other.admits(rest):
            denial = f"{condition} is not {value}"
            denial = denial if isinstance(value, str) else str(Statement(condition, not value))
            return (
                f"Add a rule about `{rival}` that this breaks, such as "
                f"`if {rival} then {denial}`, if you believe it."
            )
    return f"Add a condition on which `{name}` and `{rival}` differ, with a rule for each."
