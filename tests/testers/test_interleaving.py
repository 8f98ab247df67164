import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

import kbeval
from kbeval.simulate.interleaving import simulate
from kbeval.simulate.interleaving_worlds import WORLDS


def log_of(world, lists=4_000):
    return simulate(WORLDS[world], lists, 0).to_pandas()


def judged(log, **options):
    return kbeval.judge("interleaving", log, settings={"control": "live"}, **options)


@pytest.mark.parametrize("name", WORLDS)
def test_a_fair_draft_keeps_the_truth_and_an_unfair_one_is_refuted(name):
    world, verdict = WORLDS[name], judged(log_of(name, 6_000))
    if not world.is_fair:
        assert (verdict.status, verdict.effect) == ("contradicted", None)
    elif world.truth == "same":
        assert "same" in verdict.possible
    else:
        assert verdict.scenario == world.truth


def test_the_interval_is_that_of_a_regression_clustered_by_user():
    log = log_of("same-tastes")
    clicks = log[log.outcome > 0]
    fit = sm.OLS((clicks.team == "candidate") * 1.0, np.ones(len(clicks)))
    share = fit.fit(cov_type="cluster", cov_kwds={"groups": clicks.user})
    effect, (ends,) = judged(log).effect, share.conf_int().to_numpy()
    assert effect.relative == pytest.approx(share.params.iloc[0] / (1 - share.params.iloc[0]) - 1)
    assert effect.interval == pytest.approx(ends / (1 - ends) - 1, abs=0.02)
    assert np.ptp(judged(log.drop(columns="user")).effect.interval) < np.ptp(effect.interval)


def test_a_team_that_always_picks_first_is_seen_by_its_slots():
    log = log_of("same").assign(team=lambda x: np.where(x.position % 2, "candidate", "live"))
    assert judged(log).status == "contradicted"
    blind = judged(log.drop(columns="position")).conditions["uneven_draft"]
    assert "not checked without `position`" in blind.summary


def test_blank_and_shared_rows_credit_neither_team():
    log = log_of("better-shared")
    blank = log.assign(team=log.team.where(log.team != "both"))
    assert judged(blank).effect.interval == pytest.approx(judged(log).effect.interval)


def test_a_team_with_no_outcome_loses():
    log = log_of("same", 1_000)
    for team, verdict in (("candidate", "worse"), ("live", "better")):
        assert judged(log.assign(outcome=log.outcome * (log.team != team))).scenario == verdict


def test_one_robot_decides_nothing():
    log = log_of("same", 2_000)
    robot = log[log.list < 300].assign(user=-1, list=lambda x: x.list + 10**6)
    robot["outcome"] = (robot.team == "candidate") * 1
    assert judged(pd.concat([log, robot])).status == "undecided"


def test_each_candidate_is_judged_against_the_live_ranker():
    random = np.random.default_rng(0)
    team = random.permuted(np.tile(["live", "x", "y"], (5_000, 1)), axis=1).ravel()
    outcome = random.random(len(team)) < pd.Series(team).map({"live": 0.2, "x": 0.3, "y": 0.1})
    log = pd.DataFrame({"list": np.arange(len(team)) // 3, "team": team, "outcome": outcome})
    assert {g.arm: g.scenario for g in judged(log).groups} == {"x": "better", "y": "worse"}


def test_the_live_team_is_never_guessed():
    log = log_of("better").replace({"team": {"live": "A", "candidate": "B"}})
    with pytest.raises(kbeval.KbevalError, match="which arm"):
        kbeval.judge("interleaving", log)
    draft = kbeval.draft(log)
    assert (draft.rule_base, "live ranker's team" in draft.questions[0]) == ("interleaving", True)


def test_a_football_team_is_no_ranker():
    log = log_of("better").replace({"team": {"live": "Ajax", "candidate": "Porto"}})
    assert kbeval.draft(log).rule_base == "ranking"
