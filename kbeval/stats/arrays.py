"""Array types, and the groupings of rows that estimators share."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Codes = NDArray[np.intp]
Mask = NDArray[np.bool_]

# A difference this much smaller than the numbers that it came from is rounding error.
NOISE = 1e-12


@dataclass(frozen=True)
class Runs:
    """Rows that lie in runs of neighbours, such as the rows of each list."""

    run: Codes  # each row's, from 0

    def __len__(self) -> int:
        return len(self.run)

    @cached_property
    def starts(self) -> Codes:
        return np.flatnonzero(np.diff(self.run, prepend=-1))

    @cached_property
    def sizes(self) -> Codes:
        return np.diff(self.starts, append=len(self))

    def sums(self, values: NDArray[Any]) -> NDArray[Any]:
        return np.add.reduceat(values, self.starts, axis=0)

    def spread(self, by_run: NDArray[Any]) -> NDArray[Any]:
        """Each run's value on all its rows."""
        return np.repeat(by_run, self.sizes, axis=0)

    def centred(self, values: Floats) -> Floats:
        """Less the run's mean."""
        centred: Floats = values - self.spread((self.sums(values).T / self.sizes).T)
        return centred


def dense(codes: Codes) -> Codes:
    """The same grouping, numbered from 0 with no gaps."""
    if codes.max(initial=0) > 8 * len(codes):  # a table of that many counts is slower than a sort
        return np.unique(codes, return_inverse=True)[1]
    renumbered: Codes = (np.cumsum(np.bincount(codes) > 0) - 1)[codes]
    return renumbered


def mid_ranks(values: NDArray[Any], weight: Floats) -> Floats:
    """The share of the weight below each value, counting half of its ties. NaN stays NaN."""
    known = ~np.isnan(values)
    tie = np.unique(values[known], return_inverse=True)[1]
    mass = np.bincount(tie, weight[known])
    ranks = np.full(len(values), np.nan)
    ranks[known] = ((np.cumsum(mass) - mass / 2) / mass.sum())[tie]
    return ranks


def sums_by(codes: Codes, values: NDArray[Any]) -> Floats:
    return np.bincount(codes, values).astype(float)
