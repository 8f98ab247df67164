"""A launch to everyone, against what its own past foretells."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from kbeval.model.text import count, join
from kbeval.stats.arrays import Floats
from kbeval.stats.forecasts import Counterfactual, brief, own_past
from kbeval.testers.base.measurement import CrossCheck, Measurement, Unmeasurable
from kbeval.testers.launches import findings
from kbeval.testers.launches.panels import Panel, Reading

if TYPE_CHECKING:
    from kbeval.testers.launches.design import OfLaunch

_FEWEST_PERIODS, _FEWEST_WEEKS = 12, 4
_DRAWN_HORIZONS = 4  # of the history


def effect(tester: OfLaunch, readings: list[Reading]) -> Measurement:
    panel = readings[0].panel
    series, start = _series(panel)
    found = own_past(series, start, panel.calendar)
    gap = _gap(series, found)
    others = [
        findings.less_latest(found.effect, found.owed),
        *findings.other_readings(readings, gap.base, _measure),
    ]
    parts = ["its level"]
    parts += ["its trend"] * (found.trend != "none")
    parts += [f"the season of {count(found.years, 'earlier year')}"] * bool(found.years)
    parts += ["its weekdays"] * (panel.calendar.week > 1)
    notes = [f"The forecast is from {join(parts)}, and its error from made-up launches."]
    if start < panel.calendar.year:
        notes.append("With under a year of history, a turn of the season can pass for an effect.")
    shown = max(_DRAWN_HORIZONS * (len(series) - start), 2 * _FEWEST_PERIODS)
    first = int(np.searchsorted(panel.steps, start - shown))
    lines = series[panel.steps], found.path[panel.steps]
    return findings.measurement(
        tester,
        panel,
        gap,
        where=f"In the {count(len(series) - start, panel.period)} since the launch",
        unit=f"earlier {panel.period}",
        checks=[CrossCheck(found.effect, "", lasting=True), *others],  # waiting does not narrow it
        notes=notes,
        details={"made_up": found.made_up, "trend": found.trend, "years": found.years},
        charts=(findings.chart(panel, *lines, panel.starts, first),),
    )


def check(tester: OfLaunch, readings: list[Reading]) -> Measurement:
    panel = readings[0].panel
    series, start = _series(panel)
    horizon = min(len(series) - start, start // 4)
    earlier = (
        (own_past(series[:start], start - periods, panel.calendar), periods)
        for periods in sorted({horizon, (horizon + 1) // 2, brief(horizon)})
        if findings.has_history(series[:start], start - periods, _needed(panel, periods))
    )
    made_up = (findings.backdated(tester, panel, *each) for each in earlier)
    return findings.plainest(made_up, f"{panel.period}s")


def _series(panel: Panel) -> tuple[Floats, int]:
    """With the period in which the launch lies."""
    if not panel.treated[0]:
        raise Unmeasurable("there are no rows from after the change")
    series, start = panel.mean(np.array([0])), int(panel.steps[panel.starts[0]])
    findings.require_history(series, start, _needed(panel, len(series) - start), panel.period)
    return series, start


def _needed(panel: Panel, horizon: int) -> int:
    return max(2 * horizon, _FEWEST_PERIODS, _FEWEST_WEEKS * panel.calendar.week)


def _measure(panel: Panel) -> findings.Gap:
    series, start = _series(panel)
    return _gap(series, own_past(series, start, panel.calendar))


def _gap(series: Floats, found: Counterfactual) -> findings.Gap:
    if np.isnan(found.effect.value):
        raise Unmeasurable("the history has none of the weekdays since the launch", too_few=True)
    return findings.Gap(found.effect, float(found.path[~np.isnan(series + found.path)].mean()))
