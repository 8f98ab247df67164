"""Likelihood fits to counts of clicks that are held as totals."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import digamma, gammaln

Floats = NDArray[np.floating[Any]]  # single precision will do

_RIDGE = 1.0  # a prior of about ±1 on each slope


def shrunk_rates(counts: Floats, chances: Floats, hint: Floats) -> Floats:
    """Counts per chance, each drawn towards what its hint suggests as far as it lacks data.

    A negative binomial regression learns how much the hint says. With no chances, it is all.
    """
    typical = counts.sum() / chances.sum()
    design = np.column_stack([np.ones(len(hint)), hint - hint.mean()])
    known = chances * typical > 1e-6
    seen, base, terms = counts[known].astype(np.float64), chances[known] * typical, design[known]

    def loss(guess: Floats) -> tuple[float, Floats]:
        mean, shape = base * np.exp(terms @ guess[:2]), np.exp(guess[2])
        spread = np.log1p(mean / shape)
        fit = gammaln(seen + shape) - gammaln(shape) - shape * spread
        fit += seen * np.log(mean / (mean + shape))
        by_shape = digamma(seen + shape) - digamma(shape) - spread + (mean - seen) / (mean + shape)
        slope = np.append(((seen - mean) / (mean + shape)) @ terms, by_shape.sum()) * shape
        return -fit.mean(), -slope / len(seen)

    found = minimize(loss, np.zeros(3), jac=True, bounds=[(-10, 10), (0, 2), (-3, 7)]).x
    prior, shape = typical * np.exp(design @ found[:2]), np.exp(found[2])
    rates: Floats = (counts + shape) / (chances + shape / prior)
    return rates


def fit_choice(clicked: Floats, drawn: Floats, page: NDArray[np.integer], clicks: Floats) -> Floats:
    """The slopes of a conditional logit, whose alternatives are a sample for each page.

    `clicked` is the sum of the features over the clicks, and `clicks` their number by page.
    """
    total = max(clicks.sum(), 1)

    def loss(slopes: Floats) -> tuple[float, Floats]:
        odds = np.exp(drawn @ slopes)
        sums = np.maximum(np.bincount(page, odds, len(clicks)), 1e-300)
        value = clicks @ np.log(sums) - clicked @ slopes + _RIDGE * slopes @ slopes / 2
        slope = (odds * (clicks / sums)[page]) @ drawn - clicked + _RIDGE * slopes
        return float(value / total), slope / total

    terms = drawn.shape[1]
    options = {"ftol": 1e-8, "gtol": 1e-5}
    found = minimize(loss, np.zeros(terms), jac=True, bounds=[(-5, 5)] * terms, options=options)
    slopes: Floats = found.x
    return slopes
