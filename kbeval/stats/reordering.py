"""What another order of the same rows would bring, from a table of outcomes by old and new slot."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kbeval.stats.arrays import NOISE, Floats
from kbeval.stats.attention import Curve, with_error
from kbeval.stats.estimates import Estimate

_ROUNDS = 30  # of a search that settles in a few


class Moves(NamedTuple):
    """Tables of [bucket, old slot, new slot]."""

    outcomes: Floats
    events: Floats  # the rows that have one


class Reordering(NamedTuple):
    """On one surface."""

    moves: Moves
    curve: Curve
    displaced: float = 0  # of the further events, the share that only take another's place


def gain(parts: Sequence[Reordering]) -> Estimate:
    """The change in the outcome, as a fraction, with the errors of the curves too."""
    totals = sum(part.moves.outcomes.sum(axis=(1, 2)) for part in parts) + np.zeros(1)
    total, changes, gradients = max(float(totals.sum()), NOISE), np.zeros(len(totals)), []
    for (outcomes, events), curve, displaced in parts:
        # What is displaced is an outcome of the usual size, whatever takes its place.
        net = outcomes - displaced * events * outcomes.sum() / max(events.sum(), NOISE)
        ratios = _ratios(curve.logs)
        changes += (net * (ratios - 1)).sum(axis=(1, 2))
        moved = net.sum(axis=0) * ratios / total
        gradients.append((curve, moved.sum(axis=0) - moved.sum(axis=1)))
    value = float(changes.sum() / total)
    own = (changes - value * totals) / total
    return with_error(value, own, gradients, int(np.count_nonzero(totals)))


def share_of_stopping(events: Floats, curve: Curve, rates: Floats, lost: float) -> float:
    """How much of the fall in attention that these moves cross is shoppers who have stopped.

    No order wins that part back. A row's chance of being taken, times `lost`, is the share of
    the attention below it that it uses up.
    """
    attention = curve.attention
    stopped = np.minimum(lost * rates / attention, 0.9)[:-1]
    appeal = events.sum(axis=0) / attention[:, None]
    crossing = np.array(
        [appeal[:k, k:].sum() + appeal[k:, :k].sum() for k in range(1, len(attention))]
    )
    taken = crossing @ (attention[1:] * stopped / (1 - stopped))
    return float(np.clip(taken / max(crossing @ abs(np.diff(attention)), NOISE), 0, 1))


def extreme_curve(outcomes: Floats, least: Floats, most: Floats, highest: bool) -> Curve:
    """Of the curves whose each fall lies within limits, the best or the worst for these moves."""
    table, found = outcomes.sum(axis=0), []
    for falls in (least.copy(), most.copy()):
        for _ in range(_ROUNDS):
            before = falls.copy()
            for k in range(1, len(table)):
                moved = table * _ratios(_logs(falls))
                # The outcome is up * exp(x) + down * exp(-x) + the rest, for a change x in one fall.
                up, down = moved[k:, :k].sum() + NOISE, moved[:k, k:].sum() + NOISE
                now, ends = falls[k - 1], (least[k - 1], most[k - 1])
                if highest:
                    falls[k - 1] = max(ends, key=lambda x: np.cosh(x - now + np.log(up / down) / 2))
                else:
                    falls[k - 1] = np.clip(now + np.log(down / up) / 2, *ends)
            if np.allclose(falls, before, atol=1e-4):
                break
        found.append(_logs(falls))
    return Curve((max if highest else min)(found, key=lambda logs: (table * _ratios(logs)).sum()))


def break_even(parts: Sequence[Reordering]) -> float | None:
    """The share of the curves' fall above which the moves gain. None if they never do."""
    tables = [(part.moves.outcomes.sum(axis=0), part.curve.logs) for part in parts]
    shares = np.linspace(0, 1, 101)[1:]
    gains = [sum((t * (_ratios(share * logs) - 1)).sum() for t, logs in tables) for share in shares]
    # The gain is convex in the share and starts at 0, so it turns positive at most once.
    gaining = np.flatnonzero(np.array(gains) > NOISE)
    return float(shares[gaining[0]] - shares[0]) if len(gaining) else None


def _logs(falls: Floats) -> Floats:
    return -np.concatenate([[0], np.cumsum(falls)])


def _ratios(logs: Floats) -> Floats:
    """[old slot, new slot]: by how much a move multiplies a row's outcome."""
    return np.exp(logs - logs[:, None])
