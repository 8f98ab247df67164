"""A verdict's page: its template, and what that uses."""

from pathlib import Path

from kbeval.judging.verdict import Verdict
from kbeval.judging.views import grid, groups, timelines, wording
from kbeval.report.results import HtmlView


def view(verdict: Verdict) -> HtmlView:
    spans = [rule.span for rule in verdict.rules.rules]
    spans += [given.span for given in verdict.rules.givens.values()]
    return HtmlView(
        Path(__file__).parent / "templates/verdict.html",
        {"grid": grid, "groups": groups, "timelines": timelines, "wording": wording},
        files=[*verdict.log.sources, *(span.file for span in spans if span)],
    )
