"""The kinds of unit that an unbound column tells apart, and each kind's share of the arms.

Shares differ between kinds where each had a split of its own, and also where the change moves
units from kind to kind, as from no visit to a visit. Only the first biases the comparison.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kbeval.data.answers import Cells
from kbeval.data.field import Field
from kbeval.data.needs import Totals
from kbeval.data.terms import ONE, column, number
from kbeval.model import vocabulary
from kbeval.stats import shares
from kbeval.stats.arrays import Floats, Mask, sums_by
from kbeval.stats.estimates import FEWEST_CLUSTERS, FEWEST_EVENTS
from kbeval.testers.experiments.design import PLAINLY
from kbeval.testers.experiments.matching import codes
from kbeval.testers.experiments.tally import Layout

_MOST_CELLS = 50_000  # of kinds and days; a column with more is an id or an amount
_MOST_VARYING = 0.1  # of the units with several rows; with more, the column is of events
_FAR_APART = 0.15  # a change seldom moves this share of its units to another kind
_ALL_APART = 0.9


class Kinds(NamedTuple):
    values: NDArray[Any]
    control: Floats
    treated: Floats
    unevenness: float  # in standard errors
    are_times: bool

    def extremes(self) -> list[tuple[str, float]]:
        """The kinds whose treated shares are most surely low and high, with those shares."""
        size = self.control + self.treated
        excess = (self.treated - size * self.treated.sum() / size.sum()) / np.sqrt(size)
        return [
            (_shown(self.values[at]), float(self.treated[at] / size[at]))
            for at in (excess.argmin(), excess.argmax())
        ]

    def may_respond(self, split: float | None) -> bool:
        """Whether the change explains the uneven shares better than several splits do."""
        control, treated, size = self.control, self.treated, self.control + self.treated
        large = size >= FEWEST_CLUSTERS
        are_words = self.are_times or not all(map(_is_figure, self.values.tolist()))
        if self._tells_arm() or not (are_words or large.all()):
            return True  # numbers that tail off are counts or amounts
        is_new = bool((large & (control == 0)).any())  # as a use of the new feature is
        whole = control.sum(keepdims=True), treated.sum(keepdims=True)
        signs_of_splits = (
            are_words and not is_new,
            not shares.look_planned(*whole, PLAINLY, split).all(),
            shares.look_planned(control[large], treated[large], PLAINLY, None).all(),
            shares.apart(control, treated) > _FAR_APART and not is_new,
        )
        return sum(map(bool, signs_of_splits)) < 2

    def _tells_arm(self) -> bool:
        """As each arm's own page does."""
        return shares.apart(self.control, self.treated) > _ALL_APART


def totals(layout: Layout, field: Field) -> Totals:
    """What `read` takes. Where rows are totals, it counts what they are totals of."""
    assert layout.arms
    value = column(field).floor_to("day") if field.type == "time" else column(field)
    size = layout.bottom if layout.by_trial or layout.daily else ONE
    place, top = layout.arms.place, layout.top.total()
    sums = {
        side: size.only(place.lowest().equals(at) & place.highest().equals(at))
        for side, arm in zip(("control", "treated"), layout.arms.pair, strict=True)
        for at in [layout.arms.place_of(arm)]
    }
    has_event = number(top.differs(0))
    sums["events"] = (top if layout.by_trial else has_event * size).only(
        sums["control"] + sums["treated"] > 0
    )
    sums["varies"] = number(value.lowest().differs(value.highest()))
    sums["several"] = number(ONE.total() > 1)
    unit = None if layout.crossed else layout.unit
    by = {"kind": value.lowest(), **layout.blocks}
    return Totals(sums, unit=(unit,), by=by, most=_MOST_CELLS, sliced_by=unit)


def read(cells: Cells) -> Kinds | None:
    """None for a column that does not say what a unit is."""
    if not cells.complete or cells.sum("varies") > _MOST_VARYING * cells.sum("several"):
        return None
    cells = cells.part(cells["control"] + cells["treated"] > 0)
    kind, block = codes(cells, "kind"), codes(cells, "entry", "stratum")
    values = cells["kind"][np.unique(kind, return_index=True)[1]]
    control, treated, events = (
        sums_by(kind, cells[name]) for name in ("control", "treated", "events")
    )
    open_ = ~_tell_outcome(events, control + treated)[kind]
    found = shares.unevenness(
        cells["control"][open_], cells["treated"][open_], kind[open_], block[open_]
    )
    return Kinds(values, control, treated, found, values.dtype.kind == "M")


def are_one(cells: Cells) -> bool:
    return len(cells) > 0 and not codes(cells, "kind").any()


def _tell_outcome(events: Floats, size: Floats) -> Mask:
    """Which kinds are steps on the way to it: nobody buys without a visit."""
    due = size / max(size.sum(), 1)
    never, always = ((n == 0) & (due * n.sum() >= FEWEST_EVENTS) for n in (events, size - events))
    either: Mask = never | always
    return either


def _is_figure(value: object) -> bool:
    """A number, a yes or no, or nothing, however the file stores it."""
    word = str(value).strip().casefold()
    if value is None or word in {*vocabulary.ON, *vocabulary.OFF, "", "na", "null"}:
        return True
    try:
        float(word.replace(",", "."))
    except ValueError:
        return False
    return True


def _shown(value: Any) -> str:
    if value is None or value != value:
        return "missing"
    if isinstance(value, np.datetime64):
        return str(value.astype("datetime64[D]"))
    return f"{value:.12g}" if isinstance(value, float) else str(value)
