import math

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import statsmodels.formula.api as smf

from kbeval.testers.base.measurement import Unmeasurable
from tests.testers.fitting import measure, values

MODELS = ["regression", "tree"]


def test_agrees_with_a_full_regression_with_clustered_errors():
    rng = np.random.default_rng(0)
    user, shelf = np.repeat(np.arange(1_000), 8), rng.integers(0, 5, 8_000)
    flag = (rng.random(1_000)[user] < 0.2 + 0.1 * shelf).astype(int)
    spend = 20 + flag + shelf + rng.normal(size=1_000)[user] + rng.normal(size=8_000)
    log = pd.DataFrame({"y": spend, "x": flag, "shelf": shelf, "user": user})
    expected = smf.ols("y ~ x + C(shelf)", log).fit(cov_type="cluster", cov_kwds={"groups": user})
    found = measure("effect(of: y, on: x, given: shelf)", log).estimate
    assert found.value * spend.mean() == pytest.approx(expected.params["x"], rel=1e-5)
    assert found.error * spend.mean() == pytest.approx(expected.bse["x"], rel=1e-3)


@pytest.mark.parametrize("model", MODELS)
def test_holding_a_bent_confounder_fixed_removes_its_effect(model):
    rng = np.random.default_rng(0)
    age = rng.normal(size=60_000)
    log = {"age": age, "x": age**2 + rng.normal(size=60_000), "y": rng.poisson(3 + 2 * age**2)}
    assert values(f"effect(of: y, on: x, model: {model})", log) == ("positive",)
    assert values(f"effect(of: y, on: x, given: age, model: {model})", log) == ("none",)


def test_every_one_of_many_ids_is_held_fixed():
    rng = np.random.default_rng(0)
    item, quality = rng.integers(0, 5_000, 20_000), rng.normal(size=5_000)
    price = quality[item] + rng.normal(size=20_000)
    sold = rng.poisson(np.exp(1 + 0.6 * quality[item] - 0.15 * (price - quality[item])))
    log = {"y": sold, "price": price, "item_id": item}
    assert values("effect(of: y, on: price)", log) == ("positive",)
    assert values("effect(of: y, on: price, given: item_id)", log) == ("negative",)


def test_units_outliers_and_missing_values_change_nothing():
    rng = np.random.default_rng(0)
    x = rng.normal(size=2_000)
    y = rng.poisson(np.exp(0.3 * x))
    plain = measure("effect(of: y, on: x)", {"y": y, "x": x}).estimate
    stretched = pa.array([*np.exp(20 * x), None, None])
    odd = measure("effect(of: y, on: x)", {"y": np.r_[y, 5, 9] * 1e50, "x": stretched})
    assert (odd.estimate.value, odd.estimate.error) == pytest.approx((plain.value, plain.error))
    assert "missing in 0.1% of rows" in odd.notes[0]


@pytest.mark.parametrize("model", MODELS)
def test_separation_gives_a_finite_interval(model):
    x = np.tile(np.arange(10), 200)
    log = {"y": x == 0, "x": x, "list": np.arange(2_000) // 10}
    evidence = measure(f"effect(of: y, on: x, model: {model})", log).read(0.05)
    assert evidence.values == ("negative",)
    assert -math.inf < evidence.interval[0] < evidence.interval[1]


def test_a_few_rows_that_happen_to_have_no_event_show_nothing():
    log = {"y": np.arange(10_000) % 50 == 49, "x": (np.arange(10_000) < 20).astype(int)}
    assert len(values("effect(of: y, on: x)", log)) == 3


def test_a_column_that_varies_for_one_user_shows_nothing():
    rng = np.random.default_rng(0)
    user = np.repeat(np.arange(100), 100)
    log = {"y": rng.normal(10, 3, 100)[user], "x": (user == 0).astype(int), "user": user}
    assert len(values("effect(of: y, on: x)", log)) == 3


@pytest.mark.parametrize("model", MODELS)
def test_declines_a_column_that_the_others_determine(model):
    rng = np.random.default_rng(0)
    item = rng.integers(0, 30, 1_000)
    log = {"y": rng.poisson(1, 1_000), "x": item * 1.5, "item_id": item, "same": [1] * 1_000}
    with pytest.raises(Unmeasurable, match="hardly varies"):
        measure(f"effect(of: y, on: x, given: item_id, model: {model})", log)
    with pytest.raises(Unmeasurable, match="does not vary"):
        measure(f"effect(of: y, on: same, model: {model})", log)
