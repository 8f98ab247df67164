"""Expected costs that no tree of questions can be under. Each question is asked at most once."""

from collections.abc import Iterator
from math import gcd, inf

import numpy as np

from kbeval.logic.arrays import Array
from kbeval.logic.limits import Limits
from kbeval.logic.prices import priced

_ROWS, _ROUNDS = 128, 40  # scenarios that are priced at once, and how long
_STEPS = 10**6  # in the dearest cost; a cost is rounded down to these


def by_information(chances: Array, together: Array, answers: Array, costs: Array) -> float:
    """A question gives at most the logarithm of its number of answers, in bits.

    `together` is, for each scenario, the most chance that can be left with it at the end.
    """
    needed = -float((chances * np.log2(together)).sum())
    _, paid = _best_buys(np.log2(answers), costs, needed)
    return float(paid.sum())


def by_likeliest_path(needed: float, leaving: Array, costs: Array) -> float:
    """Follows the path on which every question gets its likeliest answer.

    A question takes at most its `leaving` chance off that path, and `needed` must leave before it
    can end. All that is still on the path pays for each question.
    """
    taken, paid = _best_buys(leaving, costs, needed)
    # As if chance left evenly during a question. In fact it waits half a question longer.
    flowing = (paid * (1 - taken.cumsum() + taken / 2)).sum()
    _, waiting = _best_buys(leaving, leaving * costs / 2, needed)
    return float(flowing + waiting.sum())


def by_ruling_out(allowed: Array, apart: Array, costs: Array, limits: Limits) -> Iterator[Array]:
    """For each scenario: even the luckiest answers must rule out the rivals that are `apart`.

    `allowed` is scenarios by statements, and `costs` is by statement. No rule may be composite.
    """
    step = 1 if (costs % 1 == 0).all() and costs.max() < _STEPS else costs.max() / _STEPS
    whole = (costs / step).astype(np.int64)
    unit = gcd(*whole.tolist()) or 1
    hits, weights = (~allowed.T).astype(np.float32), (whole // unit).astype(np.float32)
    for start in range(0, len(allowed), _ROWS):
        free, rivals = allowed[start : start + _ROWS], apart[start : start + _ROWS]
        ways = np.maximum(free.astype(np.float32) @ hits, 1)
        room = np.full(len(free), inf, np.float32)
        bound = priced(hits, weights, rivals / ways / ways, free, room, _ROUNDS, limits).bound
        yield np.ceil(bound).astype(float) * unit * step


def _best_buys(amounts: Array, costs: Array, needed: float) -> tuple[Array, Array]:
    """How much is taken of each and what that costs, best value first, where parts are for sale."""
    useful = amounts > 0
    amounts, rates = amounts[useful], costs[useful] / amounts[useful]
    order = rates.argsort(kind="stable")
    amounts = amounts[order]
    taken = np.minimum(np.maximum(needed - amounts.cumsum() + amounts, 0), amounts)
    return taken, taken * rates[order]
