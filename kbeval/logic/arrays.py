"""Bitsets and ragged lists in NumPy."""

from collections.abc import Collection, Sequence
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


class Lists:
    """Lists of whole numbers, laid end to end."""

    def __init__(self, lists: Sequence[Collection[int]]) -> None:
        self.lists = lists
        self.sizes = np.fromiter(map(len, lists), np.intp)
        self._ends = self.sizes.cumsum()
        self._items = np.fromiter(chain.from_iterable(lists), np.intp)

    def pairs(self, chosen: Array) -> tuple[Array, Array]:
        """Every item of the chosen lists, after the place in `chosen` that it comes from."""
        sizes = self.sizes.take(chosen)
        source = np.arange(len(chosen)).repeat(sizes)
        shift = self._ends.take(chosen) - sizes.cumsum()
        return source, self._items.take(np.arange(len(source)) + shift.take(source))

    def table(self, width: int) -> Array:
        table = np.zeros((len(self.sizes), width), bool)
        table[self.pairs(np.arange(len(self.sizes)))] = True
        return table


def set_cells(flags: Array, width: int) -> tuple[Array, Array]:
    """As `np.nonzero` on a table of that width, but several times as fast."""
    cells = np.flatnonzero(flags)
    row = cells // width
    return row, cells - row * width


def whole_words(bits: int) -> int:
    return max(1, -(-bits // 64)) * 64


def pack(table: Array) -> Array:
    """Each row of flags as a column of words."""
    words = np.packbits(table, bitorder="little").view(np.uint64)
    return np.ascontiguousarray(words.reshape(len(table), table.shape[1] // 64).T)


def is_empty(bitsets: Array) -> Array:
    empty: Array = (bitsets[0] if len(bitsets) == 1 else np.bitwise_or.reduce(bitsets)) == 0
    return empty
