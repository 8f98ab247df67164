"""How far a mean could move through large values that a sample happens to lack."""

import math
from dataclasses import replace
from typing import NamedTuple

from kbeval.stats.arrays import Floats
from kbeval.stats.estimates import Estimate

# One sample in twenty has no unit from the top 3/n of the population.
_UNSEEN = 3
# Fitted so that 95% intervals hold the mean of lognormal and Pareto samples; see docs/testers.md.
_BEYOND = 40
_ERRORS = 1.96  # those reaches are for an interval of this many errors, and scale with it


class Tail(NamedTuple):
    """The units on one side of the mean, by how far each pulls it that way."""

    units: float
    total: float
    squares: float
    furthest: float

    @classmethod
    def of(cls, pulls: Floats) -> "Tail":
        own = pulls[pulls > 0]
        return cls(len(own), float(own.sum()), float(own @ own), float(own.max(initial=0)))

    @property
    def beyond(self) -> float:
        """The pull of values past the furthest: none in a tail as light as an exponential."""
        if not self.total > 0:
            return 0.0
        # Twice the shape of a generalised Pareto distribution, by its moments.
        heaviness = 1 - 1 / max(self.squares * self.units / self.total**2 - 1, 1)
        return _BEYOND * heaviness * self.furthest * math.sqrt(self.furthest / self.total)


def with_unseen(found: Estimate, upper: Tail, lower: Tail) -> Estimate:
    """Stretched towards each long tail. A sample that missed one understates its error too."""
    lean = _UNSEEN * (upper.furthest - lower.furthest)
    up, down = (
        1 + (max(side, 0) + tail.beyond) / (_ERRORS * found.error)
        for side, tail in ((lean, upper), (-lean, lower))
    )

    def back(value: float) -> float:
        return found.value + (value - found.value) * (up if value > found.value else down)

    return replace(found, back=back)
