"""Is a mean or a ratio above a number?"""

import math
from dataclasses import replace

import narwhals as nw

from kbeval.logs.log import Field, Log
from kbeval.model.specs import Amount
from kbeval.model.text import count, figure
from kbeval.testers import inference
from kbeval.testers.inference import FEWEST_EVENTS, number
from kbeval.testers.measurement import CrossCheck, Estimate, Measurement, Unmeasurable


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
    units = inference.totals(log.frame, {name: number(test) for name, test in tests.items()}, ids)
    having = units.select((nw.col(*tests) > 0).cast(nw.Int64).sum())
    seen = {name: int(values[0]) for name, values in log.collect(having).items()}
    is_rate, rarer = not (seen["negative"] or seen["amounts"]), min(seen["events"], seen["misses"])
    if rarer < min(FEWEST_EVENTS, found.units):
        if not is_rate:
            reason = f"only {count(rarer, noun)} of {found.units:,} stand out"
            raise Unmeasurable(f"{reason}, and it takes {FEWEST_EVENTS}", too_few=True)
        found = replace(found, error=max(found.error, inference.rare_error(rarer, found.units)))
    if not found.error:
        raise Unmeasurable(f"`{of.label}` does not vary, so its error cannot be estimated")
    skewed = not seen["negative"] and found.value > 0 and rarer >= FEWEST_EVENTS
    name = inference.metric_name(of, per)
    return Measurement(
        replace(found, value=found.value - against.value),
        inference.margin_of(margin, against.value),
        unit=noun,
        summary=f"{name} averages {figure(found.value)}, against {against}.",
        cross_checks=(_skewed(found, against.value),) if skewed else (),
        details={"level": found.value, "against": against.value, "error": found.error},
    )


def _skewed(found: Estimate, against: float) -> CrossCheck:
    """A sample that missed the rare large values understates its error along with its mean.

    This interval holds the means that fit if the error grows in step with the mean.
    """

    def back(shortfall: float) -> float:
        return found.value / (1 - shortfall) - against if shortfall < 1 else math.inf

    reason = "A few large values that the log happens to lack would change the answer."
    return CrossCheck(Estimate(0, found.error / found.value, found.units, back=back), reason)
