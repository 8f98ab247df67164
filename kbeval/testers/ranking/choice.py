"""Which row of a list gets the outcome: Poisson regression with each list's level conditioned out.

Conditioning on a list's total removes whatever makes one list convert more than another, and
makes it harmless to drop lists that had no outcome.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kbeval.testers.measurement import Estimate
from kbeval.testers.ranking.lists import Lists
from kbeval.testers.sampling import Codes, Floats

# A prior far wider than any real effect keeps a fit finite when the data cannot bound it.
_TERM_PRIOR = 3.0  # for one standard deviation of a term
_CELL_PRIOR = 10.0
_MOST_STEPS = 50
_LONGEST_STEP = 2.0
_CLOSE_ENOUGH = 1e-4  # a step of a hundredth of a standard error, squared


def expect(lists: Lists, score: Floats) -> Floats:
    """Each row's part of its list's weighted outcome, where `score` is the log of its pull."""
    pull = lists.weight * np.exp(np.clip(score - score.mean(), -200, 200))
    taken = lists.weight * lists.outcome
    if lists.pooled:
        level = taken.sum() / pull.sum()
    else:
        level = lists.spread(lists.sums(taken) / lists.sums(pull))
    expected: Floats = pull * level
    return expected


@dataclass(frozen=True)
class Fit:
    lists: Lists
    terms: Floats  # one column a term
    cells: Codes | None
    coefficients: Floats  # of the terms, then of the cells
    expected: Floats
    information: Floats
    penalty: Floats

    @property
    def slopes(self) -> Floats:
        return self.coefficients[: self.terms.shape[1]]

    @cached_property
    def residual(self) -> Floats:
        residual: Floats = self.lists.weight * self.lists.outcome - self.expected
        return residual

    @property
    def score(self) -> Floats:
        return _combine(self.terms, self.cells, self.coefficients)

    def estimate(self, weights: Sequence[float] | Floats, also: Floats | None = None) -> Estimate:
        """A weighted sum of the first coefficients, with its clustered error.

        `also` is each cluster's influence on the sum through weights that were estimated too.
        """
        lists = self.lists
        wanted = np.pad(weights, (0, len(self.coefficients) - len(weights)))
        direction = np.linalg.solve(self.information, wanted)
        leverage = _combine(self.terms, self.cells, direction)
        leverage -= _list_means(lists, leverage, self.expected)
        influence = lists.by_cluster(self.residual * leverage, 0 if also is None else len(also))
        clusters = int(np.count_nonzero(np.bincount(lists.cluster)))
        # Each fitted coefficient takes a little out of the residuals.
        fitted = int(np.count_nonzero(np.diag(self.information) > 2 * self.penalty))
        influence *= np.sqrt(lists.events / max(lists.events - fitted, 1))
        if also is not None:
            influence += also
        variance = influence @ influence * clusters / max(clusters - 1, 1)
        variance += direction**2 @ self.penalty
        value = float(wanted @ self.coefficients)
        return Estimate(value, float(np.sqrt(variance)), clusters, _freedom(influence, clusters))


def attention(lists: Lists) -> Fit:
    """The fit of position alone, which many steps start from."""
    return lists.cache.once("attention", lambda: fit(lists, (), lists.cell))


def fit(lists: Lists, terms: Sequence[Floats] = (), cells: Codes | None = None) -> Fit:
    """Newton's method, on rows that are all `compared`. Each cell has an effect of its own."""
    design = np.array(terms).reshape(len(terms), len(lists)).T
    design = design - design.mean(axis=0)
    penalty = np.maximum(design.var(axis=0), 1e-12) / _TERM_PRIOR**2
    coefficients = np.zeros(len(terms))
    taken = lists.weight * lists.outcome
    if cells is not None:
        start = _starting_effects(lists, cells, known=bool(terms) and cells is lists.cell)
        coefficients = np.concatenate([coefficients, start])
        penalty = np.concatenate([penalty, np.full(len(start), _CELL_PRIOR**-2)])
    for _ in range(_MOST_STEPS):
        expected = expect(lists, _combine(design, cells, coefficients))
        residual = taken - expected
        gradient = design.T @ residual
        if cells is not None:
            gradient = np.concatenate([gradient, np.bincount(cells, residual)])
        gradient -= penalty * coefficients
        information = _information(lists, design, cells, expected) + np.diag(penalty)
        step = np.linalg.solve(information, gradient)
        if step @ gradient < _CLOSE_ENOUGH:
            break
        reach = np.ptp(_combine(design, cells, step)) / 2
        coefficients = coefficients + step * min(1.0, _LONGEST_STEP / max(reach, 1e-12))
    return Fit(lists, design, cells, coefficients, expected, information, penalty)


def _starting_effects(lists: Lists, cells: Codes, known: bool) -> Floats:
    if known:
        return attention(lists).coefficients
    taken = np.bincount(cells, lists.weight * lists.outcome)
    even = np.bincount(cells, expect(lists, np.zeros(len(lists))))
    return np.log((taken + 0.1) / (even + 0.1))


def _list_means(lists: Lists, values: Floats, weights: Floats) -> Floats:
    if lists.pooled:
        return np.full(len(lists), np.average(values, weights=weights))
    return lists.spread(lists.sums(values * weights) / lists.sums(weights))


def _combine(design: Floats, cells: Codes | None, coefficients: Floats) -> Floats:
    terms = design.shape[1]
    total: Floats = design @ coefficients[:terms]
    return total if cells is None else total + coefficients[terms:][cells]


def _information(lists: Lists, design: Floats, cells: Codes | None, expected: Floats) -> Floats:
    """The expected-weighted covariance of the design within lists, with no dummy ever stored."""
    starts = np.zeros(1, np.intp) if lists.pooled else lists.starts
    weighted = design * expected[:, None]
    scale = np.maximum(np.add.reduceat(expected, starts), 1e-300) ** -0.5
    totals = np.add.reduceat(weighted, starts, axis=0) * scale[:, None]
    among_terms: Floats = design.T @ weighted - totals.T @ totals
    if cells is None:
        return among_terms
    count = int(cells.max()) + 1
    among_cells = np.diag(np.bincount(cells, expected)).astype(float)
    across = np.array([np.bincount(cells, column, count) for column in weighted.T]).reshape(
        -1, count
    )
    # A list's cells are a run of neighbours, so each list is held as that run and where it starts.
    sizes = np.diff(starts, append=len(lists))
    first = np.minimum.reduceat(cells, starts)
    within = cells - np.repeat(first, sizes)
    width = int(within.max()) + 1
    entries = np.repeat(np.arange(len(starts)) * width, sizes) + within
    runs = np.bincount(entries, expected, len(starts) * width).reshape(-1, width) * scale[:, None]
    for start in np.unique(first):
        alike, span = first == start, slice(start, start + width)
        block = runs[alike, : count - start]
        among_cells[span, span] -= block.T @ block
        across[:, span] -= totals[alike].T @ block
    return np.block([[among_terms, across], [across.T, among_cells]])


def _freedom(influence: Floats, clusters: int) -> float:
    """Satterthwaite's degrees of freedom, which are few when a few clusters make the variance."""
    second, fourth = (influence**2).sum(), (influence**4).sum()
    unevenness = fourth - second**2 / len(influence)
    return float(min(clusters - 1, 2 * second**2 / unevenness if unevenness > 0 else np.inf))
