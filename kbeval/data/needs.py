"""What a tester can ask of a log. Stating a need reads nothing, and imports no data library."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple

from kbeval.data.field import Field
from kbeval.data.terms import Term

_NOTHING: Mapping[str, Term] = MappingProxyType({})


class Totals(NamedTuple):
    """Aggregates of every row, answered as `Cells`.

    Rows are first gathered into units, by the first id in `unit` that they have; a row with none
    is a unit itself. Every term is then a value of the unit, such as `number(spend).total()`.
    Needs that agree on `unit`, `by` and `where` share one query.
    """

    sums: Mapping[str, Term] = _NOTHING
    lows: Mapping[str, Term] = _NOTHING
    highs: Mapping[str, Term] = _NOTHING
    moments: Mapping[str, Term] = _NOTHING  # their means and covariances
    unit: tuple[Field | Term | None, ...] = ()
    by: Mapping[str, Term] = _NOTHING  # one cell for each combination of their values
    where: Term | None = None  # of rows
    most: int = 100_000  # cells in a group, past which the answer is cut short
    grouped: bool = True  # False for what only the whole log needs, such as a chart
    sliced_by: Field | None = None  # where some of a large log's ids will do


class Rows(NamedTuple):
    """The bounded, weighted sample of these columns, answered as a `Sample`."""

    columns: tuple[Field | None, ...]
    favour: Field | None = None  # rows or lists where this is not 0 are taken first
    whole: Field | None = None  # rows that share it are taken together
    ids: tuple[Field | None, ...] = ()  # with `position`, what tells rows apart
    position: Field | None = None

    @property
    def fields(self) -> frozenset[Field]:
        listed = (*self.columns, self.favour, self.whole, *self.ids, self.position)
        return frozenset(filter(None, listed))


class View(NamedTuple):
    """A `Log` of these fields, for a function that makes its requests as it goes."""

    fields: tuple[Field, ...]
    ids: tuple[Field | None, ...]  # what its errors are clustered by


Need = Totals | Rows | View
