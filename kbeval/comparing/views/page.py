"""A comparison's page: its template, and what that uses."""

from collections.abc import Iterable
from pathlib import Path

from kbeval.comparing.comparison import Comparison, Measure, Score
from kbeval.comparing.views import wording
from kbeval.report.intervals import Forest, of_percentages
from kbeval.report.results import HtmlView


def view(result: Comparison) -> HtmlView:
    return HtmlView(
        Path(__file__).parent / "templates/comparison.html",
        {"said": wording, "hit_rates": _hit_rates},
        files=[file for log in (result.log, *result.files.values()) for file in log.sources],
    )


def _hit_rates(scores: Iterable[Score], measure: Measure) -> Forest:
    rates = (score.hit_rate[measure] for score in scores)
    return of_percentages([(100 * rate.value, 100 * rate.low, 100 * rate.high) for rate in rates])
