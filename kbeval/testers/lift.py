"""Lift curves on the held-out half, and the gain in lift from one model to another.

A curve shows the share of the outcome that a model's top rows hold. Lift is twice the area under
it: 1 for a random order, and near 2 for a perfect one. Tied rows count as shuffled.
"""

import numpy as np

from kbeval.model.charts import Plot, Series
from kbeval.testers.measurement import Estimate
from kbeval.testers.sampling import Floats
from kbeval.testers.study import Study

_DEPTHS = np.linspace(0, 1, 51)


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

    def series(self, name: str) -> Series:
        held = np.interp(_DEPTHS, self._rows, self._held)
        return Series(name, tuple(_DEPTHS.tolist()), tuple(held.tolist()))


def lift(study: Study, scores: Floats) -> Lift:
    """Of scores for the held-out rows."""
    return Lift(scores, study.outcome[study.held_out], study.weight[study.held_out])


def gain(study: Study, before: Lift, after: Lift) -> Estimate:
    """Both models are scored on the same rows, so much of their error cancels."""
    rows = study.held_out
    error = study.clustered_error(after.influence - before.influence, rows)
    return study.estimate(after.value - before.value, error, rows, study.weight[rows])


def lift_plot(study: Study, lifts: dict[str, Lift]) -> Plot:
    chance = Series("Random order", (0.0, 1.0), (0.0, 1.0), style="reference")
    return Plot(
        "Lift curves",
        "Share of rows, best scored first",
        f"Share of {study.label}",
        (*(found.series(name) for name, found in lifts.items()), chance),
        "On the held-out half. The higher the curve, the better the model.",
    )
