"""Which way does the outcome move with one column?"""

from collections.abc import Sequence

import numpy as np

from kbeval.data.log import Field, Log
from kbeval.model.specs import Amount
from kbeval.testers.attributes import Attribute, mid_ranks, prepare
from kbeval.testers.measurement import Estimate, Measurement, Unmeasurable
from kbeval.testers.sampling import Floats
from kbeval.testers.slope import slope
from kbeval.testers.study import Study, study


def effect(
    log: Log,
    *,
    of: Field,
    on: Field,
    given: Sequence[Field],
    model: str,
    margin: Amount,
    user: Field | None,
    list_: Field | None,
) -> Measurement:
    data = study(log, of, user, list_)
    values = data.sample[on]
    fixed, notes = prepare(data.sample, given)
    if (missing := np.isnan(values)).any():
        share = np.average(missing, weights=data.weight)
        notes += (f"`{on.label}` is missing in {share:.1%} of rows, which are left out.",)

    if model == "tree":
        estimate, edge = step(data, on, values, fixed)
        contrast = f"Where {on.label} is above {edge:.10g}"
        details: dict[str, object] = {"model": model, "split": edge}
    else:
        estimate = trend(data, on, values, fixed)
        contrast, details = f"From low to high {on.label}", {"model": model}
    held = ", with the given columns held fixed" if fixed else ""
    return Measurement(
        estimate,
        margin.value,
        unit=data.unit,
        summary=f"{contrast}, {describe(data, estimate)}{held}.",
        notes=notes,
        details=details,
    )


def describe(data: Study, estimate: Estimate) -> str:
    way = "lower" if estimate.value < 0 else "higher"
    return f"{data.label} is {way} by {abs(estimate.value):.1%} of its mean"


def trend(data: Study, on: Field, values: Floats, given: Sequence[Attribute] = ()) -> Estimate:
    """From the lower quartile to the upper, along a straight line in the values' ranks.

    Ranks make it blind to units, gaps and outliers. For two values it is their plain difference.
    """
    rows = ~np.isnan(values)
    _require_variation(on, values[rows])
    data.require_events(rows)
    return slope(data, rows, 2 * mid_ranks(values, data.weight)[rows], on.label, given)


def step(
    data: Study, on: Field, values: Floats, given: Sequence[Attribute] = ()
) -> tuple[Estimate, float]:
    """Above the first split of a tree against below it, on the held-out half; and the split."""
    from sklearn.tree import DecisionTreeRegressor

    from kbeval.testers.learners import Learner, learner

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
