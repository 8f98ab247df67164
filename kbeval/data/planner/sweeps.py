"""Answers `Sweep`: the engine sorts, and batches of whole lists are totalled as they come."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any

import narwhals as nw
import numpy as np

from kbeval.data.answers import Batch, Swept
from kbeval.data.dataset import Dataset
from kbeval.data.engines.draws import with_draw
from kbeval.data.engines.engine import Frame
from kbeval.data.field import Field
from kbeval.data.needs import MOST_LABELS, Sweep
from kbeval.data.planner.compiling import compiled
from kbeval.data.planner.groups import segment_text
from kbeval.data.planner.slices import sliced_to
from kbeval.data.terms import Term

_WHOLE, _LABEL = "_whole", "_label"


def sweep_key(need: Sweep) -> object:
    return need.whole, need.position, need.by, need.sums, need.sliced


def answer_sweeps(
    dataset: Dataset, frame: Frame, needs: Sequence[Sweep], keys: list[str], sizes: Sequence[int]
) -> list[list[Swept]]:
    """For each group, the answer to each need. Equal needs are worked out once."""
    from kbeval.data.planner.arranging import to_array  # Arrow is slow to import

    first, rows = needs[0], sum(sizes)
    numbers: dict[Field | Term, str] = {
        field: field.name for need in needs for field in (first.position, *need.numbers) if field
    }
    draws = {field: f"_draw{field.name}" for need in needs for field in need.ids if field}
    sums = {term: f"_sum{index}" for index, term in enumerate(first.sums)}
    frame = _selected(dataset, frame, first, [*numbers.values(), *keys], draws, sums, rows)
    keys, numbers = [*keys, *[_LABEL] * bool(first.by)], numbers | sums
    tables = dataset.engine.stream(frame, [*keys, _WHOLE, first.position.name], _WHOLE, rows)
    found: list[dict[Sweep, Swept]] = [{need: {} for need in needs} for _ in sizes]
    labels: set[str] = set()
    for table, run in _whole_lists(tables, keys):
        own = {key: table[key][0].as_py() for key in keys}
        labels.add(label := own.pop(_LABEL, ""))
        if len(labels) > MOST_LABELS:
            return [[{} for _ in needs] for _ in sizes]
        batch = Batch(
            run,
            label,
            {what: to_array(table[name], np.float64, np.nan) for what, name in numbers.items()},
            {what: to_array(table[name], np.float64, np.nan) for what, name in draws.items()},
        )
        for need, swept in found[sum(own.values())].items():
            totals = swept.setdefault(label, {})
            for name, more in need.totals(batch, *need.arguments).items():
                totals[name] = totals[name] + more if name in totals else more
    return [[group[need] for need in needs] for group in found]


def _selected(
    dataset: Dataset,
    frame: Frame,
    need: Sweep,
    kept: list[str],
    draws: Mapping[Field, str],
    sums: Mapping[Term, str],
    rows: int,
) -> Frame:
    """The columns to fetch. Lists go by a hash, which sorts faster than their ids."""
    engine, whole = dataset.engine, [field.name for field in need.whole]
    if need.sliced and sliced_to(rows) > 1:
        frame = with_draw(engine, frame, whole, dataset.seed, "_slice")
        frame = frame.filter(nw.col("_slice") < 1 / sliced_to(rows)).drop("_slice")
    if sums:
        alike = {*kept, *whole, *(field.name for field in (*draws, need.by) if field)}
        frame = frame.with_columns(**{name: compiled(term, {}) for term, name in sums.items()})
        frame = frame.group_by(sorted(alike)).agg(nw.col(*sums.values()).sum())
    columns = {name: name for name in (*kept, *sums.values())} | {_WHOLE: engine.fingerprint(whole)}
    for field, name in draws.items():
        frame = with_draw(engine, frame, [field.name], dataset.seed, name)
        columns[name] = f"CASE WHEN {field.name} IS NOT NULL THEN {name} END"
    if need.by:
        columns[_LABEL] = segment_text(engine, need.by)
    return engine.select(frame, columns)


def _whole_lists(tables: Iterable[Any], keys: list[str]) -> Iterator[tuple[Any, Any]]:
    """Tables of whole lists that agree on the keys, each with its rows' runs."""
    import pyarrow as pa

    held = None  # the last list so far, which the next table may go on with
    for table in filter(len, tables):
        table = table if held is None else pa.concat_tables([held, table])
        new_keys = _changes(table, keys)
        is_new = new_keys | _changes(table, [_WHOLE])
        run, last = np.cumsum(is_new), int(np.flatnonzero(is_new)[-1])
        for start, end in pairwise([*np.flatnonzero(new_keys[:last]).tolist(), last]):
            yield table.slice(start, end - start), run[start:end] - run[start]
        held = table.slice(last)
    if held is not None:
        yield held, np.zeros(len(held), np.intp)


def _changes(table: Any, names: Sequence[str]) -> Any:
    """Whether each row differs from the one before in any of these columns."""
    import pyarrow.compute as pc

    from kbeval.data.planner.arranging import to_array

    changed = np.arange(len(table)) == 0
    for name in names if len(table) > 1 else ():
        changed[1:] |= to_array(pc.not_equal(table[name][1:], table[name][:-1]), np.uint8) > 0
    return changed
