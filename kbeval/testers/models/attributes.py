"""Attribute columns made fit for models, by their values alone."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kbeval.data.field import Field
from kbeval.data.sample import Sample
from kbeval.model.text import join
from kbeval.testers.base.sharing import shared

_HASH_SPREAD = 1e18  # wider than any count, or than decades of nanoseconds
_ENOUGH_TO_TELL = 50  # fewer values may all differ by chance
_FEW_VALUES = 20  # a bent line or a tree tells this many apart, even if they are ids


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
    for field in dict.fromkeys(fields):
        readings, remark = _examine(sample, field)
        usable += [Attribute(field, sample, levels) for levels in readings]
        if remark:
            remarks.setdefault(remark, []).append(f"`{field.label}`")
    notes = tuple(f"{remark}: {join(names)}." for remark, names in remarks.items())
    return in_order(usable), notes


def in_order(attributes: Iterable[Attribute]) -> list[Attribute]:
    """Once each, by their values, since a fit breaks its ties by the order of its columns."""
    return sorted(dict.fromkeys(attributes), key=lambda a: (_digest(a.sample, a.field), a.levels))


_digest = shared(Sample.digest)


@shared
def _examine(sample: Sample, field: Field) -> tuple[list[int], str]:
    """The `levels` of each way to read it. Whole numbers that recur may be ids or quantities."""
    values = sample.columns[field.name]
    coded = sample.is_coded(field)
    missing = values < 0 if coded else np.isnan(values)
    known = values[~missing] if missing.any() else values
    if not len(known) or (len(known) == len(values) and known.min() == known.max()):
        return [], "Left out for having one value throughout"
    if not coded and (field.type not in ("integer", "float") or (known != np.floor(known)).any()):
        return [0], ""
    if not coded and np.ptp(known) < _FEW_VALUES < len(known):
        return [0], ""
    distinct = int(known.max()) + 1 if coded else len(np.unique(known))
    unique = distinct == len(known) >= min(_ENOUGH_TO_TELL, len(values))
    if not coded and not _HASH_SPREAD < np.ptp(known) <= 2.0**64:
        numbering = len(known) >= _ENOUGH_TO_TELL and np.ptp(known) <= 2 * sample.weight.sum()
        if not (unique and numbering):
            return [0, distinct + 1] if _FEW_VALUES < distinct <= len(known) / 2 else [0], ""
    if unique:
        return [], "Left out as ids, since no value repeats"
    return [distinct + 1], "" if coded else "Read as ids, not as quantities"
