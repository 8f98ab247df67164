"""Adds the columns of a catalogue or an order table to a log, without adding or losing a row."""

from collections.abc import Mapping
from dataclasses import dataclass

import narwhals as nw

from kbeval.data.engines.engine import Engine, Frame
from kbeval.data.expressions import Compiled
from kbeval.data.field import Field
from kbeval.data.options import Join
from kbeval.data.schema import Schema
from kbeval.data.sources.table import Table
from kbeval.model.errors import error
from kbeval.model.text import join


@dataclass(frozen=True)
class Joined:
    table: Table
    keys: Mapping[str, str]  # the log's column -> this table's


def plan_join(given: Join, table: Table, schema: Schema) -> Joined:
    """Finds the keys on both sides, and makes the table's other columns known."""
    theirs = Schema(table)
    keys = {}
    for key in [given.keys] if isinstance(given.keys, str) else given.keys:
        left, _, right = (key, "", "") if schema.find(key) else key.partition("=")
        keys[schema.require(left)] = theirs.require(right or left)
    if not keys:
        raise error("missing-column", f"the join with {table.title} names no key")
    schema.add(table, keys.values())
    return Joined(table, keys)


def comparable(one: Compiled, other: Compiled) -> tuple[nw.Expr, nw.Expr]:
    """One side may have only ids such as 7, and the other also 007 or A7."""
    if one.holds == other.holds:
        return one.value, other.value
    return one.value.cast(nw.String), other.value.cast(nw.String)


def size_of(marker: str) -> str:
    """The column that holds the number of rows in the joined table."""
    return f"{marker}_size"


def left_join(
    engine: Engine, log: Frame, other: Frame, joined: Joined, keys: list[tuple[Field, Field]],
    marker: str,
) -> Frame:  # fmt: skip
    """`marker` tells the joined rows apart, and is null on the log's rows that find no match."""
    other = other.drop_nulls([right.name for _, right in keys])
    counts = other.group_by(*(right.name for _, right in keys)).agg(_rows=nw.len())
    repeated = counts.filter(nw.col("_rows") > 1).sort(*(right.name for _, right in keys)).head(1)
    *values, rows = joined.table.engine.collect(repeated).values()
    if len(rows):
        key = join(f"`{n}` = {v[0]}" for n, v in zip(joined.keys.values(), values, strict=True))
        message = f"{joined.table.title} has {rows[0]:,} rows with {key}"
        hint = (
            "A joined table needs one row for each key: add a key, or total its rows with --table."
        )
        raise error("repeated-key", message, hint=hint)
    names = [f"{marker}_{i}" for i in range(len(keys))]
    sides: tuple[dict[str, nw.Expr], ...] = ({}, {})
    for name, pair in zip(names, keys, strict=True):
        sides[0][name], sides[1][name] = comparable(*(Compiled(f.col, f.type) for f in pair))
    size = nw.lit(joined.table.engine.count(other))
    other = engine.adopt(other).with_columns(**sides[1], **{size_of(marker): size})
    other = engine.select(other, {marker: engine.fingerprint(names)}, keep=True)
    return log.with_columns(**sides[0]).join(other, on=names, how="left").drop(names)
