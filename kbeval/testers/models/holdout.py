"""An outcome on the sample, with its clusters and its held-out half."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from kbeval.data.field import Field
from kbeval.data.sample import Sample
from kbeval.model.text import count
from kbeval.stats.arrays import Codes, Floats, Mask
from kbeval.stats.estimates import FEWEST_EVENTS
from kbeval.testers.base.measurement import Unmeasurable
from kbeval.testers.base.sharing import shared


@dataclass(frozen=True, eq=False)
class Holdout:
    sample: Sample
    label: str  # the outcome's
    outcome: Floats  # scaled to at most 1 in size, since every estimate is relative
    scale: float
    clusters: Codes
    unit: str
    training: Mask  # whole clusters; the other half is held out
    derived: dict[Hashable, Any] = field(default_factory=dict)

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


@shared
def holdout(rows: Sample, of: Field, user: Field | None, list_: Field | None) -> Holdout:
    outcome = rows[of]
    if outcome.min() == outcome.max():
        raise Unmeasurable(
            f"`{of.label}` is {outcome[0]:g} in every row; the log needs both rows that were"
            " bought and rows that were shown but not bought"
        )
    scale = float(np.abs(outcome).max())
    return Holdout(
        rows,
        of.label,
        outcome / scale,
        scale,
        rows.clusters(user, list_),
        rows.cluster_name(user, list_),
        rows.folds(user, list_) == 0,
    )
