"""Finds a log that is several copies of itself, and tells it from one whose rows are alike."""

import math
from collections.abc import Iterable, Sequence

import narwhals as nw

from kbeval.data.engines.engine import Engine, Frame
from kbeval.data.roles import MOST_COLUMNS
from kbeval.data.sources.table import Table

DUPLICATE = "duplicate"
# The first rows give a few values of a few columns, whose rows are counted before all others are.
FIRST_ROWS, _PROBES = 1_000, 16
_PADDING = r"(\.0+| 00:00:00)$"  # which one format writes, and another does not
# An honest log with this many different rows has every count even once in a million times.
LEAST_DIFFERENT = 20


def own_columns(table: Table) -> list[str]:
    """Those that a copy of a row shares with it: not an index, nor an unbound file name."""
    skipped = table.incidental - table.telling
    return [name for name in dict.fromkeys(table.names) if name not in skipped] or table.names


def texts_of(table: Table, names: Sequence[str]) -> dict[str, str]:
    """By its alias, each column as text that is the same in any format."""
    aliases = map(table.alias, names)
    return {a: table.engine.remove(f"CAST({a} AS STRING)", _PADDING) for a in aliases}


def one_copy(engine: Engine, frame: Frame, copies: int) -> Frame:
    names = frame.columns
    number = f"row_number() OVER (PARTITION BY {', '.join(names)} ORDER BY {names[0]})"
    numbered = engine.select(frame, {"_copy": number}, keep=True)
    return engine.store(numbered.filter(nw.col("_copy") % copies == 0).drop("_copy"))


def count_copies(engine: Engine, table: Table, frame: Frame, counts: Iterable[int]) -> int:
    """The number that divides how often each row occurs. Cheap tests go first."""
    if math.gcd(*counts) == 1:
        return 1
    frame = frame.select(frame.columns[:_PROBES])
    first = engine.collect(frame.head(FIRST_ROWS))
    stored = engine.stored(frame)
    values = {
        name: sorted({value for value in column.tolist() if value is not None and value == value})
        for name, column in first.items()
        if stored[name] != "time"
    }
    probe = frame
    if values and (key := max(values, key=lambda name: len(values[name]))) and values[key]:
        # A narrow range of one column, which the engine finds without reading the others.
        low, high = values[key][0], values[key][:_PROBES][-1]
        probe = probe.filter(nw.col(key).is_between(nw.lit(low), nw.lit(high)))
    if _factor(engine, probe, frame.columns)[0] == 1:
        return 1
    # Rows that differ only in a column that no role reads are still different rows.
    own = own_columns(table)[:MOST_COLUMNS]  # reading more at once runs out of memory
    fingerprint = table.engine.fingerprint(list(texts_of(table, own).values()))
    rows = table.engine.select(table.read(own), {"_row": fingerprint})
    factor, different = _factor(table.engine, rows, ["_row"])
    return factor if different >= LEAST_DIFFERENT else 1


def _factor(engine: Engine, frame: Frame, names: Sequence[str]) -> tuple[int, int]:
    """The greatest common divisor of the rows' counts, and the number of different rows."""
    counts = frame.group_by(*names).agg(_times=nw.len()).group_by("_times").agg(_rows=nw.len())
    found = engine.collect(counts)
    return math.gcd(*found["_times"].tolist()), int(found["_rows"].sum())
