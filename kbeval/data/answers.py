"""What the planner gives back to a tester."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kbeval.data.field import Field
from kbeval.data.sample import Sample
from kbeval.data.terms import Term
from kbeval.stats.arrays import Floats, Runs
from kbeval.stats.moments import Moments, Strata


class Cells:
    """The answer to `Totals`: arrays with one entry for each cell that has units, in key order."""

    def __init__(
        self,
        columns: Mapping[str, NDArray[Any]],
        units: NDArray[Any],
        names: tuple[str, ...],
        means: Floats,
        covariances: Floats,
        complete: bool,
    ) -> None:
        self.columns, self._names = columns, names
        self._means, self._covariances = means, covariances
        self.units = units
        self.complete = complete  # False where there were too many cells

    def __len__(self) -> int:
        return len(self.units)

    def __getitem__(self, name: str) -> NDArray[Any]:
        """A key, sum, low or high. Missing is NaN, NaT or None."""
        return self.columns[name]

    def sum(self, name: str) -> float:
        return float(np.nansum(self.columns[name]))

    def moments(self, cell: int = 0) -> Moments:
        units = int(self.units[cell])
        return Moments(self._names, units, self._means[cell], self._covariances[cell])

    def strata(self, cells: NDArray[Any]) -> Strata:
        return Strata(self._names, self.units[cells], self._means[cells], self._covariances[cells])

    def part(self, cells: slice | NDArray[Any]) -> Cells:
        columns = {name: values[cells] for name, values in self.columns.items()}
        moments = self._names, self._means[cells], self._covariances[cells]
        return Cells(columns, self.units[cells], *moments, self.complete)


@dataclass(frozen=True)
class Batch(Runs):
    """Whole lists of one group, each a run of rows with its lowest position first."""

    label: str  # their value of `by`
    numbers: Mapping[Field | Term, Floats]  # NaN where missing
    draws: Mapping[Field, Floats]  # for each id, a number in [0, 1) that every engine agrees on
    derived: dict[Hashable, Any] = field(default_factory=dict)


# The answer to a `Sweep`: its totals by name, for each value of `by`, or for "" with none.
# It is empty where `by` has too many values.
Swept = dict[str, dict[Any, Any]]


class Census(NamedTuple):
    """How many rows of the log, or of one group, a condition has."""

    rows: int
    left_out: Mapping[str, int]  # why -> how many; a condition's own filter is no loss
    filtered: bool = False  # whether it has such a filter
    notes: Sequence[str] = ()


class Answers(dict[str, Any]):
    """One tester's needs, answered for the whole log or for one group."""

    census: Census
    whole: Answers | None = None  # for a group: the totals of the whole log

    def release_samples(self) -> None:
        """They are large, and what was derived from one refers back to it."""
        for name in [name for name, found in self.items() if isinstance(found, Sample)]:
            self.pop(name).derived.clear()
