"""Answers `Rows`: one selection for all groups, fetched a bounded batch of groups at a time."""

from collections.abc import Collection, Iterator, Sequence

import narwhals as nw
import numpy as np

from kbeval.data.dataset import Dataset
from kbeval.data.engines.engine import Frame
from kbeval.data.field import Field
from kbeval.data.needs import Rows
from kbeval.data.planner import selection
from kbeval.data.sample import Sample
from kbeval.model.roles import Kind


def selection_key(need: Rows, gaps: Collection[Field]) -> object:
    """Needs with one key get the same rows. Whole lists are chosen whatever their columns."""
    placed = need.whole and need.position and need.whole not in gaps
    columns = None if placed else (need.fields, tuple(filter(None, need.ids)))
    return need.whole, need.position, need.favour, selection.most_rows(need), columns


def answer_rows(
    dataset: Dataset, frame: Frame, needs: Sequence[Rows], keys: list[str], sizes: Sequence[int]
) -> Iterator[list[Sample]]:
    """For each group in turn, a sample for each need."""
    from kbeval.data.planner.arranging import arrange, to_array  # Arrow is slow to import

    engine, labels = dataset.engine, dataset.of_kind(Kind.LABEL)
    selector = selection.Selector(engine, needs[0], keys, np.array(sizes), dataset.seed)
    chosen = selector.select(frame)
    names = sorted({field.name for need in needs for field in need.fields})
    weights = [name for name in (selection.WEIGHT, selection.COPIES) if name in chosen.columns]
    chosen = chosen.select(*names, *weights, *keys)
    if not keys:
        raw = dict(zip(chosen.columns, engine.arrow(chosen).columns, strict=True))
        yield arrange(raw, needs, labels, dataset.seed)
        return
    cells = np.minimum(sizes, selection.most_rows(needs[0])) * len(names)
    batch = (np.cumsum(cells) - cells) // selection.MOST_CELLS
    if batch[-1]:
        chosen = engine.store(chosen, sorted_by=keys)
    for index in np.unique(batch):
        first, last = np.flatnonzero(batch == index)[[0, -1]].tolist()
        table = engine.arrow(chosen.filter(nw.col(keys[0]).is_between(first, last)).sort(keys))
        edges = np.searchsorted(to_array(table[keys[0]], np.intp), np.arange(first, last + 2))
        for start, rows in zip(edges.tolist(), np.diff(edges).tolist(), strict=False):
            raw = dict(zip(table.column_names, table.slice(start, rows).columns, strict=True))
            yield arrange(raw, needs, labels, dataset.seed)
