"""Tests that can refute a design's assumption. Passing one never proves it."""

import math
from collections.abc import Mapping
from typing import Any

from kbeval.data.log import Field, Log
from kbeval.model.errors import error
from kbeval.model.specs import Amount
from kbeval.model.text import figure
from kbeval.testers.experiments.arms import pair
from kbeval.testers.experiments.cells import Level, estimate
from kbeval.testers.experiments.contrasts import Contrast, adjusters, contrast
from kbeval.testers.experiments.difference import effect_margin, require
from kbeval.testers.experiments.study import Request, assigned, rows_assigned, study
from kbeval.testers.experiments.tally import AFTER, BASELINE, BEFORE, KNOWN, census
from kbeval.testers.inference import margin_of, number
from kbeval.testers.measurement import Estimate, Measurement, Unmeasurable

# A false alarm stops a sound experiment, and real faults are seldom subtle.
ALPHA = 0.001
_EITHER_WAY = (True, False, True)


def sample_ratio(
    log: Log,
    *,
    between: Field | None,
    control: str | None,
    treatment: str | None,
    split: Amount | None,
    unit: Field | None,
    trials: Field | None,
    user: Field | None,
    list_: Field | None,
) -> Measurement:
    if split is not None and not 0 < split.value < 1:
        hint = "Give the control's planned share of the two arms, such as 50% or 0.95."
        raise error("bad-split", f"a split of {split} is not between 0% and 100%", hint=hint)
    if not between:
        raise Unmeasurable("the log has no arms", lacks=("between",))
    if split is None:
        reason = "not checked; set `split` to the control's planned share, such as 50%"
        raise Unmeasurable(reason, lacks=("split",))
    arms = pair(log, between, control, treatment)
    key, noun = assigned(unit, user, list_)
    if key and log.whole:  # who turns up in one period may be the change's doing
        log = log.whole
    if trials and not key:
        sizes, noun = _trials(log, between, trials), "trial"
    elif rows_assigned(log, between, key, named=bool(unit)):
        raise Unmeasurable(f"not checked, since many {noun}s are in both arms")
    else:
        found = census(log, between, key)
        sizes = {arm: found.get((i, i), 0) for i, arm in enumerate(log.labels(between))}
    controls, units = sizes[arms.control], sizes[arms.control] + sizes[arms.treatment]
    if not units:
        raise Unmeasurable(f"not checked, since no {noun} keeps to one arm")
    share = controls / units
    return Measurement(
        Estimate(share - split.value, _share_error(share, split.value, units), units, math.inf),
        margin=0,
        values=_EITHER_WAY,
        unit=noun,
        summary=f"{arms.control} has {share:.2%} of {units:,} {noun}s; the plan was "
        f"{split.value:.2%}.",
        alpha=ALPHA,
        details={"share": share, "planned": split.value},
    )


def imbalance(log: Log, **arguments: Any) -> Measurement:
    """Compares the arms on the outcome before the change, or else on the baseline."""
    request = Request(**arguments)
    require(request, "between")
    assert request.between
    if not request.after and not request.baseline:
        raise Unmeasurable("not checked, with no baseline or earlier rows", lacks=("baseline",))
    arms = pair(log, request.between, request.control, request.treatment)
    units = study(log, request, *arms)
    if request.after:
        found = contrast(units, [(arm, BEFORE) for arm in arms])
        summary = (
            f"Before the change, {request.of.label} per {found.per} was "
            f"{figure(found.means[1])} in {arms.treatment} and {figure(found.means[0])} in "
            f"{arms.control}."
        )
        return _check(request, found, units.noun, summary)
    cells = [units.cell(arm, AFTER) for arm in arms]
    groups = [cell.group.moments for cell in cells]
    if not units.layout.baseline or min(g.mean(KNOWN) * g.units for g in groups) < 2:
        raise Unmeasurable("not checked, since too few units have a baseline")
    levels = [Level(mean, cell.units) for mean, cell in zip(adjusters(cells), cells, strict=True)]
    means = [group.mean(BASELINE) / group.mean(KNOWN) for group in groups]
    return Measurement(
        estimate(levels[1].mean - levels[0].mean, levels),
        # A plain margin is in the outcome's unit, which the baseline need not share.
        margin=margin_of(request.margin, means[0]) if request.margin.percent else 0,
        values=_EITHER_WAY,
        unit=units.noun,
        summary=f"The baseline {units.layout.baseline.label} is {figure(means[1])} in "
        f"{arms.treatment} and {figure(means[0])} in {arms.control}.",
        alpha=ALPHA,
    )


def drift(log: Log, **arguments: Any) -> Measurement:
    request = Request(**arguments)
    require(request, "between", "after")
    assert request.between
    control = pair(log, request.between, request.control, request.treatment).control
    units = study(log, request, control)
    found = contrast(units, [(control, BEFORE), (control, AFTER)], request.time)
    before, after = map(figure, found.means)
    summary = f"In {control}, {request.of.label} per {found.per} went from {before} to {after}."
    return _check(request, found, units.noun, summary)


def _check(request: Request, found: Contrast, noun: str, summary: str) -> Measurement:
    return Measurement(
        found.estimate,
        effect_margin(request.margin, found),
        values=_EITHER_WAY,
        unit=noun,
        summary=summary,
        cross_checks=found.cross_checks,
        alpha=ALPHA,
    )


def _trials(log: Log, between: Field, trials: Field) -> Mapping[str, int]:
    return {
        arm: round(log.collect(log.frame.filter(inside).select(n=number(trials).sum()))["n"][0])
        for arm, inside in log.labels(between).items()
    }


def _share_error(share: float, planned: float, units: int) -> float:
    """The error that gives the likelihood-ratio test, which holds its level at uneven splits."""
    parts = ((share, planned), (1 - share, 1 - planned))
    deviance = 2 * units * sum(seen * math.log(seen / due) for seen, due in parts if seen)
    if deviance < 0.01:
        return math.sqrt(planned * (1 - planned) / units)
    return abs(share - planned) / math.sqrt(deviance)
