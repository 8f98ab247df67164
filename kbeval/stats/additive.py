"""The design of an additive regression: a level for each category, a bent line for a quantity."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from kbeval.stats.arrays import Codes, Floats

# Enough to follow any curve that a log of that size can show.
_MOST_PIECES, _ROWS_A_PIECE = 20, 100


def design(columns: Sequence[NDArray[Any]]) -> sparse.csr_array:
    """Integers are codes, and floats quantities. The first column is constant.

    It is sparse, so that 100,000 categories cost no more than two.
    """
    blocks = [_bent_line(c) if c.dtype.kind == "f" else _indicators(c) for c in columns]
    return sparse.hstack([_indicators(np.zeros(len(columns[0]), np.intp)), *blocks], format="csr")


def freedom_used(columns: sparse.csr_array) -> float:
    """The share of the rows' degrees of freedom that fitting these columns takes."""
    filled = (columns != 0).sum(axis=0)
    alone = int(np.sum(filled == 1))  # such a row is fitted exactly, and has no say
    return float(np.sum(filled > 1) / max(columns.shape[0] - alone, 1))


def _indicators(codes: Codes, heights: Floats | None = None, width: int = 0) -> sparse.csr_array:
    rows = len(codes)
    cells = np.ones(rows) if heights is None else heights
    places = codes.astype(np.int32), np.arange(rows + 1, dtype=np.int32)
    return sparse.csr_array((cells, *places), shape=(rows, width or codes.max() + 1))


def _bent_line(values: Floats) -> sparse.csr_array:
    """Each value is shared between the two knots around it. Missing is a level of its own."""
    missing = np.isnan(values)
    known = values[~missing]
    if not len(known):
        return _indicators(np.zeros(len(values), np.intp))
    pieces = min(max(len(known) // _ROWS_A_PIECE, 2), _MOST_PIECES)
    knots = np.unique(known)
    if len(knots) > pieces + 1:
        # Even shares of the rows would leave one long, ill-fitting piece in each tail.
        shares = (1 - np.cos(np.linspace(0, np.pi, pieces + 1))) / 2
        knots = np.unique(np.quantile(known, shares, method="nearest"))
    place = np.where(missing, len(knots), np.interp(values, knots, np.arange(len(knots))))
    lower, width = place.astype(np.intp), len(knots) + 2
    up: Floats = place - lower
    return _indicators(lower, 1 - up, width) + _indicators(lower + 1, up, width)
