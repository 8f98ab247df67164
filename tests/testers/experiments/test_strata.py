"""Splits that differ by platform: seen where they are not declared, allowed for where they are."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from statsmodels.stats.contingency_tables import StratifiedTable

import kbeval
from benchmarks import ordinary_experiments as worlds
from kbeval.data.planner import slices
from kbeval.stats.shares import unevenness

STRATA = {"strata": "platform"}


def judge(log, *given, **options):
    return kbeval.judge("experiment", log, given=["randomised", *given], **options)


def test_the_check_names_the_column_and_can_be_overruled():
    log = worlds.platforms(0).data
    waiting = judge(log)
    assert waiting.conditions["shares_differ"].values == (True,)
    assert "column strata = platform" in waiting.next[0].advice
    assert judge(log, "one_split").scenario == "good"
    assert judge(log, columns=STRATA).conditions["shares_differ"].values == (False,)


def test_a_holdout_of_its_own_for_each_platform_waits_too():
    log = worlds.platforms(0).data.assign(recommended=0)
    assert kbeval.judge("incrementality", log).scenario is None


@pytest.mark.parametrize("rows", ["users", "all"])
def test_the_estimate_is_that_of_a_regression_with_centred_interactions(rows):
    users = worlds.platforms(1, 0.2).data.drop(columns="time")
    centred = pd.get_dummies(users.platform, dtype=float).pipe(lambda d: d - d.mean())
    fit = smf.ols("outcome ~ arm * (ios + web)", users.join(centred)).fit(cov_type="HC1")
    log = users if rows == "users" else worlds.platforms(1, 0.2, rows=rows).data
    lift = judge(log, columns=STRATA).conditions["lift"]
    assert lift.estimate == pytest.approx(fit.params["arm[T.new]"])
    assert lift.details["error"] == pytest.approx(fit.bse["arm[T.new]"], rel=0.05)


def test_a_stratum_with_one_arm_is_left_out_and_counted():
    log = worlds.platforms(0, shares=(0.5, 0, 0.5)).data
    lift, rest = (
        judge(rows, columns=STRATA).conditions["lift"]
        for rows in (log, log[log.platform != "android"])
    )
    assert lift.estimate == pytest.approx(rest.estimate)
    assert "Left out 1 value with only one arm." in lift.notes[0]


def test_a_baseline_is_compared_within_strata():
    log = worlds.platforms(0, 0.2).data
    log["baseline"] = np.random.default_rng(0).poisson(2 + 3 * (log.platform == "ios"))
    assert judge(log, columns=STRATA).scenario == "good"


def test_each_platform_decides_alone_and_each_week_waits():
    log = worlds.platforms(0, 0.5).data
    assert [group.scenario for group in judge(log, by="platform").groups][1:] == ["good"] * 2
    assert {g.scenario for g in judge(log, by="platform", columns=STRATA).groups} == {"good"}
    assert {group.scenario for group in judge(log, every="week").groups} == {None}


def test_a_column_that_only_tells_the_stage_of_a_ramp_up_is_no_stratum():
    log = worlds.ramp(0, step=(0.3, 0.3), rows="users").data
    log["week"] = log.time.dt.strftime("W%V")
    assert judge(log).conditions["shares_differ"].values == (False,)
    unbound = judge(log.drop(columns="week").rename(columns={"time": "joined"}))
    assert "column time = joined" in unbound.next[0].advice


def test_no_column_binds_the_role_by_its_name():
    log = worlds.responses(0).data
    renamed = judge(log.rename(columns={"last_step": "strata"}))
    assert renamed.effect == judge(log).effect


def test_a_slice_of_a_large_log_shows_as_much(monkeypatch):
    monkeypatch.setattr(slices, "SLICE_ROWS", 4_000)
    assert judge(worlds.platforms(0).data).conditions["shares_differ"].values == (True,)
    assert judge(worlds.flag_on_events(0).data).conditions["outcome_repeats"].values == (True,)


def test_two_kinds_give_mantel_and_haenszels_statistic():
    rng = np.random.default_rng(0)
    tables = rng.poisson([[[300], [330]], [[500], [480]]], (2, 2, 6))
    kind, block = np.indices((2, 6)).reshape(2, -1)
    found = unevenness(tables[:, 0].ravel(), tables[:, 1].ravel(), kind, block)
    squares = StratifiedTable(tables).test_null_odds().statistic
    assert found == pytest.approx((squares ** (1 / 3) - 7 / 9) / (2 / 9) ** 0.5, rel=0.01)
