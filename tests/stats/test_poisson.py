import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from statsmodels.discrete.conditional_models import ConditionalLogit

from kbeval.stats.poisson import fit
from kbeval.testers.ranking.lists import Lists, slopes_on_height


def make_lists(seed, count=300, length=5, one_pick=False, pooled=False):
    random = np.random.default_rng(seed)
    list_id, slot = np.divmod(np.arange(count * length), length)
    x = random.normal(size=len(slot)) - 0.2 * slot
    pull = np.exp(0.5 * x + random.normal(size=count)[list_id]) / (slot + 1)
    if one_pick:
        utility = (np.log(pull) + random.gumbel(size=len(x))).reshape(count, length)
        outcome = (utility == utility.max(axis=1, keepdims=True)).ravel()
    else:
        outcome = random.poisson(pull)
    ones = np.ones(len(x))
    lists = Lists(
        list_id,
        np.arange(len(x)),
        slot + 1,
        outcome * 1.0,
        ones,
        list_id // 2,
        ones > 0,
        0 * slot,
        pooled,
    ).compared
    return lists, x[lists.row]


def dummies(codes):
    return np.equal.outer(codes, np.unique(codes)).astype(float)


@pytest.mark.parametrize("pooled", [False, True])
def test_it_is_poisson_regression_with_a_dummy_for_each_list(pooled):
    lists, x = make_lists(0, pooled=pooled)
    levels = np.ones((len(x), 1)) if pooled else dummies(lists.run)
    design = np.column_stack([x, dummies(lists.slot)[:, 1:], levels])
    theirs = sm.GLM(lists.outcome, design, sm.families.Poisson()).fit(
        cov_type="cluster", cov_kwds={"groups": lists.cluster, "use_correction": False}
    )
    ours = fit(lists.counts, [x], lists.cell).estimate([1], lists.cluster)
    assert ours.value == pytest.approx(theirs.params[0], rel=2e-3)
    assert ours.error == pytest.approx(theirs.bse[0], rel=0.02)


def test_with_one_pick_a_list_it_is_conditional_logit():
    lists, x = make_lists(1, one_pick=True)
    theirs = ConditionalLogit(lists.outcome, np.column_stack([x, lists.height]), groups=lists.run)
    assert fit(lists.counts, [x, lists.height]).slopes == pytest.approx(
        theirs.fit(disp=0).params, rel=0.01
    )


@settings(max_examples=15)
@given(st.integers(0, 10_000))
def test_a_lists_own_level_changes_nothing(seed):
    lists, x = make_lists(seed, count=150)
    level = np.random.default_rng(seed).normal(size=150)[lists.run]
    plain, shifted = (fit(lists.counts, [term], lists.cell).slopes[0] for term in (x, x + level))
    assert shifted == pytest.approx(plain, abs=0.005)


def test_the_slope_on_height_is_least_squares_within_lists():
    lists, x = make_lists(2)
    theirs = sm.OLS(x, np.column_stack([lists.height, dummies(lists.run)])).fit(
        cov_type="cluster", cov_kwds={"groups": lists.cluster, "use_correction": False}
    )
    slope, influence = slopes_on_height(lists, x[:, None], 0)
    assert slope[0] == pytest.approx(theirs.params[0])
    assert np.linalg.norm(influence) == pytest.approx(theirs.bse[0])
