from pathlib import Path
from types import SimpleNamespace

import pyarrow as pa
import pytest
from pyarrow import parquet

from kbeval.data.sources.footers import read_footers


@pytest.mark.parametrize(
    ("first", "second", "for_spark"),
    [
        ({"a": pa.int64()}, {"a": pa.int64(), "b": pa.uuid()}, True),
        ({"a": pa.timestamp("ms")}, {"a": pa.timestamp("us")}, True),
        ({"a": pa.timestamp("ns")}, {"a": pa.timestamp("us")}, False),
        ({"a": pa.int64()}, {"a": pa.float64()}, False),
        ({"a": pa.int64()}, {"A": pa.int64()}, False),
        ({"a": pa.int64()}, {"b": pa.time32("ms")}, False),
        ({"a": pa.int64()}, {"b": pa.list_(pa.timestamp("ns"))}, False),
    ],
)
def test_spark_gets_only_the_files_that_it_reads_alike(tmp_path, first, second, for_spark):
    files = [SimpleNamespace(path=Path(tmp_path, name)) for name in "12"]
    for file, types in zip(files, (first, second), strict=True):
        parquet.write_table(pa.table({n: pa.nulls(1, t) for n, t in types.items()}), file.path)
    assert (read_footers(files) is not None) == for_spark
