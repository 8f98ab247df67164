"""Trains the built-in recommenders, and scores every model under every measure."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from kbeval.comparing.clicks import Steps
from kbeval.comparing.comparison import Measure, Rate, Score, Winner
from kbeval.comparing.exposure import Exposure
from kbeval.comparing.filling import Filling, fill_in
from kbeval.comparing.pairs import EMPTY, Flags, Lists, Pairs, listed
from kbeval.comparing.recommenders import RECOMMENDERS
from kbeval.comparing.scoring import Scorer

# A rate is marked when much of it is filled in, or even a little where the rehearsal went badly.
_MUCH, _LITTLE = 0.25, 0.02


@dataclass(frozen=True)
class Entrant:
    name: str
    training: Literal["all", "sel", "file", "live"]
    lists: Lists


@dataclass(frozen=True)
class Standings:
    scores: tuple[Score, ...]  # best first, by the fairest measure
    winners: Mapping[Measure, Winner]
    filling: Filling | None


def trained(
    models: Sequence[str],
    exposure: Exposure,
    period: Flags,
    top: int,
    progress: Callable[[str], None] = lambda stage: None,
) -> Iterator[Entrant]:
    """Each model on train-all, and on train-sel where exposure is known."""
    training = exposure.clicks.train_all(period)
    for name in models:
        progress(f"Training {name}")
        yield Entrant(name, "all", RECOMMENDERS[name](training, top))
    if exposure.correction != "none":
        training = exposure.clicks.train_sel(period & exposure.selected)
        for name in models:
            progress(f"Training {name} on train-sel")
            yield Entrant(f"{name}/train-sel", "sel", RECOMMENDERS[name](training, top))


def score(
    entrants: Sequence[Entrant], exposure: Exposure, period: Flags, alpha: float
) -> Standings:
    """Scores on the clicks outside the training period."""
    test = exposure.clicks.steps(~period)
    scorers, filling = _scorers(exposure, period, test, alpha)
    rates: dict[str, dict[Measure, Rate]] = {entrant.name: {} for entrant in entrants}
    gaps: dict[str, dict[Measure, Rate]] = {entrant.name: {} for entrant in entrants}
    winners = {}
    for measure, scorer in scorers.items():
        hits = {entrant.name: scorer.hits(entrant.lists) for entrant in entrants}
        for name, found in hits.items():
            rates[name][measure] = scorer.rate(found)
        order = sorted(hits, key=lambda name: (-rates[name][measure].value, name))
        leader, *others = order
        for name in order:
            gaps[name][measure] = scorer.gap(hits[name], hits[leader])
        # The leader must beat every other model, so these tests need no share of alpha.
        winners[measure] = Winner(leader, tuple(n for n in others if gaps[n][measure].high >= 0))

    # The last measure is the fairest.
    named = {entrant.name: entrant for entrant in entrants}
    scores = []
    for name in order:
        lists, filled_in = named[name].lists, scorer.filled_in(hits[name])
        scores.append(
            Score(
                name,
                named[name].training,
                rates[name],
                gaps[name],
                coverage=len(np.unique(lists[lists != EMPTY])) / len(lists),
                unanswered=float((lists == EMPTY).all(axis=1)[test.page].mean()),
                links_learned=_learned(lists, exposure.links),
                list_learned=_learned(lists, exposure.live),
                filled_in=filled_in,
                doubt=_doubt(filling, filled_in),
            )
        )
    return Standings(tuple(scores), winners, filling)


def _scorers(
    exposure: Exposure, period: Flags, test: Steps, alpha: float
) -> tuple[dict[Measure, Scorer], Filling | None]:
    clicks, filling = exposure.clicks, None
    scorers: dict[Measure, Scorer] = {"all": Scorer(test, alpha)}
    if exposure.correction == "none":
        return scorers, None
    if unexposed := clicks.steps(~period & exposure.unexposed):
        scorers["unexposed"] = Scorer(unexposed, alpha)
    if selected := clicks.steps(~period & exposure.selected):
        if exposure.correction == "estimated":
            entries = np.bincount(clicks.item[clicks.is_first], minlength=clicks.items)
            filling = fill_in(clicks.steps(period), test, entries, *exposure.panels)
        scorers["corrected"] = Scorer(selected, alpha, filling)
    return scorers, filling


def _learned(lists: Lists, panel: Pairs | None) -> float | None:
    return float(listed(lists, panel.page, panel.target).mean()) if panel else None


def _doubt(filling: Filling | None, filled_in: float | None) -> str:
    if filling and filling.shortfall is None:
        return "too few clicks are unexposed to check how the shown pairs are filled in"
    if filling and filled_in and filled_in > (_LITTLE if filling.is_poor else _MUCH):
        return f"{filled_in:.0%} of its hits are on pairs that pages showed, and are filled in"
    return ""
