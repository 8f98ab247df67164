"""Finds the keys that tie events to rows, by the values that two samples share."""

from collections.abc import Sequence
from functools import cached_property, reduce
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kbeval.drafting.columns import Profile, paired
from kbeval.drafting.common import seconds_of
from kbeval.stats.arrays import Floats

_MOST_KEYS = 12  # of each side


class Pair:
    """A column of the rows and one of the events."""

    def __init__(self, ours: Profile, theirs: Profile) -> None:
        self.ours, self.theirs = ours, theirs

    @cached_property
    def codes(self) -> NDArray[np.intp]:
        """For each event, the rows' code for its value; -1 if they lack it, -2 if it is missing."""
        known = self.ours.level_codes
        return np.array([*(known.get(x, -1) for x in self.theirs.level_codes), -2])[
            self.theirs.codes
        ]

    @property
    def overlap(self) -> float:
        """The share of the events' different values that the rows have too."""
        theirs = self.theirs.level_codes.keys()
        return len(theirs & self.ours.level_codes.keys()) / len(theirs)


class Link(NamedTuple):
    pairs: tuple[Pair, ...]
    share: float  # of the events with these keys, those that have a row
    events: int  # how many have a row in the sample


def pairs_of(ours: Sequence[Profile], theirs: Sequence[Profile]) -> list[Pair]:
    """Those with values in common, the closest first."""
    pairs = (Pair(one, other) for one in _ids(ours) for other in _ids(theirs, least=1))
    scored = [(pair.overlap, pair) for pair in pairs]
    return [pair for overlap, pair in sorted(scored, key=lambda each: -each[0]) if overlap]


def link(*pairs: Pair) -> Link:
    rows, events = _cells(pairs)
    keyed = np.all([pair.codes != -2 for pair in pairs], axis=0)
    matched = int(np.isin(events[events >= 0], rows).sum())
    # Each row of the sample stands for several, which other events would match.
    scale = float(pairs[0].ours.sample.weight.mean())
    return Link(pairs, min(1.0, scale * matched / max(int(keyed.sum()), 1)), matched)


def best_link(links: Sequence[Link], listed: Sequence[str] = ()) -> Link | None:
    """Of those that match about as many as any, the list's id, or else the finest."""
    most = max((found.share * bool(found.events) for found in links), default=0)
    fair = [found for found in links if found.events and found.share >= 0.8 * most]

    def merit(found: Link) -> tuple[bool, int, bool, int]:
        first = found.pairs[0]
        is_same = first.ours.name == first.theirs.name
        return first.ours.name in listed, first.ours.distinct, is_same, found.events

    return max(fair, key=merit, default=None)


def delays(found: Link, shown: Profile, happened: Profile) -> Floats:
    """Seconds from the latest row to each event that has a row; -1 where all its rows are later."""
    rows, events = _cells(found.pairs)
    has_row = np.isin(events, rows[rows >= 0]) & (happened.codes >= 0)
    cells = np.concatenate([rows, events[has_row]])
    times = np.concatenate([seconds_of(shown), seconds_of(happened)[has_row]])
    is_event = np.arange(len(cells)) >= len(rows)
    order = np.lexsort((is_event, times, cells))
    cells, times, is_event = cells[order], times[order], is_event[order]
    latest = np.maximum.accumulate(np.where(is_event, 0, np.arange(len(cells))))
    follows = ~is_event[latest] & (cells[latest] == cells)
    waits: Floats = np.where(follows, times - times[latest], -1)[is_event]
    return waits


def span_of(time: Profile) -> float:
    """In seconds."""
    return float(np.nanmax(seconds := seconds_of(time)) - np.nanmin(seconds))


def _ids(columns: Sequence[Profile], least: int = 3) -> list[Profile]:
    labels = (c for c in columns if (c.is_text or c.is_whole) and c.distinct >= least)
    return sorted(labels, key=lambda c: (not c.named_as_id, -c.distinct, c.name))[:_MOST_KEYS]


def _cells(pairs: Sequence[Pair]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """One code for each combination of keys, on the rows and on the events; -1 if any lacks."""
    both = [np.concatenate([pair.ours.codes, np.maximum(pair.codes, -1)]) for pair in pairs]
    cells = np.where(np.min(both, axis=0) < 0, -1, reduce(paired, both, both[0]))
    return cells[: len(pairs[0].ours.codes)], cells[len(pairs[0].ours.codes) :]
