"""Scenarios that the rules do not tell apart, with a witness and a way to mend it."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import partial
from math import prod

from kbeval.logic.checkup import Finding
from kbeval.logic.clashes import minimal_core
from kbeval.logic.constraints import FALSE, Constraint, conditions_in, gate, simplify
from kbeval.logic.knowledge import Knowledge
from kbeval.logic.limits import Limits, OutOfWork
from kbeval.logic.neighbours import Neighbours
from kbeval.logic.sat import Sat
from kbeval.logic.showing import Showing
from kbeval.model.formulas import Statement, Value, leaves
from kbeval.model.rules import absence
from kbeval.model.text import join

MOST_PAIRS = 100  # inseparable ones to report; they grow with the square of the scenarios
MOST_PROPOSALS = 1_000  # in the search for one set that shows a cause
_MOST_NAMED = 4  # assumptions in a hint
MOST_WORLDS = 4096  # python-constraint may try them all; past this a SAT solver finds the witness


def overlaps(knowledge: Mapping[str, Knowledge]) -> list[Finding]:
    """The scenarios with no distinguishing set, then other pairs that one world can fit."""
    possible = {name: known for name, known in knowledge.items() if known.consistent}
    neighbours = Neighbours(possible)
    findings = list(_inadequate(possible, neighbours))
    told = {frozenset((found.scenario, found.rivals[0])) for found in findings}
    pairs = (pair for pair in neighbours.pairs() if frozenset(pair) not in told)
    reported = 0
    for name, rival in pairs:
        if reported == MOST_PAIRS:
            message = f"after {MOST_PAIRS} inseparable pairs, no more were looked for"
            return [*findings, Finding("not-checked", message)]
        if (world := witness(possible[name], possible[rival])) is not None:
            reported += 1
            message = f"no rule separates `{name}` from `{rival}`, so both may be left"
            hint = _mend(name, possible[name], rival, possible[rival], world)
            findings.append(Finding("inseparable", message, hint, None, name, (rival,), world))
    return findings


def unshown(showing: Showing, cause: str) -> Iterator[Finding]:
    """Notes that no values of the conditions show the cause present, or none show it absent."""
    remedies = {
        "present": f"A symptom needs a cause only where a rule says so: `if SYMPTOM then {cause}`.",
        "absent": f"Say what it always brings with it: `if {cause} then SYMPTOM`.",
    }
    for answer, (state, hint) in zip((cause, absence(cause)), remedies.items(), strict=True):
        try:
            if next(showing.sets(answer, Limits(MOST_PROPOSALS)), None) is None:
                message = f"nothing could show `{cause}` {state}"
                yield Finding(f"never-{state}", message, hint, scenario=cause)
        except OutOfWork:
            message = f"the rules are too entangled to check what could show `{cause}` {state}"
            yield Finding("not-checked", message, scenario=cause)


def _inadequate(possible: Mapping[str, Knowledge], neighbours: Neighbours) -> Iterator[Finding]:
    for name, rivals in _covered(possible, neighbours):
        target, rival = possible[name], possible[rivals[0]]
        world = witness(target, rival) or {}
        blame = join((f"`{each}`" for each in rivals), "or")
        yield Finding(
            "inadequate",
            f"nothing distinguishes `{name}`: whatever fits it also fits {blame}",
            _mend(name, target, rivals[0], rival, world),
            scenario=name,
            rivals=tuple(rivals),
            witness=world,
        )


def _covered(
    possible: Mapping[str, Knowledge], neighbours: Neighbours
) -> Iterator[tuple[str, list[str]]]:
    """The scenarios with no world of their own, and so no set, with the rivals that cover each."""
    alike = defaultdict(list)
    for name, known in possible.items():
        alike[known.constraint].append(name)
    sat: Sat | None = None  # one for all, so that each scenario's rules become clauses once
    outside: dict[str, int] = {}
    for name, target in possible.items():
        if twin := next((other for other in alike[target.constraint] if other != name), None):
            yield name, [twin]
        elif near := neighbours.of(name):
            sat = sat or Sat(target.rules)
            outside |= {r: sat.literal(possible[r].negation) for r in near if r not in outside}
            rivals = {outside[rival]: rival for rival in near}
            inside = sat.literal(target.constraint)
            if not sat.holds([inside, *rivals]):
                enough = minimal_core(sat, sorted(sat.core() & rivals.keys()), [inside])
                if len(enough) > 1:
                    enough = next(([n] for n in rivals if not sat.holds([inside, n])), enough)
                yield name, [rivals[literal] for literal in enough]


def witness(one: Knowledge, other: Knowledge) -> dict[str, Value] | None:
    """A value for every condition, such that both scenarios' knowledge holds, if it can."""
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
        return world | sat.witness() if sat.holds() else None
    if entangled:
        from constraint import Problem

        problem = Problem()
        for name, values in entangled.items():
            problem.addVariable(name, values)
        for part in (*one.composite, *other.composite):
            problem.addConstraint(partial(_holds, part), conditions_in(part))
        solution: dict[str, Value] | None = problem.getSolution()
        return world | solution if solution else None
    return world


def _holds(constraint: Constraint, *values: Value) -> bool:
    pairs = zip(conditions_in(constraint), values, strict=True)
    return simplify(constraint, {name: frozenset((value,)) for name, value in pairs}) != FALSE


def _mend(
    name: str, target: Knowledge, rival: str, other: Knowledge, world: Mapping[str, Value]
) -> str:
    """Prefers settling what guards the rules, then a rule that the rival could take on."""
    rules = target.rules.rules
    sources = {part.source for part in (*target.parts, *other.parts) if part.source < len(rules)}
    premises = filter(None, (rules[source].premise for source in sources))
    guards = {
        leaf.condition for part in premises for leaf in leaves(part) if isinstance(leaf, Statement)
    }
    if unsettled := [c for c in {**target.entangled, **other.entangled} if c in guards]:
        assumable = [name for name in unsettled if name in target.rules.assumable] or unsettled
        named, rest = [f"`{name}`" for name in assumable[:_MOST_NAMED]], assumable[_MOST_NAMED:]
        options = join([*named, *[f"{len(rest)} more"] * bool(rest)], "or")
        return f"Their rules depend on {options}: add a `given`, or a rule that this breaks."
    for condition in sorted(world, key=lambda c: c not in target.narrowed):
        value = world[condition]
        if other.admits({condition: target.all_values[condition] - {value}}):
            denial = f"{condition} is not {value}"
            denial = denial if isinstance(value, str) else str(Statement(condition, not value))
            return (
                f"Add a rule about `{rival}` that this breaks, such as "
                f"`if {rival} then {denial}`, if you believe it."
            )
    return f"Add a condition on which `{name}` and `{rival}` differ, with a rule for each."
