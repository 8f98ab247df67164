"""Adds a total of events to each row, and says what became of them."""

from collections.abc import Sequence
from typing import NamedTuple

import narwhals as nw

from kbeval.data.engines.engine import Engine, Frame
from kbeval.data.events.coverage import survey
from kbeval.data.events.crediting import IS_ROW, TIME, VALUE, Ledger
from kbeval.data.events.dates import by_day_if_needed
from kbeval.data.events.fates import refuse_bad_match, remarks
from kbeval.data.events.reading import EventReader, Events
from kbeval.data.expressions import Compiled, Compiler
from kbeval.data.field import FieldType
from kbeval.data.joining import comparable
from kbeval.data.nested.choosing import ROW
from kbeval.data.nested.view import INDEX
from kbeval.model.errors import error

_HOLDS: dict[str, FieldType] = {
    "any": "flag",
    "count": "integer",
    "distinct": "integer",
    "sum": "float",
}


class Totalled(NamedTuple):
    value: Compiled  # null where it is unknown
    unknown: str | None  # a column that marks the rows whose total the events can't show
    why: str
    notes: list[str]


def add_total(
    engine: Engine,
    compiler: Compiler,
    reader: EventReader,
    events: Events,
    own: Sequence[str],
    name: str,
) -> Totalled:
    """The compiler's frame gains columns that start with `name`. `own` are the log's columns."""
    total = reader.total
    window = round(total.within * 1e6) if total.within else None
    ours = [compiler.term(key.ours, "label") for key in reader.keys]
    pairs = {
        f"_on{i}": comparable(*pair) for i, pair in enumerate(zip(ours, events.keys, strict=True))
    }
    keys = list(pairs)
    rows = _timed(engine, compiler, reader).with_columns(**{k: p[0] for k, p in pairs.items()})
    theirs = events.frame.with_columns(**{key: pair[1] for key, pair in pairs.items()})
    theirs = engine.adopt(theirs.select(*keys, TIME, VALUE, IS_ROW))

    rows, notes = by_day_if_needed(engine, rows, theirs, reader)
    coverage = survey(engine, rows, keys, events.period, window)
    ledger = Ledger(engine, rows, theirs, keys, window)
    fates = ledger.fates(coverage.first, coverage.last)
    coverage = coverage.given(fates.credited)
    refuse_bad_match(reader, coverage, fates)
    credited = ledger.credited([*own, *{INDEX} & set(rows.columns)] if fates.tied else [])
    totals = engine.keep(_aggregate(credited, total.function, name))
    ledger.close()

    holds = _HOLDS.get(total.function, events.value.holds)
    value = name if total.function in ("min", "max") else f"coalesce({name}, 0)"
    unknown = f"{name}_unknown" if coverage.tests else None
    frame = rows.join(totals, on=ROW, how="left")
    if unknown:
        tests = " OR ".join(f"({test})" for test in coverage.tests.values())
        frame = engine.select(frame, {unknown: tests}, keep=True)
        value = f"CASE WHEN NOT {unknown} THEN {value} END"
    frame = engine.select(frame, {f"{name}_value": value}, keep=True)
    compiler.frame = frame.drop(*keys, TIME, name)
    notes += [*events.notes, *remarks(reader, coverage, fates)]
    return Totalled(
        Compiled(nw.col(f"{name}_value"), holds), unknown, " or ".join(coverage.tests), notes
    )


def _timed(engine: Engine, compiler: Compiler, reader: EventReader) -> Frame:
    if not reader.at:
        return engine.select(compiler.frame, {TIME: "CAST(0 AS BIGINT)"}, keep=True)
    time = compiler.term(reader.at.ours, "time")
    if time.holds != "time":
        raise error("wrong-type", "this is not a time", reader.at.ours.span)
    rows = compiler.frame.with_columns(_shown=time.value)
    return engine.select(rows, {TIME: engine.to_micros("_shown")}, keep=True).drop("_shown")


def _aggregate(credited: Frame, function: str, name: str) -> Frame:
    value = nw.col(VALUE)
    credited = credited.drop_nulls([VALUE])
    if function == "sum":
        credited = credited.with_columns(value.cast(nw.Float64))  # integers could overflow
    aggregates = {
        "count": nw.len(),
        "sum": value.sum(),
        "min": value.min(),
        "distinct": value.n_unique(),
    }
    return credited.group_by(ROW).agg(**{name: aggregates.get(function, value.max())})
