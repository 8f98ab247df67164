"""Finds lists that are served a page at a time, to those who turn over.

Who turns over depends on what they took, so a long list has few outcomes on its first page
whatever the order. Rows of one page are still served together, and can be compared.
"""

from dataclasses import replace

import numpy as np

from kbeval.stats.arrays import NOISE, Floats
from kbeval.stats.estimates import FEWEST_CLUSTERS
from kbeval.testers.ranking.lists import Lists

_SPIKE = 4  # times as many lists end at a page's last slot as at a slot beside it
_PLAINLY = 3.0  # standard errors


def by_page(lists: Lists) -> Lists:
    """With each page as a list of its own, if going on to the next is tied to the outcome."""
    last = lists.slot[lists.starts + lists.sizes - 1]
    ending = np.bincount(last, minlength=last.max() + 2)
    beside = np.maximum(np.roll(ending, 1), np.roll(ending, -1))
    going_on = len(last) - np.cumsum(ending)
    common = np.minimum(ending, going_on) >= FEWEST_CLUSTERS
    ends = np.flatnonzero(common & (ending >= _SPIKE * beside))
    weight = lists.weight[lists.starts]
    for end in ends:
        taken = lists.sums((lists.outcome > 0) * (lists.slot <= end) * 1.0)
        (stay, first), (turn, second) = (
            _mean(taken, weight * w) for w in (last == end, last > end)
        )
        if abs(stay - turn) > _PLAINLY * np.sqrt(first + second) + NOISE:
            page = np.searchsorted(ends, lists.slot)
            is_new = (np.diff(lists.run, prepend=-1) != 0) | (np.diff(page, prepend=0) != 0)
            return replace(lists, run=np.cumsum(is_new) - 1)
    return lists


def _mean(values: Floats, weight: Floats) -> tuple[float, float]:
    """With its variance."""
    share = weight / weight.sum()
    mean = float(share @ values)
    return mean, float(share**2 @ (values - mean) ** 2)
