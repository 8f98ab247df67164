"""Parquet files, and Arrow files by way of a copy as Parquet."""

from collections.abc import Sequence
from pathlib import Path

import pyarrow as pa

from kbeval.data.engines.duck import Duck
from kbeval.data.sources.table import header_names, renamed


def schemas(paths: Sequence[Path], duck: Duck) -> list[str]:
    """A digest of each file's columns and their types."""
    found = dict(
        duck.connection.sql(
            f"""SELECT file_name, bit_xor(hash(column_id, name, type, num_children,
                converted_type, logical_type, scale, precision))::VARCHAR
            FROM parquet_schema({duck.paths(paths)}) WHERE column_id > 0 GROUP BY ALL"""
        ).fetchall()
    )
    return [found.get(str(path.absolute()), str(path)) for path in paths]


def scan_parquet(paths: Sequence[Path], duck: Duck) -> tuple[str, list[tuple[str, str]]]:
    """What follows FROM, and each column's name with its SQL. The files have one schema."""
    call = f"read_parquet({duck.paths(paths)}, hive_partitioning = false, can_have_nan = true)"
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
