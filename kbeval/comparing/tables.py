"""Reads the columns of an input whole, and turns ids into codes."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kbeval.comparing.pairs import EMPTY, Ints
from kbeval.data.opening import open_log
from kbeval.data.options import Reading
from kbeval.data.planner.accounting import account
from kbeval.data.planner.planner import Planner
from kbeval.model.intake import Intake
from kbeval.model.roles import Input
from kbeval.model.text import join


def read_table(
    data: Any, inputs: Sequence[Input], reading: Reading
) -> tuple[Mapping[str, pa.ChunkedArray], Intake]:
    """A column for each role that the input has, with rows sorted by the roles in turn.

    Rows that lack a required role are left out and counted.
    """
    with open_log(data, inputs, reading) as log:
        fields = {given.role.name: field for given in inputs for field in log.fields[given]}
        required = [f for given in inputs if not given.role.optional for f in log.fields[given]]
        planner = Planner(log)
        scope = planner.scope(fields.values(), required)
        intake, table = account(log, planner, {"": scope}), planner.table(scope, fields)
    if missing := planner.census(scope).left_out:
        roles = join((given.role.name for given in inputs if not given.role.optional), "or")
        left_out = {**log.intake.left_out, f"no {roles}": sum(missing.values())}
        intake = replace(intake, left_out=left_out)
    return {name: table[name] for name in fields}, intake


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
