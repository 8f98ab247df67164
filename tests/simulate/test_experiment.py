import json

import pytest

import kbeval
from benchmarks.experiment_calibration import TRIALS
from kbeval.simulate.experiment import simulate
from kbeval.simulate.experiment_worlds import WORLDS

UNDECIDABLE = {"skewed", "self-selected", "no-control", "common-growth", "both-wandering"}
REFUTED = {
    "lost-users": "sample_ratio_mismatch",
    "hidden-cause": "hidden_gap",
    "borrowed": "carries_over",
    "evenings": "follows_clock",
}


def judge(name):
    world = WORLDS[name]
    return kbeval.judge(
        world.rules,
        simulate(world, 40_000, 1),
        settings=world.settings,
        given=world.given,
        columns=world.columns,
    )


@pytest.mark.parametrize("name", [n for n in WORLDS if n not in ("three-arms", *REFUTED)])
def test_each_world_is_judged_as_it_is(name):
    verdict = judge(name)
    assert WORLDS[name].truth in verdict.possible
    assert verdict.status == "decided" or name in UNDECIDABLE


def test_each_arm_is_a_group():
    assert {g.key: g.scenario for g in judge("three-arms").groups} == {
        "better": "good",
        "worse": "bad",
    }


@pytest.mark.parametrize("name", REFUTED)
def test_a_false_assumption_is_refuted(name):
    assert judge(name).clash.findings[0] == REFUTED[name]


def test_the_share_of_credited_purchases_that_are_extra():
    lift = judge("extra").conditions["lift"]
    low, high = lift.details["extra_share"]["interval"]
    assert 0.35 < low < 0.5 < high < 0.65
    assert [series.name for series in lift.charts[0].series] == ["holdout", "treatment"]


def test_swapped_arms_contradict_the_holdout():
    log = simulate(WORLDS["extra"], 5_000, 0)
    verdict = kbeval.judge("incrementality", log, settings={"control": "treatment"})
    assert verdict.clash.findings == ("holdout_leaks",)


def test_the_papers_r_squared():
    verdict = kbeval.judge("ctr_revenue", simulate(WORLDS["weak"], 0, 0, days=10_000))
    found = verdict.conditions["moves_with_revenue"]
    assert found.details["r_squared"] == pytest.approx(0.089, abs=0.02)


def test_the_command_that_it_suggests_finds_the_truth(cli, tmp_path):
    words = "simulate", "experiment", "--world", "churn", "-o", tmp_path / "log.csv"
    made = json.loads(cli(*words, "--format", "json").stdout)
    assert cli(*made["command"][1:], "--expect", made["truth"]).exit_code == 0
    assert cli(*words).exit_code == 2


@pytest.mark.parametrize("trial", TRIALS[:6], ids=lambda trial: trial.name)
def test_a_slice_of_the_calibration(trial):
    runs = max(1, round(10 * trial.share))
    assert trial.rates(runs)[0] * runs <= runs // 5
