import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from kbeval.stats.lift import Lift


@given(st.lists(st.tuples(st.integers(0, 4), st.booleans(), st.integers(1, 5))))
def test_lift_follows_from_the_area_under_the_roc_curve(rows):
    scores, bought, weight = np.array([(0, 0, 1), (1, 1, 1), *rows], float).T
    rate = np.average(bought, weights=weight)
    area = roc_auc_score(bought, scores, sample_weight=weight)
    assert Lift(scores, bought, weight).value == pytest.approx(1 + (2 * area - 1) * (1 - rate))


def test_tied_rows_count_as_shuffled_even_when_sorted_by_outcome():
    depths = np.linspace(0, 1, 51)
    curve = Lift(np.zeros(100), np.arange(100) < 10, np.ones(100)).curve(depths)
    assert curve == pytest.approx(depths)


def test_influence_is_the_change_that_a_rows_weight_makes():
    rng = np.random.default_rng(0)
    scores, revenue = rng.integers(0, 5, 40), rng.normal(1, 2, 40) * (rng.random(40) < 0.5)
    weight = rng.uniform(1, 3, 40)
    lift = Lift(scores, revenue, weight)
    nudged = [Lift(scores, revenue, weight * (1 + 1e-6 * one)).value for one in np.eye(40)]
    assert lift.influence == pytest.approx((np.array(nudged) - lift.value) / 1e-6, abs=1e-6)
