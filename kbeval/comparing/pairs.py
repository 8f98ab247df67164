"""Items are codes from 0. Pairs of them are held as sparse matrices, and lists as arrays."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Ints = NDArray[np.signedinteger[Any]]
Floats = NDArray[np.floating[Any]]
Flags = NDArray[np.bool_]
Matrix = Any  # a SciPy CSR array
Lists = Ints  # a row for each item's page, best first
EMPTY = -1  # a slot with nothing in it


def tally(rows: Ints, columns: Ints, shape: tuple[int, int]) -> Matrix:
    """How often each pair occurs."""
    return sparse.csr_array((np.ones(len(rows), np.float32), (rows, columns)), shape=shape)


def cells(matrix: Matrix, rows: Ints, columns: Ints) -> NDArray[Any]:
    """What a matrix holds for each pair."""
    return np.asarray(matrix[rows, columns]) if len(rows) else np.zeros(0, matrix.dtype)


def row_of_each(matrix: Matrix) -> Ints:
    """The row of each stored entry."""
    return np.repeat(np.arange(matrix.shape[0], dtype=np.int32), np.diff(matrix.indptr))


def place_in_run(keys: Ints) -> Ints:
    """0, 1, 2... along each run of equal keys, which are sorted."""
    sizes = np.bincount(keys)
    return np.arange(len(keys)) - np.repeat(np.cumsum(sizes) - sizes, sizes)


def best_of_rows(scores: Matrix, top: int, first: int = 0) -> Lists:
    """The highest positive scores of each row, but never its own item. Lower codes win ties.

    `first` is the item of the first row.
    """
    scores.sort_indices()
    rows = row_of_each(scores)
    keep = (scores.indices != rows + first) & (scores.data > 0)
    rows, columns = rows[keep], scores.indices[keep]
    # Positive floats sort as their bits do, so one integer key orders by row and then by score.
    bits = scores.data[keep].astype(np.float32).view(np.int32)
    order = np.argsort((rows.astype(np.int64) << 32) - bits, kind="stable")
    slots = place_in_run(rows)
    wanted = slots < top
    lists = np.full((scores.shape[0], top), EMPTY, np.int32)
    lists[rows[wanted], slots[wanted]] = columns[order[wanted]]
    return lists


def without_own(lists: Lists) -> Lists:
    """Lists that are one slot shorter: each loses its page's own item, or else its last."""
    own = lists == np.arange(len(lists))[:, None]
    return np.take_along_axis(lists, np.argsort(own, axis=1, kind="stable"), axis=1)[:, :-1]


def listed(lists: Lists, page: Ints, target: Ints) -> Flags:
    """Whether each target is in its page's list."""
    found = np.zeros(len(page), np.bool_)
    for slot in np.ascontiguousarray(lists.T):
        found |= slot[page] == target
    return found


@dataclass(frozen=True)
class Pairs:
    """A set of (page, target) pairs, in order."""

    matrix: Matrix

    @classmethod
    def of(cls, page: Ints, target: Ints, items: int) -> "Pairs":
        """Empty slots, and pairs of an item with itself, are passed over."""
        real = (page != EMPTY) & (target != EMPTY) & (page != target)
        return cls(tally(page[real], target[real], (items, items)).astype(np.bool_))

    @classmethod
    def in_lists(cls, lists: Lists) -> "Pairs":
        items, top = lists.shape
        return cls.of(np.repeat(np.arange(items), top), lists.ravel(), items)

    @property
    def page(self) -> Ints:
        return row_of_each(self.matrix)

    @property
    def target(self) -> Ints:
        return np.asarray(self.matrix.indices)

    def __len__(self) -> int:
        return int(self.matrix.nnz)

    def __or__(self, other: "Pairs") -> "Pairs":
        return Pairs(self.matrix + other.matrix)

    def holds(self, page: Ints, target: Ints) -> Flags:
        return cells(self.matrix, page, target)
