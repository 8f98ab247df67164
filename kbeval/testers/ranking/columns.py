"""Attributes as the ranking testers use them: screened, ranked and binned."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kbeval.logs.log import Field
from kbeval.model.text import join
from kbeval.testers.attributes import Attribute, prepare
from kbeval.testers.leaks import reveals_outcome
from kbeval.testers.ranking.choice import fit
from kbeval.testers.ranking.lists import Lists, dense
from kbeval.testers.ranking.shown import Shown
from kbeval.testers.sampling import Codes, Floats

_FINE_BINS = 12
_COARSE_BINS = 5
_COARSE_CATEGORIES = 40
_ROWS_PER_ITEM = 5  # for a combination of attributes to pass as an item
_FIXED = 0.9  # the share of an attribute's variance that position may explain
_LEAK_ROWS = 100_000
_PAST_ENGAGEMENT = re.compile(r"ctr|cvr|click|conver|popular|past|sales|sold|views|orders", re.I)


@dataclass(frozen=True)
class Column:
    """Codes are 0 where the value is missing, and are indexed like the sample."""

    label: str
    fine: NDArray[Any]  # a number's twelfth, or the category
    coarse: NDArray[Any]  # few enough to cross with another column
    rank: NDArray[np.float32] | None = None  # a number's, from -0.5 to 0.5; 0 where missing


@dataclass(frozen=True)
class Columns:
    varying: tuple[Column, ...]  # differ within a list, so they can explain its order
    steady: tuple[Column, ...]  # describe the list or its shopper
    item: Codes | None
    refused: tuple[str, ...]  # sentences on the attributes that had to be left out
    notes: tuple[str, ...]


def describe(shown: Shown, attributes: Sequence[Field], item: Field | None) -> Columns:
    lists = shown.lists
    usable, notes = prepare(shown.sample, attributes)
    # Without a list id, only what is the same for a whole user can be told from an item's attribute.
    first = lists.spread(lists.starts)
    varying: list[tuple[Attribute, Codes]] = []
    steady = []
    for attribute in usable:
        values = attribute.values
        differs = (values != values[first]) & ~(np.isnan(values) & np.isnan(values[first]))
        if differs.mean() > 0.001:
            varying.append((attribute, _distinct(values)))
        else:
            by_list = _column(attribute, _distinct(values[lists.starts]))
            steady.append(
                Column(by_list.label, lists.spread(by_list.fine), lists.spread(by_list.coarse))
            )

    columns = {attribute.field.label: _column(attribute, codes) for attribute, codes in varying}
    leaking = _leaking(lists, [attribute for attribute, _ in varying])
    fixed = [label for label, c in columns.items() if label not in leaking and _is_fixed(lists, c)]
    kept = {a.field.label: codes for a, codes in varying if a.field.label not in leaking + fixed}
    items = shown.sample[item] + 1 if item else _likely_items(list(kept.values()))
    circular = [] if item else _circular(kept, items)
    why = {
        "for giving the outcome away, as if written after it": leaking,
        "for being tied to position, so that their pull cannot be told from the slot's": fixed,
        "since past engagement carries past positions; bind `item` to use them": circular,
    }
    refused = tuple(
        f"Left out {reason}: {join(f'`{label}`' for label in labels)}."
        for reason, labels in why.items()
        if labels
    )
    left = tuple(columns[label] for label in kept if label not in circular)
    return Columns(left, tuple(steady), items, refused, notes)


def quantile_bins(rank: Floats, bins: int) -> NDArray[np.int8]:
    """From 1, for ranks between 0 and 1."""
    return (1 + np.minimum(rank * bins, bins - 1)).astype(np.int8)


def _distinct(values: NDArray[Any]) -> Codes:
    """Codes in the values' order, with 0 for missing."""
    if values.dtype.kind != "f":
        return values
    return np.where(np.isnan(values), 0, np.unique(values, return_inverse=True)[1] + 1)


def _column(attribute: Attribute, codes: Codes) -> Column:
    label, rows = attribute.field.label, np.bincount(codes)
    if attribute.levels:
        common = np.argsort(-rows, kind="stable")[:_COARSE_CATEGORIES]
        coarse = np.zeros(len(rows), np.int8)
        coarse[common] = 1 + np.arange(len(common))
        return Column(label, codes.astype(np.int32), coarse[codes])
    rows[0] = 0
    rank = (np.cumsum(rows) - rows / 2) / max(rows.sum(), 1)
    fine, coarse = (quantile_bins(rank, bins) for bins in (_FINE_BINS, _COARSE_BINS))
    if len(rows) <= _COARSE_BINS + 1:  # a rare flag would otherwise share a bin with its opposite
        fine = coarse = np.arange(len(rows), dtype=np.int8)
    fine[0] = coarse[0] = 0
    rank[0] = 0.5
    return Column(label, fine[codes], coarse[codes], (rank - 0.5).astype(np.float32)[codes])


def _leaking(lists: Lists, attributes: Sequence[Attribute]) -> list[str]:
    rows = lists.take(lists.in_event_list)
    rows = rows.take(rows.spread(rows.starts < _LEAK_ROWS))
    expected = fit(rows, (), rows.cell).expected
    return [
        attribute.field.label
        for attribute in attributes
        if reveals_outcome(attribute.values[rows.row], rows.outcome, expected)
    ]


def _is_fixed(lists: Lists, column: Column) -> bool:
    """Whether some common value all but fills its slots, and is seen in no others."""
    levels, cells = int(column.coarse.max()) + 1, lists.cell.max() + 1
    table = np.bincount(lists.cell * levels + column.coarse, minlength=cells * levels)
    table = table.reshape(cells, levels).astype(float)
    rows = table.sum(axis=0)
    by_chance = rows**2 / len(lists)
    by_position = (table**2 / table.sum(axis=1, keepdims=True)).sum(axis=0)
    common = (rows >= 0.01 * len(lists)) & (rows <= 0.99 * len(lists))
    return bool((by_position - by_chance > _FIXED * (rows - by_chance))[common].any())


def _likely_items(attributes: Sequence[Codes]) -> Codes | None:
    """With no item id, rows that agree on the finest attributes that recur stand in for one."""
    items = None
    for codes in sorted(attributes, key=lambda codes: -codes.max()):
        finer = dense(codes if items is None else items * (codes.max() + 1) + codes)
        if finer.max() * _ROWS_PER_ITEM < len(codes):
            items = finer
    return None if items is None else items + 1


def _circular(attributes: dict[str, Codes], items: Codes | None) -> list[str]:
    """Attributes named like past engagement that the stand-in items do not pin down."""
    return [
        label
        for label, codes in attributes.items()
        if _PAST_ENGAGEMENT.search(label)
        and (items is None or dense(items * (codes.max() + 1) + codes).max() >= items.max())
    ]
