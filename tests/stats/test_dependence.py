"""Errors for rows that are not independent, and for long tails."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.signal import lfilter
from statsmodels.stats.meta_analysis import combine_effects

from kbeval.stats.estimates import Estimate
from kbeval.stats.persistence import summed
from kbeval.stats.repeats import group_luck, looks_joined, scatter
from kbeval.stats.tails import Tail, with_unseen


def test_a_long_series_gets_the_error_of_its_autoregression():
    days = lfilter([1], [1, -0.6], np.random.default_rng(0).normal(size=200))
    expected = sm.tsa.ARIMA(days, order=(1, 0, 0)).fit().bse[0]
    found = summed(days.mean(), (days - days.mean()) / len(days), 0)
    assert expected * 0.95 < found.error < expected * 1.25


def test_the_scatter_of_equally_noisy_groups_is_that_of_a_meta_analysis():
    means, noise = np.random.default_rng(0).normal(0, 2, 60), np.full(60, 1.5)
    expected = combine_effects(means, noise, method_re="dl").tau2
    assert scatter(means, noise, np.ones((60, 1)))[0] == pytest.approx(expected, rel=1e-3)


def test_the_luck_of_even_groups_gives_the_clustered_error():
    rng = np.random.default_rng(0)
    group = np.repeat(np.arange(2_000), 10)
    x = rng.normal(size=2_000)[group]
    x -= x.mean()
    fit = sm.OLS(rng.normal(size=2_000)[group] + rng.normal(size=len(x)), sm.add_constant(x))
    extra = group_luck(x / (x @ x), fit.fit().resid, np.ones(len(x)), group, np.arange(len(x)))[0]
    expected = fit.fit(cov_type="cluster", cov_kwds={"groups": group}).bse[1]
    assert (fit.fit().bse[1] ** 2 + extra) ** 0.5 == pytest.approx(expected, rel=0.05)


@pytest.mark.parametrize("sign", [1, -1])
def test_long_tails_keep_the_true_mean(sign):
    misses = 0
    for values in sign * (np.random.default_rng(0).lognormal(0, 2.3, (400, 400)) - np.exp(2.645)):
        pulls = (values - values.mean()) / len(values)
        found = Estimate(values.mean(), np.linalg.norm(pulls), len(values))
        low, high = with_unseen(found, Tail.of(pulls), Tail.of(-pulls)).interval(0.05)
        misses += not low <= 0 <= high
    assert misses <= 20


def test_only_joined_totals_look_joined():
    rng = np.random.default_rng(0)
    columns = {
        "daily orders": np.repeat(rng.poisson(50, 35), 2_000),
        "own orders": rng.poisson(50, 70_000),
        "stars": rng.integers(1, 6, 70_000),
        "spend": rng.lognormal(3, 1, 70_000).round(2),
    }
    found = [n for n, v in columns.items() if looks_joined(*np.unique(v, return_counts=True))]
    assert found == ["daily orders"]
