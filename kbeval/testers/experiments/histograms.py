"""Counts of a value in narrow bins, from which any percentile is read on any engine."""

import numpy as np

from kbeval.data.answers import Cells
from kbeval.data.field import Field
from kbeval.data.needs import Totals
from kbeval.data.terms import Term, number
from kbeval.stats.quantiles import Histogram
from kbeval.testers.base.measurement import Unmeasurable

_FINENESS = 2_000  # a bin is this many times narrower than its distance from the centre
_MOST_BINS = 500_000


def totals(value: Term, unit: Field | None, where: Term | None, centre: float = 0) -> Totals:
    """What `read` takes. With a `unit`, the value is each unit's."""
    gap = value - centre
    by = {"side": number(gap > 0), "bin": ((abs(gap) + 1e-300).log() * _FINENESS).rounded()}
    bounds = {"low": value}, {"high": value}
    return Totals({}, *bounds, unit=(unit,), by=by, where=where, most=_MOST_BINS)


def read(cells: Cells) -> Histogram:
    if not cells.complete:
        raise Unmeasurable("the outcome spans too many powers of ten to find a percentile")
    cells = cells.part(~np.isnan(cells["low"]))
    if not len(cells):
        raise Unmeasurable("an arm has no outcome to take a percentile of", too_few=True)
    return Histogram.of(cells["low"], cells["high"], cells.units)
