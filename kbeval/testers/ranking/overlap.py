"""Whether a log moves items between slots enough for appeal to be told from position."""

import numpy as np

from kbeval.testers.measurement import Unmeasurable
from kbeval.testers.ranking.choice import attention
from kbeval.testers.ranking.columns import Columns
from kbeval.testers.ranking.lists import Lists

_MOST_STABILITY = 0.97
_FEWEST_SURPRISES = 10
_FEWEST_DISTINCT = 100  # lists


def require_overlap(lists: Lists, columns: Columns) -> None:
    if columns.stability > _MOST_STABILITY:
        raise Unmeasurable(
            "each item is nearly always in one slot, so its appeal cannot be told from the slot's"
        )
    if columns.settled and columns.item is not None:
        placings = np.random.default_rng(0).random(len(lists))[lists.placings(columns.item)]
        distinct = len(np.unique(lists.sums(placings)))
        if distinct < min(_FEWEST_DISTINCT, len(lists.starts) / 2):
            raise Unmeasurable(
                f"the same {distinct} lists recur, which is too few to tell appeal from position"
            )
    if columns.item is None and not columns.varying:
        if columns.refused:
            left_out = " ".join(columns.refused).rstrip(".")
            raise Unmeasurable(f"no attribute of the items can be used. {left_out}")
        raise Unmeasurable("no named attribute differs within a list", lacks=("attributes",))


def require_choice(rows: Lists) -> None:
    """Appeal is learned from the outcomes that position alone does not foretell."""
    residual = attention(rows).residual[rows.outcome > 0]
    if np.count_nonzero(residual > 0.2 * rows.outcome[rows.outcome > 0]) < _FEWEST_SURPRISES:
        raise Unmeasurable("position alone foretells the outcome, which leaves no sign of appeal")
