"""An outcome on the shared sample, with its clusters and its held-out half."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from kbeval.data.log import Field, Log
from kbeval.model.text import count
from kbeval.testers.measurement import Estimate, Unmeasurable
from kbeval.testers.sampling import Codes, Floats, Mask, Sample, sample

# With fewer units on either side of the outcome, errors are too far from normal.
FEWEST_EVENTS = 10


@dataclass(frozen=True, eq=False)
class Study:
    sample: Sample
    label: str  # the outcome's
    outcome: Floats  # scaled to at most 1 in size, since every estimate is relative
    scale: float
    clusters: Codes
    unit: str
    training: Mask  # whole clusters; the other half is held out
    fits: dict[Any, Any] = field(default_factory=dict)  # models, shared between conditions

    @property
    def weight(self) -> Floats:
        return self.sample.weight

    @cached_property
    def held_out(self) -> Mask:
        return ~self.training

    @cached_property
    def binary(self) -> bool:
        return bool(((self.outcome == 0) | (self.outcome == 1)).all()) and self.scale == 1

    def events(self, rows: Mask) -> int:
        """How many clusters among these rows have an outcome other than the usual one."""
        outcome = self.outcome[rows]
        if not len(outcome):
            return 0
        usual = np.quantile(outcome, 0.5, method="lower")
        return int(np.count_nonzero(np.bincount(self.clusters[rows][outcome != usual])))

    def require_events(self, rows: Mask, part: str = "") -> None:
        if (found := self.events(rows)) < FEWEST_EVENTS:
            raise Unmeasurable(
                f"`{self.label}` departs from its usual value for {count(found, self.unit)}{part},"
                f" and at least {FEWEST_EVENTS} are needed",
                too_few=True,
            )

    def require_halves(self) -> None:
        self.require_events(self.held_out, " in the held-out half")
        self.require_events(self.training, " in the training half")

    def estimate(self, value: float, error: float, rows: Mask, leverage: Floats) -> Estimate:
        """Its degrees of freedom count clusters by their say: a few large ones are few."""
        say = np.bincount(self.clusters[rows], leverage)
        units = int(np.count_nonzero(np.bincount(self.clusters[rows])))
        return Estimate(value, error, units, df=max(float(say.sum() ** 2 / (say @ say)) - 1, 0))

    def clustered_error(self, influence: Floats, rows: Mask) -> float:
        """Of an estimate whose error is the sum of each row's `influence`."""
        sums = np.bincount(self.clusters[rows], influence)
        units = np.count_nonzero(np.bincount(self.clusters[rows]))
        return math.sqrt(sums @ sums * units / (units - 1))


def study(log: Log, of: Field, user: Field | None, list_: Field | None) -> Study:
    key = ("study", of, user, list_)
    return log.cache.once(key, lambda: _study(sample(log, outcome=of, by=None), of, user, list_))


def _study(rows: Sample, of: Field, user: Field | None, list_: Field | None) -> Study:
    outcome = rows[of]
    if not rows.rows:
        raise Unmeasurable("there are no rows", too_few=True)
    if outcome.min() == outcome.max():
        raise Unmeasurable(
            f"`{of.label}` is {outcome[0]:g} in every row; the log needs both rows that were"
            " bought and rows that were shown but not bought"
        )
    scale = float(np.abs(outcome).max())
    return Study(
        rows,
        of.label,
        outcome / scale,
        scale,
        rows.clusters(user, list_),
        rows.cluster_name(user, list_),
        rows.folds(user, list_) == 0,
    )
