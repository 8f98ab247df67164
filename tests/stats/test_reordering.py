from itertools import product

import numpy as np
import pytest
import statsmodels.api as sm

from kbeval.stats.attention import Contests, Curve, Scatter, fit_curve, limits
from kbeval.stats.reordering import Moves, Reordering, extreme_curve, gain


def test_a_curve_from_many_contests_is_the_logits():
    random = np.random.default_rng(0)
    upper, gap = np.repeat(np.arange(4), 3), np.tile([0.2, 0.5, 1.0], 4)
    chance = 1 / (1 + np.exp(-np.array([0.6, 0.1, 0.4, 0.2])[upper] - 0.5 * gap))
    won = random.binomial(2_000, chance, size=(400, 12))
    wins = np.stack([won, 2_000 - won], axis=1).astype(float)
    contests = Contests(upper, upper + 1, [wins], gap[:, None], np.array([2.0]))
    curve = fit_curve(contests, np.arange(1.0, 6), beside=True)
    design = np.column_stack([np.eye(4)[upper], gap])
    logit = sm.GLM(wins.sum(axis=0).T, design, sm.families.Binomial()).fit()
    assert -np.diff(curve.logs) == pytest.approx(logit.params[:4], abs=1e-3)
    low, high = np.log(limits(curve, 0.05))[:, 1]
    assert (high - low) / 2 == pytest.approx(1.96 * logit.bse[0], rel=0.1)


@pytest.mark.parametrize("seed", range(20))
def test_no_curve_within_the_limits_passes_the_extremes(seed):
    random = np.random.default_rng(seed)
    table = random.gamma(0.5, size=(1, 5, 5)).repeat(2, axis=0) / np.arange(1, 6)[:, None]
    least, most = -0.1 * random.random(4), random.random(4)

    def gained(curve):
        return gain([Reordering(Moves(table, table), curve)]).value

    grid = product(*np.linspace(least, most, 3).T)
    tried = [gained(Curve(-np.cumsum([0, *falls]))) for falls in grid]
    low, high = (gained(extreme_curve(table, least, most, side)) for side in (False, True))
    assert low <= min(tried) + 1e-6
    assert high == pytest.approx(max(tried))


def test_the_upper_end_bends_by_the_error_of_pairs_that_repeat():
    table = np.tile([[0.0, 0], [1, 0]], (100, 1, 1))  # every outcome moves to the top
    errors = np.column_stack([np.zeros(100), np.resize([0.02, -0.02], 100)])
    by_list, by_pair = Scatter(errors / 100, np.ones(100)), Scatter(errors, np.ones(100))
    curve = Curve(np.array([0, -0.5]), by_list, (by_pair,))
    high = gain([Reordering(Moves(table, table), curve)], bent=True).interval(0.05)[1]
    assert high == pytest.approx(np.exp(0.5 + 2 * 0.2) - 1, rel=0.03)
