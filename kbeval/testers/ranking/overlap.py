"""Whether a log moves items between slots enough for appeal to be told from position."""

import numpy as np

from kbeval.stats.estimates import FEWEST_EVENTS
from kbeval.testers.base.measurement import Unmeasurable
from kbeval.testers.ranking.features import Features
from kbeval.testers.ranking.lists import Lists, attention

_MOST_STABILITY = 0.97  # of the variance in height; the rest is too little to compare within
_FEWEST_DISTINCT = 100  # lists; more showings of the same ones only repeat their comparisons


def require_overlap(lists: Lists, features: Features) -> None:
    if features.stability > _MOST_STABILITY:
        raise Unmeasurable(
            "each item is nearly always in one slot, so its appeal cannot be told from the slot's"
        )
    if features.settled and features.item is not None:
        placings = np.random.default_rng(0).random(len(lists))[lists.placings(features.item)]
        distinct = len(np.unique(lists.sums(placings)))
        if distinct < min(_FEWEST_DISTINCT, len(lists.starts) / 2):
            raise Unmeasurable(
                f"the same {distinct} lists recur, which is too few to tell appeal from position"
            )
    if features.item is None and not features.varying:
        if features.refused:
            left_out = " ".join(features.refused).rstrip(".")
            raise Unmeasurable(f"no attribute of the items can be used. {left_out}")
        raise Unmeasurable("no named attribute differs within a list", lacks=("attributes",))


def require_choice(rows: Lists) -> None:
    """Appeal is learned from the outcomes that position alone does not foretell."""
    residual = attention(rows).residual[rows.outcome > 0]
    if np.count_nonzero(residual > 0.2 * rows.outcome[rows.outcome > 0]) < FEWEST_EVENTS:
        raise Unmeasurable("position alone foretells the outcome, which leaves no sign of appeal")
