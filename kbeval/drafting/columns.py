"""What the columns of a log look like, from a uniform sample of it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import KW_ONLY, dataclass
from functools import cached_property, reduce
from types import MappingProxyType

import numpy as np
from numpy.typing import NDArray

from kbeval.data.dataset import Dataset
from kbeval.data.field import Field
from kbeval.data.needs import Rows
from kbeval.data.planner.planner import Planner
from kbeval.data.planner.scopes import Scope
from kbeval.data.sample import Sample
from kbeval.model.roles import Input, Kind, Pattern, Role
from kbeval.model.vocabulary import ID_WORDS, Meaning, words_of
from kbeval.stats.arrays import Codes, Floats

_FEW_NUMBERS = 12
_FEW_TEXTS = 50
EVERYTHING = Input(Role("columns", (Pattern("*"),)), Kind.ATTRIBUTES)


@dataclass(eq=False)
class Profile:
    field: Field
    sample: Sample
    _: KW_ONLY
    called: str = ""  # the words that tell what it holds, where its name has others too

    @property
    def name(self) -> str:
        return self.field.label

    @property
    def names(self) -> tuple[str, ...]:
        return (self.name,)

    @cached_property
    def words(self) -> frozenset[str]:
        return words_of(self.called or self.name)

    @property
    def values(self) -> Floats:
        return self.sample[self.field]

    @cached_property
    def codes(self) -> NDArray[np.int32]:
        """From 0 in sorted order, with -1 for missing."""
        return self.sample.codes(self.field).astype(np.int32)

    @cached_property
    def distinct(self) -> int:
        return int(self.codes.max(initial=-1)) + 1

    @cached_property
    def has_missing(self) -> bool:
        return bool((self.codes < 0).any())

    @property
    def is_text(self) -> bool:
        return self.field.type == "text"

    @property
    def is_numeric(self) -> bool:
        return self.field.is_numeric and self.distinct > 0

    @cached_property
    def is_whole(self) -> bool:
        return self.is_numeric and not ((values := self.values) > np.floor(values)).any()

    @cached_property
    def bounds(self) -> tuple[float, float]:
        return float(np.nanmin(self.values)), float(np.nanmax(self.values))

    @property
    def is_flag(self) -> bool:
        return self.is_whole and self.bounds[0] >= 0 and self.bounds[1] <= 1

    @property
    def can_label(self) -> bool:
        return (self.is_text or self.is_whole) and self.distinct > 1

    @property
    def recurs(self) -> bool:
        """Whether its values come up often enough to see what they go with."""
        return 2 * self.distinct < self.sample.rows

    @property
    def named_as_id(self) -> bool:
        return bool(self.words & ID_WORDS)

    @property
    def levels(self) -> list[str]:
        """The text of each code."""
        if self.is_text:
            return list(self.sample.levels(self.field))
        return [f"{value:.15g}" for value in np.unique(self.values[self.codes >= 0])]

    @property
    def ends(self) -> list[str]:
        """The first and the last of its texts in order, which is quick where it has many."""
        texts = self.sample.dictionaries[self.field.name]
        return [*texts[:_FEW_TEXTS].to_pylist(), *texts[-_FEW_TEXTS:].to_pylist()]

    @cached_property
    def level_codes(self) -> dict[str, int]:
        return {level: code for code, level in enumerate(self.levels)}


@dataclass(eq=False)
class Joint(Profile):
    """An id that takes several columns."""

    second: Profile

    @property
    def names(self) -> tuple[str, ...]:
        return self.name, *self.second.names

    @cached_property
    def codes(self) -> NDArray[np.int32]:
        return paired(self.sample.codes(self.field), self.second.codes).astype(np.int32)


def joined(first: Profile, *others: Profile) -> Profile:
    return Joint(first.field, first.sample, joined(*others)) if others else first


def survey(
    log: Dataset, by: Profile | None = None, called: Mapping[str, str] = MappingProxyType({})
) -> list[Profile]:
    """Every column, over a sample of rows or of whole lists. A small log is taken whole."""
    fields = tuple(dict.fromkeys(field for found in log.fields.values() for field in found))
    # In a wide log, hashing a few numbers to choose rows by takes a fraction of the time.
    numbers = tuple(field for field in fields if field.type != "text")
    ids = numbers[:_FEW_NUMBERS] if not by and len(numbers) > 4 * _FEW_NUMBERS else ()
    rows = Rows(fields, whole=by.field if by else None, ids=ids)
    (got,) = Planner(log).whole([(Scope(), {"rows": rows})])
    return [Profile(field, got["rows"], called=called.get(field.label, "")) for field in fields]


def named(columns: Iterable[Profile], meaning: Meaning, at_least: int = 1) -> list[Profile]:
    """Those whose name has the meaning, the plainest first."""
    fitting = [column for column in columns if meaning.fit(column.words) >= at_least]
    return sorted(fitting, key=lambda column: -meaning.fit(column.words))


def paired(first: NDArray[np.integer], second: NDArray[np.integer]) -> Codes:
    """One code for each pair of codes that occurs."""
    pairs = (first.astype(np.int64) + 1) * (int(second.max(initial=0)) + 2) + second + 1
    return np.unique(pairs, return_inverse=True)[1]


def is_fixed_within(column: Profile, group: Profile) -> bool:
    """Whether no two rows of one group differ in the column."""
    known = (group.codes >= 0) & (column.codes >= 0)
    groups = group.codes[known]
    return count_of(paired(groups, column.codes[known])) == len(np.unique(groups))


def cells_of(*columns: Profile | None) -> Codes:
    """One code for each combination of values, over the columns that are there."""
    first, *others = (column.codes for column in columns if column)
    return reduce(paired, others, paired(first, first))


def count_of(codes: Codes) -> int:
    return int(codes.max(initial=-1)) + 1


def varies_within(column: Profile, group: Profile) -> bool:
    """Whether rows of one group differ in the column.

    Only groups with an unusual value count, or a rare flag would look the same within each. A few
    may differ by accident, as when two searches share an id.
    """
    known = group.codes >= 0
    groups, codes = group.codes[known], column.codes[known] + 1
    member = np.zeros(group.distinct, codes.dtype)
    member[groups] = codes
    differing = np.bincount(groups, codes != member[groups]) > 0
    unusual = np.bincount(groups, codes != np.bincount(codes).argmax()) > 0
    return bool(differing.sum() > 0.05 * (unusual & (np.bincount(groups) > 1)).sum())
