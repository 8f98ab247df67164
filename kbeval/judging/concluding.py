"""From evidence to a judgement: what is left, what ruled out the rest, and how firmly."""

import math
from collections.abc import Iterator
from dataclasses import replace

from kbeval.judging.advice import next_steps
from kbeval.judging.case import Case, states
from kbeval.judging.headline import headline, leading, sentences
from kbeval.judging.reliance import grounds, idle
from kbeval.judging.verdict import Judgement, Tipping
from kbeval.logic.diagnosis import Diagnoser
from kbeval.model.evidence import Evidence
from kbeval.model.formulas import BOOLEAN
from kbeval.model.rules import RuleBase
from kbeval.testers.base.claims import Days

# Far enough from an interval's end to lie on a known side of it.
_NUDGE = 1e-9
_VALUES = {"present": (True,), "absent": (False,), "unknown": BOOLEAN}


def conclude(case: Case, days: Days | None = None, in_full: bool = True) -> Judgement:
    """`days` are those of its rows. The evidence of a segment or period is not shown in full."""
    found = _eliminate(case)
    quoted = leading(case, found)
    found = replace(
        _with_idle(case, found) if in_full else found,
        sentences=sentences(case, quoted, days),
        rests_on=grounds(case, found, quoted),
    )
    if found.status == "decided":
        return replace(found, tipping=tuple(_tipping_points(case, found)))
    return replace(found, next=next_steps(case)) if found.status == "undecided" else found


def _with_idle(case: Case, found: Judgement) -> Judgement:
    modules = {name: _with_idle(case.modules[name], m) for name, m in found.modules.items()}
    return replace(found, idle=idle(case, found), modules=modules)


def _eliminate(case: Case) -> Judgement:
    rules, reasoner, findings, possible = case.rules, case.reasoner, case.found, case.possible
    modules = {name: _eliminate(inner) for name, inner in case.modules.items()}
    evidence = {name: case.evidence(name) for name in case.readings}
    for name, module in modules.items():
        evidence |= _verdicts(name, module, rules.modules[name])
    # A module's verdict follows from the findings. It only makes the reasons short.
    if not any(module.clash for module in modules.values()):
        verdicts = (name for name, each in rules.conditions.items() if each.verdict)
        findings = {**findings, **{name: evidence[name].values for name in verdicts}}
    out = [answer for answer in rules.answers if answer not in possible]
    found = Judgement(
        possible=tuple(name for name in rules.scenarios if name in possible),
        conditions={name: evidence[name] for name in rules.conditions if name in evidence},
        modules=modules,
        ruled_out={a: reasoner.clash(findings, a) for a in out if possible or rules.exclusive},
        assumptions=tuple(rules.givens.values()),
        observed=tuple(rules.observed.values()),
        clash=None if possible else reasoner.clash(findings, None),
        effect=headline(case),
        causes=states(rules, possible),
    )
    if isinstance(reasoner, Diagnoser):
        return replace(found, explanations=reasoner.explanations(findings)) if possible else found
    # Looks that found nothing bring rules into play. One that rules a scenario out is a finding.
    quiet = {name: findings[name] for name in case.observations if findings[name] == (False,)}
    harmless = reasoner.possible(quiet) == rules.scenarios
    return replace(found, expected=reasoner.expected(quiet if harmless else {}))


def _verdicts(name: str, found: Judgement, rules: RuleBase) -> dict[str, Evidence]:
    """The conditions that a module's verdict is, and those of the modules inside it."""
    nested = (each for each, condition in rules.conditions.items() if condition.verdict)
    evidence = {f"{name}.{each}": found.conditions[each] for each in nested}
    if rules.exclusive:
        meaning = rules.meanings.get(found.scenario or "", "")
        return evidence | {name: Evidence(found.possible, summary=meaning)}
    for cause, state in found.causes.items():
        values = () if found.clash else _VALUES[state]
        meaning = rules.meanings.get(cause, "") if state == "present" else ""
        evidence[f"{name}.{cause}"] = Evidence(values, summary=meaning)
    return evidence


def _deciding(found: Judgement) -> set[str]:
    """The conditions that ruled something out, here or in a module."""
    own = {name for clash in found.ruled_out.values() for name in clash.findings}
    return own | {f"{name}.{each}" for name, m in found.modules.items() for each in _deciding(m)}


def _tipping_points(case: Case, found: Judgement) -> Iterator[Tipping]:
    """The nearest other margin that would change the verdict.

    Conditions with one margin move together, as they do when the user sets it.
    """
    measurements = case.measurements
    deciding = _deciding(found) & measurements.keys()
    for margin in sorted({measurements[name].margin for name in deciding if case.alphas[name]}):
        moving = {n: m for n, m in measurements.items() if m.margin == margin and m.alpha is None}
        ends = [
            (abs(end), name)
            for name, measurement in moving.items()
            for estimate in (measurement.estimate, *(c.estimate for c in measurement.cross_checks))
            for end in estimate.interval(case.alphas[name], case.sequential)
            if math.isfinite(end)
        ]
        for end, name in sorted(ends, key=lambda pair: abs(pair[0] - margin)):
            beyond = end * (1 + _NUDGE if end >= margin else 1 - _NUDGE)
            moved = {n: replace(m, margin=beyond) for n, m in moving.items()}
            if case.reasoner.possible(case.findings(moved)) != case.possible:
                yield Tipping(name, margin, end)
                break
