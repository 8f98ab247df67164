import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

from kbeval.stats.rollouts import Disconnected, Imputed, Rollout


def rollout(seed, units=24, periods=9, gaps=0.1):
    rng = np.random.default_rng(seed)
    starts = np.resize([3, 5, 7, periods], units)
    since = np.arange(periods) - starts[:, None]
    values = rng.lognormal(3, 0.3, (units, 1)) + np.arange(periods) + rng.random((units, periods))
    weight = rng.integers(1, 4, values.shape) * (rng.random(values.shape) >= gaps) if gaps else 1
    values = values + (since >= 0) * (since + 10 / starts[:, None])
    return Rollout(values, weight * np.ones(values.shape), starts, np.arange(periods, dtype=float))


def by_dummies(found, relative, extra=None):
    """Each cell's gap from a fit with a column for every unit and period, and its coefficients."""
    units, periods = found.values.shape
    design = [np.repeat(np.eye(units), periods, 0), np.tile(np.eye(periods), (units, 1))[:, 1:]]
    design = np.hstack(design + ([] if extra is None else [extra.reshape(-1, 1)]))
    used, values = found.untreated.ravel() > 0, found.values.ravel()
    family = sm.families.Poisson() if relative else sm.families.Gaussian()
    weights = found.weight.ravel()[used]
    fit = sm.GLM(values[used], design[used], family, var_weights=weights).fit()
    return (values - fit.predict(design)).reshape(units, periods), fit.params


@pytest.mark.parametrize("relative", [False, True])
@pytest.mark.parametrize("shape", [(24, 9), (12, 30)])
def test_it_matches_a_fit_with_dummies(relative, shape):
    found = rollout(1, *shape).comparable()
    fit, gaps = Imputed(found, relative), by_dummies(found, relative)[0]
    assert fit.effect.value == pytest.approx(np.average(gaps, weights=found.treated), rel=1e-6)
    since = np.arange(len(found.times)) - found.starts[:, None]
    ever = (found.starts < len(found.times))[:, None]
    for periods, gap in fit.event_study():
        due = np.average(gaps, weights=found.weight * ever * (since == periods))
        assert gap.value == pytest.approx(due, abs=1e-5)
    for start, (_, gap) in fit.cohorts().items():
        own = found.treated * (found.starts == start)[:, None]
        assert gap == pytest.approx(np.average(gaps, weights=own), rel=1e-5)


def test_a_made_up_launch_is_one_more_dummy():
    found = rollout(2)
    marked = (np.arange(9) >= found.starts[:, None] - 2) & (found.starts < 9)[:, None]
    coefficient = by_dummies(found, False, marked.astype(float))[1][-1]
    assert Imputed(found, False).early(2).value == pytest.approx(coefficient)


def test_a_trend_is_measured_as_the_bias_that_it_makes():
    found = rollout(3, gaps=0)
    tilt = np.outer(9 - found.starts, found.times) * 0.3
    plain = Imputed(found, False)
    tilted = Imputed(Rollout(found.values + tilt, found.weight, found.starts, found.times), False)
    bias = tilted.effect.value - plain.effect.value
    assert bias > 1
    assert tilted.drift[0].value - plain.drift[0].value == pytest.approx(bias)
    assert tilted.drift[1].value == pytest.approx(plain.drift[1].value)


def test_the_error_is_that_of_repeated_draws():
    effects = [Imputed(rollout(seed, 40, gaps=0), False).effect for seed in range(200)]
    spread = np.std([effect.value for effect in effects])
    assert 0.9 < np.mean([effect.error for effect in effects]) / spread < 1.25


def test_periods_with_nothing_to_compare_are_left_out():
    starts = np.array([0, 2, 2, 4, 4, 5])
    found = Rollout(np.ones((6, 7)), np.ones((6, 7)), starts, np.arange(7.0)).comparable()
    assert found.times.tolist() == [0, 1, 2, 3]
    assert found.starts.tolist() == [2, 2, 4, 4, 4]


def test_units_that_no_period_links_are_refused():
    weight = np.array([[1, 1, 1, 1]] * 2 + [[0, 0, 1, 1]] * 2, float)
    found = Rollout(np.arange(16.0).reshape(4, 4), weight, np.array([2, 2, 4, 4]), np.arange(4.0))
    with pytest.raises(Disconnected):
        assert Imputed(found, False).effect


def test_it_matches_diff_diff():
    reference = pytest.importorskip("diff_diff")
    found = rollout(4, 400, gaps=0)
    unit, time = np.divmod(np.arange(found.values.size), 9)
    first = np.where(found.starts < 9, found.starts + 1, 0)[unit]
    log = pd.DataFrame({"y": found.values.ravel(), "u": unit, "t": time + 1, "g": first})
    theirs = reference.ImputationDiD().fit(log, outcome="y", unit="u", time="t", first_treat="g")
    ours = Imputed(found, False).effect
    assert ours.value == pytest.approx(theirs.overall_att)
    assert ours.error == pytest.approx(theirs.overall_se, rel=0.02)
