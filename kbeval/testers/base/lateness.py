"""A trend whose last periods may be low only because their outcomes have yet to arrive."""

from dataclasses import replace
from typing import NamedTuple

from kbeval.model.text import count
from kbeval.stats.arrays import Floats
from kbeval.stats.estimates import Estimate
from kbeval.stats.series import last_coefficient, shortfall
from kbeval.testers.base.measurement import CrossCheck, Doubt

# In errors. A shortfall below the first hardly tilts a line, and one above the second is no chance.
_POSSIBLE, _PLAIN = 2, 4
_SPARE = 3  # periods, beyond the fitted columns, to measure the noise by
_WANDERS = "The metric wanders slowly, by enough to explain its trend."


class Rise(NamedTuple):
    estimate: Estimate  # over the whole series
    kept: int  # the first periods, to which it is fitted
    checks: tuple[CrossCheck, ...]
    doubts: tuple[Doubt, ...] = ()


def settled_rise(values: Floats, design: Floats, every: str) -> Rise:
    """Late outcomes look just like a recent fall, so a direction must hold on both readings."""
    whole, (length, depth) = _first(len(values), values, design), shortfall(values, design)
    if depth < _POSSIBLE:
        return whole
    reason = (
        f"It is low in the last {count(length, every)}. That may be a fall, or outcomes that arrive"
        f" late. If they do, keep only the {every}s that are complete, with `where`."
    )
    size, fitted = design.shape
    aside = length * (2 if depth > _PLAIN else 1)  # delays have a tail beyond what shows
    earlier = _first(max(size - aside, size // 2, fitted + _SPARE), values, design)
    if depth <= _PLAIN:
        upwards = replace(earlier.estimate, back=lambda rise: max(rise, whole.estimate.value))
        return whole._replace(checks=(*whole.checks, CrossCheck(upwards, reason, widens=True)))
    if_real = replace(earlier.estimate, value=whole.estimate.value)
    checks = (*earlier.checks, CrossCheck(if_real, reason, widens=True, lasting=True))
    # A far gentler fall before that stretch may be the slowest arrivals.
    steepens = 0 > earlier.estimate.value > whole.estimate.value / 2
    return earlier._replace(checks=checks, doubts=(Doubt("downwards", reason),) * steepens)


def _first(kept: int, values: Floats, design: Floats) -> Rise:
    rise, wandering = last_coefficient(values[:kept], design[:kept])
    wandering = replace(wandering, error=wandering.error / float(design[kept - 1, -1]))
    return Rise(rise, kept, (CrossCheck(wandering, _WANDERS),))
