"""Files or a frame in, a validated Log out. Every command reads its data through here."""

import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from narwhals.dependencies import is_pyspark_connect_dataframe, is_pyspark_dataframe

from kbeval.data.binding import Binder
from kbeval.data.engines.duck import Duck, start_duck
from kbeval.data.engines.engine import Engine
from kbeval.data.log import Log
from kbeval.data.options import ENGINES, Reading
from kbeval.data.repeats import drop_repeats
from kbeval.data.sources.file_table import FileTable
from kbeval.data.sources.files import find_files
from kbeval.data.sources.table import Table
from kbeval.data.validation import FILTERED, screen
from kbeval.model.errors import KbevalError, error, suggest
from kbeval.model.intake import Intake
from kbeval.model.roles import Need
from kbeval.model.text import count, join


@contextmanager
def open_log(data: Any, needs: Iterable[Need], reading: Reading = Reading()) -> Iterator[Log]:  # noqa: B008
    """`data` is a path, a pattern, a folder, several of those, or a frame."""
    sources = [data, *(joined.source for joined in reading.joins)]
    with ExitStack() as stack:
        duck = stack.enter_context(start_duck(reading.memory))
        engine: Engine = duck
        frame = next(filter(_is_spark, sources), None)
        if _uses_spark(reading, frame is not None):
            from kbeval.data.engines.spark import start_spark

            reading.progress("Starting Spark")
            engine = stack.enter_context(start_spark(frame, reading.master, duck))
        try:
            tables = [_table(source, reading, engine, duck) for source in sources]
        except OSError as cause:
            raise error("unreadable-log", f"cannot read the log: {cause}") from cause
        yield _log(tables, list(dict.fromkeys(needs)), reading, engine, duck)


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
    files, notes = find_files(paths)
    if engine is not duck and all(file.format == "parquet" for file in files):
        from kbeval.data.sources.spark_table import ParquetTable

        table: Table = ParquetTable(files, engine)
    else:
        table = FileTable(files, reading, duck)
    table.notes += notes
    return table


def _log(
    tables: list[Table], needs: list[Need], reading: Reading, engine: Engine, duck: Duck
) -> Log:
    main = tables[0]
    for table in tables:
        if not table.names:
            raise error("empty-log", f"{table.title} has no columns")
    binding = Binder(tables, reading).bind(needs, engine, duck)
    reading.progress("Checking the log")
    screened = screen(engine, binding, reading)
    if not screened.rows:
        raise _nothing_left(main, screened.left_out, reading)
    notes = [note for table in tables for note in table.notes]
    drop_repeats(engine, main, screened)
    left_out = main.left_out | screened.left_out
    intake = Intake(
        sources=tuple(source for table in tables for source in table.sources),
        rows_read=screened.rows + sum(left_out.values()),
        rows_used=screened.rows,
        left_out=left_out,
        roles={
            need.role.name: tuple(field.label for field in fields)
            for need, fields in screened.fields.items()
            if fields
        },
        notes=(*notes, *screened.notes),
    )
    return Log(screened.frame, engine, screened.fields, intake, reading.seed, screened.rows)


def _nothing_left(table: Table, left_out: dict[str, int], reading: Reading) -> KbevalError:
    if not left_out:
        return error("empty-log", f"{table.title} has no rows")
    if reading.where and list(left_out) == [FILTERED]:
        message = f"no row of {table.title} matches the filter `{reading.where.text}`"
        return error("empty-log", message, reading.where.expression.span)
    reasons = join(f"{count(rows, 'row')} {why}" for why, rows in left_out.items())
    return error("empty-log", f"no row of {table.title} is left: {reasons}")
