"""Signs that near ties are not in an order as good as random."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from kbeval.data.answers import Swept
from kbeval.stats.arrays import Floats
from kbeval.testers.attention.ties import SCALES

_MOST_BROKEN = 0.003  # of neighbours; a re-ranker that swaps more has sorted the nearest ties
# Lists that are out of order throughout, as a fallback ranker's are, hide no near ties from the
# rest. With fewer pairs than this left, the rest may only be in order by luck.
_LEAST_ORDERLY = 0.75
_MOST_EXACT = 0.15
_HOLE, _SPIKE = 0.5, 1.6  # times as dense as the next wider gaps, where about 1 is usual
_MANY = 100  # pairs, of which some would be near
_PLAINLY = 3.0  # standard errors


def why_unfair(totals: Swept) -> tuple[str, str] | None:
    """What the log shows, and what to do about it."""
    for surface, own in totals.items():
        if found := _on_one_surface(own):
            return (f"On `{surface}`: " if surface else "") + found[0], found[1]
    return None


def _on_one_surface(own: Mapping[str, Any]) -> tuple[str, str] | None:
    pairs, broken, orderly, gaps = (own[name] for name in ("pairs", "broken", "orderly", "gaps"))
    if broken > 0.9 * pairs:
        return "The score rises down the list.", "Bind `score` to its negative, as (0 - score)."
    if own["stray"] > _MOST_BROKEN * orderly + _PLAINLY or orderly < _LEAST_ORDERLY * pairs:
        return (
            f"The order does not follow the score: it reverses {broken / pairs:.1%} of neighbours.",
            "Log the score that set the final order, after any re-ranker, boost or rule, and "
            "leave it blank on rows that it did not place, such as adverts.",
        )
    exact, up_to = gaps[:, 0], gaps.cumsum(axis=1)
    if _above(exact, up_to[:, -1], _MOST_EXACT):
        return (
            f"{exact.sum() / gaps.sum():.0%} of neighbours tie exactly, so a second key sets the "
            "order.",
            "Log the score with all its digits.",
        )
    # The gaps up to each scale, exact ties among them, against those from there to the next.
    wider = np.diff(SCALES)[1:] / SCALES[1:-1]
    holes = zip(gaps.T[2:-1], up_to.T[2:-1], wider / (wider + _HOLE), strict=True)
    if (gaps.sum() > _MANY and not up_to[:, -3].any()) or any(_above(*hole) for hole in holes):
        return (
            "Scores are seldom close, as if they were made from the position.",
            "Log the score that the ranker sorted by, before the slot was known.",
        )
    if _above(up_to[:, -3] - exact, up_to[:, -2] - exact, _SPIKE / (_SPIKE + wider[-1])):
        return (
            "Gaps between scores differ so much in size that a near tie can't be told from a gap.",
            "Log the score on a scale where its steps are even, such as its logarithm.",
        )
    return None


def _above(part: Floats, whole: Floats, share: float) -> bool:
    """From each bucket's counts."""
    excess = part - share * whole
    return bool(excess.sum() > _PLAINLY * np.linalg.norm(excess))
