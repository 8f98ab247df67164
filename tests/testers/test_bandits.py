from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import kbeval
from kbeval.simulate.bandit import with_truth
from kbeval.simulate.bandit_worlds import WORLDS

OPEN_BANDIT = Path(__file__).parents[3] / "shared/data/open_bandit/bts_men.csv.gz"


def judged(log, **columns):
    return kbeval.judge("candidate", log, columns)


def log_of(world, rows=20_000):
    return with_truth(WORLDS[world], rows, 0)[0].to_pandas()


@pytest.mark.parametrize("name", WORLDS)
def test_the_interval_holds_the_truth_or_there_is_none(name):
    log, gain = with_truth(WORLDS[name], 20_000, 0)
    verdict = judged(log)
    assert WORLDS[name].truth in verdict.possible
    if name in ("no-overlap", "new-items", "stale-propensities"):
        assert (verdict.status, verdict.effect) == ("undecided", None)
    elif verdict.effect:
        assert verdict.effect.interval[0] <= gain <= verdict.effect.interval[1]


def test_the_estimate_and_its_error_match_a_bootstrap_over_users():
    log = log_of("same").assign(rows=1, weight=lambda x: x.candidate_propensity / x.propensity)
    log["weight"] = (1 + log.weight.clip(upper=3)) / (1 + log.weight.clip(upper=3)).mean()
    log["candidate_propensity"], log["propensity"] = 0.1 * log.weight, 0.1
    log["outcome"] = np.random.default_rng(0).random(len(log)) < 0.15 * log.weight
    log["weighted"] = log.weight * log.outcome
    users = log.groupby("user")[["weighted", "weight", "outcome", "rows"]].sum().to_numpy(float)

    def gain(sums):
        return sums[0] / sums[1] / (sums[2] / sums[3]) - 1

    draws = np.random.default_rng(1).poisson(size=(500, len(users))) @ users
    effect = judged(log).effect
    assert effect.relative == pytest.approx(gain(users.sum(axis=0)))
    assert np.ptp(effect.interval) == pytest.approx(2 * 1.96 * gain(draws.T).std(), rel=0.25)


def test_each_candidate_has_its_own_verdict():
    log = log_of("worse").assign(again=lambda x: x.propensity)
    verdict = judged(log, candidate_propensity=["candidate_propensity", "again"])
    found = {group.arm: group.scenario for group in verdict.groups}
    assert found == {"candidate_propensity": "worse", "again": "same"}


def test_what_is_no_chance_is_refused():
    log = log_of("same", 1_000)
    with pytest.raises(kbeval.KbevalError, match="no chance"):
        judged(log.assign(propensity=100 * log.propensity))
    rounded = judged(log.assign(propensity=log.propensity.round(1)))
    assert "more digits" in rounded.conditions["policy_gain"].reason


@pytest.mark.skipif(not OPEN_BANDIT.exists(), reason="needs the Open Bandit sample")
def test_a_uniform_policy_on_the_open_bandit_log():
    log = pd.read_csv(OPEN_BANDIT).assign(candidate_propensity=1 / 34)
    verdict = judged(log, outcome="click", propensity="propensity_score")
    details, (low, high) = verdict.conditions["policy_gain"].details, verdict.effect.interval
    assert (round(details["weighted_rate"], 4), round(details["effective_sample"])) == (0.003, 656)
    assert low < 0.0046 / details["logged_rate"] - 1 < high  # the random policy's own log


def test_init_drafts_it(tmp_path):
    names = {"propensity": "pscore", "candidate_propensity": "new_pscore", "outcome": "clicked"}
    log = log_of("better").rename(columns=names)
    (rules := tmp_path / "bandit.kb").write_text(kbeval.draft(log).text)
    assert kbeval.judge(rules, log).scenario == "better"
