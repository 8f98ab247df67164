"""What would decide an undecided verdict: more data, a column and, last, an assumption."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations, islice, product

from kbeval.judging.arguments import roles_of
from kbeval.judging.case import Case, Findings
from kbeval.judging.verdict import Step
from kbeval.model.formulas import Statement
from kbeval.model.text import count, join
from kbeval.testers.base.measurement import Unmeasurable

_GROWTH = tuple(1.1 * 1.15**step for step in range(66))  # up to 10,000 times the log
_MOST_ASSUMED = 3  # statements in one suggestion
_MOST_TRIED = 2_000
_MOST_SUGGESTED = 6
_WHAT = {"data": "more data", "column": "another column"}


def next_steps(case: Case) -> tuple[Step, ...]:
    measuring = list(_measuring_steps(case, ()))
    assuming = list(islice(_deciding_assumptions(case), _MOST_SUGGESTED))
    if not assuming:
        # No assumption decides alone, so look for one under which more measuring would.
        alone = {(step.kind, step.conditions, step.verdict) for step in measuring}
        for statement in islice(_open_statements(case), _MOST_TRIED):
            if len(assuming) == _MOST_SUGGESTED:
                break
            steps = _measuring_steps(case, (statement,))
            opened = [s for s in steps if (s.kind, s.conditions, s.verdict) not in alone]
            if opened:
                measuring += opened
                outlook = f"It would also take {_WHAT[opened[0].kind]}."
                assuming.append(_assumption_step(case, (statement,), outlook))
    return (
        *_remedies(case),
        *sorted(_merged(measuring), key=lambda step: step.kind != "data"),
        *assuming,
    )


def _remedies(case: Case) -> Iterator[Step]:
    """For each observation that is true and could be keeping a scenario in."""
    findings = case.findings()
    cleared = dict.fromkeys(case.observations, (False,))
    for name, found in case.observations.items():
        others = {**findings, **cleared}
        blocks = case.reasoner.possible(others) != case.reasoner.possible({**others, name: (True,)})
        if found.remedy and findings[name] == (True,) and blocks:
            yield Step("column", (name,), found.remedy)


def _merged(steps: Sequence[Step]) -> Iterator[Step]:
    """One step for each thing to do, naming every assumption that would complete it."""
    alike: dict[tuple[object, ...], list[Step]] = {}
    for step in steps:
        alike.setdefault((step.kind, step.conditions, step.verdict), []).append(step)
    for first, *others in alike.values():
        needed = [f"`{s}`" for step in (first, *others) for s in step.statements]
        also = f" You would also have to assume {join(needed, 'or')}." if needed else ""
        yield replace(first, action=first.action + also)


def _measuring_steps(case: Case, assumed: tuple[Statement, ...]) -> Iterator[Step]:
    known = {**case.findings(), **_as_findings(assumed)}
    open_ = [name for name in case.readings if _could_decide(case, known, name)]
    steps = [
        _more_data(case, assumed, [name for name in open_ if name in case.measurements]),
        *(_unmeasured(case, name) for name in open_),
    ]
    return (replace(step, statements=assumed) for step in steps if step)


def _could_decide(case: Case, known: Findings, name: str) -> bool:
    values = known.get(name, case.rules.conditions[name].values)
    return any(case.decision({**known, name: (value,)}) for value in values)


def _more_data(case: Case, assumed: tuple[Statement, ...], open_: Sequence[str]) -> Step | None:
    now = case.findings()
    narrowed: tuple[float, list[str]] | None = None
    last = now
    for factor in _GROWTH:
        grown = case.findings(growth=factor)
        if grown == last:
            continue
        last = grown
        known = {**grown, **_as_findings(assumed)}
        if verdict := case.decision(known):
            names = [name for name in open_ if grown[name] != now[name]]
            names = names or [name for name in now if grown[name] != now[name]]
            outlook = f"If the estimate holds, the verdict would be {verdict}."
            return _data_step(case, names, factor, outlook, verdict)
        settled = [name for name in open_ if not _could_decide(case, known, name)]
        if settled and not narrowed:
            narrowed = factor, settled
    if narrowed:
        factor, names = narrowed
        outlook = f"That would settle {join(names)}, but decides only if its estimate moves."
        return _data_step(case, names, factor, outlook, None)
    # An estimate on the margin never clears it; a doubt that no data lifts gets no advice.
    names = [name for name in open_ if not case.measurements[name].doubts]
    outlook = (
        "That would halve the interval, but the estimate is too near the margin to promise more."
    )
    return _data_step(case, names, 4, outlook, None) if names else None


def _data_step(
    case: Case, names: Sequence[str], factor: float, outlook: str, verdict: str | None
) -> Step:
    measurement = case.measurements[names[0]]
    more = _rounded_up(measurement.estimate.units * (factor - 1))
    action = f"Collect about {count(more, f'more {measurement.unit}')}."
    return Step("data", tuple(names), action, outlook, verdict, more, measurement.unit)


def _rounded_up(number: float) -> int:
    """To two significant digits."""
    step: int = 10 ** max(0, len(str(math.ceil(number))) - 2)
    return max(1, math.ceil(number / step) * step)


def _unmeasured(case: Case, name: str) -> Step | None:
    reading = case.readings[name]
    if not isinstance(reading, Unmeasurable):
        return None
    if reading.too_few:
        return Step("data", (name,), f"Collect more data to measure {name}: {reading.reason}.")
    call = case.rules.conditions[name].call
    assert call
    roles = tuple(dict.fromkeys(r.name for lack in reading.lacks for r in roles_of(call, lack)))
    if not roles:
        return None
    described = [
        f"`{role}`: {known.description}" if known and known.description else f"`{role}`"
        for role in roles
        for known in [case.rules.roles.get(role)]
    ]
    link = "; or " if len(reading.lacks) == 1 else "; and "
    action = f"Log and bind a column for {link.join(described)}."
    return Step("column", (name,), action, f"That would measure {name}.", roles=roles)


def _open_statements(case: Case) -> Iterator[Statement]:
    """What could be assumed about the conditions that no tester measures, cheapest first.

    That leaves out what follows already, and what would follow but for a sign against it.
    """
    cleared = {name: (False,) for name, found in case.observations.items() if found.refutes}
    known = {**case.findings(), **cleared}
    for condition in sorted(case.rules.conditions.values(), key=lambda c: c.cost):
        if not condition.call:
            values = [
                v
                for v in condition.values
                if case.reasoner.possible({**known, condition.name: (v,)})
            ]
            yield from (Statement(condition.name, value) for value in values if len(values) > 1)


def _deciding_assumptions(case: Case) -> Iterator[Step]:
    """The smallest sets of assumptions that leave one scenario."""
    findings = case.findings()
    options: dict[str, list[Statement]] = {}
    for statement in _open_statements(case):
        options.setdefault(statement.condition, []).append(statement)
    candidates = (
        statements
        for size in range(1, _MOST_ASSUMED + 1)
        for chosen in combinations(options.values(), size)
        for statements in product(*chosen)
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
        for s in statements
        for meaning in [case.rules.conditions[s.condition].description]
    ]
    action = f"Assume {join(described)}, if you know it to be true."
    names = tuple(statement.condition for statement in statements)
    return Step("assumption", names, action, outlook, verdict, statements=statements)


def _as_findings(statements: Sequence[Statement]) -> Findings:
    return {statement.condition: (statement.value,) for statement in statements}
