"""Marks are read back off their axes, as a reader would read them."""

import math
import re
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kbeval.judging.views import groups
from kbeval.model.charts import Plot, Series
from kbeval.model.evidence import Evidence
from kbeval.report import axes, intervals, plots
from kbeval.report.budget import Budget
from tests.report.results import example


def number(label):
    label = label.replace(",", "").replace("−", "-")
    scale = {"k": 1e3, "M": 1e6, "B": 1e9, "T": 1e12}.get(label[-1])
    return float(label[:-1]) * scale if scale else float(label)


def read_off(axis, place):
    first, last = axis.ticks[0], axis.ticks[-1]
    slope = (number(last.label) - number(first.label)) / (last.at - first.at)
    return number(first.label) + slope * (place - first.at)


@given(st.lists(st.floats(-1e200, 1e200), min_size=1, max_size=4))
def test_any_numbers_can_be_read_back(values):
    axis = axes.numbers(values)
    assert 2 <= len({tick.label for tick in axis.ticks}) == len(axis.ticks) <= 7
    for value in values:
        assert abs(read_off(axis, axis.at(value)) - value) <= (axis.high - axis.low) / 100


def test_an_interval_and_its_margin_lie_where_the_axis_says():
    forest = intervals.of_evidence([Evidence((), 0.3, (-0.2, 0.8), 0.1)])
    (strip,) = forest.strips
    places = strip.estimate, strip.low, strip.high, *strip.margin
    assert [read_off(forest.axis, place) for place in places] == pytest.approx(
        [0.3, -0.2, 0.8, -0.1, 0.1], abs=1e-3
    )


def test_one_huge_interval_runs_off_the_axis_and_does_not_squash_the_rest():
    usual = Evidence((), 0.3, (0.2, 0.4), 0.1)
    findings = [usual, usual, replace(usual, interval=(-1e6, math.inf)), Evidence((), reason="few")]
    first, _, huge, unmeasured = intervals.of_evidence(findings).strips
    assert first.high - first.low > 10
    assert (first.runs_low, huge.runs_low, huge.runs_high, unmeasured) == (False, True, True, None)


def test_a_line_passes_through_its_points_and_breaks_at_a_gap():
    x, y = (1.0, 2.0, 3.0, 4.0, 9.0), (0.5, 0.7, math.nan, 0.2, 0.4)
    drawn = plots.draw(Plot("", "", "", (Series("rate", x, y),)), Budget())
    line = drawn.traces[0].line
    across, down = np.reshape([int(n) for n in re.findall(r"\d+", line)], (-1, 2)).T / 10
    assert line.count("M") == 2
    assert read_off(drawn.x, across) == pytest.approx([1, 2, 4, 9], abs=0.01)
    assert read_off(drawn.y, 100 - down) == pytest.approx([0.5, 0.7, 0.2, 0.4], abs=0.001)


def test_dates_are_spaced_by_the_calendar():
    days = ("2024-02-27", "2024-02-28", "2024-03-02")
    drawn = plots.draw(Plot("", "", "", (Series("", days, (1.0, 2.0, 3.0)),)), Budget())
    first, second, third = map(int, re.findall(r"\d+", drawn.traces[0].line)[::2])
    assert (third - second) / (second - first) == pytest.approx(3, abs=0.02)
    assert drawn.x.ticks[2].label == "2024-02-29"


def test_arms_share_one_chart_with_the_control_drawn_once():
    (plot,) = plots.merged(groups.findings(example("arms").groups))
    assert sorted(series.name for series in plot.series) == [
        "_font",
        "carousel",
        "control",
        "popup",
    ]
