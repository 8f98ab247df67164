"""What `compare` prints."""

from collections.abc import Iterator

from kbeval.comparing.comparison import Comparison
from kbeval.comparing.views import wording as said
from kbeval.model.text import count, join
from kbeval.report.paragraphs import bullets, intake_lines, section, table, wrapped


def lines(result: Comparison) -> Iterator[str]:
    yield from wrapped(result.headline)
    yield from wrapped(said.winners(result))
    yield from wrapped(said.shares(result))
    title = f"Hit rate at {result.top}, in %, with {100 * (1 - result.alpha):g}% intervals"
    yield from section(title, _hit_rates(result))
    yield from section("What each model recommends, in %", _learned(result))
    yield from section("Take care", bullets(result.cautions))
    yield from section("The log", _log(result))


def _hit_rates(result: Comparison) -> Iterator[str]:
    measures = list(result.winners)
    leader = result.winners[result.measure].model
    rows = [
        [
            said.name(score) + (" ?" if score.doubt else ""),
            *(said.rate(score.hit_rate[m], m == result.measure) for m in measures),
            "" if score.name == leader else said.rate(score.gap[result.measure], True),
        ]
        for score in result.models
    ]
    yield from table([["model", *measures, "gap to leader"], *rows], figures=True)
    yield ""
    for measure in measures:
        how = said.HOW[result.correction] if measure == "corrected" else ""
        yield f"{measure}: {said.CLICKS[measure]}{how}"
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
    names = [said.name(score) for score in result.models]
    return table([["model", *known], *zip(names, *known.values(), strict=True)], figures=True)


def _log(result: Comparison) -> Iterator[str]:
    yield from intake_lines(result.log)
    yield from wrapped(said.sizes(result))
    yield from bullets(result.notes)
    for file in result.files.values():
        remarks = [f"left out {count(rows, 'row')}: {why}" for why, rows in file.left_out.items()]
        yield from bullets([f"{join(file.sources)}: {note}" for note in (*remarks, *file.notes)])
