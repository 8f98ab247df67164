"""Results to show: some judged from simulated logs, some built to be awkward."""

import math
from dataclasses import replace
from functools import cache
from html.parser import HTMLParser

import numpy as np
import pandas as pd

import kbeval
from kbeval.comparing.comparison import MEASURES, Comparison, Counts, Rate, Score, Shares, Winner
from kbeval.judging.verdict import Group, Step, Tipping, Verdict
from kbeval.model.charts import Node, Plot, Series, Tree
from kbeval.model.evidence import Evidence
from kbeval.model.formulas import DIRECTION, Scenario
from kbeval.model.intake import Intake
from kbeval.model.rules import Clash, Condition, Given, Rule, RuleBase
from kbeval.model.spans import Span
from kbeval.report.page import render
from kbeval.simulate.ranking import simulate
from kbeval.simulate.ranking_worlds import WORLDS

NAMES = [
    "<script>alert(1)</script>",
    '"><img src=x onerror=alert(1)>',
    "$x$ [red] {{ 7 * 7 }} &amp;",
    "_hidden",
    "推薦システムの評価",
]


class Page(HTMLParser):
    """What a reader sees, and the tags that it is made of."""

    def __init__(self, html):
        super().__init__()
        self.tags, self._words = [], []
        self.feed(html)
        self.text = " ".join("".join(self._words).split())

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        if self.lasttag not in ("style", "title"):
            self._words.append(data)


def shop(world, rules="ranking", **options):
    log = simulate(WORLDS[world], 2_000, 0)[0]
    return kbeval.judge(rules, log, WORLDS[world].columns, **options)


def trial(lifts, *, turns=None, settings=None, **options):
    """Four weeks of an experiment. From day `turns` on, each lift is reversed."""
    random, size = np.random.default_rng(0), 8_000
    arm, day = random.choice(["control", *lifts], size), random.integers(0, 28, size)
    lift = pd.Series(arm).map(lifts).fillna(0) * np.where(day < (turns or 28), 1, -1)
    log = pd.DataFrame(
        {
            "unit": np.arange(size),
            "arm": arm,
            "outcome": random.normal(10 + lift),
            "time": pd.Timestamp("2024-03-04") + pd.to_timedelta(day, "D"),
            "season": np.where(day < (turns or 28), "early", "late"),
        }
    )
    settings = {"control": "control", **(settings or {})}
    return kbeval.judge("experiment", log, settings=settings, given=["randomised"], **options)


def named(name, *, size=1, segments=0, periods=0, arms=0):
    """A verdict with `name` wherever a user's text can stand, and `size` of everything."""
    names = [f"{name}{n}" for n in range(max(size, 3))]
    span, points = Span(f"{name}.kb", 1, 1, 1, name), tuple(map(float, range(size + 1)))
    charts = (
        Plot(name, name, name, tuple(Series(n, points, points, points, points) for n in names)),
        Plot(name, name, "", (Series(name, tuple(names), tuple(map(float, range(len(names))))),)),
        Tree(name, Node(name, 1, 0.5, tuple(Node(n, 0.5, 0.1) for n in names)), name),
    )
    found = Evidence(("positive",), 0.3, (0.2, math.inf), 0.1, 0.05, summary=name, unit=name)
    found = replace(found, notes=tuple(names), charts=charts)
    givens = tuple(Given(n, (name,), span) for n in names)
    clash = Clash((Rule(None, Scenario(name), name, span),) * size, givens, tuple(names))
    judged = {
        "conditions": dict.fromkeys(names, found),
        "ruled_out": dict.fromkeys(names[2:], clash),
        "expected": dict.fromkeys(names, dict.fromkeys(names, ("none",))),
        "assumptions": givens,
        "next": (Step("data", (name,), name, name),) * size,
        "tipping": (Tipping(names[0], 0.1, 0.2),) * size,
    }
    few = {**judged, "conditions": dict.fromkeys(names[:3], found)}
    few["ruled_out"] = {names[2]: replace(clash, findings=(names[0],))}
    days = pd.date_range("2019-01-01", periods=periods).strftime("%Y-%m-%d")
    groups = (
        *(Group((names[n % 2],), **judged, arm=f"{name}{n}") for n in range(arms)),
        *(Group((names[n % 2],), **few, segment=f"{name}{n}") for n in range(segments)),
        *(
            Group((names[n % 2],), **few, period=day, changed_from=names[1 - n % 2])
            for n, day in enumerate(days)
        ),
    )
    conditions = {n: Condition(n, DIRECTION, description=name) for n in names}
    rules = RuleBase(name, tuple(names), conditions, clash.rules, caveats=tuple(names))
    return Verdict(
        tuple(names[:2]),
        **judged,
        rules=replace(rules, meanings=dict.fromkeys(names, name)),
        log=intake(names),
        alpha=0.05,
        groups=groups,
    )


def intake(names):
    names = tuple(names)
    return Intake(names, 9, 8, dict.fromkeys(names, 1), dict.fromkeys(names, names), names)


def comparison(names, measures=MEASURES):
    """The first model is best on spontaneous clicks, and the last on all of them."""
    scores = []
    for place, name in enumerate(names):
        falling, rising = 0.2 / (place + 1), 0.6 * (place + 1) / len(names)
        values = {m: rising if m == "all" else falling for m in measures}
        rates = {m: Rate(value, 0.9 * value, 1.1 * value) for m, value in values.items()}
        scores.append(Score(name, "all", rates, rates, 0.5, 0, 0.25, 0.75, doubt="?" * place))
    return Comparison(
        models=tuple(scores),
        winners={m: Winner(names[-1 if m == "all" else 0]) for m in measures},
        correction="estimated" if "corrected" in measures else "none",
        shares=Shares(0.4, 0.3, 0.6) if "corrected" in measures else Shares(),
        counts=Counts(*range(10, 22)),
        split="2024-03-01T00:00:00Z",
        top=10,
        alpha=0.05,
        log=intake(names),
        files={"links": intake(names)},
        cautions=tuple(names),
    )


_KINDS = {
    "decided": lambda: shop("good"),
    "undecided": lambda: shop("random"),
    "case study": lambda: shop("good", "yang2005"),
    "contradicted": lambda: trial({"new": 1}, settings={"split": "70%"}),
    "arms": lambda: trial({"carousel": 1, "popup": -1, "_font": 0.1}),
    "segments": lambda: trial({"new": 1}, turns=21, by="season"),
    "periods": lambda: trial({"new": 1}, turns=14, every="week"),
    "crossed": lambda: trial({"a": 1, "b": -1}, turns=21, by="season", every="week"),
    "comparison": lambda: comparison(["CategoryTP/train-sel", "ICF-U2I", "MC"]),
    "uncorrected": lambda: comparison(["MC"], ["all"]),
    "long names": lambda: named("W" * 5_000, size=5, segments=3, periods=9, arms=2),
    "long models": lambda: comparison(["W" * 5_000, "推薦" * 900]),
}
KINDS = tuple(_KINDS)


@cache
def example(kind):
    return _KINDS[kind]()


def read(result):
    return Page(render(result, whole=True))


def top(result):
    return Page(render(result, whole=True).partition("</header>")[0]).text
