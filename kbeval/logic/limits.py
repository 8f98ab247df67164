"""Bounds on a search. They count work and not time, so that one input always gives one output."""

from collections.abc import Iterator
from contextlib import contextmanager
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


class Fund:
    """Work that many searches share, so that a hard one can use what the easy ones left."""

    def __init__(self, total: float, most: float) -> None:
        self._left, self._most = total, most

    @contextmanager
    def drawn(self, size: float, least: float) -> Iterator[Limits]:
        """Limits for one search, with `least` work even once the fund is spent."""
        granted = min(self._left, self._most)
        limits = Limits(granted + least, size)
        try:
            yield limits
        finally:
            self._left -= max(0, granted - max(limits.work, 0))
