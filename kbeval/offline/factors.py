"""Non-negative item factors, found on a sample of the rows and finished on all of them."""

import warnings
from typing import Any

import numpy as np

from kbeval.offline.pairs import Floats, Matrix

RANK = 10
_SAMPLE_ROWS = 40_000
_SAMPLE_ROWS_AN_ITEM = 20
_FULL_PASSES = 12


def item_factors(matrix: Matrix) -> Floats:
    """A row of at most RANK numbers for each column.

    Nearly all of a plain fit goes on updating every session's own factors, hundreds of times,
    and those are thrown away. A sample takes the item factors most of the way.
    """
    rows, items = matrix.shape
    if not matrix.nnz:
        return np.zeros((items, 1))
    stride = rows // max(_SAMPLE_ROWS, _SAMPLE_ROWS_AN_ITEM * items)
    sample = matrix[::stride] if stride > 1 else matrix
    rank = min(RANK, *sample.shape)
    _, factors = _factorise(sample, n_components=rank, init="nndsvd")
    if stride > 1:
        sessions, _ = _factorise(matrix, H=factors, update_H=False, max_iter=2)
        _, factors = _factorise(matrix, W=sessions, H=factors, init="custom", max_iter=_FULL_PASSES)
    return factors.T


def _factorise(matrix: Matrix, **options: Any) -> tuple[Floats, Floats]:
    from sklearn.decomposition import non_negative_factorization
    from sklearn.exceptions import ConvergenceWarning

    # Lists settle long before the loss does, and a factor that the data do not need divides by 0.
    quiet = warnings.catch_warnings(action="ignore", category=ConvergenceWarning)
    with quiet, np.errstate(invalid="ignore", divide="ignore"):
        left, right, _ = non_negative_factorization(matrix, random_state=0, **options)
    return np.nan_to_num(left, copy=False), np.nan_to_num(right, copy=False)
