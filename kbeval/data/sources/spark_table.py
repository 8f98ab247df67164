"""A Spark frame, or Parquet files that Spark reads itself, as a table."""

import os
import re
from collections.abc import Sequence
from typing import Any

import pyarrow as pa
from pyspark.sql import functions

from kbeval.data.engines.engine import Engine, Frame
from kbeval.data.engines.spark import Spark, wrap
from kbeval.data.sources.files import File, path_columns
from kbeval.data.sources.footers import Footers
from kbeval.data.sources.table import Table, header_names

_PATH = "url_decode(replace(regexp_replace(_metadata.file_path, '^file:/*', '/'), '+', '%2B'))"
_UUID_GROUPS = "^(.{8})(.{4})(.{4})(.{4})"
_UNPRINTED = "%([0189A-F].|7F|22|27|5C)"  # bytes that DuckDB writes in hexadecimal


class SparkTable(Table):
    def __init__(self, data: Any, engine: Engine, sources: Sequence[str]) -> None:
        super().__init__(engine, sources, header_names(data.columns))
        self._data = _bytes_as_text(data.toDF(*(f"c{i}" for i in range(len(self.names)))))

    def read(self, names: Sequence[str]) -> Frame:
        return wrap(self._data.select(*map(self.alias, names)))


class ParquetTable(Table):
    engine: Spark

    def __init__(self, files: list[File], footers: Footers, engine: Engine) -> None:
        super().__init__(engine, [str(file.name) for file in files], [])
        self._paths = [os.path.abspath(file.path) for file in files]
        # Partitions are named from the paths here, as they are on the embedded engine.
        reader = self.engine.session.read.options(mergeSchema=True, recursiveFileLookup=True)
        if footers.uuids:  # on which Spark's own look at the files fails
            empty = self.engine.session.createDataFrame(footers.schema().empty_table())
            reader = reader.schema(empty.schema)
        escaped = (re.sub(r"[][{}*?\\]", r"\\\g<0>", path) for path in self._paths)
        data = reader.parquet(*(f"file://{path}" for path in escaped))
        self.names = header_names(data.columns)
        aliases = [f"c{i}" for i in range(len(self.names))]
        mended = {}
        for alias, (name, kind) in zip(aliases, data.dtypes, strict=True):
            if name in footers.nanos and kind == "bigint":
                rounded = f"({alias} + if({alias} < 0, -500, 500)) div 1000"
                mended[alias] = functions.expr(engine.from_micros(rounded))
            elif name in footers.uuids:
                digits = functions.lower(functions.hex(alias))
                mended[alias] = functions.regexp_replace(digits, _UUID_GROUPS, "$1-$2-$3-$4-")
        data = data.select("*", functions.expr(_PATH)).toDF(*aliases, "path")
        self._data = _bytes_as_text(data.withColumns(mended))
        self.add_path_columns(path_columns(files))

    def read(self, names: Sequence[str]) -> Frame:
        data = self._data
        if wanted := [name for name in names if name in self.from_path]:
            columns = {"path": self._paths} | {self.alias(n): self.from_path[n] for n in wanted}
            schema = pa.schema(dict.fromkeys(columns, pa.string()))
            constants = self.engine.session.createDataFrame(pa.table(columns, schema=schema))
            data = data.join(functions.broadcast(constants), "path", "left")
        return wrap(data.select(*map(self.alias, names)))


def _bytes_as_text(data: Any) -> Any:
    """As DuckDB prints them. Spark's own cast gives text that is not UTF-8."""
    texts = {}
    for name in (name for name, kind in data.dtypes if kind == "binary"):
        escaped = functions.regexp_replace(functions.hex(name), "..", "%$0")
        texts[name] = functions.url_decode(functions.regexp_replace(escaped, _UNPRINTED, r"\\x$1"))
    return data.withColumns(texts)
