"""Poisson regression with each run's level conditioned out.

Conditioning on a list's total removes whatever makes one list convert more than another, and
makes it harmless to drop lists that had no outcome.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from kbeval.stats.arrays import NOISE, Codes, Floats, Runs
from kbeval.stats.estimates import Estimate
from kbeval.stats.influence import by_cluster, clustered, count_clusters

# A prior far wider than any real effect keeps a fit finite when the data cannot bound it.
_TERM_PRIOR = 3.0  # for one standard deviation of a term
_CELL_PRIOR = 10.0
_MOST_STEPS = 50
_LONGEST_STEP = 2.0  # in log rates; Newton's method overshoots from far away
_CLOSE_ENOUGH = 1e-4  # a step of a hundredth of a standard error, squared


@dataclass(frozen=True)
class Counts:
    """What is fitted: each row's outcome and weight, and the runs that have a level each."""

    outcome: Floats
    weight: Floats
    runs: Runs

    @cached_property
    def taken(self) -> Floats:
        return self.weight * self.outcome

    @cached_property
    def _totals(self) -> Floats:
        return self.runs.sums(self.taken)

    def expect(self, score: Floats) -> Floats:
        """Each row's part of its run's weighted outcome, where `score` is the log of its pull."""
        pull = self.weight * np.exp(np.clip(score - score.mean(), -200, 200))
        expected: Floats = pull * self.runs.spread(self._totals / self.runs.sums(pull))
        return expected


@dataclass(frozen=True)
class Fit:
    counts: Counts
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
        return self.counts.taken - self.expected

    @property
    def score(self) -> Floats:
        return _combine(self.terms, self.cells, self.coefficients)

    def estimate(
        self, weights: Sequence[float] | Floats, cluster: Codes, also: Floats | None = None
    ) -> Estimate:
        """A weighted sum of the first coefficients, with its clustered error.

        `also` is each cluster's influence on the sum through weights that were estimated too.
        """
        runs, wanted = self.counts.runs, np.zeros(len(self.coefficients))
        wanted[: len(weights)] = weights
        direction = np.linalg.solve(self.information, wanted).astype(float)
        leverage = _combine(self.terms, self.cells, direction)
        leverage -= runs.spread(runs.sums(leverage * self.expected) / runs.sums(self.expected))
        influence = by_cluster(self.residual * leverage, cluster, 0 if also is None else len(also))
        # Each fitted coefficient takes a little out of the residuals.
        fitted = int(np.count_nonzero(np.diag(self.information) > 2 * self.penalty))
        events = int(np.count_nonzero(self.counts.outcome))
        influence *= math.sqrt(events / max(events - fitted, 1))
        if also is not None:
            influence += also
        found = clustered(float(wanted @ self.coefficients), influence, count_clusters(cluster))
        return replace(found, error=math.sqrt(found.error**2 + direction**2 @ self.penalty))


def fit(
    counts: Counts,
    terms: Sequence[Floats] = (),
    cells: Codes | None = None,
    start: Floats | None = None,
) -> Fit:
    """By Newton's method. Each cell has an effect of its own, which `start` is a guess of."""
    design = np.array(terms).reshape(len(terms), len(counts.runs)).T
    design = design - design.mean(axis=0)
    penalty = np.maximum(design.var(axis=0), NOISE) / _TERM_PRIOR**2
    coefficients = np.zeros(len(terms))
    if cells is not None:
        start = _raw_effects(counts, cells) if start is None else start
        coefficients = np.concatenate([coefficients, start])
        penalty = np.concatenate([penalty, np.full(len(start), _CELL_PRIOR**-2)])
    for _ in range(_MOST_STEPS):
        expected = counts.expect(_combine(design, cells, coefficients))
        residual = counts.taken - expected
        gradient = design.T @ residual
        if cells is not None:
            gradient = np.concatenate([gradient, np.bincount(cells, residual)])
        gradient -= penalty * coefficients
        information = _information(counts.runs, design, cells, expected) + np.diag(penalty)
        step = np.linalg.solve(information, gradient)
        if step @ gradient < _CLOSE_ENOUGH:
            break
        reach = np.ptp(_combine(design, cells, step)) / 2
        coefficients = coefficients + step * min(1.0, _LONGEST_STEP / max(reach, NOISE))
    return Fit(counts, design, cells, coefficients, expected, information, penalty)


def _raw_effects(counts: Counts, cells: Codes) -> Floats:
    even = np.bincount(cells, counts.expect(np.zeros(len(cells))))
    return np.log((np.bincount(cells, counts.taken) + 0.1) / (even + 0.1))


def _combine(design: Floats, cells: Codes | None, coefficients: Floats) -> Floats:
    terms = design.shape[1]
    total: Floats = design @ coefficients[:terms]
    return total if cells is None else total + coefficients[terms:][cells]


def _information(runs: Runs, design: Floats, cells: Codes | None, expected: Floats) -> Floats:
    """The expected-weighted covariance of the design within runs, with no dummy ever stored."""
    weighted = design * expected[:, None]
    scale = np.maximum(runs.sums(expected), 1e-300) ** -0.5
    totals = runs.sums(weighted) * scale[:, None]
    among_terms: Floats = design.T @ weighted - totals.T @ totals
    if cells is None:
        return among_terms
    count, size = int(cells.max()) + 1, len(runs.starts)
    among_cells = np.diag(np.bincount(cells, expected)).astype(float)
    across = np.array([np.bincount(cells, column, count) for column in weighted.T])
    across = across.reshape(-1, count)
    # A run's cells are neighbours, so each is held as that stretch and where it starts.
    first = np.minimum.reduceat(cells, runs.starts)
    within = cells - runs.spread(first)
    width = int(within.max()) + 1
    entries = runs.spread(np.arange(size) * width) + within
    stretches = np.bincount(entries, expected, size * width).reshape(-1, width) * scale[:, None]
    for start in np.flatnonzero(np.bincount(first)):
        alike, span = first == start, slice(start, start + width)
        block = stretches[alike, : count - start]
        among_cells[span, span] -= block.T @ block
        across[:, span] -= totals[alike].T @ block
    return np.block([[among_terms, across], [across.T, among_cells]])
