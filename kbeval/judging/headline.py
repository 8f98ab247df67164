"""The verdict's main number."""

import math

from kbeval.judging.case import Case, Findings
from kbeval.judging.verdict import Effect
from kbeval.testers.base.measurement import Measurement


def headline(case: Case) -> Effect | None:
    """From the first condition of the `effect` line that the verdict may use."""
    for name in case.rules.effect:
        if name in case.measurements and _in_play(*case.home(name)):
            return _effect(name, case.measurements[name], case.alphas[name], case.sequential)
    return None


def _in_play(case: Case, name: str) -> bool:
    """Whether the assumptions bring its rules into play, and no check withholds them."""
    others = {other: values for other, values in case.findings().items() if other != name}
    checks = {n: values for n, values in others.items() if case.measurements[n].alpha is not None}
    return name in case.reasoner.consulted and any(
        _could_rule_out(case, known, name) for known in (checks, others)
    )


def _could_rule_out(case: Case, known: Findings, name: str) -> bool:
    possible, values = case.reasoner.possible, case.rules.conditions[name].values
    return any(possible({**known, name: (value,)}) != possible(known) for value in values)


def _effect(name: str, found: Measurement, alpha: float, sequential: bool) -> Effect:
    found = found.headline or found
    centre, printed = found.estimate.back(found.estimate.value), found.interval(alpha, sequential)
    if found.relative is None:
        return Effect(name, found.metric or name, centre, printed)
    if found.relative is found.estimate:
        return Effect(name, found.metric or name, centre, printed, centre, printed)
    share = found.relative.back(found.relative.value)
    own, ends = (e.interval(alpha, sequential) for e in (found.estimate, found.relative))
    low, high = (
        end if wide == narrow else _stretched(share, end, wide - centre, narrow - centre)
        for end, wide, narrow in zip(ends, printed, own, strict=True)
    )
    return Effect(name, found.metric or name, centre, printed, share, (low, high))


def _stretched(centre: float, end: float, wide: float, narrow: float) -> float:
    """An end of the relative interval, as much further out as the printed one's is."""
    if not narrow or math.isinf(wide):
        return math.copysign(math.inf, wide)
    return centre + (end - centre) * wide / narrow
