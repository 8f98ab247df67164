"""The embedded engine: a private DuckDB that downloads nothing and spills to its own folder."""

import glob
import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import duckdb
import narwhals as nw
import numpy as np

from kbeval.data.engines.engine import BATCH_ROWS, Arrays, Engine, Frame, Stored
from kbeval.data.engines.memory import engine_budget
from kbeval.model.errors import error

_STORED: dict[str, Stored] = {
    **dict.fromkeys(["tinyint", "smallint", "integer", "bigint"], "integer"),
    **dict.fromkeys(["utinyint", "usmallint", "uinteger"], "integer"),
    **dict.fromkeys(["decimal", "ubigint", "hugeint", "uhugeint"], "exact"),
    **dict.fromkeys(["float", "double"], "float"),
    "boolean": "boolean",
    "date": "time",
}
_WIDE = 300  # columns
_SORT_BYTES = 2e9
_BYTES_A_THREAD = 250e6  # with less, DuckDB's threads run out of memory before they can spill


class _Kept(NamedTuple):
    frame: Frame
    source: str  # what follows FROM
    place: str  # the column that numbers its rows


class Duck(Engine):
    TIMESTAMP = "TIMESTAMP"

    def __init__(self, connection: duckdb.DuckDBPyConnection, folder: Path, budget: float) -> None:
        self._budget = budget  # bytes
        self.connection = connection
        self._folder = folder
        self._serial = count()
        self.closing = ExitStack()  # what must happen after the last query
        self._stored: dict[int, _Kept] = {}  # by the frame's identity

    def scratch(self, suffix: str = "") -> Path:
        """A new path in the folder that is removed when the log is closed."""
        return self._folder / f"t{next(self._serial)}{suffix}"

    def query(self, sql: str) -> Frame:
        return nw.from_native(self.connection.sql(sql))

    def texts(self, values: Sequence[str | None]) -> str:
        return f"[{', '.join('NULL' if v is None else self.text(v) for v in values)}]"

    def paths(self, files: Sequence[Path]) -> str:
        """A list that DuckDB will not expand as patterns."""
        return self.texts([glob.escape(str(file.absolute())) for file in files])

    def select(self, frame: Frame, columns: Mapping[str, str], keep: bool = False) -> Frame:
        listed = ["*"] * keep + [f'{sql} AS "{name}"' for name, sql in columns.items()]
        selected: Frame = nw.from_native(frame.to_native().select(", ".join(listed)))
        return selected

    def stack(self, frame: Frame, texts: Sequence[str]) -> Frame:
        places, listed = f"unnest(range({len(texts)}))", f"unnest([{', '.join(texts)}])"
        return self.select(frame, {"place": places, "text": listed})

    def unnest(self, frame: Frame, lists: Mapping[str, str], index: str) -> Frame:
        columns = {name: f"unnest({items})" for name, items in lists.items()}
        columns[index] = f"generate_subscripts({next(iter(lists.values()))}, 1)"
        return self.select(frame, columns, keep=True)

    def numbered(self, frame: Frame, name: str) -> Frame:
        """By where each row is stored, since `row_number` would leave all cores but one idle."""
        _, source, place = self._stored[id(frame)]
        return self.query(f"SELECT *, {place} AS {name} FROM {source}")

    def stored(self, frame: Frame) -> dict[str, Stored]:
        relation = frame.to_native()
        return {
            name: "time" if kind.id.startswith("timestamp") else _STORED.get(kind.id, "text")
            for name, kind in zip(relation.columns, relation.types, strict=True)
        }

    def collect(self, frame: Frame) -> Arrays:
        return {name: _filled(values) for name, values in frame.to_native().fetchnumpy().items()}

    def arrow(self, frame: Frame) -> Any:
        return frame.to_native().to_arrow_table()

    def stream(self, frame: Frame, order: Sequence[str], whole: str, rows: int) -> Iterator[Any]:
        import pyarrow as pa

        # A sort takes all the memory that it may, and is hardly slower when it spills.
        ((threads,),) = self.connection.sql("SELECT current_setting('threads')").fetchall()
        most = min(self._budget, max(_SORT_BYTES, threads * _BYTES_A_THREAD))
        self.connection.execute(f"SET memory_limit = '{most:.0f}B'")
        for batch in frame.sort(order).to_native().to_arrow_reader(BATCH_ROWS):
            yield pa.Table.from_batches([batch])
        self.connection.execute(f"SET memory_limit = '{self._budget:.0f}B'")

    def store(self, frame: Frame, sorted_by: Sequence[str] = ()) -> Frame:
        if sorted_by:
            # A table is cut finer than a Parquet file, which matters for many small groups.
            self.connection.execute("SET preserve_insertion_order = true")
            stored = self.hold(frame.sort(*sorted_by))
            self.connection.execute("SET preserve_insertion_order = false")
            return stored
        # A file takes no memory between queries.
        file = self.scratch(".parquet")
        with self._planning(frame):
            frame.to_native().write_parquet(str(file))
        source = f"read_parquet({self.paths([file])}, hive_partitioning = false)"
        stored = self.query(f"FROM {source}")
        self._stored[id(stored)] = _Kept(stored, source, "file_row_number")
        return stored

    def hold(self, frame: Frame) -> Frame:
        """Stores it in memory, as far as the limit allows."""
        table = self.scratch().name
        with self._planning(frame):
            frame.to_native().create(table)
        held: Frame = nw.from_native(self.connection.table(table))
        self._stored[id(held)] = _Kept(held, table, "rowid")
        return held

    keep = hold

    @contextmanager
    def _planning(self, frame: Frame) -> Iterator[None]:
        """The search for repeated expressions takes time by the square of the columns."""
        if len(frame.to_native().columns) <= _WIDE:
            yield
            return
        setting = "disabled_optimizers"
        ((before,),) = self.connection.sql(f"SELECT current_setting('{setting}')").fetchall()
        self.connection.execute(f"SET {setting} = '{before},common_subexpressions'")
        yield
        self.connection.execute(f"SET {setting} = '{before}'")

    def release(self, frame: Frame) -> None:
        stored = self._stored.pop(id(frame), None)
        if stored and stored.place == "rowid":
            self.connection.execute(f"DROP TABLE {stored.source}")

    def adopt(self, frame: Frame) -> Frame:
        return frame

    def text(self, value: str) -> str:
        return "'" + value.replace("'", "''").replace("\0", "' || chr(0) || '") + "'"

    def matches(self, text: str, pattern: str) -> str:
        return f"regexp_full_match({text}, {self.text(pattern)})"

    def remove(self, text: str, pattern: str) -> str:
        return f"regexp_replace({text}, {self.text(pattern)}, '', 'g')"

    def trim(self, text: str) -> str:
        return f"trim({text})"

    def parse_number(self, text: str) -> str:
        plain = f"NOT contains({text}, '_') AND NOT contains({text}, '+-')"  # 1_2 would be 12
        return f"CASE WHEN {plain} THEN TRY_CAST({text} AS DOUBLE) END"

    def print_number(self, number: str) -> str:
        return f"CAST({number} AS STRING)"

    def split(self, text: str, separator: str) -> str:
        return f"string_split({text}, {self.text(separator)})"

    def length(self, items: str) -> str:
        return f"len({items})"

    def find(self, records: str, key: str, value: str) -> str:
        return f"list_filter({records}, lambda r: r[{self.text(key)}] = {self.text(value)})[1]"

    def parse_json(self, text: str, shape: Any) -> str:
        return f"from_json({text}, {self.text(json.dumps(shape))})"

    def parse_time(self, text: str, formats: Sequence[str]) -> str:
        return f"CAST(try_strptime({text}, {self.texts(formats)}) AS TIMESTAMP)"

    def parse_zoned(self, text: str) -> str:
        # A cast straight to TIMESTAMP would drop the offset without applying it.
        return self.from_micros(self.to_micros(f"TRY_CAST({text} AS TIMESTAMPTZ)"))

    def from_micros(self, micros: str) -> str:
        return f"make_timestamp({micros})"

    def to_micros(self, time: str) -> str:
        return f"epoch_us({time})"

    def pick(self, numbers: Sequence[float], index: str) -> str:
        return f"[{', '.join(f'{number:.17e}' for number in numbers)}][{index} + 1]"

    def xor(self, left: str, right: str) -> str:
        return f"xor({left}, {right})"

    def digest(self, text: str) -> str:
        return f"CAST(md5_number_upper({text}) >> 8 AS BIGINT)"

    def fingerprint(self, columns: Sequence[str]) -> str:
        return f"hash({', '.join(columns)})"


