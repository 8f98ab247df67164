"""From evidence to a judgement: what is left, what ruled out the rest, and how firmly."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace

from kbeval.judging.advice import next_steps
from kbeval.judging.case import Case, states
from kbeval.judging.headline import headline
from kbeval.judging.verdict import Judgement, Tipping
from kbeval.logic.diagnosis import Diagnoser
from kbeval.model.rules import Clash

# Far enough from an interval's end to lie on a known side of it.
_NUDGE = 1e-9


def conclude(case: Case) -> Judgement:
    found = _eliminate(case)
    if found.status == "decided":
        return replace(found, tipping=tuple(_tipping_points(case, found.ruled_out)))
    return replace(found, next=next_steps(case)) if found.status == "undecided" else found


def _eliminate(case: Case) -> Judgement:
    rules, reasoner, findings, possible = case.rules, case.reasoner, case.findings(), case.possible
    out = [answer for answer in rules.answers if answer not in possible]
    found = Judgement(
        possible=tuple(name for name in rules.scenarios if name in possible),
        conditions={name: case.evidence(name) for name in case.readings},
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


def _tipping_points(case: Case, ruled_out: Mapping[str, Clash]) -> Iterator[Tipping]:
    """The nearest other margin that would change the verdict.

    Conditions with one margin move together, as they do when the user sets it.
    """
    measurements = case.measurements
    deciding = {name for clash in ruled_out.values() for name in clash.findings}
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
