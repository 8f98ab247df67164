"""What a page says."""

import math
import re
from dataclasses import replace

import pytest

from kbeval.model.charts import Plot, Series
from kbeval.model.evidence import Evidence
from kbeval.model.verdict import Group
from kbeval.report import wording
from kbeval.report.page import render
from tests.report.results import KINDS, NAMES, Page, comparison, example, named


def read(result):
    return Page(render(result, whole=True))


def top(result):
    return Page(render(result, whole=True).partition("</header>")[0]).text


@pytest.mark.parametrize("kind", KINDS)
def test_a_page_runs_nothing_and_loads_nothing(kind):
    html = render(example(kind), whole=True)
    tags = Page(html).tags
    assert not {"script", "img", "iframe", "object", "a"} & {tag for tag, _ in tags}
    assert [a.get("href", a.get("src")) for _, a in tags if {"href", "src"} & set(a)] == ["data:,"]
    assert not re.search(r"url\(|@import|https?:|\bnan\b|\bNone\b|&lt;code", html)


def test_the_answer_comes_first_and_in_plain_words():
    verdict = example("decided")
    assert wording.headline(verdict) in top(verdict)
    assert not [name for name in verdict.rules.conditions if name in top(verdict)]
    text = read(verdict).text
    titles = ["What ruled out what", "What this rests on", "The evidence", "What was read"]
    assert sorted(titles, key=text.index) == titles
    assert wording.numbers(verdict.conditions["appeal_order"]) in text
    assert "From appeal alone" in text


def test_an_undecided_page_gives_every_way_out():
    verdict = example("undecided")
    assert verdict.next
    assert all(step.advice.replace("`", "") in read(verdict).text for step in verdict.next)


def test_the_case_study_has_its_caveat_on_top_and_its_curves_and_trees():
    verdict = example("case study")
    assert "assumes no position bias" in top(verdict)
    assert "Lift curves" in read(verdict).text
    assert "position <= " in read(verdict).text


def test_a_contradiction_shows_what_clashes():
    clash = read(example("contradicted")).text.partition("These cannot all hold")[2]
    assert "if randomised then not sample_ratio_mismatch experiment.kb:" in clash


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


def test_segments_that_agree_are_summed_up_and_not_named():
    verdict = example("segments")
    alike = tuple(replace(verdict.groups[0], segment=name) for name in ("app", "web"))
    assert top(replace(verdict, groups=alike)).endswith("Each of the 2 segments is good.")


def test_one_bad_segment_among_thousands_is_not_left_off():
    verdict = example("segments")
    good, bad = verdict.groups
    many = [replace(good, segment=f"shop {n}") for n in range(1_999)]
    verdict = replace(verdict, groups=(*many, replace(bad, segment="zanzibar", rows=1)))
    assert "1,999 are good and 1 is bad. zanzibar is bad." in top(verdict)
    assert "zanzibar bad" in read(verdict).text
    assert "Not shown: 1,800 more segments." in read(verdict).text


def test_a_contradicted_segment_is_named_and_explained():
    verdict, clashing = example("segments"), example("contradicted")
    group = Group((), clashing.conditions, clashing.ruled_out, clash=clashing.clash, segment="app")
    verdict = replace(verdict, groups=(group,))
    assert "app is contradicted" in top(verdict)
    assert "if randomised then not sample_ratio_mismatch" in read(verdict).text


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
