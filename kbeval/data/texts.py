"""A small table as the texts of its cells, in the order of its rows."""

from collections.abc import Sequence

from kbeval.data.sources.table import Table
from kbeval.model.errors import error

MOST_CELLS = 5_000_000  # each becomes a Python string


def column_names(table: Table) -> list[str]:
    return [name for name in table.names if name not in table.incidental]


def column_texts(table: Table, names: Sequence[str]) -> list[list[str | None]]:
    engine, most = table.engine, MOST_CELLS // len(names)
    texts = {alias: f"CAST({alias} AS STRING)" for alias in map(table.alias, names)}
    cells = engine.arrow(engine.select(table.read(names), texts).head(most + 1))
    if len(cells) > most:
        message = f"{table.title} has over {most:,} rows of these {len(names):,} columns"
        raise error("too-large", message, hint=f"At most {MOST_CELLS:,} cells are read.")
    table.check_scan()
    return [column.to_pylist() for column in cells.columns]
