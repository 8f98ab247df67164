"""The regression of the outcome on learned scores, and the slope of the appeal that it fits."""

from dataclasses import replace

import numpy as np

from kbeval.stats.arrays import Codes, Floats
from kbeval.stats.estimates import Estimate
from kbeval.stats.poisson import Fit
from kbeval.testers.ranking.lists import Lists, fit_beside_position, slopes_on_height


def regress(lists: Lists, scores: Floats) -> Fit:
    rows = lists.compared
    terms = [*rows.relative(scores if lists.pooled else scores[lists.in_event_list]).T]
    # Deep slots share an effect, so attention's fall within each group of them needs a term.
    depth = rows.height - (np.bincount(rows.cell, rows.height) / np.bincount(rows.cell))[rows.cell]
    return fit_beside_position(rows, [*terms, depth] if np.ptp(depth) > 1e-6 else terms)


def fitted_slope(found: Fit, cluster: Codes, lists: Lists, scores: Floats, units: int) -> Estimate:
    """The fitted appeal's slope on height, with the errors of both the fit and the slopes.

    `cluster` is for the rows that were fitted, which need not be these.
    """
    clusters = max(lists.cluster.max(initial=0), cluster.max()) + 1
    slopes, influence = slopes_on_height(lists, scores, clusters)
    estimate = found.estimate(slopes, cluster, also=influence @ found.slopes[: len(slopes)])
    return replace(estimate, units=units)
