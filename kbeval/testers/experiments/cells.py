"""One arm in one period: the ways to read its level, and the error of a contrast of levels."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from kbeval.model.text import count
from kbeval.stats.arrays import NOISE
from kbeval.stats.estimates import FEWEST_EVENTS, Estimate
from kbeval.stats.moments import Level, Quantity, contrast_of
from kbeval.testers.base.measurement import Unmeasurable
from kbeval.testers.experiments.tally import AFTER, BEFORE, BOTTOM, PRESENT, ROWS, TOP, Group


@dataclass(frozen=True, slots=True)
class Cell:
    name: str  # for a message
    group: Group
    slot: str
    shift: float

    @property
    def units(self) -> int:
        """Those with a row in it."""
        return round(self.sum(PRESENT).value * self.group.moments.units)

    @property
    def rows_per_unit(self) -> float:
        return self.sum(ROWS).value / self.sum(PRESENT).value

    @property
    def has_returners(self) -> bool:
        """Whether some unit has rows both before and after."""
        seen = sum(replace(self, slot=period).units for period in (BEFORE, AFTER))
        return seen > self.group.moments.units

    def sum(self, name: str) -> Quantity:
        """The mean over all units of one of their sums. One that was not needed is 1."""
        moments = self.group.moments
        known = name + self.slot in moments.names
        return moments[name + self.slot] if known else Quantity(1.0)

    def ratio(self) -> Level:
        if self.sum(BOTTOM).value <= 0:
            raise Unmeasurable(f"{self.name} has nothing to divide by")
        return Level(self.sum(TOP) / self.sum(BOTTOM) + self.shift, self.units)

    def per_row(self) -> Level:
        return Level(self.sum(TOP) / self.sum(ROWS) + self.shift, self.units)

    def per_unit(self) -> Level:
        """The total of a unit, where one with no row in this period has 0."""
        return Level(self.sum(TOP) + self.sum(ROWS) * self.shift, self.group.moments.units)

    def per_present_unit(self) -> Level:
        if math.isclose(self.rows_per_unit, 1, rel_tol=NOISE):
            return self.per_row()
        return Level(self.per_unit().mean / self.sum(PRESENT), self.units)


def require_enough(cells: Sequence[Cell], noun: str) -> None:
    """Declines where the spread cannot be estimated, since a zero error would prove anything."""
    for cell in cells:
        if cell.units < 2:
            reason = f"{cell.name} has {count(cell.units, noun)}, and a comparison needs at least 2"
            raise Unmeasurable(reason, too_few=True)
    units, needed = sum(cell.units for cell in cells), FEWEST_EVENTS * len(cells) // 2
    for kind, having in (("events", "an outcome other than 0"), ("misses", "a failure")):
        found = sum(cell.group.counts[kind + cell.slot] for cell in cells)
        if found < min(needed, units):
            reason = f"{count(found, noun)} of {units:,} had {having}, and it takes {needed}"
            raise Unmeasurable(reason, too_few=True)


def estimate(effect: Quantity, levels: Sequence[Level]) -> Estimate:
    found = contrast_of(effect, levels)
    if found is None:
        raise Unmeasurable("the outcome does not vary, so its error cannot be estimated")
    return found
