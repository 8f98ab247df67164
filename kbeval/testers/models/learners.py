"""Models that are fitted once on the training half, and score the held-out half."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kbeval.stats.arrays import Codes, Floats
from kbeval.stats.regression import least_squares
from kbeval.stats.shrinkage import held_out_means, prior_weight, shrunk_means
from kbeval.testers.base.sharing import shared
from kbeval.testers.models.attributes import Attribute, in_order
from kbeval.testers.models.holdout import Holdout

Matrix = NDArray[np.float32]

FEW_LEVELS = 32  # with more, a category's own rows must not set its code
# A tree's bounds, which keep it quick and keep a leaf's rate from being noise.
_DEPTH, _SMALLEST_LEAF, _MOST_LEAVES = 8, 20, 100
# Rows with a zero outcome, and as many without. More would take longer and change little.
_ROWS_A_SIDE = {"tree": 10_000, "boosting": 40_000}
_LARGEST = 1e30  # trees work in single precision


@dataclass(frozen=True)
class Fit:
    attributes: tuple[Attribute, ...]
    scores: Floats  # of the held-out rows
    tree: Any = None
    leaves: Codes = field(default_factory=lambda: np.zeros(0, np.intp))  # theirs, in a tree


class Learner:
    """One kind of model of one target, on any attributes. Every model sees the same rows."""

    def __init__(self, data: Holdout, model: str, target: Floats) -> None:
        self.data, self.model = data, model
        self.target = _tamed(target)
        self._fits: dict[tuple[Attribute, ...], Fit] = {}
        self._columns: dict[Attribute, tuple[Matrix, Matrix]] = {}

    def fit(self, *wanted: Sequence[Attribute]) -> list[Fit]:
        """A model for each set of attributes. New ones are fitted side by side."""
        sets = [tuple(in_order(some)) for some in wanted]
        new = [some for some in dict.fromkeys(sets) if some not in self._fits]
        self._rows  # noqa: B018 - chosen before the threads need them
        with ThreadPoolExecutor(1 if self.model == "boosting" else None) as pool:
            self._fits.update(zip(new, pool.map(self._fit, new), strict=True))
        return [self._fits[some] for some in sets]

    def column(self, attribute: Attribute) -> tuple[Matrix, Matrix]:
        """As a tree sees it: for the rows that it learns from, and for the held-out ones."""
        if attribute not in self._columns:
            self._columns[attribute] = self._encode(attribute)
        return self._columns[attribute]

    @cached_property
    def _rows(self) -> tuple[Codes, Floats]:
        """The rows to learn from and their weights. A yes/no target gets balanced priors."""
        rows, weights = [], []
        draw = self.data.sample.draw(None)
        yes_or_no = bool(((self.target == 0) | (self.target == 1)).all())
        for side in (self.target == 0, self.target != 0):
            every = np.flatnonzero(side & self.data.training)
            kept = every[draw[every] * len(every) < _ROWS_A_SIDE.get(self.model, np.inf)]
            weight = self.data.weight[kept]
            total = 1 if yes_or_no else self.data.weight[every].sum()
            rows.append(kept)
            weights.append(weight * total / (weight.sum() or 1))
        weight = np.concatenate(weights)
        return np.concatenate(rows), weight / weight.mean()

    @cached_property
    def _held_out(self) -> Codes:
        return np.flatnonzero(self.data.held_out)

    def _encode(self, attribute: Attribute) -> tuple[Matrix, Matrix]:
        data, rows, values = self.data, self._rows[0], attribute.values
        if attribute.levels:
            # In the order of their rates, one threshold finds the best split of the categories.
            seen = data.weight * data.training
            means = shrunk_means(values, attribute.levels, self.target, seen)
            learned, held_out = means[values[rows]], means[values[self._held_out]]
            if attribute.levels > FEW_LEVELS:
                folds = data.clusters % 5
                learned = held_out_means(values, attribute.levels, self.target, seen, folds)[rows]
        else:
            learned, held_out = values[rows], values[self._held_out]
        known = learned[~np.isnan(learned)]
        middle = np.median(known) if len(known) else 0
        apart = np.abs(known[known != middle] - middle)
        spread = np.median(apart) if len(apart) else 1

        def narrow(column: Floats) -> Matrix:
            return np.clip((column - middle) / spread, -_LARGEST, _LARGEST).astype(np.float32)

        return narrow(learned), narrow(held_out)

    def _fit(self, attributes: tuple[Attribute, ...]) -> Fit:
        if not attributes:
            return Fit((), np.zeros(len(self._held_out)))
        if self.model == "regression":
            return Fit(attributes, self._regression(attributes))
        learned, held_out = (
            np.array(part).T for part in zip(*map(self.column, attributes), strict=True)
        )
        rows, weight = self._rows
        if self.model == "boosting":
            return Fit(attributes, _boosted(learned, self.target[rows], weight).predict(held_out))
        tree = _grown(learned, self.target[rows], weight)
        leaves = tree.apply(held_out)
        return Fit(attributes, tree.tree_.value[leaves, 0, 0], tree.tree_, leaves)

    def _regression(self, attributes: Sequence[Attribute]) -> Floats:
        from kbeval.stats.additive import design

        training = self.data.training
        target, weight = self.target[training], self.data.weight[training]
        columns = design([attribute.values for attribute in attributes])
        centred = target - np.average(target, weights=weight)
        slopes = least_squares(columns[training], centred, weight, prior_weight(target, weight))
        scores: Floats = columns[self._held_out] @ slopes
        return scores


@shared
def learner(data: Holdout, model: str) -> Learner:
    return Learner(data, model, data.outcome)


def _tamed(target: Floats) -> Floats:
    """Capped, so that a few huge orders do not choose every split."""
    cap = np.quantile(np.abs(target[target != 0]), 0.99, method="lower") if target.any() else 1
    tamed: Floats = np.clip(target / cap, -1, 1)
    return tamed


def _grown(columns: Matrix, target: Floats, weight: Floats) -> Any:
    """On a yes/no target, squared error is the Gini index: this is a classification tree."""
    from sklearn.tree import DecisionTreeRegressor

    return DecisionTreeRegressor(
        max_depth=_DEPTH,
        min_samples_leaf=_SMALLEST_LEAF,
        min_weight_fraction_leaf=1 / _MOST_LEAVES,
        random_state=0,
    ).fit(columns, target, sample_weight=weight)


def _boosted(columns: Matrix, target: Floats, weight: Floats) -> Any:
    from sklearn.ensemble import HistGradientBoostingRegressor

    booster = HistGradientBoostingRegressor(
        max_iter=60,
        max_leaf_nodes=12,
        min_samples_leaf=max(_SMALLEST_LEAF, len(target) // 400),
        early_stopping=False,
        random_state=0,
    )
    # It cannot bin a column that is missing throughout.
    columns[:, np.isnan(columns).all(axis=0)] = 0
    return booster.fit(columns, target, sample_weight=weight)
