"""How the outcome moves with one column, with others held fixed, as a share of its mean."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from kbeval.data.field import Field
from kbeval.stats.arrays import Codes, Floats, Mask, mid_ranks
from kbeval.stats.estimates import Estimate
from kbeval.stats.regression import cautious_slope, residuals
from kbeval.testers.base.measurement import Unmeasurable
from kbeval.testers.models.attributes import Attribute
from kbeval.testers.models.holdout import Holdout

# With less of the column's variance left, the slope would rest on the model's misfit.
_LEAST_FREE = 0.02


@dataclass(frozen=True)
class Slope:
    """An estimate, with the parts of its error. The arrays are for `rows` only."""

    estimate: Estimate
    data: Holdout
    rows: Mask
    lever: Floats  # how far the estimate moves with each row's outcome
    left: Floats  # what the fit leaves of the outcome

    @property
    def weight(self) -> Floats:
        return self.data.weight[self.rows]

    @property
    def clusters(self) -> Codes:
        return self.data.clusters[self.rows]

    @property
    def pulls(self) -> Floats:
        return self.lever * self.left

    def among(self, some: Mask) -> "Slope":
        rows = self.rows.copy()
        rows[self.rows] = some
        return replace(self, rows=rows, lever=self.lever[some], left=self.left[some])


def slope(
    data: Holdout,
    rows: Mask,
    column: Floats,
    label: str,
    given: Sequence[Attribute] = (),
    groups: Sequence[Codes] = (),
) -> Slope:
    """`column` and `groups` are for `rows` only.

    Least squares stays finite where a column separates the outcomes, which a logit does not.
    """
    outcome, weight = data.outcome[rows], data.weight[rows]
    size = float(np.average(np.abs(outcome), weights=weight))
    x, y = (values - np.average(values, weights=weight) for values in (column, outcome))
    spread, used_up = weight @ x**2, 0.0
    if np.ptp(column) == 0:
        raise Unmeasurable(f"`{label}` does not vary")
    if given or groups:
        from kbeval.stats.additive import design, freedom_used

        fixed = design([*groups, *(attribute.values[rows] for attribute in given)])
        x, y = (residuals(fixed, values, weight) for values in (x, y))
        used_up = freedom_used(fixed)
        if weight @ x**2 < _LEAST_FREE * spread or used_up >= 1:
            raise Unmeasurable(f"`{label}` hardly varies once the other columns are held fixed")
    found = cautious_slope(x, y, weight, data.clusters[rows])
    shrunk = math.sqrt(1 - used_up)  # of the residuals, by fitting the given columns
    estimate = replace(found, value=found.value / size, error=found.error / size / shrunk)
    lever = weight * x / float(weight @ x**2) / size
    return Slope(estimate, data, rows, lever, (y - found.value * x) / shrunk)


def describe(data: Holdout, estimate: Estimate) -> str:
    way = "lower" if estimate.value < 0 else "higher"
    return f"{data.label} is {way} by {abs(estimate.value):.1%} of its mean"


def line(data: Holdout, on: Field, values: Floats, given: Sequence[Attribute] = ()) -> Slope:
    """From the lower quartile to the upper, along a straight line in the values' ranks.

    Ranks make it blind to units, gaps and outliers. For two values it is their plain difference.
    """
    rows = ~np.isnan(values)
    _require_variation(on, values[rows])
    data.require_events(rows)
    return slope(data, rows, 2 * mid_ranks(values, data.weight)[rows], on.label, given)


def step(
    data: Holdout, on: Field, values: Floats, given: Sequence[Attribute] = ()
) -> tuple[Slope, float]:
    """Above the first split of a tree against below it, on the held-out half; and the split."""
    from sklearn.tree import DecisionTreeRegressor

    from kbeval.testers.models.learners import Learner, learner

    known = ~np.isnan(values)
    _require_variation(on, values[known])
    training, rows = known & data.training, known & data.held_out
    data.require_events(training, " in the training half")
    data.require_events(rows, " in the held-out half")

    distinct, order = np.unique(values[training], return_inverse=True)
    weight = np.bincount(order, data.weight[training]).astype(float)
    means = np.bincount(order, (data.weight * data.outcome)[training]) / weight
    stump = DecisionTreeRegressor(max_depth=1, min_weight_fraction_leaf=0.05 * (len(distinct) > 2))
    stump.fit(np.arange(len(distinct))[:, None], means / (np.abs(means).max() or 1), weight)
    split = stump.tree_.threshold[0] if stump.tree_.node_count > 1 else _middle(weight)
    edge = float(distinct[int(split)])
    above = (values > edge).astype(float)

    # Leaves hold fixed what the given columns do together, which their sum would miss.
    models = [learner(data, "tree"), Learner(data, "tree", above)] if given else []
    leaves = [model.fit(given)[0].leaves[known[data.held_out]] for model in models]
    return slope(data, rows, above[rows], on.label, given, leaves), edge


def _middle(weight: Floats) -> int:
    """The most even split, for a tree that found none."""
    return int(np.abs(np.cumsum(weight) - weight.sum() / 2).argmin())


def _require_variation(on: Field, known: Floats) -> None:
    if not len(known) or known.min() == known.max():
        raise Unmeasurable(f"`{on.label}` does not vary")
