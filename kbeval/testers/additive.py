"""Additive regression: a level for each category, and a bent line for each quantity."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import lsmr

from kbeval.testers.attributes import Attribute
from kbeval.testers.sampling import Codes, Floats, Mask

_MOST_PIECES = 20
_ROWS_A_PIECE = 100
_TOLERANCE = 1e-7
_MOST_STEPS = 1_000


def design(
    attributes: Sequence[Attribute], rows: Mask, groups: Sequence[Codes] = ()
) -> sparse.csr_array:
    """Sparse, so that 100,000 categories cost no more than two. The first column is constant."""
    blocks = [_indicators(codes) for codes in (np.zeros(rows.sum(), np.intp), *groups)]
    for attribute in attributes:
        values = attribute.values[rows]
        blocks.append(_indicators(values) if attribute.levels else _bent_line(values))
    return sparse.hstack(blocks, format="csr")


def coefficients(
    columns: sparse.csr_array, target: Floats, weight: Floats, ridge: float = 0
) -> Floats:
    """Weighted least squares. Any solution will do where columns repeat each other."""
    root = np.sqrt(weight)
    size = np.sqrt(columns.power(2).T @ weight + ridge)
    scale = np.divide(1, size, out=np.zeros_like(size), where=size > 0)
    scaled = sparse.diags_array(root) @ columns @ sparse.diags_array(scale)
    wanted = root * target
    if ridge:
        scaled = sparse.vstack([scaled, sparse.diags_array(scale * ridge**0.5)], format="csr")
        wanted = np.r_[wanted, np.zeros(len(scale))]
    found = lsmr(scaled, wanted, atol=_TOLERANCE, btol=_TOLERANCE, maxiter=_MOST_STEPS)[0]
    unscaled: Floats = found * scale
    return unscaled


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
