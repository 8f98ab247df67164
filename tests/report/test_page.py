"""What holds for the page of any result."""

import math
import re
from dataclasses import replace

import pytest

from kbeval.model.charts import Plot, Series
from kbeval.model.evidence import Evidence
from kbeval.report.page import render
from tests.report.results import KINDS, NAMES, Page, comparison, example, named, read, top


@pytest.mark.parametrize("kind", KINDS)
def test_a_page_runs_nothing_and_loads_nothing(kind):
    html = render(example(kind), whole=True)
    tags = Page(html).tags
    assert not {"script", "img", "iframe", "object", "a"} & {tag for tag, _ in tags}
    assert [a.get("href", a.get("src")) for _, a in tags if {"href", "src"} & set(a)] == ["data:,"]
    assert not re.search(r"url\(|@import|https?:|\bnan\b|\bNone\b|&lt;code", html)


@pytest.mark.parametrize(
    ("kind", "said"),
    [
        ("arms", "carousel is good"),
        ("arms", "popup is bad"),
        ("segments", "late is bad"),
        ("periods", "changed from good to bad in the period that began on 2024-03-18"),
        ("crossed", "late / 2024-03-25 / a is bad"),
        ("comparison", "Scored on every test click, MC would lead instead."),
        ("uncorrected", "Every click counts here"),
    ],
)
def test_what_the_headline_hides_is_said_beside_it(kind, said):
    assert said in top(example(kind))


@pytest.mark.parametrize("name", NAMES)
def test_users_text_stays_text(name):
    def both(name):
        results = named(name, segments=2, periods=2, arms=2), comparison([name, f"{name}2"])
        return [read(result) for result in results]

    for page, plain in zip(both(name), both("plain"), strict=True):
        assert [(t, set(a)) for t, a in page.tags] == [(t, set(a)) for t, a in plain.tags]
        assert name in page.text


def test_a_name_that_is_not_unicode_or_turns_the_text_around():
    text = read(named("a\udcff\u202eb")).text
    assert "a?\\u202eb" in text


@pytest.mark.parametrize(
    "build",
    [
        lambda: named("<&'>推 " * 400, size=12, segments=2_000, periods=2_000, arms=100),
        lambda: named("attribute", size=300),
        lambda: comparison([f"{n}" + "<&'>推 " * 400 for n in range(200)]),
    ],
    ids=["groups and long labels", "hundreds of everything", "models"],
)
def test_a_page_stays_under_a_megabyte_and_says_what_it_left_off(build):
    html = render(build(), whole=True)
    assert len(html.encode()) < 1_000_000
    assert "Not shown:" in html
    assert "What was read" in html


def test_figures_that_cannot_be_drawn_break_nothing():
    odd = (math.nan, math.inf, -math.inf, 1e308, 0.0)
    series = (
        Series("odd", odd, odd, odd, odd),
        Series("empty", (), ()),
        Series("one", (1.0,), (1.0,)),
    )
    charts = tuple(Plot(s.name, "x", "y", (s,)) for s in series)
    found = Evidence(("positive",), math.nan, (-math.inf, math.inf), 0.0, 0.05, charts=charts)
    verdict = example("decided")
    html = render(replace(verdict, conditions=dict.fromkeys(verdict.conditions, found)), whole=True)
    assert "unbounded" in html
    assert not re.search(r'="[^"]*(nan|inf)\b', html)
