"""Files or a frame in, a Dataset out. Every command reads its data through here."""

import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from narwhals.dependencies import is_pyspark_connect_dataframe, is_pyspark_dataframe

from kbeval.data.dataset import Dataset
from kbeval.data.engines.duck import Duck, start_duck
from kbeval.data.engines.engine import Engine
from kbeval.data.loading import Loader
from kbeval.data.options import ENGINES, Reading
from kbeval.data.origins import bound_origins, with_sheets
from kbeval.data.overlaps import Once, overlap_key
from kbeval.data.repeats import DUPLICATE, count_copies, one_copy
from kbeval.data.sources.file_table import FileTable
from kbeval.data.sources.files import find_files
from kbeval.data.sources.table import Table
from kbeval.data.validation import FILTERED, validate
from kbeval.model.errors import error, suggest
from kbeval.model.intake import Intake
from kbeval.model.roles import Input
from kbeval.model.text import count


@contextmanager
def open_log(data: Any, inputs: Iterable[Input], reading: Reading = Reading()) -> Iterator[Dataset]:  # noqa: B008
    """`data` is a path, a pattern, a folder, several of those, or a frame."""
    sources = [data, *(joined.source for joined in reading.joins)]
    inputs = list(dict.fromkeys(inputs))
    reading = with_sheets(reading, bound := bound_origins(inputs))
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
        tables[0].telling = bound
        yield _dataset(tables, inputs, reading, engine, duck)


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
        from kbeval.data.sources.spark_table import ParquetTable

        table: Table = ParquetTable(files, engine)
    else:
        table = FileTable(files, reading, duck)
    table.notes += notes
    return table


def _dataset(
    tables: list[Table], inputs: list[Input], reading: Reading, engine: Engine, duck: Duck
) -> Dataset:
    main = tables[0]
    for table in tables:
        if not table.names:
            raise error("empty-log", f"{table.title} has no columns")
    loaded = Loader(tables, reading).load(inputs, engine, duck)
    reading.progress("Checking the log")
    valid = validate(engine, loaded, reading)
    frame, rows, filtered = valid.frame, valid.rows, valid.filtered
    if not rows and filtered and reading.where:
        message = f"no row of {main.title} matches the filter `{reading.where.text}`"
        raise error("empty-log", message, reading.where.expression.span)
    if not rows:
        raise error("empty-log", f"{main.title} has no rows")
    copies = count_copies(engine, main, frame, (rows, filtered)) if loaded.spans else 1
    notes = [note for table in tables for note in table.notes]
    repeats = 0
    if copies > 1:
        frame, rows = one_copy(engine, frame, copies), rows // copies
        repeats = valid.rows - rows
        notes.append(f"The log is {copies} copies of the same rows; one copy was used.")
    elif key := overlap_key(engine, main, loaded, rows + filtered):
        for table in tables[1:]:
            table.notes.clear()  # a table takes a fault that it has noted before for a second one
        loaded = Loader([Once(main), *tables[1:]], reading).load(inputs, engine, duck)
        valid = validate(engine, loaded, reading)
        repeats = rows + filtered - valid.rows - valid.filtered
        frame, rows, filtered = valid.frame, valid.rows, valid.filtered
        notes.append(
            f"Left out {count(repeats, 'row')} that another row matches in every column,"
            f" `{key}` included, as when exports overlap."
        )
    notes += valid.notes
    left_out = main.left_out | {k: n for k, n in ((FILTERED, filtered), (DUPLICATE, repeats)) if n}
    intake = Intake(
        sources=tuple(source for table in tables for source in table.sources),
        rows_read=rows + sum(left_out.values()),
        rows_used=rows,
        left_out=left_out,
        roles={
            wanted.role.name: tuple(field.label for field in fields)
            for wanted, fields in valid.fields.items()
            if fields and wanted.role.name
        },
        notes=tuple(notes),
    )
    return Dataset(frame, engine, valid.fields, valid.gaps, intake, reading.seed, main.origins)
