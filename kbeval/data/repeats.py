"""Finds rows that an export wrote more than once, and tells them from rows that are alike.

Honest logs hold many identical rows, so a row is a repeat in two cases only: it fills a slot of a
list that an identical row fills, or the whole log is some number of copies of itself.
"""

import math
from collections.abc import Sequence

import narwhals as nw

from kbeval.data.engines.draws import with_draw
from kbeval.data.engines.engine import Engine, Frame, distinct
from kbeval.data.sources.table import Table
from kbeval.data.validation import Screened
from kbeval.model.roles import Kind
from kbeval.model.text import count

DUPLICATE = "duplicate"
_SLICE_ROWS = 200_000
_FIRST_ROWS = 1_000
_PROBES = 16
_PADDING = r"(\.0+| 00:00:00)$"  # which one format writes, and another does not
# An honest log with this many different rows has every count even once in a million times.
_LEAST_DIFFERENT = 20


def drop_repeats(engine: Engine, table: Table, log: Screened) -> None:
    names = [field.name for fields in log.fields.values() for field in fields]
    bound = [(need, fields[0].name) for need, fields in log.fields.items() if fields]
    lists = [name for need, name in bound if (need.kind, need.role.name) == (Kind.LABEL, "list")]
    positions = [name for need, name in bound if need.kind is Kind.POSITION]
    before = log.rows
    if lists and positions:
        _drop_slot_repeats(engine, log, lists[0], positions[0])
    elif names and (copies := _copies(engine, table, log, names)) > 1:
        number = f"row_number() OVER (PARTITION BY {', '.join(names)} ORDER BY {names[0]})"
        numbered = engine.select(log.frame, {"_copy": number}, keep=True)
        log.frame = engine.store(numbered.filter(nw.col("_copy") % copies == 0).drop("_copy"))
        log.rows //= copies
        log.notes.append(f"The log is {copies} copies of the same rows; one copy was used.")
    if log.rows < before:
        log.left_out[DUPLICATE] = before - log.rows


def _drop_slot_repeats(engine: Engine, log: Screened, list_: str, position: str) -> None:
    slots = log.frame.select(list_, position)
    if log.rows > _SLICE_ROWS:  # repeats too rare to show in a slice of the lists do no harm
        drawn = with_draw(engine, slots, [list_], 0, "_draw")
        slots = drawn.filter(nw.col("_draw") < _SLICE_ROWS / log.rows)
    sizes = slots.group_by(list_, position).agg(_rows=nw.len())
    if not engine.count(sizes.filter(nw.col("_rows") > 1)):
        return
    log.frame = engine.store(distinct(log.frame))
    log.rows = engine.count(log.frame)
    if shared := log.rows - engine.count(distinct(log.frame.select(list_, position))):
        log.notes.append(
            f"In {count(shared, 'row')}, a list and position hold another row that differs."
            " Check that `list` names one showing of a list."
        )


def _copies(engine: Engine, table: Table, log: Screened, names: Sequence[str]) -> int:
    """The number that divides how often each row occurs. Cheap tests go first."""
    if math.gcd(log.rows, *log.left_out.values()) == 1:
        return 1
    first = engine.collect(log.frame.head(_FIRST_ROWS))
    stored = engine.stored(log.frame)
    values = {
        name: sorted({value for value in column.tolist() if value is not None and value == value})
        for name, column in first.items()
        if stored[name] != "time"
    }
    probe = log.frame
    if values and (key := max(values, key=lambda name: len(values[name]))) and values[key]:
        # A narrow range of one column, which the engine finds without reading the others.
        low, high = values[key][0], values[key][:_PROBES][-1]
        probe = probe.filter(nw.col(key).is_between(nw.lit(low), nw.lit(high)))
    if _factor(engine, probe, names)[0] == 1:
        return 1
    # Rows that differ only in a column that no role reads are still different rows.
    own = [
        name for name in dict.fromkeys(table.names) if name not in table.incidental
    ] or table.names
    texts = (f"CAST({table.alias(name)} AS STRING)" for name in own)
    fingerprint = table.engine.fingerprint([table.engine.remove(t, _PADDING) for t in texts])
    rows = table.engine.select(table.read(own), {"_row": fingerprint})
    factor, different = _factor(table.engine, rows, ["_row"])
    return factor if different >= _LEAST_DIFFERENT else 1


def _factor(engine: Engine, frame: Frame, names: Sequence[str]) -> tuple[int, int]:
    """The greatest common divisor of the rows' counts, and the number of different rows."""
    counts = frame.group_by(*names).agg(_times=nw.len()).group_by("_times").agg(_rows=nw.len())
    found = engine.collect(counts)
    return math.gcd(*found["_times"].tolist()), int(found["_rows"].sum())
