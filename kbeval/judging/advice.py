"""What would decide an undecided verdict: more data, a column and, last, an assumption."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, combinations, islice, product

from kbeval.judging.arguments import roles_of
from kbeval.judging.case import Case, Findings
from kbeval.judging.headline import headline
from kbeval.judging.lookups import guards, lookups
from kbeval.judging.planning import more_data
from kbeval.judging.questions import questions
from kbeval.judging.verdict import Step
from kbeval.model.formulas import Statement
from kbeval.model.text import join
from kbeval.testers.base.measurement import Unmeasurable

_MOST_ASSUMED = 3  # statements in one suggestion
_MOST_TRIED = 2_000
_MOST_SUGGESTED = 6
_MOST_LOOKUPS = 200  # the cheapest; each is tried against every cause
_WHAT = {"data": "more data", "column": "another column"}


def next_steps(case: Case) -> tuple[Step, ...]:
    measuring = list(_measuring_steps(case, ()))
    assuming = list(islice(_deciding_assumptions(case), _MOST_SUGGESTED))
    if not assuming:
        # No assumption decides alone, so look for one under which more measuring would.
        alone = {(step.kind, step.conditions, step.verdict) for step in measuring}
        has_design = headline(case) is not None  # then no other is worth both a column and a leap
        for assumed in islice(_open_assumptions(case), _MOST_TRIED):
            if len(assuming) == _MOST_SUGGESTED:
                break
            if has_design and not _bears_on_a_number(case, assumed):
                continue
            steps = (s for s in _measuring_steps(case, assumed) if not (has_design and s.roles))
            opened = [s for s in steps if (s.kind, s.conditions, s.verdict) not in alone]
            if opened:
                measuring += opened
                outlook = f"It would also take {_WHAT[opened[0].kind]}."
                assuming.append(_assumption_step(case, assumed, outlook))
    return (
        *_merged(case, list(_remedies(case))),
        *sorted(_each_column_once(_merged(case, measuring)), key=lambda step: step.kind != "data"),
        *_lookups(case),
        *assuming,
    )


def _bears_on_a_number(case: Case, assumed: Sequence[Statement]) -> bool:
    """Whether it changes what some value of a measured condition would leave."""
    possible, extra = case.reasoner.possible, _as_findings(assumed)
    numbers = (name for name, found in case.measurements.items() if found.alpha is None)
    supposed = ({**case.found, name: (value,)} for name in numbers for value in case.found[name])
    return any(possible(known) != possible({**known, **extra}) for known in supposed)


def _lookups(case: Case) -> Iterator[Step]:
    if case.rules.causes:
        assumptions = guards(case.rules)
        by_cost = sorted(case.rules.assumable.values(), key=lambda condition: condition.cost)
        settled = assumptions | {fact.condition for fact in case.rules.facts if not fact.values[1:]}
        symptoms = [each.name for each in by_cost if each.name not in settled][:_MOST_LOOKUPS]
        yield from islice(lookups(case, _open_statements(case, symptoms)), _MOST_SUGGESTED)
    else:
        yield from questions(case)


def uncontradicted(steps: Sequence[Step], cases: Sequence[Case]) -> tuple[Step, ...]:
    """An assumption holds for the whole run, so any arm, segment or period can refute it."""
    findings = [case.found for case in cases] if any(s.statements for s in steps) else []
    standing = [known for known in findings if cases[0].reasoner.possible(known)]
    return tuple(
        step
        for step in steps
        if all(cases[0].reasoner.possible({**k, **_as_findings(step.statements)}) for k in standing)
    )


def _remedies(case: Case) -> Iterator[Step]:
    """For each observation that is true and keeps a scenario in, now or under an assumption."""
    findings = case.found
    firing = [
        n for n, found in case.observations.items() if found.remedy and findings[n] == (True,)
    ]
    if not firing:
        return
    cleared = {**findings, **dict.fromkeys(case.observations, (False,))}
    assumptions = [(), *islice(_open_assumptions(case), _MOST_TRIED)]
    for name in firing:
        enabling = [each for each in assumptions if _blocks(case, cleared, name, each)]
        for assumed in enabling[:_MOST_SUGGESTED] if () not in enabling else [()]:
            module = case.rules.path(name)
            action = (f"For `{module}`: " if module else "") + case.observations[name].remedy
            yield Step("column", (name,), action, statements=assumed)


def _blocks(case: Case, cleared: Findings, name: str, assumed: Sequence[Statement]) -> bool:
    known = {**cleared, **_as_findings(assumed)}
    left = case.reasoner.possible(known)
    # With nothing more assumed, the observation may be what explains a contradiction.
    return bool(left or not assumed) and left != case.reasoner.possible({**known, name: (True,)})


def _merged(case: Case, steps: Sequence[Step]) -> Iterator[Step]:
    """One step for each thing to do, naming every assumption that would complete it."""
    alike: dict[tuple[object, ...], list[Step]] = {}
    for step in steps:
        alike.setdefault((step.kind, step.conditions, step.verdict), []).append(step)
    for first, *others in alike.values():
        each = (_briefly(case, step.statements) for step in (first, *others))
        needed = [join(f"`{s}`" for s in statements) for statements in each if statements]
        also = f" You would also have to assume {join(needed, 'or')}." if needed else ""
        yield replace(first, action=first.action + also)


def _each_column_once(steps: Iterable[Step]) -> Iterator[Step]:
    """One column may measure several conditions. Those that need no assumption speak for it."""
    alike: dict[object, list[Step]] = {}
    for step in steps:
        alike.setdefault(frozenset(step.roles) or step, []).append(step)
    for every in alike.values():
        first = min(every, key=lambda step: len(step.statements))
        names = [name for s in every if s.action == first.action for name in s.conditions]
        outlook = f"That would measure {join(names)}." if first.roles else first.outlook
        yield replace(first, conditions=tuple(names), outlook=outlook)


def _measuring_steps(case: Case, assumed: tuple[Statement, ...]) -> Iterator[Step]:
    known = {**case.found, **_as_findings(assumed)}
    open_ = [name for name in case.readings if _could_decide(case, known, name)]
    steps = [
        more_data(case, _as_findings(assumed), open_),
        *(_unmeasured(case, name) for name in open_),
    ]
    return (replace(step, statements=assumed) for step in steps if step)


def _could_decide(case: Case, known: Findings, name: str) -> bool:
    values = known.get(name, case.rules.conditions[name].values)
    return any(case.decision({**known, name: (value,)}) for value in values)


def _unmeasured(case: Case, name: str) -> Step | None:
    reading = case.readings[name]
    if not isinstance(reading, Unmeasurable):
        return None
    if reading.too_few:
        return Step("data", (name,), f"Collect more data to measure {name}: {reading.reason}.")
    call = case.rules.conditions[name].call
    assert call
    roles = {r.label: r.description for lack in reading.lacks for r in roles_of(call, lack)}
    if not roles:
        return None
    described = [f"`{role}`: {text}" if text else f"`{role}`" for role, text in roles.items()]
    link = "; or " if len(reading.lacks) == 1 else "; and "
    action = f"Log and bind a column for {link.join(described)}."
    return Step("column", (name,), action, f"That would measure {name}.", roles=tuple(roles))


def _open_statements(case: Case, among: Collection[str] | None = None) -> Iterator[Statement]:
    """What could be assumed about the conditions that no tester measures, cheapest first.

    That leaves out what follows already, and what would follow but for a sign against it.
    """
    cleared = {name: (False,) for name, found in case.observations.items() if found.refutes}
    known = {**case.found, **cleared}
    if among is None:
        among = guards(case.rules) if case.rules.causes else case.rules.conditions
    for condition in sorted(case.rules.assumable.values(), key=lambda c: c.cost):
        if condition.name in among:
            values = [
                v
                for v in condition.values
                if case.reasoner.possible({**known, condition.name: (v,)})
            ]
            yield from (Statement(condition.name, value) for value in values if len(values) > 1)


def _open_assumptions(case: Case) -> Iterator[tuple[Statement, ...]]:
    """What one `given` could say. Without a prefix, it speaks of every module that has the name."""
    if not case.modules:
        yield from ((statement,) for statement in _open_statements(case))
        return
    alike: dict[object, list[Statement]] = {}
    for statement in _open_statements(case):
        name = statement.condition
        key = case.home(name)[1], case.rules.conditions[name].span, statement.value
        alike.setdefault(key, []).append(statement)
    yield from map(tuple, alike.values())


def _briefly(case: Case, statements: Sequence[Statement]) -> dict[Statement, str]:
    """Each with its meaning, and without prefixes where that says the same."""
    found = {}
    for statement in statements:
        short = replace(statement, condition=case.home(statement.condition)[1])
        reached = {replace(short, condition=name) for name in case.rules.reach(short.condition)}
        is_same = statement in reached and reached <= set(statements)
        meaning = case.rules.conditions[statement.condition].description
        found[short if is_same else statement] = meaning
    return found


def _deciding_assumptions(case: Case) -> Iterator[Step]:
    """The smallest sets of assumptions that leave one scenario."""
    findings = case.found
    options: dict[str, list[tuple[Statement, ...]]] = {}
    for assumed in _open_assumptions(case):
        options.setdefault(assumed[0].condition, []).append(assumed)
    most = _MOST_ASSUMED if case.rules.exclusive else 1  # settling any one cause is a step
    candidates = (
        tuple(chain(*each))
        for size in range(1, most + 1)
        for chosen in combinations(options.values(), size)
        for each in product(*chosen)
    )
    found: list[set[Statement]] = []
    for statements in islice(candidates, _MOST_TRIED):
        if any(smaller <= set(statements) for smaller in found):
            continue
        if verdict := case.decision({**findings, **_as_findings(statements)}):
            found.append(set(statements))
            yield _assumption_step(case, statements, f"The verdict would be {verdict}.", verdict)


def _assumption_step(
    case: Case, statements: tuple[Statement, ...], outlook: str, verdict: str | None = None
) -> Step:
    described = [
        f"`{s}` ({meaning.rstrip('.')})" if meaning else f"`{s}`"
        for s, meaning in _briefly(case, statements).items()
    ]
    action = f"Assume {join(described)}, if you know it to be true."
    names = tuple(statement.condition for statement in statements)
    return Step("assumption", names, action, outlook, verdict, statements=statements)


def _as_findings(statements: Sequence[Statement]) -> Findings:
    return {statement.condition: (statement.value,) for statement in statements}
