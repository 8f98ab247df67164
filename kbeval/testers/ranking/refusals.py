"""Attributes that would carry position bias, or a list's level, into appeal."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kbeval.testers.attributes import Attribute
from kbeval.testers.leaks import reveals_outcome
from kbeval.testers.ranking.choice import attention
from kbeval.testers.ranking.lists import Lists, dense
from kbeval.testers.sampling import Codes, Floats

LEAKING = "for seeming, by name or by value, to record what the shopper then did"
FIXED = "for being tied to position, so that their pull cannot be told from the slot's"
LEVELLED = "for differing between lists, which lists that are cut short cannot allow for"
CIRCULAR = "since past engagement carries past positions; bind `item` to use them"

_LEAK_ROWS = 100_000
_STRONGEST_FLAG = 3.5  # times the outcome rate
_PRIOR_EVENTS = 3
_MOST_BY_POSITION = 0.9  # of a value's variance
_MOST_BY_LIST = 0.03
_PAST_ENGAGEMENT = re.compile(r"ctr|cvr|click|conver|popular|past|sales|sold|views|orders", re.I)
# Time in view can be only mildly tied to the outcome, and then looks like a personal score.
_RESPONSE = re.compile(
    r"(?<![a-z])(hover\w*|dwell\w*|scroll\w*|viewed|seen|visible|in.?view|view.?(time|ms)|time.?on)"
    r"(?![a-z])",
    re.I,
)


def leaking(lists: Lists, attributes: Sequence[Attribute]) -> list[str]:
    rows = lists.take(lists.in_event_list)
    rows = rows.take(rows.spread(rows.starts < _LEAK_ROWS))
    expected = attention(rows).expected
    return [
        attribute.field.label
        for attribute in attributes
        for values in [attribute.values[rows.row]]
        if _RESPONSE.search(attribute.field.label)
        or reveals_outcome(values, rows.outcome, expected)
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
    alike = np.bincount(dense(long.list_id * (values.max() + 1) + values))
    within = alike @ (alike - 1) / max(int(long.sizes @ (long.sizes - 1)), 1)
    by_chance = ((np.bincount(values) / len(values)) ** 2).sum()
    return bool(within - by_chance > _MOST_BY_LIST * (1 - by_chance))


def circular(attributes: Mapping[str, Codes], items: Codes | None) -> list[str]:
    """Attributes named like past engagement that the stand-in items do not pin down."""
    return [
        label
        for label, codes in attributes.items()
        if _PAST_ENGAGEMENT.search(label)
        and (items is None or dense(items * (codes.max() + 1) + codes).max() >= items.max())
    ]
