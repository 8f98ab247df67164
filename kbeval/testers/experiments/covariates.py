"""Covariates as a few numbers for each unit, whose moments the pass over the units takes."""

from collections.abc import Iterator, Sequence

import numpy as np

from kbeval.data.answers import Answers, Cells
from kbeval.data.field import Field
from kbeval.data.needs import Totals
from kbeval.data.terms import Term, column, number

# Each pair of numbers costs an aggregate. The commonest labels share what quantities leave.
_MOST_NUMBERS = 30
_FEWEST_LABELS = 2  # that a column keeps


def survey(fields: Sequence[Field]) -> Iterator[tuple[str, Totals]]:
    for field in fields:
        if field.type == "text":
            need = Totals(by={"label": column(field)}, where=column(field).known())
        else:
            need = Totals({"sum": _quantity(field), "known": number(column(field).known())})
        yield f"covariate {field.name}", need


def numbers(fields: Sequence[Field], surveyed: Answers) -> tuple[Term, ...]:
    found = {field: surveyed[f"covariate {field.name}"] for field in fields}
    texts = [field for field in fields if field.type == "text"]
    terms = [t for field in fields if field not in texts for t in _centred(field, found[field])]
    most = max((_MOST_NUMBERS - len(terms)) // max(len(texts), 1), _FEWEST_LABELS)
    for field in texts:
        commonest = found[field]["label"][np.argsort(-found[field].units, kind="stable")[:most]]
        terms += [number(column(field).lowest().equals(label)).or_zero() for label in commonest]
    return tuple(terms)


def _quantity(field: Field) -> Term:
    return column(field).days() if field.type == "time" else number(field)


def _centred(field: Field, cells: Cells) -> Iterator[Term]:
    """A missing value counts as average, and being missing is a number of its own."""
    if known := cells.sum("known"):
        value = _quantity(field).average()
        yield (value - cells.sum("sum") / known).or_zero()
        if known < cells.units.sum():
            yield number(value.known())
