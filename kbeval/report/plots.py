"""Lays out the testers' charts. A plot becomes SVG paths in a box 1,000 units wide and high."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from itertools import groupby

from markupsafe import Markup

from kbeval.model.charts import Chart, Node, Plot, Series
from kbeval.model.evidence import Evidence
from kbeval.report import axes
from kbeval.report.budget import Budget

_PENS = 6  # each has a colour and a dash of its own
_MOST_POINTS = 2_000
_DOTTED_UP_TO = 16  # points on a line
_MOST_MARKS = 12
_DEEPEST = 3  # levels of a tree below its root


@dataclass(frozen=True)
class Trace:
    name: str
    pen: str
    line: Markup
    dots: Markup
    band: Markup


@dataclass(frozen=True)
class Drawing:
    x: axes.Axis
    y: axes.Axis
    traces: list[Trace]
    rest: int  # series left off
    thinned: bool
    marks: list[axes.Tick]


def merged(findings: Iterable[Evidence]) -> list[Chart]:
    """Each chart once. Plots that differ only in their series, as arms' do, are drawn as one."""
    charts: list[Chart] = []
    for chart in (chart for found in findings for chart in found.charts):
        for index, earlier in enumerate(charts):
            if joined := _joined(earlier, chart):
                charts[index] = joined
                break
        else:
            charts.append(chart)
    return charts


def own_charts(found: Evidence, findings: Iterable[Evidence]) -> list[Chart]:
    """Its charts, less a plot whose every line a fuller plot of the page draws too."""
    drawn = [c.series for other in findings for c in other.charts if isinstance(c, Plot)]

    def repeats(plot: Plot) -> bool:
        fuller = (lines for lines in drawn if len(lines) > len(plot.series))
        return any(all(series in lines for series in plot.series) for lines in fuller)

    return [chart for chart in found.charts if not (isinstance(chart, Plot) and repeats(chart))]


def _joined(first: Chart, second: Chart) -> Chart | None:
    if not (isinstance(first, Plot) and isinstance(second, Plot)):
        return first if first == second else None
    if replace(first, series=()) != replace(second, series=()):
        return None
    known = {series.name: series for series in first.series}
    if any(known.get(series.name, series) != series for series in second.series):
        return None
    added = (series for series in second.series if series.name not in known)
    return replace(first, series=(*first.series, *added))


def draw(plot: Plot, budget: Budget) -> Drawing | None:
    filled = [series for series in plot.series if len(series.x) and len(series.y)]
    lines = budget.some((series for series in filled if series.style != "reference"), _PENS)
    shown = [*lines, *budget.some((series for series in filled if series.style == "reference"), 4)]
    if not shown:
        return None
    marks = budget.some(plot.marks, _MOST_MARKS).kept
    x, (*places, marked) = _across([*(series.x for series in shown), [mark.x for mark in marks]])
    heights = [value for series in shown for value in series.y if axes.drawable(value)]
    if heights and 0 < min(heights) < max(heights) / 3:
        heights.append(0)  # so near that an axis without it would mislead
    y = axes.numbers(heights, [end for series in shown for end in (*series.low, *series.high)])
    most = budget.most(_MOST_POINTS)
    traces = [
        _trace(series, [x.at(p) if axes.drawable(p) else math.nan for p in at], y, pen, most)
        for pen, (series, at) in enumerate(zip(shown, places, strict=True))
    ]
    ticks = [axes.Tick(x.at(at), mark.label) for mark, at in zip(marks, marked, strict=True)]
    return Drawing(x, y, traces, lines.rest, any(len(series.x) > most for series in shown), ticks)


def _across(rows: Sequence[Sequence[float | str]]) -> tuple[axes.Axis, list[list[float]]]:
    """The horizontal axis, and each row's values on it."""
    if not any(isinstance(value, str) for row in rows for value in row):
        places = [[float(value) for value in row] for row in rows]
        return axes.numbers([place for row in places for place in row], pad=0.02), places
    try:
        places = [[date.fromisoformat(str(day)).toordinal() for day in row] for row in rows]
    except ValueError:
        labels = list(dict.fromkeys(str(label) for row in rows for label in row))
        order = {label: float(index) for index, label in enumerate(labels)}
        return axes.categories(labels), [[order[str(label)] for label in row] for row in rows]
    return axes.days([place for row in places for place in row]), places


def _trace(series: Series, across: Sequence[float], y: axes.Axis, pen: int, most: int) -> Trace:
    size = min(len(across), len(series.y))
    kept = range(0, size, math.ceil(size / most))

    def points(values: Sequence[float], run: Iterable[int]) -> list[str]:
        return [f"{10 * across[i]:.0f} {1000 - 10 * y.at(values[i]):.0f}" for i in run]

    runs = [points(series.y, run) for run in _runs(kept, across, series.y)]
    every = series.style == "points" or (series.style == "line" and size <= _DOTTED_UP_TO)
    limited = min(len(series.low), len(series.high)) >= size
    bands = (
        points(series.low, run) + points(series.high, reversed(run))
        for run in (_runs(kept, across, series.low, series.high) if limited else ())
    )
    return Trace(
        series.name,
        "reference" if series.style == "reference" else f"pen{pen}",
        line=Markup("".join(f"M{' '.join(run)}" for run in runs if series.style != "points")),
        dots=Markup("".join(f"M{p}h.01" for run in runs if every or len(run) == 1 for p in run)),
        band=Markup("".join(f"M{' '.join(band)}z" for band in bands)),
    )


def _runs(kept: range, *columns: Sequence[float]) -> Iterator[list[int]]:
    """The stretches in which no value is missing. A gap in the data stays a gap in the line."""
    stretches = groupby(kept, lambda index: any(math.isnan(column[index]) for column in columns))
    return (list(run) for missing, run in stretches if not missing)


def levels(node: Node, depth: int = 0) -> Iterator[tuple[int, Node]]:
    """A tree's first levels in reading order, each node with its depth."""
    yield depth, node
    for child in node.children if depth < _DEEPEST else ():
        yield from levels(child, depth + 1)


def rate_axis(nodes: Iterable[tuple[int, Node]]) -> axes.Axis:
    return axes.numbers([0, *(node.rate for _, node in nodes)], pad=0)
