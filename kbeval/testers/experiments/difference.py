"""Does a metric differ between arms, before and after, or both?"""

from typing import Any

from kbeval.data.log import Log
from kbeval.model.charts import Plot
from kbeval.model.formulas import DIRECTION
from kbeval.model.specs import Amount
from kbeval.model.text import figure
from kbeval.testers.experiments.allocation import absentees, idle_here, ramp
from kbeval.testers.experiments.arms import pair, sole_arm
from kbeval.testers.experiments.contrasts import Contrast, Places, contrast
from kbeval.testers.experiments.credited import extra_share
from kbeval.testers.experiments.study import Request, Study, study
from kbeval.testers.experiments.tally import AFTER, BEFORE
from kbeval.testers.experiments.timeline import arms_over_time
from kbeval.testers.inference import margin_of
from kbeval.testers.measurement import Measurement, Unmeasurable

_NEEDS = {"arms": ("between",), "periods": ("after",), "both": ("between", "after")}
_LACKING = {"between": "arms", "after": "rows from before the change"}


def difference(
    log: Log,
    *,
    compare: str | None = None,
    better: str | None = None,
    randomised: str | None = None,
    split: Amount | None = None,
    **arguments: Any,
) -> Measurement:
    request = Request(**arguments)
    fullest = "arms" if not request.after else "both" if request.between else "periods"
    compare = compare or fullest
    require(request, *_NEEDS[compare])
    places = _places(log, request, compare)
    arms = list(dict.fromkeys(arm for arm, _ in places))
    units = study(log, request, *arms)
    found = contrast(units, places, request.time)
    checks = list(found.cross_checks)
    if compare == "arms":
        checks += idle_here(units, arms)
    if compare == "arms" and randomised == "true":
        # With a planned split, the sample-ratio test finds absent units.
        checks += absentees(units, arms) if split is None else ()
        checks += ramp(units, arms, request.time, found.estimate) if request.time else ()
    design = _design(compare, bool(units.layout.baseline or request.after), randomised == "true")
    share, share_notes = extra_share(units, found, arms[-1]) if compare == "arms" else ({}, ())
    lower = ("Lower is better, so a fall counts as positive.",) if better == "lower" else ()
    return Measurement(
        found.estimate,
        effect_margin(request.margin, found),
        values=DIRECTION[::-1] if lower else DIRECTION,
        unit=units.noun,
        summary=_summary(request, found, compare, arms, design, randomised),
        cross_checks=tuple(checks),
        notes=(*lower, *share_notes, *found.notes),
        details={
            "design": design,
            "per": found.per,
            "relative": found.effect.value / abs(found.reference) if found.reference else None,
            "error": found.estimate.error,
            "cells": [
                {"arm": arm, "after": period == AFTER, "units": size, "mean": mean}
                for (arm, period), size, mean in zip(places, found.sizes, found.means, strict=True)
            ],
            "in_several_arms": units.mixed(*arms),
            **share,
        },
        charts=_charts(request, units, found, arms) if compare == fullest else (),
    )


def require(request: Request, *needs: str) -> None:
    if lacks := tuple(need for need in needs if getattr(request, need) is None):
        reason = f"the log has no {' and no '.join(_LACKING[lack] for lack in lacks)}"
        if not request.between and not request.after:
            reason += " (design X O, which has nothing to compare with)"
        raise Unmeasurable(reason, lacks=lacks)


def effect_margin(margin: Amount, found: Contrast) -> float:
    if margin.percent and not found.reference:
        raise Unmeasurable(
            f"the mean to compare with is 0, so a margin of {margin} means nothing; "
            "set `margin` to a plain number"
        )
    return margin_of(margin, found.reference)


def _places(log: Log, request: Request, compare: str) -> Places:
    if not request.between:
        return [(None, BEFORE), (None, AFTER)]
    names = log, request.between, request.control, request.treatment
    arms = [sole_arm(*names)] if compare == "periods" else pair(*names)
    periods = [AFTER] if compare == "arms" else [BEFORE, AFTER]
    return [(arm, period) for arm in arms for period in periods]


def _design(compare: str, pretest: bool, randomised: bool) -> str:
    """In Campbell and Stanley's notation: R is random assignment, X the change, O a look."""
    if compare == "periods":
        return "O X O"
    rows = ("O X O", "O O") if compare == "both" or (pretest and randomised) else ("X O", "O")
    return " / ".join(f"R {row}" if randomised else row for row in rows)


def _summary(
    request: Request,
    found: Contrast,
    compare: str,
    arms: list[str | None],
    design: str,
    randomised: str | None,
) -> str:
    means = [figure(mean) for mean in found.means]
    metric = f"{request.of.label} per {found.per}"
    if request.between and request.between.type != "text":
        arms = [f"{request.between.label} = {arm}" for arm in arms]
    if compare == "arms":
        facts = f"{metric} is {means[1]} in {arms[1]} and {means[0]} in {arms[0]}"
    else:
        moves = [
            f"from {before} to {after}" + ("" if arm is None else f" in {arm}")
            for arm, before, after in zip(arms, means[::2], means[1::2], strict=True)
        ]
        facts = f"{metric} went {' and '.join(reversed(moves))}"
    if compare == "arms" and randomised is None:
        design += (
            f" ({_design(compare, bool(request.baseline or request.after), True)} if randomised)"
        )
    effect = figure(found.effect.value, signed=True)
    relative = f" ({found.effect.value / abs(found.reference):+.1%})" if found.reference else ""
    return f"{facts}, a difference of {effect}{relative}. Design {design}."


def _charts(
    request: Request, units: Study, found: Contrast, arms: list[str | None]
) -> tuple[Plot, ...]:
    if not request.time:
        return ()
    layout = units.layout
    filters = units.log.labels(request.between) if request.between else {}
    totals = layout.unit and not (layout.per or layout.crossed)
    lines = {
        "all" if arm is None else arm: (
            None if arm is None else filters[arm],
            units.cell(arm, AFTER).group.moments.units if totals else None,
        )
        for arm in arms
    }
    label = f"{request.of.label} per {found.per}"
    return (arms_over_time(units.log, request.time, request.of, layout.per, lines, label),)
