"""The sentences of a comparison, shared by the text and the HTML views."""

from kbeval.comparing.comparison import Comparison, Measure, Rate, Score
from kbeval.model.text import count, join, printable

CLICKS: dict[Measure, str] = {
    "all": "every test click",
    "unexposed": "clicks on items that the page did not show",
    "corrected": "spontaneous clicks",
}
HOW = {"logged": ", by their logged source", "estimated": ", estimated", "none": ""}


def winners(result: Comparison) -> str:
    if result.winner_changes is None:
        return ""
    if not result.winner_changes:
        return "The same model leads by every measure."
    leaders = join(f"{won.model} by `{measure}`" for measure, won in result.winners.items())
    return f"The leader changes with the measure: {leaders}."


def shares(result: Comparison) -> str:
    found = result.shares
    if found.either is None:
        return ""
    named = ((found.link, "a link"), (found.list, "the live list"), (found.either, "either"))
    parts = [f"{share:.1%} follow {what}" for share, what in named if share is not None]
    return f"Of the clicks made on an item's page, {join(parts if len(parts) == 3 else parts[:1])}."


def name(score: Score) -> str:
    return printable(score.name) + (" (live)" if score.training == "live" else "")


def rate(hits: Rate, interval: bool) -> str:
    ends = f" [{100 * hits.low:.2f}, {100 * hits.high:.2f}]" if interval else ""
    return f"{100 * hits.value:.2f}{ends}"


def sizes(result: Comparison) -> str:
    counts = result.counts
    return (
        f"{count(counts.sessions, 'session')} and {count(counts.items, 'item')}. Trained on "
        f"{count(counts.train_steps, 'step')} before {result.split}, and tested on "
        f"{counts.test_steps:,} in {count(counts.test_sessions, 'session')}."
    )
