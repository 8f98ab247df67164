import re
from dataclasses import replace

from kbeval.judging.views import timelines
from kbeval.report.budget import Budget
from tests.report.results import example, named


def test_a_timeline_turns_where_the_verdict_did():
    verdict = example("periods")
    (line,) = timelines.lay_out(verdict.groups, verdict.rules.scenarios, Budget())
    filled = {
        t.name: [int(x) // 250 for x in re.findall(r"M(\d+)", t.decided)] for t in line.tracks
    }
    assert filled == {"good": [0, 1], "bad": [2, 3], "irrelevant": []}
    assert line.changes == [50]


def test_one_period_in_thousands_is_still_drawn():
    verdict = named("s", periods=3_000)
    *earlier, last = verdict.groups
    (line,) = timelines.lay_out([*earlier, replace(last, possible=())], ["s0"], Budget())
    assert (line.tracks[-1].name, line.tracks[-1].decided) == ("contradicted", "M999 0H1000V1H999z")
