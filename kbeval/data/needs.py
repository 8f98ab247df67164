"""What a tester can ask of a log. Stating a need reads nothing, and imports no data library."""

from collections.abc import Callable, Hashable, Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

from kbeval.data.field import Field
from kbeval.data.terms import Term

MOST_LABELS = 100  # values of a sweep's `by`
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


class Sweep(NamedTuple):
    """Totals that take a whole list to work out, of every row. Answered as `Swept`.

    `totals(batch, *arguments)` gets a bounded `Batch` of whole lists at a time, and returns arrays
    or lists by name, which are added up. Needs that agree from `whole` on share a query.
    """

    totals: Callable[..., Mapping[Any, Any]]
    arguments: tuple[Hashable, ...]
    numbers: tuple[Field | None, ...]
    ids: tuple[Field | None, ...]
    whole: tuple[Field, ...]  # what the rows of one list share
    position: Field
    by: Field | None = None  # each of its values has totals of its own
    sums: tuple[Term, ...] = ()  # with these, rows that agree on all else come as one
    sliced: bool = False  # whether some of a large log's lists will do


class View(NamedTuple):
    """A `Log` of these fields, for a function that makes its requests as it goes."""

    fields: tuple[Field, ...]
    ids: tuple[Field | None, ...]  # what its errors are clustered by


Need = Totals | Rows | Sweep | View
