"""The attention that each slot gets, from contests between rows that are alike but for their slot.

A contest is a pair of rows, and each outcome is a win for its row. The log odds of the upper row
winning are then the fall in log attention between the two slots.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from kbeval.stats.arrays import NOISE, Codes, Floats
from kbeval.stats.estimates import Estimate
from kbeval.stats.influence import clustered

# Where contests are few, attention leans on a power of the slot. The power itself is left free,
# and what a step may differ from it by grows where the others are seen to differ more.
_USUAL_POWER, _POWER_SPREAD = 0.7, 1.0
_STEP_SPREAD = 0.3  # for a step from slot 1 to slot e
_MOST_STEPS = 40
_FEWEST_BUCKETS = 10  # for a second way of clustering to count


class Contests(NamedTuple):
    """One entry for each kind of contest."""

    upper: Codes  # the slots, from 0
    lower: Codes
    # For each way of clustering: the upper row's wins and the lower's, as [bucket, 2, kind].
    wins: Sequence[Floats]
    terms: Floats  # [kind, term]: what else favours the upper row, and is 0 in a fair contest
    spreads: Floats  # how large each term's coefficient may be


class Scatter(NamedTuple):
    influence: Floats  # [bucket, slot], on log attention
    leverage: Floats  # each bucket's share of the information


@dataclass(frozen=True)
class Curve:
    """Log attention in each slot, 0 at the top, and every part of its error."""

    logs: Floats
    beside: Scatter | None = None  # by the buckets of the lists that it is then used on
    apart: tuple[Scatter, ...] = ()  # by other clusters; the widest reading counts
    leaning: Sequence[Floats] = ()  # independent errors of all slots, which come of smoothing
    slack: Floats | None = None  # each slot's stated error, which may all fall the worst way

    @property
    def attention(self) -> Floats:
        return np.exp(self.logs)

    def pull(self, gradient: Floats) -> Floats:
        """The covariance of the logs with a number that has this gradient, by its widest error."""
        enough = (s for s in self.apart if np.count_nonzero(s.leverage) >= _FEWEST_BUCKETS)
        ways = [self.beside, *enough] if self.beside else self.apart
        widest = max(ways, key=lambda s: np.linalg.norm(s.influence @ gradient), default=None)
        parts = [*self.leaning, *(widest.influence if widest else ())]
        parts += [] if self.slack is None else [self.slack * np.sign(gradient)]
        return sum((part * (part @ gradient) for part in parts), np.zeros(len(gradient)))


def with_error(
    value: float, own: Floats, gradients: Sequence[tuple[Curve, Floats]], buckets: int
) -> Estimate:
    """A number that depends on curves by these gradients, and on each bucket by `own`."""
    steady = sum(float(part @ g) ** 2 for c, g in gradients for part in c.leaning)
    steady += sum(float(c.slack @ abs(g)) for c, g in gradients if c.slack is not None) ** 2
    readings = []
    for way in range(-1, max((len(curve.apart) for curve, _ in gradients), default=0)):
        chosen = [(c.beside if way < 0 else c.apart[way], g) for c, g in gradients]
        scatters = [(scatter, gradient) for scatter, gradient in chosen if scatter]
        through = sum((s.influence @ gradient for s, gradient in scatters), np.zeros(len(own)))
        leverage = sum((s.leverage for s, _ in scatters), np.zeros(len(own)))
        used, say = int(np.count_nonzero(leverage)), leverage if leverage.any() else None
        if way < 0:
            readings.append(clustered(value, own + through, max(buckets, used), say))
        elif used >= _FEWEST_BUCKETS or not any(curve.beside for curve, _ in gradients):
            found = clustered(value, through, used, say)
            readings.append(replace(found, error=float(np.hypot(found.error, np.linalg.norm(own)))))
    widest = max(readings, key=lambda found: found.interval(0.05)[1])
    return replace(widest, error=float(np.sqrt(widest.error**2 + steady)))


def limits(curve: Curve, alpha: float) -> tuple[Floats, Floats]:
    """Of each slot's attention."""
    none = np.zeros(max((len(s.leverage) for s in (curve.beside, *curve.apart) if s), default=2))
    ends = [
        with_error(float(log), none, [(curve, slot)], len(none)).interval(alpha)
        for log, slot in zip(curve.logs, np.eye(len(curve.logs)), strict=True)
    ]
    low, high = np.exp(np.clip(ends, -50, 50)).T
    return low, high


def steepness(depths: Floats, weights: Floats) -> Floats:
    """What to multiply a curve's logs by, for the power of the slot that fits them best."""
    height = -np.log(depths)
    height -= weights @ height / max(weights.sum(), NOISE)
    direction: Floats = weights * height / max(weights @ height**2, NOISE)
    return direction


def fit_curve(contests: Contests, depths: Floats, beside: bool) -> Curve:
    """`depths` are the slots' numbers. `beside`: whether the first clustering is the lists' own."""
    slots, falls = len(depths), np.diff(np.log(depths))
    # The coefficients: the power less the usual one, each step's departure from it, and the terms.
    to_logs = -np.column_stack([np.log(depths / depths[0]), np.tri(slots, slots - 1, -1)])
    usual = _USUAL_POWER * to_logs[:, 0]
    to_logs = np.hstack([to_logs, np.zeros((slots, len(contests.spreads)))])
    design = to_logs[contests.upper] - to_logs[contests.lower]
    design[:, slots:] = contests.terms
    offset = usual[contests.upper] - usual[contests.lower]
    won, cases = contests.wins[0][:, 0].sum(axis=0), contests.wins[0].sum(axis=(0, 1))

    steps = _STEP_SPREAD * np.sqrt(falls)
    coefficients, rough = np.zeros(design.shape[1]), 1.0
    for _ in range(_MOST_STEPS):
        spreads = np.concatenate([[_POWER_SPREAD], rough * steps, contests.spreads])
        chance = 1 / (1 + np.exp(-np.clip(offset + design @ coefficients, -30, 30)))
        weight = chance * (1 - chance)
        information = (design.T * cases * weight) @ design + np.diag(spreads**-2.0)
        covariance = np.linalg.inv(information)
        change = covariance @ (design.T @ (won - cases * chance) - coefficients / spreads**2)
        coefficients += change / max(1, abs(design @ change).max(initial=0) / 2)
        seen = (coefficients**2 + np.diag(covariance))[1:slots] / steps**2
        rough, before = max(1.0, float(np.sqrt(seen.mean()))), rough
        if abs(change).max() + abs(rough - before) < 1e-7:
            break

    def scatter(wins: Floats) -> Scatter:
        """By leaving each bucket out, since a fit passes through the few that may dominate it."""
        residuals, own = wins[:, 0] - wins.sum(axis=1) * chance, wins.sum(axis=1) * weight
        leverage, scores = own.sum(axis=1), residuals @ design
        scores -= np.outer(leverage / max(leverage.sum(), NOISE), scores.sum(axis=0))
        without = information - (design.T * own[:, None]) @ design
        return Scatter(np.linalg.solve(without, scores[..., None])[..., 0] @ to_logs.T, leverage)

    scatters = [scatter(wins) for wins in contests.wins]
    return Curve(
        usual + to_logs @ coefficients,
        scatters.pop(0) if beside else None,
        tuple(scatters),
        list((covariance / spreads[:, None]) @ to_logs.T),
    )
