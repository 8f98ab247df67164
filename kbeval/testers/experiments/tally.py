"""The one pass over a log's units, from which every comparison of arms and periods is read."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from kbeval.data.answers import Cells
from kbeval.data.field import Field
from kbeval.data.needs import Need, Totals
from kbeval.data.terms import ONE, Term, column, number
from kbeval.model.text import count
from kbeval.stats.arrays import Codes
from kbeval.stats.moments import Moments, Strata
from kbeval.testers.base.measurement import Unmeasurable
from kbeval.testers.experiments.arms import Arms

# Each unit has these numbers for each slot, under the slot's name as a suffix.
TOP, BOTTOM, ROWS, PRESENT = "top", "bottom", "rows", "present"
BASELINE, KNOWN, CREDITED, WHEN = "baseline", "known", "credited", "when"
SQUARES, CAPPED, COVARIATE = "squares", "capped", "covariate"
HIGHEST, LOWEST = "highest", "lowest"  # of TOP after the change, among the units
BEFORE, AFTER = "0", "1"
_MOST_FREE, _MOST_REFUNDED = 0.1, 0.5
_ROUNDED = 0.01  # how far off an exported variance may be

Key = tuple[int, int]  # the first and last arm that a unit was seen in, by their places in order


def shows_idle(zeros: float, among: float, is_flag: bool, debits: bool) -> bool:
    """Whether outcomes of 0 are too many to be free or refunded orders."""
    return zeros > (0 if is_flag else among * (_MOST_REFUNDED if debits else _MOST_FREE))


class Group(NamedTuple):
    moments: Moments
    counts: Mapping[str, float]  # of units with an event, or with a miss, in each slot

    def merged(self, other: "Group") -> "Group":
        counts = {name: found + other.counts[name] for name, found in self.counts.items()}
        return Group(self.moments + other.moments, counts)


class Layout(NamedTuple):
    """What a row means, what to add up, and for what."""

    unit: Field | None  # what errors are clustered by
    noun: str  # what the independent units are
    totals: bool  # the unit was named, so its rows are added up. Otherwise rows are compared
    after: Field | None = None
    time: Field | None = None
    crossed: bool = False  # the arms share their units, and so are slots of one group
    arms: Arms | None = None
    of: Field | None = None
    per: Field | None = None
    baseline: Field | None = None
    through: Field | None = None
    strata: Field | None = None  # each of its values had a split of its own
    top: Term = ONE  # a row's outcome
    bottom: Term = ONE  # and what that is per
    shift: float = 0.0  # taken from TOP for each of BOTTOM or ROWS, to keep an offset harmless
    midpoint: float = 0.0  # of the rows' times, in days
    by_trial: bool = False  # each of `per` is a unit of its own, with a yes or a no
    squares: Term | None = None  # or else with an amount: the sum of their squares about `shift`
    one_look: bool = False  # each arm's summary is one row, or the last of running ones
    cap: float | None = None  # on a unit's outcome after the change, for each of what it is per
    covariates: tuple[Term, ...] = ()  # numbers of the unit
    repeated: bool = False  # the outcome is the unit's, and stands on each of its rows
    daily: bool = False  # the rows are totals of periods, not units
    split: float | None = None  # the control's planned share
    active_only: bool = False  # units with no row had an outcome of 0
    debits: bool = False  # some rows are negative, so a unit's may cancel out
    may_carry_over: bool = True  # from one day or block of time into the next

    def shows_idle(self, zeros: float, among: float) -> bool:
        return shows_idle(zeros, among, bool(self.of and self.of.type == "flag"), self.debits)

    @property
    def offset(self) -> float:
        """What a level's moments lack."""
        return 0 if self.by_trial and not self.squares else self.shift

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

    @property
    def by_entry(self) -> bool:
        """Whether units are told apart by the day on which they were first seen."""
        return bool(self.time and self.arms and not (self.after or self.crossed))

    @property
    def blocks(self) -> dict[str, Term]:
        """The keys within which the arms may be compared."""
        by = {"stratum": column(self.strata).lowest()} if self.strata else {}
        if self.time and self.by_entry:
            by["entry"] = column(self.time).lowest().floor_to("day")
        return by

    def units(self, sums: Mapping[str, Term], moments: Mapping[str, Term]) -> Totals:
        by = {}
        if self.arms and not self.crossed:
            by = {"first": self.arms.place.lowest(), "last": self.arms.place.highest()}
        return Totals(sums, moments=moments, unit=(self.unit,), by=by | self.blocks)

    def outcome(self, inside: Term | None = None) -> tuple[Term, Term, Term]:
        """A unit's total in a slot, what that is per, and its rows."""
        rows = number(inside).total() if inside or (self.unit and not self.totals) else ONE
        top, bottom = (term.only(inside).total() for term in (self.top, self.bottom))
        if self.repeated:
            top, bottom = ((term / number(inside).total()).or_zero() for term in (top, bottom))
            rows = number(rows > 0)
        return top, bottom if self.per else rows, rows

    def capped(self, top: Term, size: Term) -> tuple[Term, Term]:
        """The total, and whether the cap lowers it."""
        assert self.cap is not None
        most = (size if self.per or not self.totals else ONE) * self.cap
        return top.only(~(over := top > most)) + most.only(over), number(over)

    def needs(self) -> dict[str, Need]:
        moments, counts = {}, {}
        trials: dict[str, Term] = {}
        for slot, inside in self.slots.items():
            top, size, rows = self.outcome(inside)
            if self.cap is not None and slot.startswith(AFTER):
                top, counts[CAPPED + slot] = self.capped(top, size)
            if inside or (self.unit and not self.totals):
                moments[ROWS + slot] = rows
            if inside:
                moments[PRESENT + slot] = number(rows > 0)
            if self.per:
                moments[BOTTOM + slot] = size
            if self.squares:
                trials[SQUARES + slot] = self.squares.only(inside)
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
            moments[CREDITED] = (credit * self.top if marks else credit).total()
            counts[CREDITED] = number(moments[CREDITED].differs(0))
        if self.time and self.by_entry:
            moments[WHEN] = (column(self.time).days().average() - self.midpoint).or_zero()
        moments |= {f"{COVARIATE} {place}": term for place, term in enumerate(self.covariates)}
        units = self.units(counts, moments)
        if (after := moments.get(TOP + AFTER)) and self.of and self.of.type != "flag":
            units = units._replace(lows={LOWEST: after}, highs={HIGHEST: after})
        wanted: dict[str, Need] = {"units": units}
        return wanted | {"trials": self.units(trials, {})} if self.by_trial else wanted


