"""Units that chose their own arm."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit

import kbeval
from benchmarks import compared_arms as worlds
from benchmarks.cases import judged
from kbeval.stats.balancing import balance, hidden_strength

DATA = Path(__file__).parents[4] / "shared/data/launches"
real = pytest.mark.skipif(not DATA.exists(), reason="needs the real logs")


def adjusted(data, **columns):
    return kbeval.judge("experiment", data, given=["no_hidden_confounders"], columns=columns)


@real
def test_quitting_smoking_adds_the_published_weight():
    known = "wt71,sex,race,age,education,smokeintensity,smokeyrs,exercise,active"
    verdict = adjusted(DATA / "nhefs.csv", arm="qsmk", outcome="wt82_71", covariates=known)
    assert verdict.scenario == "good"
    assert 3.0 < verdict.effect.estimate < 3.9


@real
def test_survey_controls_come_near_the_randomised_answer():
    known = "age,educ,black,hisp,marr,nodegree,re74,re75"
    effect = adjusted(DATA / "nsw_cps.csv.gz", arm="treat", outcome="re78", covariates=known).effect
    assert effect.estimate == pytest.approx(1_794, abs=600)


def test_the_effect_is_that_on_those_who_chose_even_where_causes_cross():
    rng, scores = np.random.default_rng(0), []
    for _ in range(30):
        a, b = rng.normal(size=(2, 2_000))
        crossed = np.tanh(a) * np.tanh(b)
        chose, gain = rng.random(2_000) < expit(0.7 * a + 2 * crossed - 0.5), 1 + a
        outcome = a**2 + 2 * crossed + gain * chose + rng.normal(size=2_000)
        weights, _ = balance([a, b], chose, np.ones(2_000), outcome)
        found = weights.effect(outcome).estimate
        scores.append((found.value - gain[chose & weights.kept].mean()) / found.error)
    assert abs(np.mean(scores)) < 0.6
    assert 0.6 < np.std(scores) < 1.3


def test_a_hidden_cause_of_the_stated_strength_makes_the_whole_estimate():
    rng = np.random.default_rng(0)
    known, hidden = rng.normal(size=(2, 20_000))
    chose = rng.random(20_000) < expit(0.6 * hidden)
    outcome = known + 0.3 * hidden + rng.normal(size=20_000)
    found = balance([known], chose, np.ones(20_000), outcome)[0].effect(outcome)

    def explained(target, *held):
        fit = sm.OLS(target * 1.0, sm.add_constant(np.column_stack([*held, hidden]))).fit()
        return fit.tvalues[-1] ** 2 / (fit.tvalues[-1] ** 2 + fit.df_resid)

    both = (explained(chose, known) * explained(outcome, known, chose)) ** 0.5
    assert hidden_strength(found.estimate.value, found.reach) == pytest.approx(both, rel=0.2)


@pytest.mark.parametrize(
    ("options", "check"), [({"hidden": 1.0}, "hidden_gap"), ({"invited": True}, "poor_overlap")]
)
def test_a_false_assumption_is_refuted(options, check):
    assert judged(worlds.opt_in(0, size=4_000, **options)).clash.findings[0] == check


def shops(label):
    rng = np.random.default_rng(0)
    shop = rng.integers(400, size=10_000)
    chose = rng.random(10_000) < np.where(shop % 2, 0.3, 0.7)
    log = {"arm": chose * 1, "shop": shop.astype(label), "outcome": rng.normal(5 + shop % 2)}
    return adjusted(pd.DataFrame(log), covariates="shop")


@pytest.mark.parametrize("label", [int, str])
def test_more_labels_than_columns_are_still_held_fixed(label):
    low, high = shops(label).effect.interval
    assert -0.1 < low < 0 < high < 0.1


def test_numbered_shops_are_told_from_a_quantity_by_their_outcomes():
    assert all("irrelevant" in judged(worlds.shops(seed, pull=0.25)).possible for seed in range(3))


def test_what_the_models_miss_shows_as_poor_balance(monkeypatch):
    monkeypatch.setattr("kbeval.stats.balancing._ROUNDS", 1)
    monkeypatch.setattr("kbeval.stats.traits._jumps", lambda *_: False)
    assert shops(int).clash.findings == ("poor_balance",)


def test_a_units_rows_add_up_and_names_and_order_have_no_say():
    case = worlds.opt_in(0, -0.2, size=3_000, outcome="orders")
    by_unit = case.data.groupby("unit", as_index=False)
    totals = by_unit.first().assign(outcome=by_unit.outcome.sum().outcome)
    renamed = totals.rename(columns={"x_age": "x_years"}).iloc[::-1, ::-1]
    of_rows, of_units = judged(case), judged(case._replace(data=renamed))
    assert of_rows.scenario == "bad"
    assert of_rows.effect.interval == pytest.approx(of_units.effect.interval)


def test_the_assumption_without_covariates_asks_for_them():
    verdict = adjusted(worlds.opt_in(0, size=500).data.drop(columns="baseline"))
    assert ("covariates",) in [step.roles for step in verdict.next]
