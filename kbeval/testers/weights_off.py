from __future__ import annotations

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Self

from kbeval.data.field import Field
from kbeval.data.needs import Need, Totals
from kbeval.data.terms import ONE
from kbeval.model.formulas import BOOLEAN
from kbeval.model.roles import Kind
from kbeval.model.text import figure
from kbeval.stats.estimates import Estimate
from kbeval.testers.base import metrics, tails
from kbeval.testers.base.measurement import Observation, observed
from kbeval.testers.base.policies import OfPolicies
from kbeval.testers.base.tester import optional
from kbeval.testers.experiments.design import CHECK_ALPHA

if TYPE_CHECKING:
    from kbeval.data.answers import Answers

_ROUNDED = 0.01  # as far as propensities with a few digits move the mean


class WeightsOff(OfPolicies):
    """Do a candidate's weights fail to average 1, as true propensities with overlap must?"""

    values = BOOLEAN
    # A log that is no bandit's has no weights to be off, and should be asked for no assumption.
    propensity: Field = optional(Kind.NUMBER, "the live policy's chance of the logged action")
    candidate_propensity: tuple[Field, ...] = optional(Kind.ATTRIBUTES, "each candidate's chance")

    @property
    def _applies(self) -> bool:
        return bool(self.propensity and self.candidate_propensity)

    def survey(self) -> Mapping[str, Totals]:
        return super().survey() if self._applies else {}

    def informed(self, surveyed: Answers) -> Mapping[str | None, Self]:
        return super().informed(surveyed) if self._applies else {None: self}

    def needs(self) -> Mapping[str, Need]:
        if not self._applies:
            return {}
        sums = {"weight": self.weight.total(), "rows": ONE.total()}
        units = tails.totals(metrics.residual(self.weight, ONE), self.ids, **sums)
        return {"units": units._replace(where=self.weighed)}

    def measure(self, got: Answers) -> Observation:
        from kbeval.stats.tails import with_unseen

        if not self._applies:
            return observed(False, "The log has no weights.")
        cells, name = got["units"], self.candidate.label
        if not (rows := cells.sum("rows")):
            return observed(False, f"No row has a weight for {name}.")
        mean, sides = cells.sum("weight") / rows, tails.read(cells, rows)
        error = math.sqrt(sum(side.squares for side in sides))
        found = Estimate(mean, error, int(cells.units.sum()))
        low, high = (with_unseen(found, *sides) if error else found).interval(CHECK_ALPHA)
        cause = " The candidate may take actions that the live policy never does." * (mean < 1)
        return observed(
            high < 1 - _ROUNDED or low > 1 + _ROUNDED,
            f"The weights of {name} average {figure(mean)}, where true ones average 1.{cause}",
            "Log the chance with which each action was really taken, keep the rows of every "
            "action, and let the live policy try all that the candidate would.",
            refutes=True,
        )
