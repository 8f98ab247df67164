"""The slope of the outcome on one column, with others held fixed."""

import math
from collections.abc import Sequence

import numpy as np
from statsmodels.regression.linear_model import WLS

from kbeval.testers.attributes import Attribute
from kbeval.testers.measurement import Estimate, Unmeasurable
from kbeval.testers.sampling import Codes, Floats, Mask
from kbeval.testers.study import Study

# With less of the column's variance left, the slope would rest on the model's misfit.
_LEAST_FREE = 0.02


def slope(
    study: Study,
    rows: Mask,
    column: Floats,
    label: str,
    given: Sequence[Attribute] = (),
    groups: Sequence[Codes] = (),
) -> Estimate:
    """As a share of the mean outcome. `column` and `groups` are for `rows` only.

    Least squares stays finite where a column separates the outcomes, which a logit does not.
    """
    outcome, weight = study.outcome[rows], study.weight[rows]
    size = float(np.average(np.abs(outcome), weights=weight))
    x, y = (values - np.average(values, weights=weight) for values in (column, outcome))
    spread, used_up = weight @ x**2, 0.0
    if np.ptp(column) == 0:
        raise Unmeasurable(f"`{label}` does not vary")
    if given or groups:
        x, y, used_up = _held_fixed(x, y, weight, rows, given, groups)
        if weight @ x**2 < _LEAST_FREE * spread or used_up >= 1:
            raise Unmeasurable(f"`{label}` hardly varies once the other columns are held fixed")

    clusters = np.unique(study.clusters[rows], return_inverse=True)[1]
    fitted = WLS(y, x[:, None], weight, hasconst=False).fit(
        cov_type="cluster", cov_kwds={"groups": clusters}
    )
    # The clustered error is near 0 for a small group that happened to have no event. The error
    # that ignores where the events fell is not; and a perfect fit might have missed one row.
    leverage = weight * x**2
    misfit = max(np.sum((weight * fitted.resid) ** 2), np.max(y**2))
    pooled = math.sqrt(misfit / (leverage.sum() * weight.sum()))
    error = max(float(fitted.bse[0]), pooled) / math.sqrt(1 - used_up)
    return study.estimate(float(fitted.params[0]) / size, error / size, rows, leverage)


def _held_fixed(
    x: Floats,
    y: Floats,
    weight: Floats,
    rows: Mask,
    given: Sequence[Attribute],
    groups: Sequence[Codes],
) -> tuple[Floats, Floats, float]:
    """What the others leave of each, and the share of the freedom that fitting them used up."""
    from kbeval.testers.additive import coefficients, design

    columns = design(given, rows, groups)
    x, y = (values - columns @ coefficients(columns, values, weight) for values in (x, y))
    filled = (columns != 0).sum(axis=0)
    alone = int(np.sum(filled == 1))  # such a row is fitted exactly, and has no say
    return x, y, int(np.sum(filled > 1)) / max(len(x) - alone, 1)
