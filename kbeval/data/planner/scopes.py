"""The rows that one condition sees, which no other condition can change."""

from collections.abc import Sequence
from typing import NamedTuple

import narwhals as nw
import numpy as np

from kbeval.data.answers import Census
from kbeval.data.dataset import Dataset
from kbeval.data.engines.engine import Engine, Frame, distinct
from kbeval.data.field import Field
from kbeval.data.planner.slices import SLICE_ROWS, one_part
from kbeval.data.repeats import DUPLICATE
from kbeval.model.text import count


class Scope(NamedTuple):
    """Empty on a tidy log, so that all conditions share it."""

    keep: Field | None = None  # the condition's `where`
    required: tuple[Field, ...] = ()  # rows that lack one of these are left out
    once: frozenset[Field] = frozenset()  # rows that agree in all of these count once
    slot: tuple[Field, ...] = ()  # the list and position that such rows share


def narrowed(engine: Engine, frame: Frame, scope: Scope, keys: Sequence[str]) -> Frame:
    if scope.required:
        frame = frame.drop_nulls([field.name for field in scope.required])
    if scope.keep:
        frame = frame.filter(scope.keep.col == 1)
    if scope.once:
        frame = engine.store(distinct(frame.select(*sorted(f.name for f in scope.once), *keys)))
    return frame


def take_census(
    engine: Engine, frame: Frame, kept: Frame, scope: Scope, keys: list[str], sizes: Sequence[int]
) -> list[Census]:
    """For each group, from its rows before and after the scope. A row counts under one reason."""
    if scope == Scope():
        return [Census(size, {}) for size in sizes]
    reasons = _reasons(scope.required)
    tests = [*reasons.values(), f"{scope.keep.name} <> 1" if scope.keep else "false"]
    cases = " ".join(f"WHEN {test} THEN {index}" for index, test in enumerate(tests))
    marked = engine.select(frame, {"_why": f"CASE {cases} ELSE {len(tests)} END"}, keep=True)
    counts = np.zeros((len(sizes), len(tests) + 1), int)
    found = engine.collect(marked.group_by(*keys, "_why").agg(_rows=nw.len()))
    counts[found[keys[0]] if keys else 0, found["_why"]] = found["_rows"]
    rows, notes = counts[:, -1].copy(), []
    if scope.once and keys:
        found = engine.collect(kept.group_by(*keys).agg(_rows=nw.len()))
        rows[found[keys[0]]] = found["_rows"]
    elif scope.once:
        rows[0] = engine.count(kept)
        if shared := rows[0] - engine.count(distinct(kept.select(f.name for f in scope.slot))):
            notes.append(
                f"In {count(shared, 'row')}, a list and position hold another row that differs."
                f" Check that `{scope.slot[0].label}` names one showing of a list."
            )
    lost = np.column_stack([counts[:, : len(reasons)], counts[:, -1] - rows]).tolist()
    named = (zip([*reasons, DUPLICATE], own, strict=True) for own in lost)
    return [
        Census(size, {why: n for why, n in own if n}, scope.keep is not None, notes)
        for size, own in zip(rows.tolist(), named, strict=True)
    ]


def _reasons(required: Sequence[Field]) -> dict[str, str]:
    """The test for each reason to leave a row out."""
    lacking: dict[str, list[str]] = {}
    for field in required:
        lacking.setdefault(field.gap or f"missing {field.label}", []).append(field.name)
    return {why: " OR ".join(f"{n} IS NULL" for n in names) for why, names in lacking.items()}


def slots_repeat(dataset: Dataset, list_: Field, position: Field) -> bool:
    """Whether several rows fill one slot of a list."""
    engine, rows = dataset.engine, dataset.intake.rows_used
    slots = dataset.frame.select(list_.name, position.name).drop_nulls()
    if rows > SLICE_ROWS:
        slots = one_part(engine, slots, [list_.name], rows // SLICE_ROWS)
    sizes = slots.group_by(list_.name, position.name).agg(_rows=nw.len())
    return engine.count(sizes.filter(nw.col("_rows") > 1)) > 0
