"""`level`, `trend` and `correlation`, and the inference that they share."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import kbeval
from kbeval.model.errors import KbevalError


@pytest.fixture
def measure(tmp_path):
    def run(call, frame):
        rules = tmp_path / "rules.kb"
        rules.write_text(
            f'scenarios up, other\nset margin = 1% "what matters"\ncondition it = {call}\n'
            "if up then it is positive\nif other then it is not positive\n"
        )
        return kbeval.judge(rules, frame).conditions["it"]

    return run


def visits(size=3_000):
    rng = np.random.default_rng(0)
    user = rng.integers(300, size=size)
    spend = rng.gamma(2, 5, 300)[user] + rng.random(size)
    return pd.DataFrame({"user": user, "list": np.arange(size) // 3, "spend": spend})


def days(seed=0, size=120, slope=0.0, carry=0.0):
    rng = np.random.default_rng(seed)
    noise = rng.normal(size=(size, 2))
    for day in range(1, size):
        noise[day] += carry * noise[day - 1]
    frame = pd.DataFrame(100 + noise + slope * np.arange(size)[:, None], columns=["x", "y"])
    return frame.assign(day=pd.date_range("2025-01-06", periods=size), n=range(size))


@pytest.mark.parametrize("offset", [0, 1e9])
@pytest.mark.parametrize("ids", ["user", "list", "some users", "row"])
def test_level_clusters_by_user_else_list_else_row(measure, ids, offset):
    frame = visits()
    groups = frame.index if ids == "row" else frame["list" if ids == "list" else "user"]
    if ids == "some users":
        groups = frame.user.where(frame.user < 150, 1_000 + frame["list"])
        frame["user"] = frame.user.where(frame.user < 150).astype("Int64")
    frame = frame.drop(columns={"list": ["user"], "row": ["user", "list"]}.get(ids, []))
    fit = smf.ols("spend ~ 1", frame).fit("pinv", "cluster", {"groups": np.asarray(groups)})
    found = measure("level(of: spend)", frame.assign(spend=frame.spend + offset))
    assert found.estimate - offset == pytest.approx(fit.params.iloc[0], abs=1e-4)
    assert found.details["error"] == pytest.approx(fit.bse.iloc[0], rel=1e-5)


def test_level_of_a_ratio_against_a_percentage(measure):
    frame = pd.DataFrame({"shown": np.arange(1_000, 1_040), "clicks": 40 + np.arange(40) % 5})
    found = measure("level(of: clicks, per: shown, against: 3%)", frame)
    assert found.values == ("positive",)
    assert found.estimate == pytest.approx(frame.clicks.sum() / frame.shown.sum() - 0.03)


@pytest.mark.parametrize(("size", "values"), [(50, 3), (5_000, 1)])
def test_no_clicks_prove_a_low_rate_only_in_a_large_log(measure, size, values):
    frame = pd.DataFrame({"clicked": 0, "row": range(size)})
    assert len(measure("level(of: clicked, against: 3%)", frame).values) == values


@pytest.mark.parametrize("sign", [1, -1])
def test_a_sample_short_of_its_long_tail_keeps_the_true_level(measure, sign):
    samples = np.random.default_rng(0).lognormal(0, 2, (100, 300)) - 1
    truth = np.exp(2) - 1
    misses = (truth - samples.mean(axis=1)) / samples.std(axis=1) * np.sqrt(300)
    tenth_worst = np.argsort(-misses)[9]
    assert misses[tenth_worst] > 2.5
    frame = pd.DataFrame({"profit": sign * (samples[tenth_worst] - truth)})
    assert "none" in measure("level(of: profit, margin: 0.01)", frame).values


def test_an_id_is_no_denominator(measure):
    with pytest.raises(KbevalError, match="id-as-number"):
        measure("level(of: spend, per: user)", visits())


def test_difference_as_the_language_guide_writes_it(measure):
    frame = visits().assign(arm=lambda f: f.user % 2, outcome=lambda f: f.spend + 9 * f.arm)
    found = measure("difference(of: outcome, between: arm, unit: user, margin: margin)", frame)
    totals = frame.groupby(["arm", "user"]).outcome.sum().groupby("arm").mean()
    assert (found.values, found.estimate) == (("positive",), pytest.approx(totals[1] - totals[0]))


def test_trend_is_the_regression_slope_beside_weekdays(measure):
    frame = days(slope=0.1).assign(x=lambda f: f.x + 20 * (f.n % 7 > 4))
    found = measure("trend(of: x, over: day)", frame)
    assert found.values == ("positive",)
    assert found.estimate == pytest.approx(119 * smf.ols("x ~ n + C(n % 7)", frame).fit().params.n)


def test_trend_seldom_takes_a_random_walk_for_one(measure):
    found = [measure("trend(of: x, over: day)", days(seed, carry=1)) for seed in range(20)]
    assert sum("none" not in each.values for each in found) <= 2


@pytest.mark.parametrize(
    "call", ["trend(of: x, over: day)", "correlation(of: x, with: y, per: day)"]
)
def test_a_short_or_flat_series_is_declined(measure, call):
    assert "at least 14" in measure(call, days(size=9)).reason
    assert not measure(call, days().assign(x=0.1)).measured


def test_correlation_is_partial_on_trend_and_weekdays(measure):
    frame = days(slope=0.3)
    x, y = (smf.ols(f"{name} ~ n + C(n % 7)", frame).fit().resid for name in "xy")
    found = measure("correlation(of: x, with: y, per: day, margin: 0.5)", frame)
    assert (found.values, found.estimate) == (("none",), pytest.approx(x.corr(y)))
    assert found.details["raw_correlation"] > 0.95


def test_one_sale_day_makes_no_correlation(measure):
    frame = days()
    frame.loc[60, ["x", "y"]] = 200
    assert "none" in measure("correlation(of: x, with: y, over: day, margin: 0.5)", frame).values


def test_correlation_across_units(measure):
    frame = visits().assign(shop=lambda f: "s" + f.user.astype(str), seen=1.5)
    totals = frame.groupby("shop")[["spend", "seen"]].sum()
    found = measure("correlation(of: seen, with: spend, per: shop)", frame)
    assert (found.values, found.estimate) == (
        ("positive",),
        pytest.approx(totals.corr().iloc[0, 1]),
    )
