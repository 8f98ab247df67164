"""Attribute columns made fit for models: ids told from quantities, text coded, numbers ranked."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kbeval.data.log import Field
from kbeval.model.text import join
from kbeval.testers.sampling import Codes, Floats, Sample

# item_id, `Item ID`, itemId and sku, but not `paid` or `grid`.
_ID_NAME = re.compile(
    r"(?i:(^|[\W_])(id|uid|uuid|guid|key|sku|zip|code|hash|(user|item|product)id)|^id[\W_].*)$"
    r"|[a-z](Id|ID)$"
)
_HASH_SPREAD = 1e18  # wider than any count, or than decades of nanoseconds
_ENOUGH_TO_TELL = 50
# A category's rate is pulled to the overall one as if by this many average non-zero rows.
_PRIOR_HITS = 5


@dataclass(frozen=True)
class Attribute:
    field: Field
    sample: Sample
    levels: int = 0  # how many categories, counting missing as the first; 0 for a quantity

    @property
    def values(self) -> NDArray[Any]:
        """A quantity's floats, with NaN for missing; a category's codes, with 0 for missing."""
        return self.sample.codes(self.field) + 1 if self.levels else self.sample[self.field]


def prepare(sample: Sample, fields: Iterable[Field]) -> tuple[list[Attribute], tuple[str, ...]]:
    """The attributes that a model can use, and notes on what became of the others."""
    usable = []
    remarks: dict[str, list[str]] = {}
    for field in {field.name: field for field in fields}.values():
        attribute, remark = _examine(sample, field)
        if attribute:
            usable.append(attribute)
        if remark:
            remarks.setdefault(remark, []).append(f"`{field.label}`")
    return usable, tuple(f"{remark}: {join(names)}." for remark, names in remarks.items())


def _examine(sample: Sample, field: Field) -> tuple[Attribute | None, str]:
    values = sample.columns[field.name]
    coded = sample.is_coded(field)
    missing = values < 0 if coded else np.isnan(values)
    known = values[~missing] if missing.any() else values
    if not len(known) or (len(known) == len(values) and known.min() == known.max()):
        return None, "Left out for having one value throughout"
    if not coded and not _is_id(field, known, sample.weight.sum()):
        return Attribute(field, sample), ""
    distinct = int(sample.codes(field).max()) + 1
    if distinct == len(known) >= min(_ENOUGH_TO_TELL, len(values)):
        return None, "Left out as ids, since no value repeats"
    remark = "" if coded else "Read as ids, not as quantities"
    return Attribute(field, sample, distinct + 1), remark


def _is_id(field: Field, known: NDArray[Any], log_rows: float) -> bool:
    """Whole numbers that are named like an id, are the size of a hash, or number the rows."""
    if field.type not in ("integer", "float") or (known != np.floor(known)).any():
        return False
    if _ID_NAME.search(field.label) or _HASH_SPREAD < np.ptp(known) <= 2.0**64:
        return True
    packed = len(known) >= _ENOUGH_TO_TELL and len(known) - 1 <= np.ptp(known) <= 2 * log_rows
    return bool(packed and len(np.unique(known)) == len(known))


def mid_ranks(values: NDArray[Any], weight: Floats) -> Floats:
    """The share of the weight below each value, counting half of its ties. NaN stays NaN."""
    known = ~np.isnan(values)
    tie = np.unique(values[known], return_inverse=True)[1]
    mass = np.bincount(tie, weight[known])
    ranks = np.full(len(values), np.nan)
    ranks[known] = ((np.cumsum(mass) - mass / 2) / mass.sum())[tie]
    return ranks


def category_means(attribute: Attribute, target: Floats, weight: Floats) -> Floats:
    """Each category's mean target, shrunk to the overall mean. Rows of weight 0 are not seen.

    Index it by `attribute.values`. A model that is fitted on the rows that were seen will trust
    rare categories too much; `held_out_means` is for that.
    """
    return _shrunk_means(attribute.values, attribute.levels, target, weight)


def held_out_means(attribute: Attribute, target: Floats, weight: Floats, folds: Codes) -> Floats:
    """For each row, its category's shrunk mean target in the other folds, less their mean."""
    codes, means = attribute.values, np.zeros(len(target))
    for fold in np.flatnonzero(np.bincount(folds)):
        inside = folds == fold
        seen = np.where(inside, 0.0, weight)
        if seen.any():
            found = _shrunk_means(codes, attribute.levels, target, seen)
            means[inside] = found[codes[inside]] - seen @ target / seen.sum()
    return means


def _shrunk_means(codes: Codes, levels: int, target: Floats, weight: Floats) -> Floats:
    total = weight.sum()
    prior = _PRIOR_HITS * total / max(weight @ (target != 0), 1)
    sums = np.bincount(codes, weight * target, levels) + prior * (weight @ target) / total
    means: Floats = sums / (np.bincount(codes, weight, levels) + prior)
    return means
