"""A Spark frame, or Parquet files that Spark reads itself, as a table."""

import os
import re
from collections.abc import Sequence
from typing import Any

import pyarrow as pa
from pyarrow import parquet
from pyspark.sql import functions

from kbeval.data.engines.engine import Engine, Frame
from kbeval.data.engines.spark import Spark, wrap
from kbeval.data.sources.files import File, path_columns
from kbeval.data.sources.table import Table, header_names

_PATH = "url_decode(replace(regexp_replace(_metadata.file_path, '^file:/*', '/'), '+', '%2B'))"


class SparkTable(Table):
    def __init__(self, data: Any, engine: Engine, sources: Sequence[str]) -> None:
        super().__init__(engine, sources, header_names(data.columns))
        self._data = data.toDF(*(f"c{i}" for i in range(len(self.names))))

    def read(self, names: Sequence[str]) -> Frame:
        return wrap(self._data.select(*map(self.alias, names)))


class ParquetTable(Table):
    engine: Spark

    def __init__(self, files: list[File], engine: Engine) -> None:
        super().__init__(engine, [str(file.path) for file in files], [])
        self._paths = [os.path.abspath(file.path) for file in files]
        # Partitions are named from the paths here, as they are on the embedded engine.
        reader = self.engine.session.read.options(mergeSchema=True, recursiveFileLookup=True)
        escaped = (re.sub(r"[][{}*?\\]", r"\\\g<0>", path) for path in self._paths)
        data = reader.parquet(*(f"file://{path}" for path in escaped))
        self.names = header_names(data.columns)
        aliases = [f"c{i}" for i in range(len(self.names))]
        self._data = data.select("*", functions.expr(_PATH)).toDF(*aliases, "path")
        # pandas can write times in nanoseconds, which Spark reads only as integers.
        stored = parquet.read_metadata(self._paths[0]).schema.to_arrow_schema()
        nanos = {c.name for c in stored if pa.types.is_timestamp(c.type) and c.type.unit == "ns"}
        for alias, (name, kind) in zip(aliases, data.dtypes, strict=True):
            if name in nanos and kind == "bigint":
                time = functions.expr(engine.from_micros(f"{alias} div 1000"))
                self._data = self._data.withColumn(alias, time)
        self.add_path_columns(path_columns(files))

    def read(self, names: Sequence[str]) -> Frame:
        data = self._data
        if wanted := [name for name in names if name in self.from_path]:
            columns = {"path": self._paths} | {self.alias(n): self.from_path[n] for n in wanted}
            schema = pa.schema(dict.fromkeys(columns, pa.string()))
            constants = self.engine.session.createDataFrame(pa.table(columns, schema=schema))
            data = data.join(functions.broadcast(constants), "path", "left")
        return wrap(data.select(*map(self.alias, names)))
