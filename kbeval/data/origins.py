"""The columns that say which file or sheet a row is from, where a run asks for them."""

from collections.abc import Iterable
from dataclasses import replace

from kbeval.data.options import NAMED_SHEETS, Reading
from kbeval.data.roles import named_columns
from kbeval.data.sources.table import ORIGINS, SOURCE_SHEET, folded
from kbeval.model.expressions import columns_in
from kbeval.model.roles import Input


def bound_origins(inputs: Iterable[Input]) -> frozenset[str]:
    named = (folded(column.name) for given in inputs for column in named_columns(given.role))
    return frozenset(named).intersection(ORIGINS)


def with_sheets(reading: Reading, bound: frozenset[str]) -> Reading:
    """Only the first sheet is read, until a role or the filter tells sheets apart."""
    tests = filter(None, (reading.where, reading.shaping.rows))
    filtered = (column for test in tests for column in columns_in(test.expression))
    is_named = SOURCE_SHEET in bound.union(folded(column.name) for column in filtered)
    return replace(reading, sheet=NAMED_SHEETS) if is_named and not reading.sheet else reading
