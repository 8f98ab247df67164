"""Verdicts over time: a track for each scenario, filled where it is decided or still possible."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from markupsafe import Markup

from kbeval.judging.verdict import Group
from kbeval.judging.views.groups import lane, urgency
from kbeval.model.charts import Plot, Series
from kbeval.report import axes
from kbeval.report.budget import Budget, Excerpt

_PARTED_UP_TO = 60  # periods; past this, like neighbours are drawn as one bar


@dataclass(frozen=True)
class Track:
    """One scenario's periods, as SVG paths 1,000 units wide and one high."""

    name: str
    decided: Markup
    possible: Markup


@dataclass(frozen=True)
class Timeline:
    name: str
    groups: list[Group]
    axis: axes.Axis
    tracks: list[Track]
    changes: list[float]


def lay_out(
    periods: Sequence[Group], scenarios: Sequence[str], budget: Budget
) -> Excerpt[Timeline]:
    days = sorted({str(group.period) for group in periods})
    order, axis = {day: index for index, day in enumerate(days)}, axes.categories(days)
    lanes: dict[tuple[str | None, str | None], list[Group]] = {}
    for group in periods:
        lanes.setdefault((group.segment, group.arm), []).append(group)
    rank = urgency(periods)
    chosen = budget.some(lanes.values(), 12, lambda groups: min(map(rank, groups)))
    decided = {name for group in periods for name in group.shown}
    names = budget.some(scenarios, 8, lambda name: name not in decided)

    def timeline(groups: list[Group]) -> Timeline:
        def bars(where: Callable[[Group], bool]) -> Markup:
            return _bars({order[str(g.period)] for g in groups if where(g)}, len(days))

        def track(name: str) -> Track:
            return Track(name, bars(lambda g: name in g.shown), bars(lambda g: name in g.possible))

        tracks = [track(name) for name in names]
        if clashes := bars(lambda g: g.status == "contradicted"):
            tracks.append(Track("contradicted", clashes, Markup()))
        changes = (axis.at(order[str(g.period)] - 0.5) for g in groups if g.changed_from)
        marks = sorted({round(place, 1) for place in changes})
        return Timeline(lane(groups[0]), groups, axis, tracks, marks)

    return Excerpt([timeline(groups) for groups in chosen], chosen.rest)


def _bars(filled: set[int], periods: int) -> Markup:
    """However many periods there are, each is drawn, at least one unit wide."""
    gap = 0.05 if periods <= _PARTED_UP_TO else 0
    units: set[int] = set()
    for index in filled:
        start, end = (round(1000 * edge / periods) for edge in (index + gap, index + 1 - gap))
        units.update(range(min(start, 999), max(end, min(start, 999) + 1)))
    starts = sorted(unit for unit in units if unit - 1 not in units)
    ends = sorted(unit + 1 for unit in units if unit + 1 not in units)
    return Markup("".join(f"M{a} 0H{b}V1H{a}z" for a, b in zip(starts, ends, strict=True)))


def course(groups: Sequence[Group], condition: str) -> Plot:
    """One condition's estimate in each period, between its margins."""
    days = tuple(str(group.period) for group in groups)
    findings = [group.conditions[condition] for group in groups]
    low, high = zip(*(found.interval or (math.nan, math.nan) for found in findings), strict=True)
    estimates = tuple(math.nan if f.estimate is None else f.estimate for f in findings)
    margins = [math.nan if found.margin is None else found.margin for found in findings]
    series = (
        Series("Estimate, with its interval", days, estimates, low, high),
        *(
            Series("Margin", days, tuple(side * margin for margin in margins), style="reference")
            for side in (1, -1)
        ),
    )
    return Plot(f"{condition} in each period", "First day of the period, UTC", "", series)
