"""The clustered error of any estimate whose error is a sum over rows."""

import math

import numpy as np

from kbeval.stats.arrays import Codes, Floats
from kbeval.stats.estimates import Estimate


def by_cluster(values: Floats, cluster: Codes, clusters: int = 0) -> Floats:
    return np.bincount(cluster, values, clusters).astype(np.float64, copy=False)


def count_clusters(cluster: Codes) -> int:
    return int(np.count_nonzero(np.bincount(cluster)))


def clustered(
    value: float, influence: Floats, clusters: int, leverage: Floats | None = None
) -> Estimate:
    """`influence` is each cluster's part of the error, and `leverage` its say in the estimate.

    The degrees of freedom are few where a few clusters make the variance (Satterthwaite), or
    have most of the say: a fit passes through those, which hides their part of the error.
    """
    squares = influence**2
    second = float(squares.sum())
    df = clusters - 1.0
    if (unevenness := float(squares @ squares) - second**2 / max(clusters, 1)) > 0:
        df = min(df, 2 * second**2 / unevenness)
    if leverage is not None:
        df = min(df, max(float(leverage.sum() ** 2 / (leverage @ leverage)) - 1, 0))
    return Estimate(value, math.sqrt(second * clusters / max(clusters - 1, 1)), clusters, df)
