"""Switchbacks: units that are blocks of time, each following the last."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from kbeval.data.answers import Answers, Cells
from kbeval.data.needs import Totals
from kbeval.data.terms import column
from kbeval.stats.arrays import Codes, Floats, Mask, sums_by
from kbeval.stats.estimates import FEWEST_CLUSTERS
from kbeval.testers.base.measurement import Unmeasurable
from kbeval.testers.experiments.matching import codes
from kbeval.testers.experiments.tally import WHEN, Layout

if TYPE_CHECKING:
    from kbeval.stats.turns import Effects

_MOST = (
    0.6  # of days or blocks, that keep to the usual; under a third do where people arrive freely
)
_MOST_A_DAY = 1_440
_SHORT, _DAILY = 0.3, 0.9  # days: a block of which a day has several, and one that fills a day


class Blocks(NamedTuple):
    """In order of stratum and time."""

    start: Floats  # in days
    stratum: Codes
    arm: Codes  # its place, or -1 for a block with several
    top: Floats
    bottom: Floats
    length: float  # the usual step from one to the next

    @property
    def are_days(self) -> bool:
        return self.length >= _DAILY

    @property
    def slot(self) -> Codes:
        """The hour of the day in which each starts, or for whole days the weekday."""
        if not self.are_days:
            return (np.floor(self.start * 24 + 1e-6) % 24).astype(np.intp)
        return (np.floor(self.start + 1e-6) % 7).astype(np.intp)

    @property
    def follows(self) -> Mask:
        """Whether each but the first comes straight after the one before."""
        found: Mask = (np.diff(self.start) < 1.5 * self.length) & (np.diff(self.stratum) == 0)
        return found

    @property
    def are_unbroken(self) -> bool:
        return bool(self.follows[np.diff(self.stratum) == 0].all())

    def of(self, layout: Layout) -> tuple[Mask, Floats]:
        """Which are in the two arms, and whether each is treated."""
        assert layout.arms
        control, treated = (self.arm == layout.arms.place_of(arm) for arm in layout.arms.pair)
        both = (control | treated) & (self.bottom > 0)
        if both.sum() < FEWEST_CLUSTERS / 2 or not (control[both].any() and treated[both].any()):
            raise Unmeasurable("too few blocks keep to one of the two arms", too_few=True)
        return both, treated * 1.0

    def effects(self, layout: Layout) -> Effects:
        from kbeval.stats.turns import effects  # SciPy, which other logs are spared

        both, arm = self.of(layout)
        previous = np.r_[arm.mean(), np.where(self.follows, arm[:-1], arm.mean())]
        period = 1 if self.length < _SHORT else 7 * math.ceil(self.length - 0.1)
        when = ((self.start - np.floor(self.start.min())) // period).astype(np.intp)
        held = [own[both] for own in (self.stratum, when, self.slot)]
        values = self.top[both] / self.bottom[both]
        return effects(values, self.bottom[both], arm[both], previous[both], held)


def follow_up(layout: Layout, got: Answers) -> dict[str, Totals]:
    """A cell for each unit, if they may be blocks. Other logs are spared the query."""
    if not (layout.totals and layout.by_entry and layout.time and layout.arms):
        return {}
    if not _come_regularly(layout, got["units"]):
        return {}
    top, size, _ = layout.outcome()
    top = top if layout.cap is None else layout.capped(top, size)[0]
    days, need = column(layout.time).days(), layout.units({"top": top, "bottom": size}, {})
    by = {name: key for name, key in need.by.items() if name != "entry"}
    return {
        "blocks": need._replace(highs={"end": days.highest()}, by=by | {"start": days.lowest()})
    }


def read(got: Answers) -> Blocks | None:
    """None unless the whole log's units follow each other at even steps."""
    if "blocks" not in got or (length := _length((got.whole or got)["blocks"])) is None:
        return None
    cells, stratum = _in_order(got["blocks"])
    arm = np.where(cells["first"] == cells["last"], cells["first"], -1)
    return Blocks(cells["start"], stratum, arm, cells["top"], cells["bottom"], length)


def _come_regularly(layout: Layout, cells: Cells) -> bool:
    """Whether about as many units start on every day, and are soon over."""
    if len(cells) < 3 or not cells.complete:
        return False
    each = sums_by(codes(cells, "entry", "stratum"), cells.units)
    usual = float(np.median(each))
    if usual == 1:
        return bool((each == 1).mean() >= _MOST)
    moments = cells.strata(np.arange(len(cells)))
    entry = cells["entry"].astype("datetime64[D]").astype(float) - layout.midpoint
    into_day = np.average(moments.means[:, moments.names.index(WHEN)] - entry, weights=cells.units)
    whole_days = np.abs(each - usual) <= math.sqrt(usual) / 4
    is_regular = whole_days.sum() >= max(_MOST * (len(each) - 2), 2)  # the ends may be cut
    return bool(usual <= _MOST_A_DAY and 1e-6 < into_day < 1 and is_regular)


def _in_order(cells: Cells) -> tuple[Cells, Codes]:
    cells = cells.part(~np.isnan(cells["start"]))
    stratum = codes(cells, "stratum")
    order = np.lexsort((cells["start"], stratum))
    return cells.part(order), stratum[order]


def _length(cells: Cells) -> float | None:
    if not cells.complete or len(cells) < FEWEST_CLUSTERS / 2 or cells.units.max() > 1:
        return None
    cells, stratum = _in_order(cells)
    if not (same := np.diff(stratum) == 0).any():
        return None
    steps, apart = np.diff(cells["start"])[same], (cells["start"][1:] >= cells["end"][:-1])[same]
    length = float(np.median(steps))
    is_even = (apart & (np.abs(steps - length) < length / 3)).mean() >= _MOST
    return length if is_even else None
