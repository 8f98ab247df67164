"""Each estimator against statsmodels or SciPy."""

import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse, stats
from sklearn.linear_model import Ridge
from statsmodels.stats.proportion import proportion_confint

from kbeval.stats.estimates import critical, share_against, wilson
from kbeval.stats.influence import by_cluster, clustered
from kbeval.stats.moments import Level, Moments, contrast_of
from kbeval.stats.regression import least_squares, slope_influence
from kbeval.stats.series import last_coefficient

seeds = given(st.integers(0, 999))


def moments(*columns):
    table = np.array(columns)
    covariances = np.atleast_2d(np.cov(table))
    return Moments(tuple("xy"[: len(table)]), table.shape[1], table.mean(axis=1), covariances)


@given(st.floats(-19, -0.4), st.floats(0, 7))
def test_critical_values_are_students(log_tail, log_df):
    tail, df = 10**log_tail, 10**log_df
    assert critical(tail, df) == pytest.approx(stats.t.isf(tail, df), rel=1e-6)


@given(st.integers(0, 50), st.integers(1, 50))
def test_wilsons_interval(hits, misses):
    trials = hits + misses
    theirs = proportion_confint(hits, trials, method="wilson")
    assert wilson(hits / trials, trials, stats.norm.isf(0.025)) == pytest.approx(theirs, abs=1e-9)


def test_a_share_against_its_plan_is_the_g_test():
    found = share_against(0.93, 0.95, 2_000)
    theirs = stats.power_divergence([1_860, 140], [1_900, 100], lambda_="log-likelihood")
    assert (found.value / found.error) ** 2 == pytest.approx(theirs.statistic)


@settings(max_examples=20)
@seeds
def test_least_squares_dense_sparse_and_ridge(seed):
    rng = np.random.default_rng(seed)
    design, target, weight = rng.normal(size=(60, 4)), rng.normal(size=60), rng.uniform(1, 3, 60)
    model = sm.WLS(target, design, weight)
    ridge = sm.OLS(model.wendog, model.wexog).fit_regularized(alpha=5 / 60, L1_wt=0).params
    for form in (design, sparse.csr_array(design)):
        assert least_squares(form, target, weight) == pytest.approx(model.fit().params, abs=1e-5)
        assert least_squares(form, target, weight, 5) == pytest.approx(ridge, abs=1e-5)


def test_ridge_with_more_columns_than_rows():
    rng = np.random.default_rng(0)
    design, target, weight = rng.normal(size=(20, 50)), rng.normal(size=20), rng.uniform(0, 3, 20)
    weight[0], target[0] = 0, 1e300
    theirs = Ridge(5, fit_intercept=False, solver="svd").fit(design[1:], target[1:], weight[1:])
    assert least_squares(design, target, weight, 5) == pytest.approx(theirs.coef_)


@settings(max_examples=20)
@seeds
def test_a_clustered_slope(seed):
    rng = np.random.default_rng(seed)
    cluster, weight = np.arange(300) % 40, rng.uniform(1, 3, 300)
    x, y = rng.normal(size=(2, 300)) + rng.normal(size=(2, 40))[:, cluster]
    theirs = sm.WLS(y, x, weight).fit(cov_type="cluster", cov_kwds={"groups": cluster})
    slope, influence = slope_influence(x, y, weight)
    ours = clustered(slope, by_cluster(influence, cluster), 40)
    assert (ours.value, ours.error) == pytest.approx((theirs.params[0], theirs.bse[0]))
    assert 1 < ours.df <= 39


@settings(max_examples=20)
@seeds
def test_a_ratio_of_merged_moments_is_a_clustered_mean(seed):
    rng = np.random.default_rng(seed)
    cluster = np.r_[np.arange(30), rng.integers(30, size=200)]
    y = rng.normal(5, 1, 230) + rng.normal(size=30)[cluster]
    totals = np.array([np.bincount(cluster, y), np.bincount(cluster)])
    units = moments(*totals[:, :11]) + moments(*totals[:, 11:])
    ours = (units["x"] / units["y"]).estimate()
    theirs = sm.OLS(y, np.ones(230)).fit(cov_type="cluster", cov_kwds={"groups": cluster})
    assert (ours.value, ours.error) == pytest.approx((theirs.params[0], theirs.bse[0]))


@settings(max_examples=20)
@seeds
def test_a_contrast_has_the_larger_of_welchs_error_and_the_pooled_one(seed):
    rng = np.random.default_rng(seed)
    arms = rng.normal(0, rng.uniform(1, 3), 20), rng.normal(0, rng.uniform(1, 3), 70)
    levels = [Level(moments(arm)["x"], len(arm)) for arm in arms]
    ours = contrast_of(levels[1].mean - levels[0].mean, levels)
    pooled, welch = (stats.ttest_ind(*arms[::-1], equal_var=same) for same in (True, False))
    assert abs(ours.value / ours.error) == pytest.approx(min(abs(pooled[0]), abs(welch[0])))
    assert ours.df == pytest.approx(welch.df)


def test_a_trend_is_least_squares_with_an_error_for_carry_over():
    rng = np.random.default_rng(0)
    noise = sm.tsa.ArmaProcess([1, -0.5]).generate_sample(2_000, distrvs=rng.standard_normal)
    design = sm.add_constant(np.linspace(0, 1, 2_000))
    theirs = sm.GLSAR(noise, design, rho=1).iterative_fit()
    ours = last_coefficient(noise, design)[0]
    assert ours.value == pytest.approx(sm.OLS(noise, design).fit().params[1])
    assert theirs.bse[1] < ours.error < 1.1 * theirs.bse[1]
