"""Bounds on a search. They count work and not time, so that one input always gives one output."""

from dataclasses import dataclass
from math import inf


class OutOfWork(Exception):
    """Whoever set the bound catches this, and reports what was found as incomplete."""


@dataclass(slots=True)
class Limits:
    work: float = inf  # in steps, each about one simple Python operation
    size: float = inf  # of a set
    weight: float = inf  # of a set; the caller may lower it during a search
    skipped: float = inf  # no set that was passed over for its weight is lighter than this

    def spend(self, steps: float) -> None:
        self.work -= steps
        if self.work < 0:
            raise OutOfWork

    def skip(self, weight: float) -> None:
        self.skipped = min(self.skipped, weight)
