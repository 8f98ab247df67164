"""What `compare` prints."""

from collections.abc import Iterator, Sequence

from kbeval.model.comparison import Comparison, Measure, Rate, Score
from kbeval.model.text import count, join, printable
from kbeval.render.paragraphs import intake_lines, section, wrapped

_CLICKS: dict[Measure, str] = {
    "all": "every test click",
    "unexposed": "clicks on items that the page did not show",
    "corrected": "spontaneous clicks",
}
_HOW = {"logged": ", by their logged source", "estimated": ", estimated", "none": ""}


def lines(result: Comparison) -> Iterator[str]:
    yield from wrapped(result.headline)
    yield from wrapped(_winners(result))
    yield from wrapped(_shares(result))
    title = f"Hit rate at {result.top}, in %, with {100 * (1 - result.alpha):g}% intervals"
    yield from section(title, _hit_rates(result))
    yield from section("What each model recommends, in %", _learned(result))
    yield from section("Take care", _bullets(result.cautions))
    yield from section("The log", _log(result))


def _winners(result: Comparison) -> str:
    if result.winner_changes is None:
        return ""
    if not result.winner_changes:
        return "The same model leads by every measure."
    leaders = join(f"{won.model} by `{measure}`" for measure, won in result.winners.items())
    return f"The leader changes with the measure: {leaders}."


def _shares(result: Comparison) -> str:
    shares = result.shares
    if shares.either is None:
        return ""
    named = ((shares.link, "a link"), (shares.list, "the live list"), (shares.either, "either"))
    parts = [f"{share:.1%} follow {what}" for share, what in named if share is not None]
    return f"Of the clicks made on an item's page, {join(parts if len(parts) == 3 else parts[:1])}."


def _hit_rates(result: Comparison) -> Iterator[str]:
    measures = list(result.winners)
    leader = result.winners[result.measure].model
    rows = [
        [
            _name(score) + (" ?" if score.doubt else ""),
            *(_rate(score.hit_rate[m], m == result.measure) for m in measures),
            "" if score.name == leader else _rate(score.gap[result.measure], True),
        ]
        for score in result.models
    ]
    yield from _table(["model", *measures, "gap to leader"], rows)
    yield ""
    for measure in measures:
        how = _HOW[result.correction] if measure == "corrected" else ""
        yield f"{measure}: {_CLICKS[measure]}{how}"
    if any(score.training == "sel" for score in result.models):
        yield "/train-sel: trained without the clicks that follow a link or the live list"
    if any(score.doubt for score in result.models):
        yield "?: its corrected rate can't be relied on; read the interval"


def _learned(result: Comparison) -> Iterator[str]:
    columns: dict[str, list[float | None]] = {
        "of the catalogue": [score.coverage for score in result.models],
        "of the links": [score.links_learned for score in result.models],
        "of the live lists": [score.list_learned for score in result.models],
    }
    known = {
        title: [f"{100 * share:.1f}" for share in shares if share is not None]
        for title, shares in columns.items()
        if None not in shares
    }
    names = [_name(score) for score in result.models]
    return _table(["model", *known], list(zip(names, *known.values(), strict=True)))


def _log(result: Comparison) -> Iterator[str]:
    counts = result.counts
    yield from intake_lines(result.log)
    yield from wrapped(
        f"{count(counts.sessions, 'session')} and {count(counts.items, 'item')}. Trained on "
        f"{count(counts.train_steps, 'step')} before {result.split}, and tested on "
        f"{counts.test_steps:,} in {count(counts.test_sessions, 'session')}."
    )
    yield from _bullets(result.notes)
    for file in result.files.values():
        said = [f"left out {count(rows, 'row')}: {why}" for why, rows in file.left_out.items()]
        yield from _bullets([f"{join(file.sources)}: {note}" for note in (*said, *file.notes)])


def _name(score: Score) -> str:
    return printable(score.name) + (" (live)" if score.training == "live" else "")


def _rate(rate: Rate, interval: bool) -> str:
    ends = f" [{100 * rate.low:.2f}, {100 * rate.high:.2f}]" if interval else ""
    return f"{100 * rate.value:.2f}{ends}"


def _bullets(sentences: Sequence[str]) -> list[str]:
    return [line for sentence in sentences for line in wrapped(f"- {sentence}", hang="  ")]


def _table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    for name, *cells in (header, *rows):
        figures = (cell.rjust(width) for cell, width in zip(cells, widths[1:], strict=True))
        yield "  ".join([name.ljust(widths[0]), *figures]).rstrip()
