"""Whether the latest complete period is worse than those before it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from kbeval.data.field import Field
from kbeval.data.needs import Totals
from kbeval.data.planner.planner import Planner
from kbeval.data.terms import column
from kbeval.judging.case import Case
from kbeval.judging.measuring import Part
from kbeval.judging.watch import Change, Drop
from kbeval.model.text import count
from kbeval.stats.estimates import critical
from kbeval.stats.swings import last_against_earlier, narrowest
from kbeval.testers.base.measurement import REPORTED_ALPHA

_WISHED, _FEARED = ("good", "better"), ("bad", "worse")
_SLACK = 1 / 24  # of a period: how much sooner than usual its rows may end
_DAYS = {"day": 1, "week": 7}


class Calendar(NamedTuple):
    every: str
    complete: list[str]  # the first day of each such period, in order


def read_calendar(planner: Planner, time: Field, every: str) -> Calendar:
    """The last period is complete if its rows reach as near its end as the others' do."""
    request = planner.scope([time]), {"end": Totals(highs={"day": column(time).days()})}
    ends: dict[str, float] = {}
    for key, (got,) in zip(planner.groups, planner.each_group([request]), strict=True):
        ends[str(key.period)] = max(float(got["end"]["day"][0]), ends.get(str(key.period), -np.inf))
    periods = sorted(ends)
    starts = np.array(periods, "datetime64[D]")
    closes = starts + _DAYS[every] if every in _DAYS else starts.astype("datetime64[M]") + 1
    start, close = (days.astype("datetime64[D]").astype(float) for days in (starts, closes))
    unseen = (close - np.array([ends[period] for period in periods])) / (close - start)
    is_whole = len(periods) > 1 and unseen[-1] <= np.median(unseen[:-1]) + _SLACK
    return Calendar(every, periods if is_whole else periods[:-1])


def find_drop(
    parts: Sequence[Part], cases: Sequence[Case], calendar: Calendar, alpha: float
) -> Drop:
    """Alpha is split evenly over the segments and arms, and then over the numbers of each."""
    if not calendar.complete:
        return Drop(None, reasons=(f"the log has no complete {calendar.every}",))
    lanes: dict[tuple[str | None, str | None], dict[str, Case]] = {}
    complete, latest = set(calendar.complete), calendar.complete[-1]
    for part, case in zip(parts, cases, strict=True):
        if part.period is not None and part.period in complete:
            lanes.setdefault((part.segment, part.arm), {})[part.period] = case
    changes, reasons = [], []
    for (segment, arm), periods in lanes.items():
        lane = " / ".join(f"`{word}`" for word in (segment, arm) if word is not None)
        for found in _compared(periods, latest, calendar.every, alpha / len(lanes)):
            if isinstance(found, Change):
                changes.append(replace(found, segment=segment, arm=arm))
            else:
                reasons.append(f"in {lane}, {found}" if lane else found)
    return Drop(latest, tuple(changes), tuple(reasons))


def _compared(
    periods: Mapping[str, Case], latest: str, every: str, alpha: float
) -> Iterator[Change | str]:
    """For each number to watch, its change, or why there is none."""
    if latest not in periods:
        yield f"that {every} has no rows"
        return
    last = periods[latest]
    sides = {name: side for name in last.measurements if (side := _better_side(last, name))}
    if not sides:
        yield (
            f"no number that was measured in that {every} tells better from worse, under the "
            "assumptions that are given and the checks on them"
        )
    for name, side in sides.items():
        usable = {
            p: case for p, case in sorted(periods.items()) if _better_side(case, name) == side
        }
        yield _change(name, side, usable, every, alpha / len(sides)) or (
            f"{name} was measured in {count(len(usable) - 1, f'earlier {every}')}, too few to "
            f"show how {every}s swing by themselves"
        )


def _better_side(case: Case, name: str) -> int:
    """1 if the rules in play call a high number better, -1 if a low one, and 0 if neither.

    A number that is known to lean, or has no bounds, is not compared.
    """
    case, name = case.home(name)
    found, scenarios = case.measurements.get(name), case.rules.scenarios
    if not found or found.alpha is not None or found.doubts or case.rules.causes:
        return 0
    if not np.isfinite(found.interval(REPORTED_ALPHA)).all():
        return 0
    scenario = next((s for s in (*_WISHED, *_FEARED) if s in scenarios), scenarios[0])
    checks = {n: v for n, v in case.findings().items() if case.measurements[n].alpha is not None}
    high, low = (
        scenario in case.reasoner.possible({**checks, name: (value,)})
        for value in (found.values[0], found.values[-1])
    )
    return (high - low) * (-1 if scenario in _FEARED else 1)


def _change(
    name: str, side: int, periods: Mapping[str, Case], every: str, alpha: float
) -> Change | None:
    cases = list(periods.values())
    found = [case.measurements[name] for case in cases]
    values = np.array([m.estimate.back(m.estimate.value) for m in found])
    widths = np.ptp([m.interval(REPORTED_ALPHA) for m in found], axis=1)
    errors = widths / 2 / critical(REPORTED_ALPHA / 2, np.inf)
    weekdays = np.array(list(periods), "datetime64[D]").astype(float) % 7
    cycle = weekdays if every == "day" else None
    plain, steady = (last_against_earlier(values, errors, cycle, s) for s in (False, True))
    if plain is None or (cases[-1].sequential and plain.freedom < 2):
        return None
    if cases[-1].sequential:  # each new period adds a degree of freedom, and these sum to 1
        alpha /= plain.freedom * (plain.freedom - 1)
    low, high = narrowest(plain, steady, alpha)
    shown = (high < 0 if side > 0 else low > 0) and abs(plain.value) > found[-1].margin
    return Change(
        condition=name,
        better="higher" if side > 0 else "lower",
        latest=float(values[-1]),
        before=float(values[-1]) - plain.value,
        interval=(low, high),
        periods=len(values) - 1,
        alpha=alpha,
        dropped=bool(shown),
    )
