"""Reads the columns of an input through `open_log`, and turns ids into codes."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import narwhals as nw
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kbeval.comparing.pairs import EMPTY, Ints
from kbeval.data.opening import open_log
from kbeval.data.options import Reading
from kbeval.model.errors import error
from kbeval.model.intake import Intake
from kbeval.model.roles import Need
from kbeval.model.text import join


def read_table(
    data: Any, needs: Sequence[Need], reading: Reading
) -> tuple[Mapping[str, pa.ChunkedArray], Intake]:
    """A column for each role that the input has, with rows sorted by the roles in turn.

    Rows that lack a required role are left out and counted.
    """
    required = [need.role.name for need in needs if not need.role.optional]
    with open_log(data, needs, reading) as log:
        columns = {need.role.name: field.col for need in needs for field in log.fields(need)}
        frame = log.frame.select(**columns).filter(*(~nw.col(n).is_null() for n in required))
        table, intake = log.arrow(frame.sort(*columns)), log.intake
    lacking = f"no {join(required, 'or')}"
    if not len(table):
        raise error("no-rows", f"every row of {join(intake.sources)} has {lacking}")
    if lost := intake.rows_used - len(table):
        intake = replace(intake, rows_used=len(table), left_out={**intake.left_out, lacking: lost})
    return {name: table[name] for name in columns}, intake


def encode(column: pa.ChunkedArray) -> tuple[Ints, pa.Array]:
    """Codes, and the text of each. Codes follow the text, with numerals in numeric order."""
    distinct = pc.unique(column)
    text = as_text(distinct).fill_null("")
    keys = pa.table({"length": pc.binary_length(text), "text": text})
    order = pc.sort_indices(keys, [("length", "ascending"), ("text", "ascending")])
    return np.asarray(pc.index_in(column, distinct.take(order))), text.take(order)


def look_up(column: pa.ChunkedArray, labels: pa.Array) -> Ints:
    """The code of each id, or EMPTY. Ids match by text: `7` is a number in one file only."""
    codes, text = encode(column)
    return np.asarray(pc.index_in(text, labels).fill_null(EMPTY))[codes]


def as_text(ids: pa.Array) -> pa.Array:
    if pa.types.is_floating(ids.type):  # whole ids, in a frame that has a missing one
        whole = [int(id_) if id_ and id_.is_integer() else id_ for id_ in ids.to_pylist()]
        return pa.array([None if id_ is None else str(id_ or 0) for id_ in whole], pa.string())
    return ids.cast(pa.string())
