"""A quick slice of benchmarks/ranking_calibration.py."""

from dataclasses import replace

import pytest
from scipy.stats import binom

import kbeval
from benchmarks.ranking_calibration import papers_verdict, trial
from kbeval.simulate.ranking import simulate
from kbeval.simulate.ranking_worlds import WORLDS


def judged(name, lists=20_000):
    table, slope = simulate(WORLDS[name], lists, 7)
    return kbeval.judge("ranking", table, WORLDS[name].columns), slope


@pytest.mark.parametrize("name", WORLDS)
def test_each_world_gets_the_verdict_that_it_must(name):
    found = trial(name, 200_000 // WORLDS[name].length, seed=0)
    assert not found.wrong
    assert found.as_it_must


def test_small_logs_keep_the_promise():
    runs = [trial(name, 500, seed) for name in WORLDS for seed in range(3)]
    assert sum(run.wrong for run in runs) <= binom.ppf(0.5, len(runs), 0.05)
    assert sum(run.verdict == "good" for run in runs) >= 10


@pytest.mark.parametrize("name", [name for name in WORLDS if name != "few-queries"])
def test_the_simulated_truth_is_the_stated_one(name):
    # Twenty fixed lists of an arbitrary order are too few for its slope to be near zero.
    slope = simulate(WORLDS[name], 4_000, 0)[1]
    found = "good" if slope > 0.05 else "bad" if slope < -0.05 else "irrelevant"
    assert found == WORLDS[name].truth


def test_position_bias_fools_the_papers_rule_and_not_ours():
    assert papers_verdict("random", 20_000, 0) == "good"
    verdict, _ = judged("random")
    assert verdict.status == "undecided"
    assert [(step.kind, step.conditions, step.verdict) for step in verdict.next] == [
        ("column", ("beats_shuffle",), None),
        ("column", ("worth_by_ties",), None),
        ("assumption", ("complete_log",), "irrelevant"),
    ]


def test_a_shuffled_slice_gives_the_position_bias_curve():
    verdict, _ = judged("random-shuffled")
    found = verdict.conditions["beats_shuffle"]
    assert found.details["balanced"]
    for point in found.details["position_bias"]:
        assert point["attention"] == pytest.approx(1 / point["position"], rel=0.3)


def test_beats_shuffle_estimates_the_true_slope():
    verdict, slope = judged("good-unlogged-shuffled")
    low, high = verdict.conditions["beats_shuffle"].interval
    assert low < slope < high


def test_a_slice_that_was_not_shuffled_cannot_show_none():
    found = judged("good-false-shuffle")[0].conditions["beats_shuffle"]
    assert found.details["balanced"] is False
    assert "positive" in found.values


@pytest.mark.parametrize(
    ("name", "condition", "words"),
    [
        ("good-fixed-order", "appeal_order", "nearly always in one slot"),
        ("no-list-id", "appeal_order", "without a list id"),
        ("no-list-id", "rank_gradient", "lists differ in length"),
        ("random-cut", "rank_gradient", "only as far as people looked"),
        ("random-scrolled", "rank_gradient", "only as far as people looked"),
        ("sponsored", "appeal_order", "tied to position"),
        ("leak-viewed", "appeal_order", "`product_viewed`"),
        ("leak-paid", "appeal_order", "`product_paid`"),
        ("devices-unbound", "appeal_order", "separately by `customer_device`"),
        ("price-levels-cut", "appeal_order", "`product_shade`"),
    ],
)
def test_it_says_what_is_wrong_with_a_log(name, condition, words):
    found = judged(name, 5_000)[0].conditions[condition]
    assert words in " ".join([found.reason, *found.notes])


def test_personalisation_is_found_among_more_pairs_than_can_be_screened():
    world = replace(WORLDS["personal"], idle_attributes=60)
    table, slope = simulate(world, 8_000, 0)
    verdict = kbeval.judge("ranking", table, world.columns)
    assert verdict.scenario == "good"
    assert verdict.conditions["appeal_order"].estimate > slope / 2
