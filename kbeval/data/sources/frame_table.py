"""A pandas, Polars, Arrow or DuckDB frame as a table. The caller's object is left as it was."""

from collections.abc import Sequence
from datetime import date
from typing import Any

import narwhals as nw
import narwhals.dependencies as is_
import pyarrow as pa

from kbeval.data.engines.duck import Duck
from kbeval.data.engines.engine import Frame
from kbeval.data.sources.table import Table, header_names
from kbeval.model.errors import error

_DECIMAL_DIGITS = 38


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
            chosen = data.lazy().select([self._stored[i] for i in places]).collect()
            table = pa.table(list(map(_from_polars, chosen.get_columns())), aliases)
        columns = [_readable(column) for column in table.columns]
        return nw.from_native(connection.from_arrow(pa.table(columns, aliases)))


def _column(series: Any) -> Any:
    if series.dtype.name.startswith("period"):  # Arrow would give its number
        series = series.dt.to_timestamp()
    if series.dtype == object and _mixes_times(series):
        import pandas as pd

        series = pd.to_datetime(series, utc=True)
    try:
        return pa.array(series, from_pandas=True)
    except (pa.ArrowException, OverflowError):  # objects of several types
        return pa.array(series.astype("string"), from_pandas=True)


def _mixes_times(series: Any) -> bool:
    """Arrow would make all of them dates like the first, and drop their times of day."""
    if not isinstance(next(iter(present := series.dropna()), None), date):
        return False
    kinds = set(map(type, present))
    return len(kinds) > 1 and all(issubclass(kind, date) for kind in kinds)


def _from_polars(series: Any) -> Any:
    """Arrow has no integers of 128 bits, and would be given the addresses of objects."""
    import polars as pl

    if series.dtype == pl.Object:
        import pandas as pd

        return _column(pd.Series(series.to_list(), dtype=object))
    if str(series.dtype) in ("Int128", "UInt128"):
        digits = series.cast(pl.String)
        fits = (digits.str.len_bytes().max() or 0) <= _DECIMAL_DIGITS
        return digits.to_arrow().cast(pa.decimal128(_DECIMAL_DIGITS) if fits else pa.large_string())
    return series.to_arrow()


def _readable(column: Any) -> Any:
    """DuckDB lacks half-precision floats, and gives a column of nothing the wrong type."""
    if pa.types.is_float16(column.type):
        return column.cast(pa.float32())
    return column.cast(pa.string()) if pa.types.is_null(column.type) else column
