"""Attributes as the ranking testers use them: checked, ranked and binned."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kbeval.data.field import Field
from kbeval.model.text import join
from kbeval.stats.arrays import NOISE, Codes, Floats, dense
from kbeval.testers.base.sharing import shared
from kbeval.testers.models.attributes import Attribute, prepare
from kbeval.testers.ranking import refusals
from kbeval.testers.ranking.lists import Lists
from kbeval.testers.ranking.served import Served

_FINE_BINS = 12  # enough to follow a kink
_COARSE_BINS, _COARSE_CATEGORIES = 5, 40  # few enough for a pair's table to fill
_ROWS_PER_ITEM = 5  # for a combination of attributes to pass as an item
_MOST_REPEATED = 0.25  # of rows; a list shows an item once, so more repeats mark a kind of item
_SETTLED = 0.1  # of the variance in height; a good ranker's items reach it, a shuffle's don't


@dataclass(frozen=True, eq=False)
class Feature:
    """Codes are 0 where the value is missing, and are indexed like the sample."""

    label: str
    tables: tuple[NDArray[Any], ...]  # a number's twelfth, its category, or both
    coarse: NDArray[Any]  # few enough to cross with another feature
    ordered: bool  # whether it is a number
    rank: NDArray[np.float32] | None = None  # a number's, from -0.5 to 0.5; 0 where missing


@dataclass(frozen=True, eq=False)
class Features:
    varying: tuple[Feature, ...]  # differ within a list, so they can explain its order
    steady: tuple[Feature, ...]  # describe the list or its shopper
    item: Codes | None
    stability: float  # the share of the variance in height that the item explains
    refused: tuple[str, ...]  # sentences on the attributes that had to be left out
    harmful: tuple[str, ...]  # the labels of those among them that work against the order
    traces: tuple[str, ...]  # of those in use that seem to follow the shopper's attention
    notes: tuple[str, ...]

    @property
    def ids(self) -> list[Codes]:
        """The tables that are fine enough to tell single items apart."""
        fine = [codes for f in self.varying for codes in f.tables if _is_id(codes)]
        return fine if self.item is None else [self.item, *fine]

    def without_ids(self) -> "Features":
        varying = (
            replace(f, tables=tuple(codes for codes in f.tables if not _is_id(codes)))
            for f in self.varying
        )
        return replace(self, varying=tuple(varying), item=None)

    @property
    def settled(self) -> bool:
        """Whether items have usual positions, which their attributes may then reflect."""
        return self.stability > _SETTLED


@shared
def describe(
    served: Served, attributes: tuple[Field, ...], item: Field | None, cleared: tuple[str, ...]
) -> Features:
    """`cleared` are the labels of attributes that the user says were known beforehand."""
    lists = served.lists
    usable, notes = prepare(served.sample, attributes)
    readings: dict[Field, list[Attribute]] = {}
    for attribute in usable:
        readings.setdefault(attribute.field, []).append(attribute)
    codes = {
        own[0]: _distinct(own[0].values) for own in readings.values() if _varies(lists, own[0])
    }
    varying = {a: _feature(a, c, len(readings[a.field]) > 1) for a, c in codes.items()}
    steady = tuple(_steady(lists, own[0]) for own in readings.values() if own[0] not in varying)

    screen, refused = refusals.Screen(lists), {}
    bound, traces = served.sample[item] + 1 if item else None, []
    for attribute, feature in varying.items():
        doubted = feature.label not in cleared
        if doubted and screen.gives_away(attribute.values, feature.coarse):
            refused[attribute] = refusals.LEAKING
        elif refusals.is_fixed(lists, feature.coarse):
            refused[attribute] = refusals.FIXED
        elif served.cut_short and refusals.has_levels(lists, feature.coarse):
            refused[attribute] = refusals.LEVELLED
        elif doubted and screen.follows_attention(feature.coarse, bound):
            if screen.beyond_trust(feature.coarse):
                traces.append(feature.label)
            else:  # it may be honest, which is too little to refute an assumption by
                refused[attribute] = refusals.LEAKING
    kept = [attribute for attribute in varying if attribute not in refused]
    harmful = [
        varying[attribute].label
        for attribute, why in refused.items()
        if (
            refusals.fills_avoided_slots(lists, varying[attribute].coarse)
            if why == refusals.FIXED
            else screen.avoided_on_top(varying[attribute].coarse)
        )
    ]
    items = _likely_items(lists, [codes[a] for a in kept]) if bound is None else bound
    ranked = served.ranked()
    reasons = {attribute.field: why for attribute, why in refused.items()}
    return Features(
        varying=tuple(varying[attribute] for attribute in kept),
        steady=steady,
        item=items,
        stability=0.0 if items is None else explained(items[ranked.row], ranked.height),
        refused=tuple(
            f"Left out {why}: {join(f'`{f.label}`' for f in attributes if reasons.get(f) == why)}."
            for why in sorted(set(reasons.values()))
        ),
        harmful=tuple(sorted(harmful)),
        traces=tuple(sorted(traces)),
        notes=notes,
    )


def explained(items: Codes, values: Floats) -> float:
    """The share of the values' variance that is the item's; 0 unless most rows' items recur."""
    rows = np.bincount(items)
    recurs = (rows[items] > 1) & (items > 0)
    if recurs.mean() < 0.5:
        return 0.0
    usual = np.bincount(items, values) / np.maximum(rows, 1)
    within = (values - usual[items]) ** 2 * rows[items] / np.maximum(rows[items] - 1, 1)
    return float(1 - within[recurs].mean() / max(values[recurs].var(), NOISE))


