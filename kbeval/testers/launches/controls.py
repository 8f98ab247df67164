"""One or a few treated series, against a blend of those that never got the change."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from kbeval.model.text import count, figure, join
from kbeval.stats.arrays import Codes, Floats
from kbeval.stats.estimates import Estimate
from kbeval.stats.forecasts import brief
from kbeval.stats.synthetic import Blend, blend
from kbeval.testers.base import metrics
from kbeval.testers.base.measurement import CrossCheck, Measurement, Unmeasurable
from kbeval.testers.launches import findings
from kbeval.testers.launches.design import MOST_TREATED
from kbeval.testers.launches.panels import Panel, Reading

if TYPE_CHECKING:
    from kbeval.testers.launches.design import OfLaunch

_FEWEST_PERIODS, _FEWEST_WEEKS = 8, 3
_ENOUGH_CONTROLS = 5  # to show the error of a horizon that is long beside the history
_LEAST_SEEN = 0.8  # of the treated series' periods, on each side of the launch
_POOR_FIT = 1.5  # times as far as the controls stray
_NAMED = 3  # controls
_DRAWN_HORIZONS = 4  # of the history


class _Cohort(NamedTuple):
    """The units that got the change on one date, as one series."""

    units: Codes
    series: Floats
    start: int
    controls: Codes
    others: Floats  # the controls' series

    def fit(self, panel: Panel, early: int = 0) -> Blend:
        """With `early`, for a launch that is made up so many periods before."""
        end = self.start if early else None
        return blend(self.series[:end], self.others[:, :end], self.start - early, panel.calendar)

    @property
    def cells(self) -> int:
        return len(self.units) * int((~np.isnan(self.series[self.start :])).sum())


def effect(tester: OfLaunch, readings: list[Reading]) -> Measurement:
    panel = readings[0].panel
    cohorts = list(_cohorts(panel))
    fits = [cohort.fit(panel) for cohort in cohorts]
    gap, treated = _gap(cohorts, fits), np.flatnonzero(panel.treated)
    units, cells = ([len(c.units) for c in cohorts], [c.cells for c in cohorts])
    weights = np.zeros(len(panel.units))
    for cohort, fit, share in zip(cohorts, fits, np.divide(cells, sum(cells)), strict=True):
        weights[cohort.controls] += share * fit.weights
    order = np.argsort(-weights, kind="stable")[: np.count_nonzero(weights)]
    blended = {_name(panel, unit): float(weights[unit]) for unit in order}
    named = [f"{name} ({weight:.0%})" for name, weight in list(blended.items())[:_NAMED]]
    notes = [
        f"That is from a blend of {count(len(blended), 'control')}, led by {join(named)}, and its "
        "error from made-up launches."
    ]
    if lost := int((~panel.treated).sum()) - min(len(c.controls) for c in cohorts):
        notes.append(f"Left out {count(lost, 'control')} with many gaps, or that never vary.")
    lines = (
        np.average(rows, axis=0, weights=units)[panel.steps]
        for rows in ([c.series for c in cohorts], [fit.found.path for fit in fits])
    )
    happened, would_have = lines
    start = min(cohort.start for cohort in cohorts)
    shown = max(_DRAWN_HORIZONS * (panel.steps[-1] + 1 - start), 3 * _FEWEST_PERIODS)
    first = int(np.searchsorted(panel.steps, start - shown))
    drift = float(np.average([fit.drift.value for fit in fits], weights=cells))
    owed = float(np.average([fit.found.owed for fit in fits], weights=cells))
    less = replace(gap.effect, value=gap.effect.value - drift)
    checks = [
        CrossCheck(gap.effect, "", lasting=True),  # waiting does not narrow it
        findings.less_trend(less, gap.effect.value, lasting=True),
        findings.less_latest(gap.effect, owed),
        *findings.other_readings(readings, gap.base, _measure),
    ]
    return findings.measurement(
        tester,
        panel,
        gap,
        where=f"In {join(_name(panel, unit) for unit in treated.tolist())} since the launch",
        unit=f"earlier {panel.period}",
        checks=checks,
        notes=notes,
        details={"made_up": sum(fit.found.made_up for fit in fits), "weights": blended},
        charts=(findings.chart(panel, happened, would_have, panel.starts[treated], first),),
    )


def check(tester: OfLaunch, readings: list[Reading]) -> Measurement:
    panel = readings[0].panel
    checks = (found for cohort in _cohorts(panel) for found in _checks(tester, panel, cohort))
    return findings.plainest(checks, f"{panel.period}s")


def _checks(tester: OfLaunch, panel: Panel, cohort: _Cohort) -> Iterator[Measurement]:
    fit = cohort.fit(panel)
    margin = metrics.margin_of(tester.margin, float(np.nanmean(fit.found.path)))
    if math.isfinite(fit.drift.error):
        yield findings.drifted(fit.drift, margin, "control")
    if straying := fit.straying:
        times = math.exp(straying.value)
        summary = (
            f"Before the launch, it strayed from its blend {figure(times)} times as far as the "
            "controls do from theirs."
        )
        least = math.log(max(_POOR_FIT, times * margin / fit.stray))
        found = findings.check(straying, least, "control", summary)
        yield replace(found, values=(True, False, False))
    horizon = min(len(cohort.series) - cohort.start, cohort.start // 4)
    for periods in sorted({horizon, brief(horizon)}):
        if findings.has_history(
            cohort.series[: cohort.start], cohort.start - periods, _least(panel)
        ):
            yield findings.backdated(tester, panel, cohort.fit(panel, periods).found, periods)


def _cohorts(panel: Panel) -> Iterator[_Cohort]:
    treated, never = np.flatnonzero(panel.treated), np.flatnonzero(~panel.treated)
    if not len(treated) or not len(never):
        which = "every" if len(treated) else "no"
        raise Unmeasurable(f"{which} unit gets the change", lacks=("against",))
    if len(treated) > MOST_TREATED:
        reason = f"{count(len(treated), 'unit')} got the change, and a blend is for {MOST_TREATED}"
        raise Unmeasurable(f"{reason} at most", lacks=("against",))
    others = panel.series(never)
    for first in np.unique(panel.starts[treated]):
        units, start = np.flatnonzero(panel.starts == first), int(panel.steps[first])
        series = panel.mean(units)
        findings.require_history(series, start, _least(panel), panel.period)
        before, after = (
            others[:, side][:, ~np.isnan(series[side])]
            for side in (slice(start), slice(start, None))
        )
        seen = np.minimum(*((~np.isnan(side)).mean(axis=1) for side in (before, after)))
        varies = np.fmax.reduce(before, axis=1) > np.fmin.reduce(before, axis=1)
        if not (kept := (seen >= _LEAST_SEEN) & varies).any():
            raise Unmeasurable("no control varies, and has rows in most periods")
        if kept.sum() < _ENOUGH_CONTROLS:
            findings.require_history(series, start, len(series) - start, panel.period)
        series[np.isnan(others[kept]).all(axis=0)] = np.nan
        yield _Cohort(units, series, start, never[kept], others[kept])


def _least(panel: Panel) -> int:
    return max(_FEWEST_PERIODS, _FEWEST_WEEKS * panel.calendar.week)


def _measure(panel: Panel) -> findings.Gap:
    cohorts = list(_cohorts(panel))
    return _gap(cohorts, [cohort.fit(panel) for cohort in cohorts])


def _gap(cohorts: list[_Cohort], fits: list[Blend]) -> findings.Gap:
    """Cohorts share their controls and their luck, so their errors are added in full."""
    effects = [fit.found.effect for fit in fits]
    rows = [
        (own.value, own.error, np.nanmean(cohort.series[cohort.start :]) - own.value)
        for cohort, own in zip(cohorts, effects, strict=True)
    ]
    value, error, base = np.average(rows, axis=0, weights=[c.cells for c in cohorts]).tolist()
    units, df = min(own.units for own in effects), min(own.freedom for own in effects)
    return findings.Gap(Estimate(value, error, units, df), base)


def _name(panel: Panel, unit: int) -> str:
    name = panel.units[unit]
    return str(int(name) if isinstance(name, float) and name.is_integer() else name)
