"""Does a mean or a ratio exceed a target?"""

import math
from dataclasses import replace

import narwhals as nw

from kbeval.data.log import Field, Log
from kbeval.model.specs import Amount
from kbeval.model.text import count, figure
from kbeval.testers import inference
from kbeval.testers.inference import FEWEST_EVENTS, number
from kbeval.testers.measurement import CrossCheck, Estimate, Measurement, Unmeasurable

_UNSEEN = "A few large values that the log happens to lack would change the answer."


def level(
    log: Log,
    *,
    of: Field,
    per: Field | None,
    against: Amount,
    margin: Amount,
    user: Field | None,
    list_: Field | None,
) -> Measurement:
    inference.refuse_id(per, user, list_)
    ids, noun = (user, list_), inference.unit_name(user, list_)
    found = inference.mean(log, of, per, ids)
    if found.units < 2:
        raise Unmeasurable(f"there is one {noun}, and an interval needs several", too_few=True)
    top, bottom = number(of), number(per)
    tests = {
        "events": top != 0,
        "misses": top != bottom,
        "negative": top < 0,
        "amounts": (top > bottom) | (top != top.round()),
    }
    sums = {name: number(test) for name, test in tests.items()}
    sums |= {"residual": top - found.value * bottom, "bottom": bottom}
    residual = nw.col("residual")
    having = inference.totals(log.frame, sums, ids).select(
        (nw.col(*tests) > 0).cast(nw.Int64).sum(),
        # How much further the highest unit pulls the mean than the lowest does.
        pull=(residual.max() + residual.min()) / nw.col("bottom").sum(),
    )
    totals = log.collect(having)
    seen = {name: int(totals[name][0]) for name in tests}
    is_rate, rarer = not (seen["negative"] or seen["amounts"]), min(seen["events"], seen["misses"])
    if rarer < min(FEWEST_EVENTS, found.units):
        if not is_rate:
            reason = f"only {count(rarer, noun)} of {found.units:,} stand out"
            raise Unmeasurable(f"{reason}, and it takes {FEWEST_EVENTS}", too_few=True)
        found = replace(found, error=max(found.error, inference.rare_error(rarer, found.units)))
    if not found.error:
        raise Unmeasurable(f"`{of.label}` does not vary, so its error cannot be estimated")
    checks = []
    if rarer >= FEWEST_EVENTS:
        checks.append(_longer_tail(found, against.value, float(totals["pull"][0])))
        if not seen["negative"] and found.value > 0:
            checks.append(_skewed(found, against.value))
    name = inference.metric_name(of, per)
    return Measurement(
        replace(found, value=found.value - against.value),
        inference.margin_of(margin, against.value),
        unit=noun,
        summary=f"{name} averages {figure(found.value)}, against {against}.",
        cross_checks=tuple(checks),
        details={"level": found.value, "against": against.value, "error": found.error},
    )


def _longer_tail(found: Estimate, against: float, pull: float) -> CrossCheck:
    """With two more units like the most extreme one. On symmetric data this changes little."""
    value, error = found.value + 2 * pull - against, math.hypot(found.error, 2 * pull)
    return CrossCheck(replace(found, value=value, error=error), _UNSEEN)


def _skewed(found: Estimate, against: float) -> CrossCheck:
    """A sample that missed the rare large values understates its error along with its mean.

    This interval holds the means that fit if the error grows in step with the mean.
    """

    def back(shortfall: float) -> float:
        return found.value / (1 - shortfall) - against if shortfall < 1 else math.inf

    return CrossCheck(Estimate(0, found.error / found.value, found.units, back=back), _UNSEEN)
