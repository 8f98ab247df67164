"""A roll-out in stages, against the units that do not have the change yet."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

import numpy as np

from kbeval.model.charts import Mark, Plot, Series
from kbeval.model.text import count, figure
from kbeval.stats.arrays import NOISE
from kbeval.stats.estimates import FEWEST_EVENTS
from kbeval.stats.rollouts import Disconnected, Imputed, Rollout, Step, better_fit
from kbeval.testers.base import metrics
from kbeval.testers.base.measurement import REPORTED_ALPHA, CrossCheck, Measurement, Unmeasurable
from kbeval.testers.experiments.design import PLAINLY
from kbeval.testers.launches import findings
from kbeval.testers.launches.panels import Panel, Reading

if TYPE_CHECKING:
    from kbeval.testers.launches.design import OfLaunch

_FITS: WeakKeyDictionary[Panel, list[Imputed]] = WeakKeyDictionary()  # for the check to use too
_MOST_COHORTS = 100  # that are listed
_SCALES = "Units that move by the same {} give another answer, and fit the log about as well."


def effect(tester: OfLaunch, readings: list[Reading]) -> Measurement:
    whole = readings[0].panel
    fit, *rivals = _fits(whole)
    rollout, gap = fit.rollout, findings.Gap(fit.effect, fit.base)
    kept = np.searchsorted(whole.steps, rollout.times)
    panel = replace(whole, days=whole.days[kept], steps=whole.steps[kept])
    checks = [CrossCheck(other.effect, _SCALES.format(_scale(other))) for other in rivals]
    checks += findings.other_readings(readings, fit.base, _measure)
    if drift := fit.drift:
        checks.append(findings.less_trend(drift[1], fit.effect.value))
    cohorts, steps = fit.cohorts(), fit.event_study()
    treated = sum(units for units, _ in cohorts.values())
    dates = panel.labels(np.array([*cohorts]))
    listed = list(zip(dates, cohorts.values(), strict=True))[:_MOST_COHORTS]
    return findings.measurement(
        tester,
        panel,
        gap,
        where=f"In the {count(treated, 'unit')} with the change, from {count(len(dates), 'date')}",
        unit="unit",
        checks=checks,
        notes=_notes(whole, fit),
        details={
            "moves_by": _scale(fit),
            "cohorts": [{"start": day, "units": n, "estimate": own} for day, (n, own) in listed],
            "event_study": [
                {"periods": n, "estimate": own.value, "interval": own.interval(REPORTED_ALPHA)}
                for n, own in steps
            ],
        },
        charts=(_chart(panel, fit), _event_study(panel, steps)),
    )


def check(tester: OfLaunch, readings: list[Reading]) -> Measurement:
    """True only if the units parted on every scale that fits."""
    panel = readings[0].panel
    first, *others = (
        findings.plainest(_checks(tester, panel, fit), f"{panel.period}s") for fit in _fits(panel)
    )
    checks = (CrossCheck(other.estimate, "On another scale they moved alike.") for other in others)
    return replace(first, cross_checks=tuple(checks))


def _checks(tester: OfLaunch, panel: Panel, fit: Imputed) -> Iterator[Measurement]:
    margin, starts = metrics.margin_of(tester.margin, fit.base), fit.rollout.starts
    if drift := fit.drift:
        yield findings.drifted(drift[0], margin, "unit")
    periods = max(1, int(np.median(starts[starts < len(fit.rollout.times)])) // 4)
    if early := fit.early(periods):
        summary = (
            f"A launch made up {count(periods, panel.period)} before each real one shows "
            f"{figure(early.value, signed=True)}."
        )
        yield findings.check(early, margin, "unit", summary)


def _fits(panel: Panel) -> list[Imputed]:
    if panel not in _FITS:
        try:
            _FITS[panel] = _fit(_rollout(panel))
        except Disconnected:
            raise Unmeasurable("some units share no untreated period with the others") from None
    return _FITS[panel]


def _rollout(panel: Panel) -> Rollout:
    rollout = Rollout(panel.values, panel.weight, panel.starts, panel.steps.astype(float))
    rollout = rollout.comparable()
    if np.count_nonzero(rollout.treated.any(axis=1)) < 2:
        reason = "it takes two units with the change and two without it in one period"
        raise Unmeasurable(f"{reason}; for a single one, see `stable_controls`")
    seen = rollout.values[rollout.weight > 0]
    unusual = min(int(np.count_nonzero(seen != end)) for end in (seen.min(), seen.max()))
    if unusual < min(FEWEST_EVENTS, len(seen) / 2):
        raise Unmeasurable("the outcome hardly varies, so its error is unknown", too_few=True)
    return rollout


def _fit(rollout: Rollout) -> list[Imputed]:
    """In amounts and in percentages, without one that fits the untreated cells plainly worse."""
    amounts = Imputed(rollout, relative=False)
    fits = [amounts]
    if rollout.values.min() >= 0:
        with suppress(Disconnected):  # by cells that are due nothing
            shares = Imputed(rollout, relative=True)
            gain = better_fit(amounts, shares)
            if gain >= -PLAINLY and shares.base and shares.effect.error:
                fits = [shares] if gain > PLAINLY else [amounts, shares]
    if fits[0].effect.error <= NOISE * abs(fits[0].base):
        raise Unmeasurable("the outcome has no noise, so its error is unknown")
    return fits


def _measure(panel: Panel) -> findings.Gap:
    fit = _fits(panel)[0]
    return findings.Gap(fit.effect, fit.base)


def _scale(fit: Imputed) -> str:
    return "percentages" if fit.relative else "amounts"


def _notes(panel: Panel, fit: Imputed) -> Iterator[str]:
    units, periods = np.subtract(panel.values.shape, fit.rollout.values.shape)
    if fit.relative:
        yield "Units are taken to move by the same percentages, which fits better than amounts."
    if periods:
        yield f"Left out {count(periods, panel.period)} with under two units to compare with."
    if units:
        yield f"Left out {count(units, 'unit')} with no period before the change."


def _chart(panel: Panel, fit: Imputed) -> Plot:
    rollout = fit.rollout
    treated = rollout.starts < len(rollout.times)
    sizes = treated @ rollout.weight
    happened, would_have = (
        treated @ (values * rollout.weight) / np.where(sizes > 0, sizes, np.nan)
        for values in (rollout.values, fit.due)
    )
    return findings.chart(panel, happened, would_have, rollout.starts[treated], 0)


def _event_study(panel: Panel, steps: list[Step]) -> Plot:
    across = tuple(float(step.periods) for step in steps)
    ends = [step.gap.interval(REPORTED_ALPHA) for step in steps]
    low, high = (tuple(pair[side] for pair in ends) for side in (0, 1))
    lines = (
        Series("difference", across, tuple(step.gap.value for step in steps), low, high),
        Series("none", across[:1] + across[-1:], (0.0, 0.0), style="reference"),
    )
    return Plot(
        "The difference, by time since the launch",
        f"{panel.period}s since a unit got the change",
        panel.metric,
        lines,
        "Each point has its own 95% interval. Those before the launch should lie flat about 0.",
        (Mark(-0.5, "launch"),),
    )
