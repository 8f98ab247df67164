"""A pandas, Polars, Arrow or DuckDB frame as a table. The caller's object is left as it was."""

from collections.abc import Sequence
from typing import Any

import narwhals as nw
import narwhals.dependencies as is_
import pyarrow as pa

from kbeval.data.engines.duck import Duck
from kbeval.data.engines.engine import Frame
from kbeval.data.sources.table import Table, header_names
from kbeval.model.errors import error


class FrameTable(Table):
    engine: Duck

    def __init__(self, data: Any, duck: Duck) -> None:
        library = type(data).__module__.partition(".")[0].strip("_")
        if is_.is_pandas_dataframe(data):
            keys = [name for name in data.index.names if name and name not in data.columns]
            data = data.reset_index(keys) if keys else data
            stored = list(data.columns)
        elif is_.is_polars_dataframe(data) or is_.is_polars_lazyframe(data):
            stored = data.collect_schema().names()
        elif is_.is_duckdb_relation(data):
            stored = data.columns
        elif hasattr(data, "__arrow_c_stream__") and not is_.is_into_series(data):
            data = pa.table(data)  # a stream can be read only once
            stored = data.column_names
        else:
            hint = "Pass a path, or a pandas, Polars, Arrow, DuckDB or Spark frame."
            raise error("unknown-format", f"cannot read a {type(data).__name__}", hint=hint)
        super().__init__(duck, [f"a {library} frame"], header_names(stored))
        self._data = data
        self._stored = stored

    def read(self, names: Sequence[str]) -> Frame:
        data, connection = self._data, self.engine.connection
        places = [self.names.index(name) for name in names]
        aliases = [self.alias(name) for name in names]
        if is_.is_duckdb_relation(data):
            # It belongs to another connection, so it is streamed across once.
            listed = ", ".join(f"#{i + 1} AS {a}" for i, a in zip(places, aliases, strict=True))
            stream = data.select(listed).to_arrow_reader()
            return self.engine.store(nw.from_native(connection.from_arrow(stream)))
        if is_.is_pandas_dataframe(data):
            table = pa.table([_column(data.iloc[:, i]) for i in places], aliases)
        elif isinstance(data, pa.Table):
            table = data.select(places)
        else:
            table = data.lazy().select([self._stored[i] for i in places]).collect().to_arrow()
        columns = [_readable(column) for column in table.columns]
        return nw.from_native(connection.from_arrow(pa.table(columns, aliases)))


def _column(series: Any) -> Any:
    if series.dtype.name.startswith("period"):  # Arrow would give its number
        series = series.dt.to_timestamp()
    try:
        return pa.array(series, from_pandas=True)
    except (pa.ArrowException, OverflowError):  # objects of several types
        return pa.array(series.astype("string"), from_pandas=True)


def _readable(column: Any) -> Any:
    """DuckDB lacks half-precision floats, and gives a column of nothing the wrong type."""
    if pa.types.is_float16(column.type):
        return column.cast(pa.float32())
    return column.cast(pa.string()) if pa.types.is_null(column.type) else column
