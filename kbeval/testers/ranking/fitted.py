"""The regression of the outcome on learned scores, and the slope of the appeal that it fits."""

from dataclasses import replace

import numpy as np

from kbeval.testers.measurement import Estimate
from kbeval.testers.ranking.choice import Fit, fit
from kbeval.testers.ranking.lists import Lists
from kbeval.testers.ranking.slopes import slope_on_height
from kbeval.testers.sampling import Floats


def regress(lists: Lists, scores: Floats) -> Fit:
    rows = lists.compared
    terms = [*rows.relative(scores if lists.pooled else scores[lists.in_event_list]).T]
    # Deep slots share an effect, so attention's fall within each group of them needs a term.
    depth = rows.height - (np.bincount(rows.cell, rows.height) / np.bincount(rows.cell))[rows.cell]
    return fit(rows, [*terms, depth] if np.ptp(depth) > 1e-6 else terms, rows.cell)


def fitted_slope(found: Fit, lists: Lists, scores: Floats, units: int) -> Estimate:
    """The fitted appeal's slope on height, with the errors of both the fit and the slopes."""
    clusters = max(lists.cluster.max(initial=0), found.lists.cluster.max()) + 1
    slopes, influence = slope_on_height(lists, scores, clusters)
    estimate = found.estimate(slopes, also=influence @ found.slopes[: len(slopes)])
    return replace(estimate, units=units)
