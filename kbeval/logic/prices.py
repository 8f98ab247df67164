"""A lower bound on the weight of a hitting set, from a price on each edge.

A set must collect every price, and no vertex collects more for its weight than the best buy does.
Any prices give a true bound, and the best give that of the linear programme.

The matrix products are of whole numbers that float32 holds exactly, so every machine agrees.
"""

from typing import NamedTuple

import numpy as np

from kbeval.logic.arrays import Array
from kbeval.logic.limits import Limits

_SLACK = 1 - 1e-5  # covers the rounding of the few steps that are not exact
_TINY = 1e-12
_STEP = 0.7  # the most by which a price moves in a round; larger steps swing back and forth


class Priced(NamedTuple):
    """A row for each node that may yet be finished within its room."""

    kept: Array  # its place among the nodes that were given
    bound: Array
    prices: Array
    gratis: Array  # the edges that a vertex of no weight can hit
    free: Array  # less the vertices that would waste too much of the room, or add nothing
    merit: Array  # of each vertex: what it collects for its weight, where the best buy has 1


def priced(
    hits: Array,
    weights: Array,
    prices: Array,
    free: Array,
    room: Array,
    rounds: int,
    limits: Limits,
) -> Priced:
    """Weights are whole, and prices are 0 just on the edges that are hit already."""
    kept = np.arange(len(room))
    top = np.float32(2**23 // max(hits.shape))
    thrift, missed = free / np.maximum(weights, 1), prices > 0
    gratis = free[:, weights == 0].astype(np.float32) @ hits[weights == 0] > 0
    prices = prices * ~gratis
    for left in range(rounds, -1, -1):
        limits.spend(500 + len(kept) * (hits.size / 4000 + sum(hits.shape) / 25))
        prices = np.ceil(prices * (top / np.maximum(prices.max(1, keepdims=True), _TINY)))
        merit = (prices @ hits.T) * thrift
        best = np.maximum(merit.max(1), _TINY)
        merit /= best[:, None]
        bound = prices.sum(1) / best * _SLACK
        spare = room - bound
        thrift *= weights * (_SLACK - merit) <= spare[:, None]
        if (spare < 0).any():
            fit = np.flatnonzero(spare >= 0)
            kept, bound, room = kept[fit], bound[fit], room[fit]
            prices, thrift, merit = prices[fit], thrift[fit], merit[fit]
        if not left or not len(kept):
            break
        prices = _adjusted(prices, merit, hits, top)
    prices = np.maximum(prices, missed[kept])
    free = (thrift > 0) & (prices @ hits.T > 0)
    return Priced(kept, bound, prices, gratis[kept], free, np.maximum(merit, weights == 0))


def _adjusted(prices: Array, merit: Array, hits: Array, top: np.float32) -> Array:
    """Raises the prices of the edges that the best buys miss, and lowers the others."""
    for _ in range(4):
        merit = merit * merit
    met = np.rint(merit * top) @ hits + 1
    total = np.einsum("ne,ne->n", met, prices, dtype=np.float64)
    usual = (total / np.maximum(prices.sum(1), 1)).astype(np.float32)[:, None]
    adjusted: Array = prices * (1 + _STEP * (usual - met) / (usual + met))
    return adjusted
