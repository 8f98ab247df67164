"""Attributes as the ranking testers use them: screened, ranked and binned."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kbeval.data.log import Field
from kbeval.model.text import join
from kbeval.testers.attributes import Attribute, prepare
from kbeval.testers.ranking import refusals
from kbeval.testers.ranking.lists import Lists, dense
from kbeval.testers.ranking.shown import Shown
from kbeval.testers.sampling import Codes, Floats

_FINE_BINS = 12
_COARSE_BINS = 5
_COARSE_CATEGORIES = 40
_ROWS_PER_ITEM = 5  # for a combination of attributes to pass as an item
_SETTLED = 0.1


@dataclass(frozen=True)
class Column:
    """Codes are 0 where the value is missing, and are indexed like the sample."""

    label: str
    fine: NDArray[Any]  # a number's twelfth, or the category
    coarse: NDArray[Any]  # few enough to cross with another column
    ordered: bool  # whether it is a number
    rank: NDArray[np.float32] | None = None  # a number's, from -0.5 to 0.5; 0 where missing


@dataclass(frozen=True)
class Columns:
    varying: tuple[Column, ...]  # differ within a list, so they can explain its order
    steady: tuple[Column, ...]  # describe the list or its shopper
    item: Codes | None
    stability: float  # the share of the variance in height that the item explains
    refused: tuple[str, ...]  # sentences on the attributes that had to be left out
    notes: tuple[str, ...]

    @property
    def settled(self) -> bool:
        """Whether items have usual positions, which their attributes may then reflect."""
        return self.stability > _SETTLED


def describe(shown: Shown, attributes: Sequence[Field], item: Field | None) -> Columns:
    key = (tuple(attributes), item)
    return shown.cache.once(key, lambda: _describe(shown, attributes, item))


def _describe(shown: Shown, attributes: Sequence[Field], item: Field | None) -> Columns:
    lists = shown.lists
    usable, notes = prepare(shown.sample, attributes)
    varying = [attribute for attribute in usable if _varies(lists, attribute)]
    codes = {attribute.field.label: _distinct(attribute.values) for attribute in varying}
    columns = {a.field.label: _column(a, codes[a.field.label]) for a in varying}
    steady = tuple(_steady(lists, a) for a in usable if a.field.label not in columns)

    refused = dict.fromkeys(refusals.leaking(lists, varying), refusals.LEAKING)
    for label, column in columns.items():
        if refusals.is_fixed(lists, column.coarse):
            refused.setdefault(label, refusals.FIXED)
        elif shown.cut_short and refusals.has_levels(lists, column.coarse):
            refused.setdefault(label, refusals.LEVELLED)
    kept = {label: values for label, values in codes.items() if label not in refused}
    items = shown.sample[item] + 1 if item else _likely_items(list(kept.values()))
    if not item:
        refused |= dict.fromkeys(refusals.circular(kept, items), refusals.CIRCULAR)
    return Columns(
        varying=tuple(column for label, column in columns.items() if label not in refused),
        steady=steady,
        item=items,
        stability=0.0 if items is None else _stability(shown.ranked(), items),
        refused=tuple(
            f"Left out {why}: {join(f'`{label}`' for label in refused if refused[label] == why)}."
            for why in dict.fromkeys(refused.values())
        ),
        notes=notes,
    )


def _varies(lists: Lists, attribute: Attribute) -> bool:
    values = attribute.values
    top = lists.spread(values[lists.starts])
    return bool(((values != top) & ~(np.isnan(values) & np.isnan(top))).mean() > 0.001)


def _steady(lists: Lists, attribute: Attribute) -> Column:
    by_list = _column(attribute, _distinct(attribute.values[lists.starts]))
    coarse = lists.spread(by_list.coarse)
    return Column(by_list.label, coarse, coarse, by_list.ordered)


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
        return Column(label, codes.astype(np.int32), coarse[codes], ordered=False)
    rows[0] = 0
    rank = (np.cumsum(rows) - rows / 2) / max(rows.sum(), 1)
    fine, coarse = (quantile_bins(rank, bins) for bins in (_FINE_BINS, _COARSE_BINS))
    if len(rows) <= _COARSE_BINS + 1:  # a rare flag would otherwise share a bin with its opposite
        fine = coarse = np.arange(len(rows), dtype=np.int8)
    fine[0] = coarse[0] = 0
    rank[0] = 0.5
    return Column(label, fine[codes], coarse[codes], True, (rank - 0.5).astype(np.float32)[codes])


def _stability(lists: Lists, items: Codes) -> float:
    """Among items that recur, and 0 unless most rows are of those."""
    item = items[lists.row]
    rows = np.bincount(item)
    recurs = (rows[item] > 1) & (item > 0)
    if recurs.mean() < 0.5:
        return 0.0
    usual = np.bincount(item, lists.height) / np.maximum(rows, 1)
    within = ((lists.height - usual[item]) ** 2 * rows[item] / np.maximum(rows[item] - 1, 1))[
        recurs
    ]
    return float(1 - within.mean() / max(lists.height[recurs].var(), 1e-12))


def _likely_items(attributes: Sequence[Codes]) -> Codes | None:
    """With no item id, rows that agree on the finest attributes that recur stand in for one."""
    items = None
    for codes in sorted(attributes, key=lambda codes: -codes.max()):
        finer = dense(codes if items is None else items * (codes.max() + 1) + codes)
        if finer.max() * _ROWS_PER_ITEM < len(codes):
            items = finer
    return None if items is None else items + 1
