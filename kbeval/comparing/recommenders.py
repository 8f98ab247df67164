"""The seven recommenders of Chen et al. Each turns training clicks into a list for every page."""

import warnings
from collections.abc import Callable, Iterator
from itertools import pairwise

import numpy as np
from scipy import sparse

from kbeval.comparing.clicks import Training
from kbeval.comparing.pairs import (
    EMPTY,
    Floats,
    Ints,
    Lists,
    Matrix,
    best_of_rows,
    place_in_run,
    without_own,
)

Recommender = Callable[[Training, int], Lists]  # the number is the length of a list

RANK = 10  # of NMF; the paper gives none, and this one reproduces its tables
_BLOCK_ENTRIES = 4_000_000  # similarities held at once, which bounds memory


def category_top(training: Training, top: int) -> Lists:
    assert training.category is not None
    return _most_popular(training.popularity, training.category, top)


def total_top(training: Training, top: int) -> Lists:
    return _most_popular(training.popularity, np.zeros_like(training.popularity), top)


def markov_chain(training: Training, top: int) -> Lists:
    return best_of_rows(training.steps.counts, top)


def icf_u2i(training: Training, top: int) -> Lists:
    return nearest_columns(training.views, top)


def icf_i2i(training: Training, top: int) -> Lists:
    return nearest_columns(training.neighbours, top)


def nmf_u2i(training: Training, top: int) -> Lists:
    return nearest_vectors(item_factors(training.views), top)


def nmf_i2i(training: Training, top: int) -> Lists:
    return nearest_vectors(item_factors(training.neighbours), top)


RECOMMENDERS: dict[str, Recommender] = {
    "CategoryTP": category_top,
    "TotalTP": total_top,
    "MC": markov_chain,
    "ICF-U2I": icf_u2i,
    "ICF-I2I": icf_i2i,
    "NMF-U2I": nmf_u2i,
    "NMF-I2I": nmf_i2i,
}


def _most_popular(popularity: Ints, group: Ints, top: int) -> Lists:
    order = np.lexsort((-popularity, group))
    slots = place_in_run(group[order])
    wanted = (slots <= top) & (popularity[order] > 0)  # one spare, for the leaders' own pages
    leaders = np.full((group.max() + 1, top + 1), EMPTY, np.int32)
    leaders[group[order[wanted]], slots[wanted]] = order[wanted]
    return without_own(leaders[group])


def nearest_columns(matrix: Matrix, top: int) -> Lists:
    """By cosine. A row's own length does not change its order, so only targets are scaled."""
    length = np.sqrt(np.bincount(matrix.indices, matrix.data**2, matrix.shape[1]))
    lists = []
    for first, block in _products(matrix):
        block.data = block.data / length[block.indices]
        lists.append(best_of_rows(block, top, first))
    return np.vstack(lists)


def _products(matrix: Matrix) -> Iterator[tuple[int, Matrix]]:
    """Of each column with all the others, a block at a time: all at once may not fit in memory."""
    items, columns = matrix.shape[1], matrix.T.tocsr()
    reach = np.minimum(columns.astype(np.bool_) @ np.diff(matrix.indptr).astype(np.int64), items)
    cuts = np.flatnonzero(np.diff(np.cumsum(reach) // _BLOCK_ENTRIES)) + 1
    if not _is_sparse(matrix):
        columns, matrix = columns.toarray(), matrix.toarray()
    for first, last in pairwise([0, *cuts, items]):
        yield first, sparse.csr_array(columns[first:last] @ matrix)


def _is_sparse(matrix: Matrix) -> bool:
    """A plain array multiplies faster from a tenth filled, but one of sessions may not fit."""
    rows, items = matrix.shape
    return bool(rows > items or 10 * matrix.nnz < rows * items)


def item_factors(matrix: Matrix) -> Floats:
    """A row of at most RANK non-negative numbers for each column."""
    from sklearn.decomposition import NMF
    from sklearn.exceptions import ConvergenceWarning

    items = matrix.shape[1]
    if not matrix.nnz:
        return np.zeros((items, 1))
    # NNDSVD divides by zero past the matrix's own rank. A random projection keeps that, up to RANK.
    rank = np.linalg.matrix_rank(matrix @ np.random.default_rng(0).normal(size=(items, RANK)))
    model = NMF(int(rank), init="nndsvd", random_state=0)
    with warnings.catch_warnings(), np.errstate(invalid="ignore"):  # from an exact fit's error
        warnings.simplefilter("ignore", ConvergenceWarning)  # the fit is scored as it stands
        model.fit(matrix if _is_sparse(matrix) else matrix.toarray())
    factors: Floats = model.components_.T * (matrix.sum(axis=0) > 0)[:, None]
    return factors


def nearest_vectors(vectors: Floats, top: int) -> Lists:
    """By cosine, which orders unit vectors as their distance does."""
    from scipy.spatial import KDTree

    length = np.linalg.norm(vectors, axis=1)
    known = np.flatnonzero(length)
    lists = np.full((len(vectors), top + 1), EMPTY, np.int32)
    if len(known):
        unit = vectors[known] / length[known, None]
        _, found = KDTree(unit).query(unit, k=top + 1)
        lists[known] = np.append(known, EMPTY)[found]  # the tree pads with an index past its end
    return without_own(lists)
