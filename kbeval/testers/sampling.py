"""The one bounded sample that testers fit models on."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from kbeval.model.roles import Kind
from kbeval.testers.selection import COPIES, WEIGHT, fields_of, select

if TYPE_CHECKING:
    from kbeval.data.log import Field, Log

Floats = NDArray[np.float64]
Codes = NDArray[np.intp]
Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Sample:
    """Rows in one order, whatever the log's order or engine.

    A list's rows are adjacent, top position first. Rows that have no list come before the others.
    """

    weight: Floats  # how many rows of the log each stands for; the same within a list
    rows: int
    seed: int
    columns: Mapping[str, NDArray[Any]]  # in the narrowest type that loses nothing
    dictionaries: Mapping[str, pa.Array]  # the sorted values of each coded column

    def __getitem__(self, field: Field) -> NDArray[Any]:
        """A new array: floats with NaN for missing, or for text and labels, codes with -1.

        Codes follow the sorted values. Times are seconds since 1970.
        """
        return self.columns[field.name].astype(np.intp if self.is_coded(field) else np.float64)

    def is_coded(self, field: Field) -> bool:
        return field.name in self.dictionaries

    def levels(self, field: Field) -> Sequence[str]:
        """The text of each code."""
        texts: list[str] = self.dictionaries[field.name].cast(pa.string()).to_pylist()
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
        dense: Codes = (np.cumsum(np.bincount(codes) > 0) - 1)[codes]
        return dense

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
        stream = 2 + list(self.columns).index(field.name) if field else 1
        draws: Floats = self._random(stream).random(clusters.max(initial=-1) + 1)[clusters]
        return draws

    def codes(self, field: Field) -> NDArray[Any]:
        """Any field as codes that follow its sorted values, with -1 for missing."""
        values = self[field]
        if self.is_coded(field):
            return values
        return np.where(np.isnan(values), -1, np.unique(values, return_inverse=True)[1])

    def _random(self, stream: int) -> np.random.Generator:
        return np.random.default_rng([self.seed % 2**64, stream])


def sample(log: Log, *, outcome: Field, by: Field | None) -> Sample:
    """Every field of the log, for whole `by` units (rows when None). See `selection`."""
    key = ("sample", outcome.name, by and by.name)
    return log.cache.once(key, lambda: _build(log, outcome, by))


def _build(log: Log, outcome: Field, by: Field | None) -> Sample:
    table = select(log, outcome, by)
    raw = dict(zip(table.column_names, table.columns, strict=True))
    rows = table.num_rows
    del table  # so that `raw` alone holds the columns

    labels = fields_of(log, Kind.LABEL)
    columns, dictionaries = {}, {}
    for field in fields_of(log):
        if field.type == "text" or field in labels:
            columns[field.name], dictionaries[field.name] = _coded(raw.pop(field.name))
        else:
            columns[field.name] = _numbers(raw.pop(field.name))

    leading = [*([by] if by else labels), *fields_of(log, Kind.POSITION)]
    order = _canonical_order([columns[field.name] for field in leading], columns, rows)
    if COPIES in raw:
        order = np.repeat(order, _array(raw[COPIES], np.intp)[order])
    weight = _array(raw[WEIGHT], np.float64)[order] if WEIGHT in raw else np.ones(len(order))
    weight.flags.writeable = False  # testers share it
    raw.clear()  # an engine's columns may share their memory, which is freed with the last
    for name, column in columns.items():
        columns[name] = column[order]
    pa.default_memory_pool().release_unused()
    return Sample(weight, len(order), log.seed, columns, dictionaries)


def _coded(column: pa.ChunkedArray) -> tuple[NDArray[Any], pa.Array]:
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    encoded = pc.dictionary_encode(column).combine_chunks()
    order = pc.sort_indices(encoded.dictionary)
    code = np.full(len(order) + 1, -1, np.min_scalar_type(-len(order) - 1))
    code[_array(order, np.intp)] = np.arange(len(order))
    return code[_array(encoded.indices, np.int32, missing=-1)], encoded.dictionary.take(order)


def _array(column: pa.Array | pa.ChunkedArray, dtype: type, missing: float = 0) -> NDArray[Any]:
    """Arrow's own `to_numpy` imports pandas, which takes longer than sampling a log."""
    cast = column.cast(pa.from_numpy_dtype(dtype), safe=False)
    whole = cast.combine_chunks() if isinstance(cast, pa.ChunkedArray) else cast
    stored: NDArray[Any] = np.frombuffer(whole.buffers()[1] or b"", dtype)
    values = stored[whole.offset : whole.offset + len(whole)]
    return np.where(np.from_dlpack(whole.is_null().cast(pa.uint8())), dtype(missing), values)


def _numbers(column: pa.ChunkedArray) -> NDArray[Any]:
    if pa.types.is_temporal(column.type):
        microseconds = column.cast(pa.timestamp("us"), safe=False).cast(pa.int64())
        seconds: Floats = _array(microseconds, np.float64, np.nan) / 1e6
        return seconds
    values = _array(column, np.float64, np.nan) + 0.0  # -0.0 becomes 0.0
    with np.errstate(over="ignore"):
        narrow = values.astype(np.float32)
    kept: NDArray[Any] = narrow if np.array_equal(narrow, values, equal_nan=True) else values
    return kept


def _canonical_order(
    leading: list[NDArray[Any]], columns: Mapping[str, NDArray[Any]], rows: int
) -> Codes:
    """By the leading columns, then by content. Rows that still tie are interchangeable."""
    if leading:
        order = np.lexsort(leading[::-1])
        if np.any([np.diff(column[order]) != 0 for column in leading], axis=0).all():
            return order
    return np.lexsort([_fingerprint(columns, rows), *leading[::-1]])


def _fingerprint(columns: Mapping[str, NDArray[Any]], rows: int) -> NDArray[np.uint64]:
    """64 mixed bits a row, which sort far faster than every column in turn."""
    mixed = np.zeros(rows, np.uint64)
    for column in columns.values():
        mixed ^= np.where(np.isnan(column), np.nan, column).astype(np.float64).view(np.uint64)
        for _ in range(2):
            mixed ^= mixed >> np.uint64(32)
            mixed *= np.uint64(0x9E3779B97F4A7C15)
    return mixed
