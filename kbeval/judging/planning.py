"""How much more data would decide a verdict, and of what kind."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from kbeval.judging.case import Case, Findings
from kbeval.judging.verdict import Step
from kbeval.model.text import count
from kbeval.stats.estimates import Estimate
from kbeval.testers.base.measurement import Measurement

_GROWTH = tuple(1.1 * 1.15**step for step in range(66))  # up to 10,000 times the log
# A lean that chance gives more often than this, beside the run's alpha, points to no verdict.
_LEAN_SHARE = 0.2


class _Plan(NamedTuple):
    factor: float  # how many times the data
    verdict: str
    names: list[str]  # the conditions that would narrow


def more_data(case: Case, assumed: Findings, open_: Sequence[str]) -> Step | None:
    """`open_` are the conditions that could decide. None where no amount would."""
    held = _plan(case, assumed, open_, {})
    leaning = held.names if held else [name for name in open_ if name in case.measurements]
    unclear = [name for name in leaning if _may_be_nothing(case, name)]
    if not unclear:
        if not held:
            return None
        outlook = f"The estimate points to {held.verdict}, but it will move, and may need more."
        return _step(case, held, outlook, held.verdict)
    # Half the margin leaves an estimate of nothing room to move by its own interval.
    nothing = {n: _moved(m, m.margin / 2) for n in unclear for m in [case.measurements[n]]}
    sure = _plan(case, assumed, open_, nothing)
    if not sure:
        outlook = "That decides only if the estimate holds, and so far it may be chance."
        return held and _step(case, held, outlook, None)
    outlook = "So far the estimate may be chance. That much is likely to decide even if it is."
    if held and 2 * held.factor < sure.factor and any(_beyond_margin(case, n) for n in unclear):
        outlook += f" An effect as large as the estimate would take {_amount(case, held)[0]:,}."
    return _step(case, sure, outlook, None)


def _plan(
    case: Case, assumed: Findings, open_: Sequence[str], changed: Mapping[str, Measurement]
) -> _Plan | None:
    """The least growth that decides, if the estimates stay where they are."""
    now = last = case.findings()
    for factor in _GROWTH:
        grown = case.findings(changed, factor)
        if grown != last and (verdict := case.decision({**grown, **assumed})):
            narrowed = [name for name in now if grown[name] != now[name]]
            names = [name for name in narrowed if name in open_] or narrowed
            return _Plan(factor, verdict, names) if names else None
        last = grown
    return None


def _may_be_nothing(case: Case, name: str) -> bool:
    found = case.measurements[name]
    if found.alpha is not None:
        return False
    low, high = found.interval(case.alphas[name] * _LEAN_SHARE, case.sequential)
    return low <= 0 <= high


def _beyond_margin(case: Case, name: str) -> bool:
    found = case.measurements[name]
    return abs(found.estimate.back(found.estimate.value)) > found.margin


def _moved(found: Measurement, to: float) -> Measurement:
    """With every reading of the data shifted alike, so that the estimate lies there."""
    shift = to - found.estimate.back(found.estimate.value)

    def moved(estimate: Estimate) -> Estimate:
        return replace(estimate, back=lambda value: estimate.back(value) + shift)

    checks = tuple(replace(check, estimate=moved(check.estimate)) for check in found.cross_checks)
    return replace(found, estimate=moved(found.estimate), cross_checks=checks)


def _amount(case: Case, plan: _Plan) -> tuple[int, str]:
    units, unit = case.basis(plan.names[0], every_check=True)
    return _rounded_up(units * (plan.factor - 1)), unit


def _step(case: Case, plan: _Plan, outlook: str, verdict: str | None) -> Step:
    (more, unit), own = _amount(case, plan), case.measurements[plan.names[0]].unit
    instead = f" More {own}s from the same {unit}s would not do." if unit != own else ""
    action = f"Collect about {count(more, f'more {unit}')}.{instead}"
    return Step("data", tuple(plan.names), action, outlook, verdict, more, unit)


def _rounded_up(number: float) -> int:
    """To two significant digits."""
    step: int = 10 ** max(0, len(str(math.ceil(number))) - 2)
    return max(1, math.ceil(number / step) * step)
