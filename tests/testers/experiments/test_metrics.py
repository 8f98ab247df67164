"""Summary rows, caps, percentiles and covariates, each against a computation on the raw rows."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy.stats import ttest_ind_from_stats

import kbeval
from benchmarks import compared_arms as worlds
from benchmarks.cases import judged
from kbeval.model.errors import KbevalError
from kbeval.stats.quantiles import Histogram, Percentile, difference


def users(size=2_000, offset=0.0):
    rng = np.random.default_rng(0)
    log = pd.DataFrame(
        {"arm": rng.choice(["control", "new"], size), "part": rng.integers(3, size=size)}
    )
    return log.assign(outcome=offset + rng.lognormal(0, 1, size))


def lift(log, columns=None, **settings):
    verdict = kbeval.judge(
        "experiment", log, given=["randomised"], columns=columns or {}, settings=settings
    )
    return verdict.conditions["lift"]


def summarised(log, *keys):
    return log.groupby([*keys], as_index=False).outcome.agg(n="size", outcome="mean", spread="var")


@pytest.mark.parametrize("offset", [0, 1e7])
def test_summary_rows_give_what_their_units_would(offset):
    log = users(offset=offset)
    found, wanted = lift(summarised(log, "arm"), worlds.SUMMARY), lift(log)
    assert found.interval == pytest.approx(wanted.interval, abs=1e-6)
    assert found.units == len(log)


def test_summary_rows_agree_with_welch():
    log = pd.DataFrame(
        {"arm": ["control", "new"], "n": 900, "outcome": [5, 5.4], "spread": [9, 14]}
    )
    found = lift(log, worlds.SUMMARY)
    welch = ttest_ind_from_stats(5.4, 14**0.5, 900, 5, 3, 900, equal_var=False)
    assert found.estimate / found.details["error"] == pytest.approx(welch.statistic)


def test_running_summaries_are_judged_by_their_last_look():
    running, last = (judged(worlds.summaries(0, rows=rows)) for rows in ("running", "arms"))
    assert running.effect.interval == pytest.approx(last.effect.interval)


def test_summaries_of_days_wait_until_their_units_are_said_to_differ():
    case = worlds.summaries(0, 0.3, "days")
    waiting = kbeval.judge(data=case.data, **case.options | {"given": ["randomised"]})
    assert (waiting.status, judged(case).scenario) == ("undecided", "good")


def test_a_summary_of_too_few_conversions_is_not_measured():
    log = users().assign(outcome=(np.arange(2_000) < 6) * 1.0)
    assert not lift(summarised(log, "arm"), worlds.SUMMARY).measured


def test_a_cap_is_the_percentile_of_all_units_totals():
    log = worlds.resellers(0).data
    totals = log.groupby(["unit", "arm"], as_index=False).outcome.sum()
    capped = totals.assign(outcome=totals.outcome.clip(upper=totals.outcome.quantile(0.99)))
    assert lift(log, cap="99%").interval == pytest.approx(lift(capped).interval, rel=1e-3)
    assert "few units carry" in " ".join(lift(log).notes)
    assert "carry" not in " ".join(lift(capped).notes)


def test_a_cap_on_a_ratio_spares_units_that_are_merely_large():
    log = users().assign(per=np.resize([1, 50], 2_000))
    ratios = log.outcome.clip(upper=log.outcome.quantile(0.9))
    found = lift(log.assign(outcome=log.outcome * log.per), cap="90%")
    assert found.estimate == pytest.approx(
        lift(log.assign(outcome=ratios * log.per)).estimate, rel=1e-3
    )


def test_a_percentile_and_its_error_are_those_of_resampled_users():
    log, rng = worlds.latencies(0, users=1_500).data, np.random.default_rng(0)
    found, points, variance = lift(log, quantile="90%"), [], 0
    for _, own in log.groupby("arm"):
        unit, values = pd.factorize(own.unit)[0], own.outcome.to_numpy()
        draws = (rng.poisson(1, unit.max() + 1)[unit] for _ in range(300))
        variance += np.var([np.quantile(values.repeat(times), 0.9) for times in draws])
        points.append(np.quantile(values, 0.9))
    assert found.estimate == pytest.approx(points[1] - points[0], abs=0.02)
    assert np.ptp(found.interval) / 2 / 1.96 == pytest.approx(variance**0.5, rel=0.25)


def test_each_segment_has_its_own_percentile():
    log = users(6_000)
    log["outcome"] *= 10.0**log.part
    verdict = kbeval.judge("experiment", log, settings={"quantile": "75%"}, by="part")
    wanted = log.groupby(["part", "arm"]).outcome.quantile(0.75).unstack()
    found = [group.conditions["lift"].estimate for group in verdict.groups]
    assert found == pytest.approx(list(wanted.new - wanted.control), abs=0.01, rel=0.01)


def test_intervals_of_tied_percentiles_hold_the_truth():
    rng, missed = np.random.default_rng(0), 0
    for _ in range(300):
        counted = (np.unique(rng.poisson(rate, 400), return_counts=True) for rate in (20, 20))
        arms = [Percentile(Histogram.of(values, values, n), 0.9, 400) for values, n in counted]
        low, high = difference(*arms, 800).interval(0.05)
        missed += not low <= 0 <= high
    assert missed <= 15


def test_a_percentile_is_not_read_across_a_ramp_up_or_between_periods():
    assert not judged(worlds.latencies(0, ramp=True)).conditions["lift"].measured
    log = users().assign(after=np.resize([0, 1], 2_000))
    found = kbeval.judge("experiment", log, settings={"quantile": "50%"}).conditions
    assert [name for name in ("lift", "change") if found[name].measured] == ["lift"]


def test_covariates_give_the_regression_estimate():
    case = worlds.known_users(0, size=2_000)
    filled = case.data.assign(unknown=case.data.x_age.isna()).fillna(0)
    fit = smf.ols("outcome ~ arm + x_age + unknown + x_visits + x_region + x_plan", filled).fit()
    found = judged(case).conditions["lift"]
    assert found.estimate == pytest.approx(fit.params["arm[T.new]"])
    assert found.details["error"] == pytest.approx(fit.bse["arm[T.new]"], rel=0.05)


def test_a_covariate_that_the_change_moved_is_caught():
    verdict = judged(worlds.known_users(0, 0.1, moved=True))
    assert verdict.clash.findings[0] == "covariates_differ"


def test_columns_named_like_the_new_roles_change_nothing():
    log = users()
    named = log.assign(size=3, variance=log.outcome, covariates=log.outcome)
    assert lift(named).interval == lift(log).interval


@pytest.mark.parametrize(
    ("columns", "settings", "said"),
    [
        ({"size": "part"}, {}, "go together"),
        ({"size": "outcome", "variance": "part"}, {}, "not whole"),
        ({"size": "part", "variance": "(0 - outcome)"}, {}, "negative"),
        ({"covariates": "outcome"}, {}, "also the outcome"),
        ({}, {"cap": 99}, "between 0% and 100%"),
        ({}, {"cap": "99%", "quantile": "50%"}, "both set"),
        ({"per": "part"}, {"quantile": "50%"}, "no use for"),
    ],
)
def test_bad_arguments_are_named(columns, settings, said):
    with pytest.raises(KbevalError, match=said):
        lift(users(), columns, **settings)
