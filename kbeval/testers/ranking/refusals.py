"""Attributes that would carry position bias, or a list's level, into appeal."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kbeval.stats.arrays import Codes, Floats, dense
from kbeval.stats.leaks import reveals_outcome
from kbeval.testers.models.attributes import Attribute
from kbeval.testers.ranking.lists import Lists, attention

LEAKING = "for seeming, by their values, to record what the shopper then did"
FIXED = "for being tied to position, so that their pull cannot be told from the slot's"
LEVELLED = "for differing between lists, which lists that are cut short cannot allow for"

_LEAK_ROWS = 100_000  # a give-away shows in far fewer
_STRONGEST_FLAG = 3.5  # times the outcome rate
_PRIOR_EVENTS = 3  # on each side, so that a rare flag is not strong by chance
_MOST_BY_POSITION = 0.9  # of a value's variance; the rest is too little to compare within
_MOST_BY_LIST = 0.03  # likewise; up to this is noise in a few thousand lists


def leaking(lists: Lists, attributes: Sequence[Attribute]) -> list[Attribute]:
    rows = lists.take(lists.in_event_list)
    rows = rows.take(rows.spread(rows.starts < _LEAK_ROWS))
    expected = attention(rows).expected
    return [
        attribute
        for attribute in attributes
        for values in [attribute.values[rows.row]]
        if reveals_outcome(values, rows.outcome, expected)
        or _is_strong_flag(values, rows.outcome, expected)
    ]


def _is_strong_flag(values: NDArray[Any], outcome: Floats, expected: Floats) -> bool:
    """A cart flag follows the outcome less surely than a click does, but more than any badge.

    Refusing a true feature this strong costs only power.
    """
    distinct, codes = np.unique(values, return_inverse=True)
    if len(distinct) != 2:
        return False
    found = np.bincount(codes, outcome > 0)
    due = np.bincount(codes, expected) * found.sum() / expected.sum()
    weaker, stronger = np.sort((found + _PRIOR_EVENTS) / (due + _PRIOR_EVENTS))
    return bool(stronger > _STRONGEST_FLAG * weaker)


def is_fixed(lists: Lists, codes: Codes) -> bool:
    """Whether some common value all but fills its slots, and is seen in no others."""
    levels, cells = int(codes.max()) + 1, lists.cell.max() + 1
    table = np.bincount(lists.cell * levels + codes, minlength=cells * levels)
    table = table.reshape(cells, levels).astype(float)
    rows = table.sum(axis=0)
    by_chance = rows**2 / len(lists)
    by_position = (table**2 / table.sum(axis=1, keepdims=True)).sum(axis=0)
    common = (rows >= 0.01 * len(lists)) & (rows <= 0.99 * len(lists))
    return bool((by_position - by_chance > _MOST_BY_POSITION * (rows - by_chance))[common].any())


def has_levels(lists: Lists, codes: Codes) -> bool:
    """Whether two rows of one long list share a value more often than any two rows do."""
    long = lists.take(lists.spread(lists.sizes >= np.quantile(lists.sizes, 0.9)))
    values = codes[long.row].astype(np.intp)
    alike = np.bincount(dense(long.run * (values.max() + 1) + values))
    within = alike @ (alike - 1) / max(int(long.sizes @ (long.sizes - 1)), 1)
    by_chance = ((np.bincount(values) / len(values)) ** 2).sum()
    return bool(within - by_chance > _MOST_BY_LIST * (1 - by_chance))
