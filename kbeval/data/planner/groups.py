"""Segments and periods, as one more key on the log's rows."""

from typing import NamedTuple

import narwhals as nw

from kbeval.data.dataset import Dataset
from kbeval.data.engines.engine import Engine, Frame
from kbeval.data.field import Field
from kbeval.model.errors import error

GROUP = "_group"  # a row's index among the groups
MOST_GROUPS = 2_000
MISSING_SEGMENT = "(missing)"


class Grouping(NamedTuple):
    by: Field | None = None
    time: Field | None = None
    every: str | None = None


class GroupKey(NamedTuple):
    segment: str | None
    period: str | None  # its first day. Weeks start on Monday, in UTC
    rows: int


def segment_text(engine: Engine, by: Field) -> str:
    text = engine.print_number(by.name) if by.type == "float" else f"CAST({by.name} AS STRING)"
    return f"coalesce({text}, '{MISSING_SEGMENT}')"


def find_groups(dataset: Dataset, grouping: Grouping) -> tuple[list[GroupKey], Frame]:
    """Those that have rows, in order, and the rows with GROUP. A row with no time is in none."""
    engine, frame, (by, time, every) = dataset.engine, dataset.frame, grouping
    keys, order = {}, []
    if by:
        as_text = by.type == "float" or by in dataset.gaps  # a missing key joins nothing
        keys["_segment"] = segment_text(engine, by) if as_text else by.name
        order.append(f"{by.name} NULLS LAST")
    if time:
        frame = frame.drop_nulls(time.name)
        keys["_period"] = f"CAST(date_trunc('{every}', {time.name}) AS DATE)"
        order.append("_period")
    if not keys:
        return [], frame
    keyed = engine.select(frame, keys, keep=True)
    first = [by.col.min()] if by else []
    sizes = keyed.group_by(*keys).agg(*first, _rows=nw.len()).head(MOST_GROUPS + 1)
    index = f"CAST(row_number() OVER (ORDER BY {', '.join(order)}) - 1 AS INTEGER)"
    table = engine.store(engine.select(sizes, {GROUP: index}, keep=True), sorted_by=[GROUP])
    texts = {key: f"CAST({key} AS STRING)" for key in keys}
    found = engine.collect(engine.select(table.sort(GROUP), {**texts, "_rows": "_rows"}))
    if (count := len(found["_rows"])) > MOST_GROUPS:
        hint = "Use a coarser column or a longer period, or keep some of them with --where."
        raise error("too-many-groups", f"that makes over {MOST_GROUPS:,} groups", hint=hint)
    parts = (found[k].tolist() if k in found else [None] * count for k in ("_segment", "_period"))
    groups = [GroupKey(*key) for key in zip(*parts, found["_rows"].tolist(), strict=True)]
    return groups, keyed.join(table.select(*keys, GROUP), on=list(keys)).drop(*keys)
