"""What another order of the same rows would bring, from a table of outcomes by old and new slot."""

from collections.abc import Sequence
from dataclasses import replace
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


def gain(parts: Sequence[Reordering], bent: bool = False) -> Estimate:
    """The change in the outcome, as a fraction, with the errors of the curves too.

    The gain is convex in the curves, so a straight interval stops short at its upper end. `bent`
    stretches that end to the gain two errors away, and leaves the lower one where it is.
    """
    totals = sum(part.moves.outcomes.sum(axis=(1, 2)) for part in parts) + np.zeros(1)
    total, changes, gradients = max(float(totals.sum()), NOISE), np.zeros(len(totals)), []
    bend = 0.0
    for (outcomes, events), curve, displaced in parts:
        # What is displaced is an outcome of the usual size, whatever takes its place.
        net = outcomes - displaced * events * outcomes.sum() / max(events.sum(), NOISE)
        ratios = _ratios(curve.logs)
        changes += (net * (ratios - 1)).sum(axis=(1, 2))
        moved = net.sum(axis=0) * ratios / total
        gradients.append((curve, moved.sum(axis=0) - moved.sum(axis=1)))
        if bent:
            pull = curve.pull(gradients[-1][1])
            bend += float((moved * (pull - pull[:, None]) ** 2).sum())
    value = float(changes.sum() / total)
    own = (changes - value * totals) / total
    found = with_error(value, own, gradients, int(np.count_nonzero(totals)))
    bend = max(bend, 0) / max(found.error**2, NOISE)
    return replace(found, value=value + bend, error=found.error + bend / 2)


def slope_of_appeal(parts: Sequence[tuple[Floats, Curve, Floats]]) -> Estimate:
    """The power of the slot by which the outcome falls within lists, once attention is taken out.

    Each part is a shuffle's table of events, the curve, and the slots' numbers. At that power,
    each two rows of a list share their outcomes as their attention and appeal foretell.
    """
    leads = [np.log(depths / depths[:, None]) for _, _, depths in parts]  # of the row taken
    slope = 0.0
    for _ in range(_ROUNDS):
        lost = [
            1 / (1 + np.exp(np.clip(slope * lead, -30, 30)) / _ratios(curve.logs))
            for lead, (_, curve, _) in zip(leads, parts, strict=True)
        ]
        # Weighted by the pair's attention, as a regression would.
        tables = [table * (c.attention + c.attention[:, None]) for table, c, _ in parts]
        each = list(zip(tables, leads, lost, strict=True))
        scores = sum((table * lead * chance).sum(axis=(1, 2)) for table, lead, chance in each)
        pulls = [table.sum(axis=0) * lead * chance * (1 - chance) for table, lead, chance in each]
        size = max(sum((p * lead).sum() for p, lead in zip(pulls, leads, strict=True)), NOISE)
        slope += (step := float(np.clip(np.sum(scores) / size, -1, 1)))
        if abs(step) < 1e-9:
            break
    gradients = [
        (curve, (pull.sum(axis=0) - pull.sum(axis=1)) / size)
        for pull, (_, curve, _) in zip(pulls, parts, strict=True)
    ]
    return with_error(slope, np.divide(scores, size), gradients, int(np.count_nonzero(scores)))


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
                # As one fall grows by x, the outcome is up * exp(x) + down * exp(-x) + the rest.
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
    shares = np.arange(1, 101) / 100
    gains = [sum((t * (_ratios(share * logs) - 1)).sum() for t, logs in tables) for share in shares]
    # The gain is convex in the share and starts at 0, so it turns positive at most once.
    gaining = np.flatnonzero(np.array(gains) > NOISE)
    return int(gaining[0]) / 100 if len(gaining) else None


def _logs(falls: Floats) -> Floats:
    return -np.concatenate([[0], np.cumsum(falls)])


def _ratios(logs: Floats) -> Floats:
    """[old slot, new slot]: by how much a move multiplies a row's outcome."""
    return np.exp(logs - logs[:, None])