def _filled(values: Any) -> Any:
    if not np.ma.isMaskedArray(values):
        return np.asarray(values)
    if values.dtype.kind in "biuf":
        return np.ma.filled(values.astype(float), np.nan) if values.mask.any() else values.data
    return np.where(values.mask, np.array(None, values.dtype), values.data)


@contextmanager
def start_duck(gigabytes: float | None) -> Iterator[Duck]:
    budget = gigabytes * 1e9 if gigabytes else engine_budget()
    with TemporaryDirectory(prefix="kbeval-") as folder:
        settings: dict[str, Any] = {
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "python_enable_replacements": False,
            "temp_directory": str(Path(folder, "spill")),
            "memory_limit": f"{budget:.0f}B",
            "preserve_insertion_order": False,
            "enable_external_file_cache": False,
        }
        with closing(duckdb.connect(config=settings)) as connection:
            connection.execute(
                "SET TimeZone = 'UTC'; SET enable_progress_bar = false; SET threads ="
                f" least(current_setting('threads'), {max(1, int(budget / _BYTES_A_THREAD))})"
            )
            # This optimiser takes minutes over a join of a log with hundreds of columns.
            slow = "FROM duckdb_optimizers() WHERE name = 'projection_placement'"
            for (name,) in connection.execute(slow).fetchall():
                connection.execute(f"SET disabled_optimizers = '{name}'")
            try:
                with (duck := Duck(connection, Path(folder), budget)).closing:
                    yield duck
            except duckdb.InterruptException as cause:
                raise KeyboardInterrupt from cause
            except RuntimeError as cause:
                if str(cause) == "Query interrupted":  # how DuckDB passes on Ctrl-C
                    raise KeyboardInterrupt from cause
                raise
            except (duckdb.OutOfMemoryException, MemoryError) as cause:
                hint = "Change --memory, free disk space in TMPDIR, or keep fewer rows or columns."
                raise error("out-of-memory", "the log needs more room", hint=hint) from cause
            except duckdb.Error as cause:
                if isinstance(cause, duckdb.BinderException | duckdb.ParserException):
                    raise  # a fault in a query, not in the log
                reason = str(cause).splitlines()[0]
                raise error("unreadable-log", f"cannot read the log: {reason}") from cause