def by_arms(cells: Cells) -> dict[Key, Codes]:
    """The cells of the units that were seen in each span of arms."""
    if "first" not in cells.columns:
        return {(0, 0): np.arange(len(cells))}
    keys = zip(cells["first"].tolist(), cells["last"].tolist(), strict=True)
    return {
        (first, last): np.flatnonzero((cells["first"] == first) & (cells["last"] == last))
        for first, last in dict.fromkeys(keys)
    }


def count_units(layout: Layout, cells: Cells) -> dict[Key, int]:
    """A `unit` must mostly keep to one arm."""
    sizes = {key: int(cells.units[own].sum()) for key, own in by_arms(cells).items()}
    mixed, units = sum(n for (first, last), n in sizes.items() if first < last), sum(sizes.values())
    if layout.unit and mixed > units / 2:
        raise Unmeasurable(
            f"{mixed:,} of {count(units, 'unit')} are in more than one arm, so "
            f"`{layout.unit.label}` is not what was assigned. To compare rows, bind it as `user` "
            "instead of `unit`"
        )
    return sizes


def unit_groups(layout: Layout, cells: Cells) -> dict[Key, Group]:
    count_units(layout, cells)
    return {
        key: Group(cells.strata(own).pooled(), _sums(cells, own))
        for key, own in by_arms(cells).items()
    }


def trial_groups(layout: Layout, cells: Cells) -> dict[Key, Group]:
    return {key: _of_trials(_sums(cells, own), layout) for key, own in by_arms(cells).items()}


def trial_strata(layout: Layout, cells: Cells) -> Strata:
    each = (_of_trials(_sums(cells, own), layout) for own in np.arange(len(cells))[:, None])
    return Strata.of([group.moments for group in each])


def _sums(cells: Cells, own: Codes) -> dict[str, float]:
    names = cells.columns.keys() - {"entry", "stratum", LOWEST, HIGHEST}
    return {name: float(cells[name][own].sum()) for name in names}


def _of_trials(sums: Mapping[str, float], layout: Layout) -> Group:
    """As if each trial had a row: its outcome, and a 1 twice over, in the slot that it is in."""
    slots, shift = [*layout.slots], layout.offset
    units = round(sum(sums[BOTTOM + slot] for slot in slots))
    means, products = np.zeros(3 * len(slots)), np.zeros((3 * len(slots),) * 2)
    counts = {}
    for place, slot in enumerate(slots):
        own, size, events = slice(3 * place, 3 * place + 3), sums[BOTTOM + slot], sums[TOP + slot]
        top = events - shift * size
        squares = sums.get(SQUARES + slot, top)
        means[own] = top, size, size
        products[own, own] = (squares, top, top), means[own], means[own]
        # Only a yes or a no is its own square.
        is_flag = math.isclose(squares + shift * (top + events), events, rel_tol=_ROUNDED)
        counts[f"events{slot}"] = events if is_flag else size
        counts[f"misses{slot}"] = size - events if is_flag else size
    means, products = means / max(units, 1), products / max(units, 1)
    covariances = (products - np.outer(means, means)) * units / max(units - 1, 1)
    names = tuple(name + slot for slot in slots for name in (TOP, BOTTOM, PRESENT))
    return Group(Moments(names, units, means, covariances), counts)
