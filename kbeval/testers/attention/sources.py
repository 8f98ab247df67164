"""Each source's curves, from its totals."""

import math
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from kbeval.data.answers import Answers, Swept
from kbeval.model.text import count
from kbeval.stats.arrays import Floats
from kbeval.stats.attention import Curve, steepness, with_error
from kbeval.stats.estimates import FEWEST_CLUSTERS, Estimate
from kbeval.testers.attention import swaps, ties
from kbeval.testers.attention.arguments import Attentive
from kbeval.testers.attention.shown import BUCKETS
from kbeval.testers.attention.slots import Slots
from kbeval.testers.attention.supplied import supplied_curve
from kbeval.testers.attention.unfair import why_unfair
from kbeval.testers.base.measurement import Unmeasurable

Curves = Mapping[str, Curve]  # by surface

NAMES = {
    "curve": "your own curve",
    "ties": "near ties in the score",
    "slice": "the shuffled slice",
    "repeats": "items that a query shows in several slots",
}
ASSUMES = {
    "curve": "it is right",
    "ties": "neighbours with almost the same score are in an order as good as random",
    "slice": "chance chose the slice and its order, and it holds the same kind of items",
    "repeats": "an item's moves between slots have nothing to do with its appeal at the time",
}
_FEWEST_CASES = 100  # with fewer, the curve would be mostly what it leans on


def surfaces(tester: Attentive, got: Answers) -> dict[str, Slots]:
    """Those that these rows have, with more than one slot."""
    return {
        n: slots for n, slots in tester.listing.surfaces if n in got["lists"] and len(slots) > 1
    }


def curves_from(source: str, tester: Attentive, got: Answers) -> Curves:
    laid_out = surfaces(tester, got)
    if source == "curve":
        return {n: supplied_curve(tester.attention or "", n, s) for n, s in laid_out.items()}
    totals = got[source]
    if source == "ties":
        require_one_showing(total(totals, "clashes"), total(totals, "pairs"))
        if tester.ties_are_chance != "true" and (unfair := why_unfair(totals)):
            remedy = unfair[1].rstrip(".")
            raise Unmeasurable(f"near ties in the score can't be trusted. {remedy}")
        if not total(totals, "scaled"):
            raise Unmeasurable("near ties take lists with three rows or more in the score's order")
        wins = [totals[name]["by_list"] for name in laid_out]
        _require_cases(wins, source)
        return {
            name: ties.curve_from_ties(
                totals[name], slots, observed_power(got["lists"][name], slots)
            )
            for name, slots in laid_out.items()
        }
    ways = ["by_list"] if source == "slice" else ["by_pair", "by_query"]
    _require_cases([swaps.wins_of(totals[n][ways[0]], s) for n, s in laid_out.items()], source)
    return {
        name: swaps.curve_from_swaps([totals[name][w] for w in ways], slots, source == "slice")
        for name, slots in laid_out.items()
    }


def usable(tester: Attentive, got: Answers, sources: Iterable[str]) -> dict[str, Curves]:
    found = {}
    for source in sources:
        with suppress(Unmeasurable):
            found[source] = curves_from(source, tester, got)
    return found


def _require_cases(wins: list[Floats], source: str) -> None:
    cases = sum((own.reshape(BUCKETS, -1).sum(axis=1) for own in wins), np.zeros(BUCKETS))
    if cases.sum() < _FEWEST_CASES or np.count_nonzero(cases) < FEWEST_CLUSTERS:
        reason = f"too few outcomes, from too few users, to read attention from {NAMES[source]}"
        raise Unmeasurable(reason, too_few=bool(cases.any()))


def observed_logs(lists: Mapping[str, Any]) -> Floats:
    """The outcome's own curve. A slot with no events counts as having half of one."""
    rows = lists["rows"]
    reached = np.maximum.accumulate(np.arange(len(rows)) * (rows > 0))
    rates = ((lists["events"] + 0.5) / (rows + 0.5))[reached]
    logs: Floats = np.log(rates / rates[0])
    return logs


def observed_power(lists: Mapping[str, Any], slots: Slots) -> float:
    return float(observed_logs(lists) @ steepness(slots.depths, lists["events"]))


def powers(curves: Curves, tester: Attentive, got: Answers) -> dict[str, Estimate]:
    """The power of the slot by which each curve falls."""
    found = {}
    for name, slots in surfaces(tester, got).items():
        direction = steepness(slots.depths, got["lists"][name]["events"])
        value = float(direction @ curves[name].logs)
        found[name] = with_error(value, np.zeros(BUCKETS), [(curves[name], direction)], BUCKETS)
    return found


def total(swept: Swept, name: str) -> Any:
    """Over all surfaces."""
    return sum(own[name] for own in swept.values())


def require_lists(got: Answers) -> None:
    lists = got["lists"]
    if (taken := total(lists, "lists_taken")) < FEWEST_CLUSTERS:
        found = f"{count(taken, 'ranked list')} with an outcome"
        raise Unmeasurable(f"it has {found}, and takes at least {FEWEST_CLUSTERS}", too_few=True)
    rows = math.fsum(own["rows"].sum() for own in lists.values())
    if sum(own["events"].sum() for own in lists.values()) == rows:
        raise Unmeasurable("every row has an outcome; it takes those that were passed over too")
    require_one_showing(total(lists, "crowded"), rows)


def require_one_showing(crowded: int, slots: float) -> None:
    if crowded > 0.01 * slots:
        raise Unmeasurable(
            "many rows share one slot of a list; the id must name one showing, and positions must "
            "run on through its pages"
        )
