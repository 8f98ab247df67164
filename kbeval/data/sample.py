"""The bounded sample that testers fit models on."""

import dataclasses
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from kbeval.data.field import Field
from kbeval.stats.arrays import Codes, Floats, dense


@dataclass(frozen=True, eq=False)
class Sample:
    """Rows in one order, whatever the log's order or engine.

    A list's rows are adjacent, top position first. Rows that have no list come before the others.
    """

    weight: Floats  # how many rows of the log each stands for; the same within a list
    seed: int
    columns: Mapping[str, NDArray[Any]]  # in the narrowest type that loses nothing
    dictionaries: Mapping[str, Any]  # the sorted values of each coded column, as an Arrow array
    derived: dict[Hashable, Any] = dataclasses.field(default_factory=dict)  # by testers

    @property
    def rows(self) -> int:
        return len(self.weight)

    def __getitem__(self, field: Field) -> NDArray[Any]:
        """A new array: floats with NaN for missing, or for text and labels, codes with -1.

        Codes follow the sorted values. Times are seconds since 1970.
        """
        return self.columns[field.name].astype(np.intp if self.is_coded(field) else np.float64)

    def is_coded(self, field: Field) -> bool:
        return field.name in self.dictionaries

    def digest(self, field: Field) -> tuple[int, int]:
        """Of its values, to sort fields by. Its first part does not depend on their unit."""
        values = self.columns[field.name]
        return crc32((values[1:] > values[:-1]).data), crc32(values.data)

    def levels(self, field: Field) -> Sequence[str]:
        """The text of each code."""
        texts: list[str] = self.dictionaries[field.name].cast("string").to_pylist()
        return texts

    def clusters(self, *ids: Field | None) -> Codes:
        """Codes from 0 with no gaps, for `clusters(user, list)`.

        A row goes by the first id that it has. With none it is a cluster of its own.
        """
        codes = np.full(self.rows, -1)
        for field in filter(None, ids):
            own = self.codes(field)
            codes = np.where((codes < 0) & (own >= 0), own + codes.max(initial=-1) + 1, codes)
        alone = codes < 0
        codes[alone] = codes.max(initial=-1) + 1 + np.arange(alone.sum())
        return dense(codes)

    def cluster_name(self, user: Field | None, list_: Field | None) -> str:
        """What most of `clusters(user, list)` are, for `Measurement.unit`."""
        for name, field in (("user", user), ("list", list_)):
            if field and 2 * np.count_nonzero(self.codes(field) >= 0) > self.rows:
                return name
        return "row"

    def folds(self, *ids: Field | None) -> Codes:
        """Each row's fold, 0 or 1. Folds hold whole `clusters(*ids)`, equally many each."""
        clusters = self.clusters(*ids)
        shuffled = self._random(0).permutation(clusters.max(initial=-1) + 1)
        folds: Codes = shuffled[clusters] % 2
        return folds

    def draw(self, field: Field | None) -> Floats:
        """A seeded uniform number for each row, shared by the rows with one value of `field`."""
        clusters = self.clusters(field)
        draws: Floats = self._random(1).random(clusters.max(initial=-1) + 1)[clusters]
        return draws

    def codes(self, field: Field) -> NDArray[Any]:
        """Any field as codes that follow its sorted values, with -1 for missing."""
        values = self[field]
        if self.is_coded(field):
            return values
        return np.where(np.isnan(values), -1, np.unique(values, return_inverse=True)[1])

    def _random(self, stream: int) -> "np.random.Generator":
        return np.random.default_rng([self.seed % 2**64, stream])
