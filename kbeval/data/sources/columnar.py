"""Parquet files, and Arrow files by way of a copy as Parquet."""

from collections.abc import Sequence
from pathlib import Path

import pyarrow as pa

from kbeval.data.engines.duck import Duck
from kbeval.data.sources.table import folded, header_names, renamed


def kinds_of(paths: Sequence[Path], duck: Duck) -> list[int]:
    """A number for each file. Those that share one give no column different types."""
    schemas = duck.connection.sql(
        f"""SELECT list(file_name) FROM (
            SELECT file_name, bit_xor(hash(column_id, name, type, num_children, converted_type,
                logical_type, scale, precision)) AS digest
            FROM parquet_schema({duck.paths(paths)}) GROUP BY ALL
        ) GROUP BY digest ORDER BY min(file_name)"""
    ).fetchall()
    kinds: list[dict[str, str]] = []
    found: dict[Path, int] = {}
    for (names,) in schemas:
        first = duck.connection.sql(f"FROM {_call([Path(names[0])], duck)}")
        types = dict(zip(map(folded, first.columns), map(str, first.types), strict=True))
        fitting = (i for i, kind in enumerate(kinds) if kind | types == types | kind)
        if (number := next(fitting, len(kinds))) == len(kinds):
            kinds.append({})
        kinds[number] |= types
        found |= dict.fromkeys(map(Path, names), number)
    return [found[path.absolute()] for path in paths]


def scan_parquet(paths: Sequence[Path], duck: Duck) -> tuple[str, list[tuple[str, str]]]:
    """What follows FROM, and each column's name with its SQL."""
    call = _call(paths, duck)
    return renamed(call, header_names(duck.connection.sql(f"FROM {call}").columns))


def copy_arrow(path: Path, target: Path) -> None:
    """An Arrow file, which Feather is too, or an Arrow stream."""
    from pyarrow import parquet

    with path.open("rb") as file:
        if file.peek().startswith(b"ARROW1"):
            reader = pa.ipc.open_file(file)
            batches = map(reader.get_batch, range(reader.num_record_batches))
        else:
            reader = batches = pa.ipc.open_stream(file)
        with parquet.ParquetWriter(target, reader.schema, use_dictionary=False) as writer:
            for batch in batches:
                writer.write_batch(batch)


def _call(paths: Sequence[Path], duck: Duck) -> str:
    """A file's least and greatest values leave NaN out, so DuckDB must not rely on them."""
    options = "union_by_name = true, hive_partitioning = false, can_have_nan = true"
    return f"read_parquet({duck.paths(paths)}, {options})"
