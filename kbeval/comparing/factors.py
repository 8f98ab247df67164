"""Non-negative matrix factorisation by coordinate descent, from an NNDSVD start.

This is scikit-learn's method, written out so that the passes can be moved to a smaller matrix.
"""

import numpy as np
from scipy.sparse.linalg import svds

from kbeval.comparing.pairs import Floats, Matrix, compact

RANK = 10
_MOST_PASSES, _FINISHING_PASSES = 200, 3
_SETTLED = 1e-4  # the relative change in the item factors
_BLOCK = 16_384  # rows whose factors fit in the processor's cache


def item_factors(matrix: Matrix, gram: Matrix | None = None) -> Floats:
    """A row of at most RANK numbers for each column.

    A plain fit spends its time on every session's own factors, and then throws them away. The
    columns' products with each other, `gram`, have the same leading directions in far fewer rows.
    They take the item factors most of the way, and a few passes over the sessions finish them.
    """
    if not matrix.nnz:
        return np.zeros((matrix.shape[1], 1))
    small = compact(matrix if gram is None else gram)
    rows, items = _start(small)
    _descend(small, rows, items, _MOST_PASSES)
    if gram is not None:
        _descend(
            matrix, np.zeros((len(items), matrix.shape[0]), np.float32), items, _FINISHING_PASSES
        )
    return items.T


def _start(matrix: Matrix) -> tuple[Floats, Floats]:
    """Boutsidis and Gallopoulos: the heavier sign of each leading pair of singular vectors."""
    if min(matrix.shape) > 2 * RANK:
        left, values, right = svds(matrix, RANK, tol=1e-3, random_state=0)
    else:
        dense = matrix if isinstance(matrix, np.ndarray) else matrix.toarray()
        left, values, right = np.linalg.svd(dense, full_matrices=False)
    starts = []
    for n in np.argsort(-values)[:RANK]:
        halves = [(np.maximum(s * left[:, n], 0), np.maximum(s * right[n], 0)) for s in (1, -1)]
        row, item = max(halves, key=lambda pair: (pair[0] @ pair[0]) * (pair[1] @ pair[1]))
        balance = np.sqrt((np.linalg.norm(item) + 1e-12) / (np.linalg.norm(row) + 1e-12))
        starts.append((row * np.sqrt(values[n]) * balance, item * np.sqrt(values[n]) / balance))
    rows, items = (np.array(side, np.float32) for side in zip(*starts, strict=True))
    return rows, items


def _descend(matrix: Matrix, rows: Floats, items: Floats, passes: int) -> None:
    """Improves both in place. Each holds one factor a row."""
    for _ in range(passes):
        before = items.copy()
        _improve(rows, matrix @ items.T, items @ items.T)
        _improve(items, matrix.T @ rows.T, rows @ rows.T)
        if np.linalg.norm(items - before) <= _SETTLED * np.linalg.norm(items):
            return


def _improve(factors: Floats, wanted: Floats, overlap: Floats) -> None:
    """Gives each factor in turn its best non-negative values, with the rest held still."""
    weight = np.maximum(np.diag(overlap), 1e-20)[:, None]
    others = (overlap - np.diag(np.diag(overlap))) / weight
    for start in range(0, factors.shape[1], _BLOCK):
        block = factors[:, start : start + _BLOCK]
        alone = np.divide(wanted[start : start + _BLOCK].T, weight, order="C")
        for n in range(len(block)):
            np.maximum(alone[n] - others[n] @ block, 0, out=block[n])
