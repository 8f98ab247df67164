"""Means and ratios with clustered errors, from aggregates that the engine computes.

Rows are first added up for each independent unit. A mean is then a ratio of two totals, and its
error follows from their covariance by the delta method.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement
from typing import Any

import narwhals as nw
import numpy as np
from numpy.typing import NDArray

from kbeval.data.log import Field, Frame, Log
from kbeval.model.errors import error
from kbeval.model.specs import Amount
from kbeval.testers.measurement import Estimate, Unmeasurable

Vector = NDArray[np.float64]
Ids = Field | Sequence[Field | None] | None

# A difference this much smaller than the numbers that it came from is rounding error.
NOISE = 1e-12
# With fewer events than this, their spread says little about the next one.
FEWEST_EVENTS = 10


@dataclass(frozen=True, slots=True, eq=False)
class Moments:
    """The means and sample covariances of some named numbers, over independent units."""

    names: tuple[str, ...]
    units: int
    means: Vector
    covariances: Vector

    def mean(self, name: str) -> float:
        return float(self.means[self.names.index(name)])

    def merged(self, other: "Moments") -> "Moments":
        """The moments of both groups of units together."""
        units, gap = self.units + other.units, other.means - self.means
        squares = self.covariances * (self.units - 1) + other.covariances * (other.units - 1)
        squares += np.outer(gap, gap) * self.units * other.units / units
        means = self.means + gap * other.units / units
        return Moments(self.names, units, means, squares / (units - 1))

    def variance(self, weights: Vector) -> float:
        """Of one unit's weighted sum of the numbers."""
        size = np.abs(weights) @ np.abs(self.covariances) @ np.abs(weights)
        variance = weights @ self.covariances @ weights
        return float(variance) if variance > NOISE * size else 0.0


def mean(
    log: Log, of: Field | nw.Expr, per: Field | nw.Expr | None = None, by: Ids = None
) -> Estimate:
    """The mean of `of` over the rows, or its total over the total of `per`.

    The error is clustered by the first id in `by` that a row has; a row with none stands alone.
    Without `by`, those ids are the log's user and list.
    """
    rows = log.frame.with_columns(top=number(of), bottom=number(per))
    sums = log.collect(rows.select(nw.len().alias("rows"), nw.col("top", "bottom").sum()))
    if not sums["rows"][0] or not sums["bottom"][0] > 0:
        raise Unmeasurable("there is nothing to divide by: the denominator's total is not above 0")
    ratio = float(sums["top"][0] / sums["bottom"][0])
    # Taking the ratio out of each row first keeps a large offset from swamping the spread.
    residual = nw.col("top") - ratio * nw.col("bottom")
    ids = _default_ids(log) if by is None else by
    found = moments(log, totals(rows, {"residual": residual}, ids), ["residual"])[()]
    spread = math.sqrt(found.covariances[0, 0] * found.units) / float(sums["bottom"][0])
    if found.units < 2:
        return Estimate(ratio, math.inf, found.units)
    return Estimate(ratio, 0.0 if spread <= 1e-15 * abs(ratio) else spread, found.units)


def rare_error(events: float, units: int) -> float:
    """An error for the rate of a few events, which is not 0 when none was seen.

    Two of them reach at least as far as the exact Poisson bound.
    """
    return (math.sqrt(events) + 2) / units


def margin_of(margin: Amount, reference: float) -> float:
    """A percentage is a share of the reference, and a plain number stands as it is."""
    if margin.value < 0:
        raise error("bad-margin", f"the margin is {margin}", hint="Give 0 or more, such as 1%.")
    return margin.value * abs(reference) if margin.percent else margin.value


def metric_name(of: Field, per: Field | None) -> str:
    return f"{of.label} per {per.label}" if per else of.label


def refuse_id(per: Field | None, *ids: Field | None) -> None:
    """`per: user` reads well, but would divide by the sum of the ids."""
    if per and any(field and field.label == per.label for field in ids):
        hint = "`per` is a number to divide by, such as impressions."
        raise error("id-as-number", f"`{per.label}` is an id, so it cannot be added up", hint=hint)


def number(source: Field | nw.Expr | None) -> nw.Expr:
    """As a float, whose sums cannot overflow. Nothing counts as 1 for each row."""
    if source is None:
        return nw.lit(1.0, nw.Float64)
    return (source.col if isinstance(source, Field) else source).cast(nw.Float64)


def unit_name(user: Field | None, list_: Field | None) -> str:
    """What an interval that is clustered by these counts as independent."""
    return "user" if user else "list" if list_ else "row"


def totals(rows: Frame, columns: Mapping[str, nw.Expr], by: Ids) -> Frame:
    """The sums of `columns` for each unit: the first id in `by` that a row has, else the row."""
    ids = [by] if isinstance(by, Field) else [field for field in by or () if field]
    rows = rows.with_columns(**columns)
    parts = []
    for field in ids:
        known = rows.filter(~field.col.is_null())
        parts.append(known.group_by(field.name).agg(nw.col(*columns).sum()).select(*columns))
        rows = rows.filter(field.col.is_null())
    return nw.concat([*parts, rows.select(*columns)])


def moments(
    log: Log, units: Frame, names: Sequence[str], keys: Sequence[str] = ()
) -> dict[tuple[Any, ...], Moments]:
    """The moments of the named columns of a frame with one row a unit, for each value of `keys`."""
    wanted = moment_aggregates(names)
    found = log.collect(units.group_by(*keys).agg(wanted) if keys else units.select(wanted))
    return {
        tuple(found[key][row] for key in keys): read_moments(found, row, names)
        for row in range(len(found["units"]))
    }


def moment_aggregates(names: Sequence[str]) -> list[nw.Expr]:
    """For a query that computes more than `moments` does. Engines update these stably."""
    return [
        nw.len().alias("units"),
        *(nw.col(name).mean().alias(f"mean_{name}") for name in names),
        *(nw.cov(a, b).alias(f"cov_{a}_{b}") for a, b in combinations_with_replacement(names, 2)),
    ]


def read_moments(found: Mapping[str, NDArray[Any]], row: int, names: Sequence[str]) -> Moments:
    """One row of the result of `moment_aggregates`."""
    units = int(found["units"][row])
    means = np.array([found[f"mean_{name}"][row] if units else 0.0 for name in names], float)
    covariances = np.zeros((len(names), len(names)))
    if units > 1:
        for (i, a), (j, b) in combinations_with_replacement(enumerate(names), 2):
            covariances[i, j] = covariances[j, i] = found[f"cov_{a}_{b}"][row]
    return Moments(tuple(names), units, means, covariances)


def _default_ids(log: Log) -> list[Field]:
    by_role = {need.role.name: fields[0] for need, fields in log.all_fields.items() if fields}
    return [by_role[role] for role in ("user", "list") if role in by_role]
