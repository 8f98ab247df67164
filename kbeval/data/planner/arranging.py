"""Fetched rows as a Sample, in an order that their values alone decide."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from kbeval.data.field import Field
from kbeval.data.needs import Rows
from kbeval.data.planner.selection import COPIES, WEIGHT
from kbeval.data.sample import Sample
from kbeval.stats.arrays import Codes, Floats


def arrange(
    raw: dict[str, pa.ChunkedArray], needs: Sequence[Rows], labels: Collection[Field], seed: int
) -> list[Sample]:
    """A sample for each need. Empties `raw`, so that each column is freed once it is read."""
    rows = len(next(iter(raw.values())))
    columns, dictionaries = {}, {}
    for field in sorted(frozenset().union(*(n.fields for n in needs)), key=lambda f: f.name):
        if field.type == "text" or field in labels:
            columns[field.name], dictionaries[field.name] = _coded(raw.pop(field.name))
        else:
            columns[field.name] = _numbers(raw.pop(field.name))
    copies = to_array(raw[COPIES], np.intp) if COPIES in raw else None
    weights = to_array(raw[WEIGHT], np.float64) if WEIGHT in raw else np.ones(rows)
    raw.clear()  # an engine's columns may share their memory, which is freed with the last
    pa.default_memory_pool().release_unused()

    def sample(order: Codes, taken: dict[str, NDArray[Any]]) -> Sample:
        order = order if copies is None else np.repeat(order, copies[order])
        weight = weights[order]
        weight.flags.writeable = False  # testers share it
        for name, column in taken.items():
            taken[name] = column[order]
        return Sample(weight, seed, taken, dictionaries)

    first = needs[0]
    keys = [f.name for f in (*([first.whole] if first.whole else first.ids), first.position) if f]
    if (order := _strict_order([columns[key] for key in keys])) is not None:
        return [sample(order, columns)] * len(needs)
    # Ties are broken by a need's own columns, so that no other need can change its order.
    samples = {}
    for fields in {need.fields for need in needs}:
        own = {name: columns[name] for name in sorted(field.name for field in fields)}
        samples[fields] = sample(_order_by_content(own, keys, rows), own)
    return [samples[need.fields] for need in needs]


def _coded(column: pa.ChunkedArray) -> tuple[NDArray[Any], pa.Array]:
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    encoded = pc.dictionary_encode(column).combine_chunks()
    order = pc.sort_indices(encoded.dictionary)
    code = np.full(len(order) + 1, -1, np.min_scalar_type(-len(order) - 1))
    code[to_array(order, np.intp)] = np.arange(len(order))
    return code[to_array(encoded.indices, np.int32, missing=-1)], encoded.dictionary.take(order)


def to_array(column: pa.Array | pa.ChunkedArray, dtype: type, missing: float = 0) -> NDArray[Any]:
    """Arrow's own `to_numpy` imports pandas, which takes longer than sampling a log."""
    cast = column.cast(pa.from_numpy_dtype(dtype), safe=False)
    whole = cast.combine_chunks() if isinstance(cast, pa.ChunkedArray) else cast
    stored: NDArray[Any] = np.frombuffer(whole.buffers()[1] or b"", dtype)
    values = stored[whole.offset : whole.offset + len(whole)]
    return np.where(np.from_dlpack(whole.is_null().cast(pa.uint8())), dtype(missing), values)


def _numbers(column: pa.ChunkedArray) -> NDArray[Any]:
    if pa.types.is_temporal(column.type):
        microseconds = column.cast(pa.timestamp("us"), safe=False).cast(pa.int64())
        seconds: Floats = to_array(microseconds, np.float64, np.nan) / 1e6
        return seconds
    values = to_array(column, np.float64, np.nan) + 0.0  # -0.0 becomes 0.0
    with np.errstate(over="ignore"):
        narrow = values.astype(np.float32)
    kept: NDArray[Any] = narrow if np.array_equal(narrow, values, equal_nan=True) else values
    return kept


def _strict_order(keys: list[NDArray[Any]]) -> Codes | None:
    """None unless the keys tell all rows apart."""
    if not keys:
        return None
    order = np.lexsort(keys[::-1])
    return order if np.any([np.diff(key[order]) != 0 for key in keys], axis=0).all() else None


def _order_by_content(columns: Mapping[str, NDArray[Any]], keys: list[str], rows: int) -> Codes:
    """By the keys, then by 64 mixed bits a row. Rows that still tie are interchangeable."""
    others = [column for name, column in columns.items() if name not in keys]
    mixed = np.zeros(rows, np.uint64)
    for column in sorted(others, key=lambda column: int(_bits(column).sum())):
        mixed ^= _bits(column)
        for _ in range(2):
            mixed ^= mixed >> np.uint64(32)
            mixed *= np.uint64(0x9E3779B97F4A7C15)
    return np.lexsort([mixed, *(columns[key] for key in reversed(keys))])


def _bits(column: NDArray[Any]) -> NDArray[np.uint64]:
    """With the halves of each float swapped, since whole numbers have no low bits."""
    bits = column.astype(np.float64).view(np.uint64)
    return (bits >> np.uint64(32)) | (bits << np.uint64(32))
