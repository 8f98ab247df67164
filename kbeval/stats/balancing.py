"""Weights that make the controls stand for those who chose a change, and the effect on the latter.

The controls are weighted by their odds of choosing it, and what a regression among them still
predicts of the gap is taken out. The estimate is right if either model is (doubly robust). The
outcome only tells numbers that are labels from quantities, so the weights serve any other too.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kbeval.stats.arrays import NOISE, Floats, Mask
from kbeval.stats.estimates import Estimate
from kbeval.stats.influence import clustered
from kbeval.stats.traits import Gap, Traits

# On standardised columns, in units' worth. What the second shrinks stays in the estimate as bias.
_RIDGE, _SLOPE_RIDGE = 1.0, 0.1
_ROUNDS = 5  # of adding what is still unbalanced to the models
_WORTH_ADDING = 2.5  # standard errors
_UNITS_A_COLUMN, _MOST_COLUMNS = 5, 150  # of the smaller arm; in all


class Found(NamedTuple):
    estimate: Estimate
    treated: float  # their mean
    reach: float  # the bias from a hidden cause whose odds of explaining arm and outcome are even


@dataclass(frozen=True)
class Weights:
    treated: Mask
    size: Floats  # what each unit's outcome is a mean of
    kept: Mask  # False for the treated who are likelier to choose than any control is
    signed: Floats  # add up to 1 over the treated, and to -1 over the controls
    design: Floats
    fitter: Floats  # takes the outcome to the regression's slopes
    odds: Floats  # the controls' weights in that regression

    @property
    def unmatched(self) -> float:
        """The share of the treated that is left out."""
        return float(self.size[~self.kept].sum() / self.size[self.treated].sum())

    @property
    def controls_worth(self) -> float:
        return 1 / float(np.sum(self.signed[~self.treated] ** 2))

    def residuals(self, values: Floats) -> Floats:
        centred = values - self.odds @ values
        left: Floats = centred - self.design @ (self.fitter @ centred)
        return left

    def effect(self, values: Floats) -> Found:
        centred, chosen = values - self.odds @ values, self.signed * self.treated
        value = float(self.signed @ centred)
        # As if each control had been left out of the fit.
        leverage = np.einsum("ij,ji->i", self.design, self.fitter) + self.odds
        left = (self.residuals(values) - value * self.treated) / (1 - leverage).clip(0.05)
        found = clustered(value, self.signed * left, int(self.kept.sum()), np.abs(self.signed))
        # An arm that happens to lack the rare large values borrows the other's spread.
        each, totals = self.signed / self.size, left * self.size
        arms = [own / own.sum() for own in (chosen / self.size, self.odds / self.size)]
        worths = [1 / (own @ own) for own in arms]
        spread = np.average([own @ totals**2 for own in arms], weights=worths)
        pooled = math.sqrt(spread * (each @ each))
        estimate = replace(found, error=max(found.error, pooled))
        return Found(estimate, float(chosen @ values), pooled * math.sqrt(self.kept.sum()))


def balance(
    columns: Sequence[NDArray[Any]], treated: Mask, size: Floats, outcome: Floats
) -> tuple[Weights, list[Gap]]:
    """And what they leave unbalanced, surest first. Integers are codes, and floats quantities."""
    smaller = int(min(treated.sum(), (~treated).sum()))
    traits, room = Traits(columns, treated, outcome), min(smaller // _UNITS_A_COLUMN, _MOST_COLUMNS)
    used = traits.main(room)
    for _ in range(_ROUNDS):
        weights = _weights(np.column_stack(used), treated, size)
        gaps = traits.gaps(weights.signed)
        wanted = [gap for gap in gaps if gap.errors > _WORTH_ADDING]
        wanted = wanted[: max(room - len(used), len(columns))]
        if not wanted:
            break
        used += [gap.values() for gap in wanted]
    return weights, gaps


def hidden_strength(shift: float, reach: float) -> float:
    """The share of what is left of both arm and outcome that a hidden cause must explain to move
    the estimate so far (Cinelli and Hazlett's robustness value)."""
    odds = (shift / reach) ** 2
    return (math.sqrt(odds**2 + 4 * odds) - odds) / 2


def _weights(columns: Floats, treated: Mask, size: Floats) -> Weights:
    from sklearn.linear_model import LogisticRegression

    design = (columns - columns.mean(axis=0)) / np.maximum(columns.std(axis=0), NOISE)
    model = LogisticRegression(C=1 / _RIDGE, solver="newton-cholesky")
    score = model.fit(design, treated, size / size.mean()).decision_function(design)
    highest = score[~treated].max()
    kept = score <= highest + math.sqrt(NOISE)
    odds, chosen = np.exp(np.minimum(score - highest, 0)) * size * ~treated, size * (treated & kept)
    odds, chosen = odds / odds.sum(), chosen / max(chosen.sum(), NOISE)
    design -= odds @ design
    weighted = design.T * odds
    information = weighted @ design + _SLOPE_RIDGE * (odds @ odds) * np.eye(design.shape[1])
    fitter = np.linalg.solve(information, weighted)
    return Weights(
        treated, size, kept, chosen - odds - chosen @ design @ fitter, design, fitter, odds
    )
