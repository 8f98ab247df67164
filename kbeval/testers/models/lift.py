"""Models' lift on the held-out half, and the gain from one to another."""

import numpy as np

from kbeval.model.charts import Plot, Series
from kbeval.stats.arrays import Floats
from kbeval.stats.estimates import Estimate
from kbeval.stats.influence import by_cluster, clustered, count_clusters
from kbeval.stats.lift import Lift
from kbeval.testers.models.holdout import Holdout


def lift(data: Holdout, scores: Floats) -> Lift:
    """Of scores for the held-out rows."""
    return Lift(scores, data.outcome[data.held_out], data.weight[data.held_out])


def gain(data: Holdout, before: Lift, after: Lift) -> Estimate:
    """Both models are scored on the same rows, so much of their error cancels."""
    cluster, weight = data.clusters[data.held_out], data.weight[data.held_out]
    influence, say = (by_cluster(v, cluster) for v in (after.influence - before.influence, weight))
    return clustered(after.value - before.value, influence, count_clusters(cluster), say)


def lift_plot(data: Holdout, lifts: dict[str, Lift]) -> Plot:
    depths = np.linspace(0, 1, 51)
    curves = (
        Series(name, tuple(depths.tolist()), tuple(found.curve(depths).tolist()))
        for name, found in lifts.items()
    )
    return Plot(
        "Lift curves",
        "Share of rows, best scored first",
        f"Share of {data.label}",
        (*curves, Series("Random order", (0.0, 1.0), (0.0, 1.0), style="reference")),
        "On the held-out half. The higher the curve, the better the model.",
    )
