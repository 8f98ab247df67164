"""Files or a frame in, a Dataset out. Every command reads its data through here."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

from narwhals.dependencies import is_pyspark_connect_dataframe, is_pyspark_dataframe

from kbeval.data.building import Builder
from kbeval.data.dataset import Dataset
from kbeval.data.engines.duck import Duck, start_duck
from kbeval.data.engines.engine import Engine
from kbeval.data.gathering import Sources
from kbeval.data.mentions import totals_of
from kbeval.data.nested.nesting import Inside, Nesting
from kbeval.data.options import ENGINES, Reading
from kbeval.data.origins import bound_origins, with_sheets
from kbeval.data.sources.file_table import FileTable
from kbeval.data.sources.files import find_files
from kbeval.data.sources.table import Table
from kbeval.model.errors import error, suggest
from kbeval.model.roles import Input


class Opened:
    """A log and the tables beside it, from which several datasets can be read."""

    def __init__(self, data: Any, reading: Reading, engine: Engine, duck: Duck) -> None:
        self._engine, self._duck, self._reading = engine, duck, reading
        self._log = self._open(data)
        self._joined = [self._open(joined.source) for joined in reading.joins]
        self._further: dict[str, Table] = {}

    def dataset(self, inputs: Sequence[Input], reading: Reading, of: str | None = None) -> Dataset:
        """Of the log, or of a further table. `reading` may differ in its filter and its shaping."""
        named = (total.table.name for total in totals_of(inputs, reading) if total.table)
        further = {name: self._table(name) for name in named if name in reading.tables}
        log = self._table(of)
        log.telling = bound_origins(inputs)
        tables = Sources(log, self._joined if reading.joins else [], further)
        return Builder(tables, inputs, reading, self._engine, self._duck).dataset()

    def in_order(self) -> Table:
        """The log as its source has it. From here on, queries keep the order of its rows."""
        self._duck.connection.execute("SET preserve_insertion_order = true")
        return self._log

    def inside(self, columns: Mapping[str, Any], of: str | None = None) -> Inside:
        """Each column comes with an Arrow array of more of its texts than its first."""
        nesting = Nesting(self._table(of))
        for column, texts in columns.items():
            nesting.explore(column, whole=True)
            if column in nesting.is_json:
                nesting.learn(column, texts)
        return nesting.inside()

    def _table(self, name: str | None) -> Table:
        if name is not None and name not in self._further:
            self._further[name] = self._open(self._reading.tables[name])
        return self._log if name is None else self._further[name]

    def _open(self, source: Any) -> Table:
        try:
            return _table(source, self._reading, self._engine, self._duck)
        except OSError as cause:
            raise error("unreadable-log", f"cannot read the log: {cause}") from cause


@contextmanager
def open_log(data: Any, inputs: Iterable[Input], reading: Reading = Reading()) -> Iterator[Dataset]:  # noqa: B008
    """`data` is a path, a pattern, a folder, several of those, or a frame."""
    inputs = list(dict.fromkeys(inputs))
    with open_tables(data, with_sheets(reading, bound_origins(inputs))) as opened:
        yield opened.dataset(inputs, reading)


@contextmanager
def open_tables(data: Any, reading: Reading) -> Iterator[Opened]:
    sources = [data, *(joined.source for joined in reading.joins), *reading.tables.values()]
    with ExitStack() as stack:
        duck = stack.enter_context(start_duck(reading.memory))
        engine: Engine = duck
        frame = next(filter(_is_spark, sources), None)
        if _uses_spark(reading, frame is not None):
            from kbeval.data.engines.spark import start_spark

            reading.progress("Starting Spark")
            engine = stack.enter_context(start_spark(frame, reading.master, duck))
        yield Opened(data, reading, engine, duck)


def _is_spark(source: Any) -> bool:
    return is_pyspark_dataframe(source) or is_pyspark_connect_dataframe(source)


def _uses_spark(reading: Reading, has_frame: bool) -> bool:
    if reading.engine not in (None, *ENGINES):
        hint = suggest(str(reading.engine), ENGINES, "The engines are")
        raise error("unknown-engine", f"there is no engine `{reading.engine}`", hint=hint)
    implied = has_frame or reading.master is not None
    if implied and reading.engine == "duckdb":
        raise error("unknown-engine", "a Spark frame or master needs the engine `spark`")
    return implied or reading.engine == "spark"


def _table(source: Any, reading: Reading, engine: Engine, duck: Duck) -> Table:
    paths = list(source) if isinstance(source, list | tuple) else [source]
    if not paths:
        raise error("empty-log", "no log was given")
    if _is_spark(source):
        from kbeval.data.sources.spark_table import SparkTable

        return SparkTable(source, engine, ["a Spark frame"])
    if not all(isinstance(path, str | os.PathLike) for path in paths):
        from kbeval.data.sources.frame_table import FrameTable

        return FrameTable(source, duck)
    files, notes = find_files(paths, reading.log_format, duck)
    if engine is not duck and all(file.format == "parquet" for file in files):
        from kbeval.data.sources.footers import read_footers
        from kbeval.data.sources.spark_table import ParquetTable

        footers = read_footers(files)
        table = ParquetTable(files, footers, engine) if footers else FileTable(files, reading, duck)
    else:
        table = FileTable(files, reading, duck)
    table.notes += notes
    return table
