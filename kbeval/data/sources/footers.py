"""What Parquet files say of their columns, as far as Spark must be told of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
from pyarrow import parquet

from kbeval.data.sources.files import File
from kbeval.data.sources.table import folded

_MOST_DIGITS = 38  # of a decimal in Spark
_READ_AS = {
    pa.uint8(): pa.int16(),
    pa.uint16(): pa.int32(),
    pa.uint32(): pa.int64(),
    pa.uint64(): pa.decimal128(20),
    pa.null(): pa.int32(),
}


@dataclass(frozen=True)
class Footers:
    uuids: frozenset[str]
    nanos: frozenset[str]  # times that Spark reads only as integers
    fields: tuple[pa.Field, ...]  # of all the files

    def schema(self) -> pa.Schema:
        """In the types that Spark can read each column as."""
        return pa.schema((field.name, self._read_as(field)) for field in self.fields)

    def _read_as(self, field: pa.Field) -> pa.DataType:
        if field.name in self.uuids:
            return pa.binary()
        if field.name in self.nanos or pa.types.is_duration(field.type):
            return pa.int64()
        kind = getattr(field.type, "storage_type", field.type)
        return _READ_AS.get(kind, kind)


def read_footers(files: Sequence[File]) -> Footers | None:
    """None where the files disagree on a column, or hold a type that Spark would not read alike."""
    leaves: dict[str, tuple[str, str, str]] = {}
    fields: dict[str, pa.Field] = {}
    uuids, nanos, last = set(), set(), None
    for file in files:
        try:
            schema = parquet.read_metadata(file.path).schema
        except (OSError, pa.ArrowException):
            return None  # the embedded engine says what is wrong with it
        if last is not None and schema.equals(last):
            continue
        last = schema
        for leaf in schema:
            stored = leaf.path, leaf.physical_type, _annotation(leaf)
            if leaves.setdefault(folded(leaf.path), stored) != stored or _is_foreign(leaf):
                return None
            if leaf.logical_type.type == "UUID":
                uuids.add(leaf.path)
            elif _in_nanos(leaf):
                nanos.add(leaf.path)
        fields |= {field.name: field for field in schema.to_arrow_schema()}
    return Footers(frozenset(uuids), frozenset(nanos), tuple(fields.values()))


def _annotation(leaf: Any) -> str:
    """Without what Spark reads alike: a time's unit, and whether a plain integer is called one."""
    said = str(leaf.logical_type)
    if leaf.logical_type.type == "TIMESTAMP" and not _in_nanos(leaf):
        return said.partition(",")[0]
    return "None" if said in (f"Int(bitWidth={n}, isSigned=true)" for n in (32, 64)) else said


def _in_nanos(leaf: Any) -> bool:
    return leaf.logical_type.type == "TIMESTAMP" and "nanoseconds" in str(leaf.logical_type)


def _is_foreign(leaf: Any) -> bool:
    kind = leaf.logical_type.type
    if kind in ("TIME", "INTERVAL", "FLOAT16") or leaf.precision > _MOST_DIGITS:
        return True
    is_bytes = kind in ("UUID", "NONE") and leaf.physical_type.endswith("BYTE_ARRAY")
    return leaf.path != leaf.name and (is_bytes or _in_nanos(leaf))  # inside a nested value
