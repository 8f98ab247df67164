"""The one pass over a log's units, from which every comparison of arms and periods is read."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from kbeval.data.answers import Cells
from kbeval.data.field import Field
from kbeval.data.needs import Need, Totals
from kbeval.data.terms import ONE, Term, column, number
from kbeval.model.text import count
from kbeval.stats.moments import Moments
from kbeval.testers.base.measurement import Unmeasurable
from kbeval.testers.experiments.arms import Arms

# Each unit has these numbers for each slot, under the slot's name as a suffix.
TOP, BOTTOM, ROWS, PRESENT = "top", "bottom", "rows", "present"
BASELINE, KNOWN, CREDITED = "baseline", "known", "credited"
BEFORE, AFTER = "0", "1"

Key = tuple[int, int]  # the first and last arm that a unit was seen in, by their places in order


class Group(NamedTuple):
    moments: Moments
    counts: Mapping[str, float]  # of units with an event, or with a miss, in each slot

    def merged(self, other: "Group") -> "Group":
        counts = {name: found + other.counts[name] for name, found in self.counts.items()}
        return Group(self.moments + other.moments, counts)


class Layout(NamedTuple):
    """What to add up, and for what."""

    unit: Field | None
    noun: str  # what the independent units are
    arms: Arms | None = None
    of: Field | None = None
    per: Field | None = None
    after: Field | None = None
    baseline: Field | None = None
    through: Field | None = None
    shift: float = 0.0  # taken from TOP for each of BOTTOM or ROWS, to keep an offset harmless
    crossed: bool = False  # the arms share their units, and so are slots of one group
    by_trial: bool = False  # each of `per` is a yes/no unit of its own

    @property
    def slots(self) -> dict[str, Term | None]:
        """The parts of a unit's rows that are added up apart; None is all of them."""
        periods: dict[str, Term | None] = {AFTER: None}
        if self.after:
            periods = {BEFORE: column(self.after).equals(0), AFTER: column(self.after).equals(1)}
        if not (self.arms and self.crossed):
            return periods
        arms = filter(None, (self.arms.control, self.arms.treatment))
        return {
            f"{period}_{arm}": self.arms.holds(arm) & inside if inside else self.arms.holds(arm)
            for arm in arms
            for period, inside in periods.items()
        }

    def units(self, sums: Mapping[str, Term], moments: Mapping[str, Term]) -> Totals:
        by = {}
        if self.arms and not self.crossed:
            by = {"first": self.arms.place.lowest(), "last": self.arms.place.highest()}
        return Totals(sums, moments=moments, unit=(self.unit,), by=by)

    def needs(self) -> dict[str, Need]:
        moments, counts = {}, {}
        trials: dict[str, Term] = {}
        for slot, inside in self.slots.items():
            top, size = number(self.of).only(inside).total(), ONE
            if inside:
                moments[ROWS + slot] = size = number(inside).total()
                moments[PRESENT + slot] = number(size > 0)
            if self.per:
                moments[BOTTOM + slot] = size = number(self.per).only(inside).total()
            moments[TOP + slot] = top - size * self.shift if self.shift else top
            counts[f"events{slot}"] = number(top.differs(0))
            counts[f"misses{slot}"] = number(top.differs(size))
            trials |= {TOP + slot: top, BOTTOM + slot: size}
        if self.baseline:
            baseline = number(self.baseline).average()
            moments |= {BASELINE: baseline.or_zero(), KNOWN: number(baseline.known())}
        if self.through:
            credit = number(self.through)
            marks = self.through.type == "flag"  # the credited rows, or else it is their amount
            moments[CREDITED] = (credit * number(self.of) if marks else credit).total()
            counts[CREDITED] = number(moments[CREDITED].differs(0))
        wanted: dict[str, Need] = {"units": self.units(counts, moments)}
        return wanted | {"trials": self.units(trials, {})} if self.by_trial else wanted


def keys_of(cells: Cells) -> list[Key]:
    if "first" not in cells.columns:
        return [(0, 0)] * len(cells)
    return list(zip(cells["first"].tolist(), cells["last"].tolist(), strict=True))


def count_units(layout: Layout, cells: Cells) -> dict[Key, int]:
    """A `unit` must mostly keep to one arm."""
    sizes = dict(zip(keys_of(cells), cells.units.tolist(), strict=True))
    mixed, units = sum(n for (first, last), n in sizes.items() if first < last), sum(sizes.values())
    if layout.unit and mixed > units / 2:
        raise Unmeasurable(
            f"{mixed:,} of {count(units, 'unit')} are in more than one arm, so "
            f"`{layout.unit.label}` is not what was assigned. To compare rows, bind it as `user` "
            "instead of `unit`"
        )
    return sizes


def unit_groups(layout: Layout, cells: Cells) -> dict[Key, Group]:
    return {
        key: Group(cells.moments(i), {name: float(v[i]) for name, v in cells.columns.items()})
        for i, key in enumerate(count_units(layout, cells))
    }


def trial_groups(layout: Layout, cells: Cells) -> dict[Key, Group]:
    return {
        key: _binomial({name: float(v[i]) for name, v in cells.columns.items()}, [*layout.slots])
        for i, key in enumerate(keys_of(cells))
    }


def _binomial(sums: Mapping[str, float], slots: list[str]) -> Group:
    units = round(sum(sums[BOTTOM + slot] for slot in slots))
    parts = [(name, slot) for slot in slots for name in (TOP, BOTTOM, PRESENT)]
    means = np.array([sums[(TOP if name == TOP else BOTTOM) + slot] for name, slot in parts])
    means /= max(units, 1)
    # Within a slot, the product of two of these indicators is the rarer one; across slots, 0.
    together = np.equal.outer(*[[slots.index(slot) for _, slot in parts]] * 2)
    covariances = together * np.minimum.outer(means, means) - np.outer(means, means)
    covariances *= units / max(units - 1, 1)
    counts = {f"events{slot}": sums[TOP + slot] for slot in slots}
    counts |= {f"misses{slot}": sums[BOTTOM + slot] - sums[TOP + slot] for slot in slots}
    return Group(Moments(tuple(map("".join, parts)), units, means, covariances), counts)
