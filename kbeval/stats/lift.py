"""Lift: how much of the outcome a model's best-scored rows hold.

A curve shows the share of the outcome that the top rows hold. Lift is twice the area under it: 1
for a random order, and near 2 for a perfect one. Tied rows count as shuffled.
"""

import numpy as np

from kbeval.stats.arrays import Floats


class Lift:
    def __init__(self, scores: Floats, outcome: Floats, weight: Floats) -> None:
        tie = np.unique(-scores, return_inverse=True)[1]
        size = weight @ np.abs(outcome)  # the total, unless refunds make some outcomes negative
        rows = np.bincount(tie, weight) / weight.sum()
        held = np.bincount(tie, weight * outcome) / size
        self._rows, self._held = np.cumsum(np.r_[0, rows]), np.cumsum(np.r_[0, held])

        below = 1 - self._rows[1:] + rows / 2
        held_above = self._held[1:] - held / 2
        excess = float(held @ (2 * below - 1))
        self.value = 1 + excess
        # A row counts twice: by where its outcome falls, and by pushing other rows up or down.
        self.influence: Floats = weight * (
            (outcome * (2 * below - 1)[tie] - excess * np.abs(outcome)) / size
            + 2 * (held_above - held @ below)[tie] / weight.sum()
        )

    def curve(self, depths: Floats) -> Floats:
        held: Floats = np.interp(depths, self._rows, self._held)
        return held
