"""How a score runs with height within lists."""

import numpy as np

from kbeval.testers.ranking.lists import Lists
from kbeval.testers.sampling import Floats


def slope_on_height(lists: Lists, scores: Floats, clusters: int) -> tuple[Floats, Floats]:
    """For each column of `scores`, its slope and each cluster's influence on that slope."""
    height = lists.centred(lists.height)
    centred = lists.centred(scores)
    leverage = lists.weight * height / max(float(lists.weight @ height**2), 1e-12)
    slopes: Floats = leverage @ centred
    residuals = centred - height[:, None] * slopes
    influence = [lists.by_cluster(leverage * column, clusters) for column in residuals.T]
    return slopes, np.array(influence).T