def _is_id(codes: Codes) -> bool:
    return bool(codes.max() > _COARSE_CATEGORIES)


def _varies(lists: Lists, attribute: Attribute) -> bool:
    values = attribute.values
    top = lists.spread(values[lists.starts])
    return bool(((values != top) & ~(np.isnan(values) & np.isnan(top))).mean() > 0.001)


def _steady(lists: Lists, attribute: Attribute) -> Feature:
    by_list = _feature(attribute, _distinct(attribute.values[lists.starts]))
    coarse = lists.spread(by_list.coarse)
    return Feature(by_list.label, (), coarse, by_list.ordered)


def quantile_bins(rank: Floats, bins: int) -> NDArray[np.int8]:
    """From 1, for ranks between 0 and 1."""
    return (1 + np.minimum(rank * bins, bins - 1)).astype(np.int8)


def _distinct(values: NDArray[Any]) -> Codes:
    """Codes in the values' order, with 0 for missing."""
    if values.dtype.kind != "f":
        return values
    return np.where(np.isnan(values), 0, np.unique(values, return_inverse=True)[1] + 1)


def _feature(attribute: Attribute, codes: Codes, may_be_id: bool = False) -> Feature:
    label, rows = attribute.field.label, np.bincount(codes)
    if attribute.levels:
        common = np.argsort(-rows, kind="stable")[:_COARSE_CATEGORIES]
        coarse = np.zeros(len(rows), np.int8)
        coarse[common] = 1 + np.arange(len(common))
        return Feature(label, (codes.astype(np.int32),), coarse[codes], ordered=False)
    rows[0] = 0
    rank = (np.cumsum(rows) - rows / 2) / max(rows.sum(), 1)
    fine, coarse = (quantile_bins(rank, bins) for bins in (_FINE_BINS, _COARSE_BINS))
    if len(rows) <= _COARSE_BINS + 1:  # a rare flag would otherwise share a bin with its opposite
        fine = coarse = np.arange(len(rows), dtype=np.int8)
    fine[0] = coarse[0] = 0
    rank[0] = 0.5
    tables = (fine[codes], codes.astype(np.int32)) if may_be_id else (fine[codes],)
    return Feature(label, tables, coarse[codes], True, (rank - 0.5).astype(np.float32)[codes])


def _likely_items(lists: Lists, attributes: Sequence[Codes]) -> Codes | None:
    """With no item id, rows that agree on the finest attributes that recur stand in for one."""
    items, all_recur = None, True
    for codes in sorted(attributes, key=lambda codes: -codes.max()):
        finer = dense(codes if items is None else items * (codes.max() + 1) + codes)
        if finer.max() * _ROWS_PER_ITEM < len(codes):
            items = finer
        else:
            all_recur = False
    if items is None:
        return None
    # A flag beside a price that never recurs says nothing of which rows are one item.
    if not all_recur:
        repeated = 1 - (dense(lists.run * (items.max() + 1) + items).max() + 1) / len(items)
        if repeated > _MOST_REPEATED:
            return None
    return items + 1
