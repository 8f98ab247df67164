"""Compares recommenders on a click log without rewarding the layout or the incumbent."""

from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from typing import Any

from threadpoolctl import threadpool_limits

from kbeval.comparing import choices, layout, remarks
from kbeval.comparing.comparison import Comparison
from kbeval.comparing.contest import Entrant, score, trained
from kbeval.comparing.exposure import Exposure
from kbeval.comparing.stream import read_stream, training_period
from kbeval.data.options import Reading
from kbeval.model.errors import error
from kbeval.model.roles import Source
from kbeval.model.rules import RuleBase

MOST_SLOTS = 200  # every model's lists are held as items by slots, so this bounds memory


def compare(
    clicks: Any,
    *,
    columns: Mapping[str, tuple[Source, ...]],
    rules: RuleBase | None,
    links: Any,
    shown: Any,
    recommendations: Any,
    models: str | Sequence[str] | None,
    top: int,
    test_share: float,
    split: str | datetime | None,
    link_sources: Sequence[str],
    list_sources: Sequence[str],
    ignore_source: bool,
    alpha: float,
    export_train: Callable[[Any], None] | None,
    reading: Reading,
) -> Comparison:
    """`kbeval.compare` has the defaults. `export_train` receives the training clicks, in Arrow."""
    _check_numbers(top, test_share, alpha)
    built_in, own = choices.built_ins(models), layout.named(recommendations)
    live_name = layout.name_of(shown, "shown")
    own_names = [*([] if shown is None else [live_name]), *(name for name, _ in own)]
    choices.check_names(built_in, own_names)

    sources = None if ignore_source else (_labels(link_sources), _labels(list_sources))
    stream = read_stream(clicks, columns, rules, sources, reading)
    period, split_at = training_period(stream.clicks, test_share, split)
    counts = remarks.counted(stream, period)
    notes = list(remarks.notes(counts, stream))
    if stream.clicks.category is None and "CategoryTP" in built_in:
        built_in.remove("CategoryTP")
        if not built_in and not own_names:
            hint = "Bind one with -c category=COLUMN."
            raise error("no-models", "CategoryTP needs a `category` column", hint=hint)
        notes.append("Did not run CategoryTP, which needs a `category` column.")

    panels, entrants = {}, []
    if links is not None:
        panels["links"] = layout.read_links(links, stream.items, reading)
    if shown is not None:
        panels["shown"] = layout.read_lists(shown, stream.items, top, reading)
        entrants.append(Entrant(live_name, "live", panels["shown"].lists))
    link_pairs, live_pairs = (panels[u].pairs if u in panels else None for u in ("links", "shown"))
    exposure = Exposure.of(stream.clicks, link_pairs, live_pairs)
    for name, data in own:
        panel = panels[f"model {name}"] = layout.read_lists(data, stream.items, top, reading)
        entrants.append(Entrant(name, "file", panel.lists))
    notes += [note for panel in panels.values() for note in panel.notes]
    if own:
        notes.append(f"Your own models must have learned only from clicks before {split_at}.")

    with threadpool_limits(1):  # sums in one order, so that near ties fall one way
        entrants += trained(built_in, exposure, period, top, reading.progress)
        reading.progress("Scoring")
        standings = score(entrants, exposure, period, alpha)
    if export_train:
        reading.progress("Writing the training clicks")
        known = exposure.correction != "none"
        export_train(stream.table(period, exposure.selected if known else None))
    return Comparison(
        models=standings.scores,
        winners=standings.winners,
        correction=exposure.correction if "corrected" in standings.winners else "none",
        shares=exposure.shares,
        counts=counts,
        split=split_at,
        top=top,
        alpha=alpha,
        log=stream.intake,
        files={use: panel.intake for use, panel in panels.items()},
        cautions=tuple(remarks.cautions(exposure, standings)),
        notes=tuple(notes),
    )


def _labels(given: Sequence[str]) -> Sequence[str]:
    """One label on its own is not a list of its letters."""
    return [given] if isinstance(given, str) else given


def _check_numbers(top: int, test_share: float, alpha: float) -> None:
    if not 1 <= top <= MOST_SLOTS:
        raise error("bad-option", f"--top must be a whole number from 1 to {MOST_SLOTS}")
    for option, share in (("--test-share", test_share), ("--alpha", alpha)):
        if not 1e-12 < share < 1:  # a far smaller alpha has no finite quantile
            raise error("bad-option", f"{option} must be between 0 and 1, not {share}")
