"""`candidate`, and `ranking`'s worth, on worlds whose truth is known."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest

import kbeval
from kbeval.simulate.candidate import simulate
from kbeval.simulate.candidate_worlds import WORLDS

LISTS = 60_000
POWER = pd.DataFrame({"position": range(1, 11), "attention": np.arange(1, 11) ** -0.9})


@cache
def _made(name, lists, **changes):
    return simulate(replace(WORLDS[name], **changes), lists, seed=3)


def world(name, lists=LISTS, **changes):
    table, truth = _made(name, lists, **changes)
    return table.to_pandas(), truth


def covers(verdict, truth):
    low, high = verdict.effect.relative_interval
    return low <= truth <= high


def attention(verdict):
    return pd.DataFrame(verdict.attention().rows)


def fired(verdict):
    return [name for name, found in verdict.conditions.items() if found.values == (True,)]


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("better", "ties"),
        ("worse", "ties"),
        ("grid", "ties"),
        ("devices", "ties"),
        ("revenue", "ties"),
        ("pinned", "ties"),
        ("shuffled", "slice"),
    ],
)
def test_decides_with_nothing_given(name, source):
    log, truth = world(name, 100_000)
    verdict = kbeval.judge("candidate", log)
    assert verdict.scenario == WORLDS[name].truth
    assert verdict.effect.condition == f"gain_by_{source}"
    assert covers(verdict, truth.gain)


@pytest.mark.parametrize(
    "name", ["one-pick", "stops", "trust", "always-one", "reads-on", "skewed-score", "few-queries"]
)
def test_other_shoppers_and_scores_keep_the_truth(name):
    log, truth = world(name)
    verdict = kbeval.judge("candidate", log)
    assert verdict.effect.interval[0] - 1e-9 <= truth.gain <= verdict.effect.interval[1]


def test_knowing_that_few_stop_narrows_the_interval():
    log, truth = world("better", rate=0.3)
    wide, narrow = (
        kbeval.judge("candidate", log, settings=known) for known in ({}, {"most_stopping": "0%"})
    )
    assert wide.effect.interval[0] < narrow.effect.interval[0] < truth.gain


def test_one_pick_is_not_overstated():
    log, truth = world("one-pick", 150_000)
    found = kbeval.judge("candidate", log, attention=POWER).effect
    assert found.relative == pytest.approx(truth.gain, rel=0.2)


@pytest.mark.parametrize(
    ("name", "check"),
    [
        ("coarse-score", "unfair_ties"),
        ("slot-in-score", "unfair_ties"),
        ("reranked", "unfair_ties"),
        ("few-rows", "rows_missing"),
        ("cut-short", "rows_missing"),
    ],
)
def test_a_broken_assumption_withholds_the_verdict(name, check):
    verdict = kbeval.judge("candidate", world(name, 20_000)[0])
    assert check in fired(verdict)
    assert (verdict.status, verdict.effect) == ("undecided", None)


@pytest.mark.parametrize(("leak", "score"), [(1.5, "plain"), (20, "")])
def test_a_candidate_that_was_trained_on_the_log_is_caught(leak, score):
    verdict = kbeval.judge("candidate", world("leak", leak=leak, score=score)[0], attention=POWER)
    assert fired(verdict) == ["saw_outcome"]
    assert verdict.status == "undecided"


def test_a_reranked_top_is_not_taken_for_adverts():
    """Held in their slots, the rows that the candidate moves would show it to change nothing."""
    log, _ = world("better", 10_000)
    top = log[log.position <= 3].sample(frac=1, random_state=0)
    log.loc[top.index, "position"] = top.groupby("list").cumcount() + 1
    log["candidate"] = log.candidate.where(log.position <= 3, -100 - log.position)
    verdict = kbeval.judge("candidate", log)
    assert (fired(verdict), verdict.status) == (["unfair_ties"], "undecided")
    assert "final order" in verdict.conditions["gain_by_ties"].reason


def test_a_slot_with_an_advert_in_a_few_lists_is_not_held_in_all():
    log, _ = world("better", 10_000)
    expected = kbeval.judge("candidate", log.drop(columns="score"), attention=POWER).effect
    log["score"] = log.score.mask((log.position == 1) & (log.list % 10 == 0), -100)
    assert kbeval.judge("candidate", log, attention=POWER).effect.relative == expected.relative


def test_a_slot_with_no_live_score_is_held_unless_it_ends_the_list():
    log, _ = world("better", 10_000)

    def gain(unscored, held):
        blanked = log.assign(
            score=log.score.mask(log.position.isin(unscored)),
            candidate=log.candidate.mask(log.position.isin(held)),
        )
        return kbeval.judge("candidate", blanked, attention=POWER).effect.relative

    assert gain([1, 9, 10], []) == pytest.approx(gain([], [1]))


def test_a_fallback_ranker_on_a_few_lists_leaves_the_others_ties():
    log, _ = world("better", 20_000)
    fallen = log.list % 20 == 0
    scrambled = log.score.mask(fallen, np.random.default_rng(0).permutation(log.score))
    found, blank = (
        kbeval.judge("candidate", log.assign(score=score)).effect.relative
        for score in (scrambled, log.score.mask(fallen))
    )
    assert found == pytest.approx(blank, abs=0.002)


def test_a_boost_that_sorts_the_ties_is_not_blamed_on_the_candidate():
    log, _ = world("better", 40_000)
    key = log.score.rank() / len(log) + 0.005 * (log.candidate - log.candidate.mean())
    log["position"] = key.groupby(log.list).rank(ascending=False, method="first")
    assert fired(kbeval.judge("candidate", log)) == ["unfair_ties"]


def test_lists_of_two_are_not_said_to_be_too_few():
    log, _ = world("better", 10_000)
    verdict = kbeval.judge("candidate", log[log.position <= 2])
    assert "three rows" in verdict.conditions["gain_by_ties"].reason


def test_pages_that_restart_their_positions_are_not_merged():
    log, _ = world("better", 3_000)
    log["position"] = (log.position - 1) % 5
    by_curve = kbeval.judge("candidate", log.drop(columns="score"), attention=POWER)
    by_ties = kbeval.judge("attention", log, {"score": "score"})
    assert "through its pages" in by_curve.conditions["gain_by_curve"].reason
    assert "through its pages" in by_ties.conditions["bias_by_ties"].reason


def test_a_check_can_be_overruled():
    log, _ = world("reranked", 20_000)
    assert kbeval.judge("candidate", log, given=["ties_are_chance"]).effect


def test_a_score_made_from_the_position_has_no_near_ties():
    log, _ = world("better", 5_000)
    assert fired(kbeval.judge("candidate", log.assign(score=1 / log.position))) == ["unfair_ties"]


def test_the_gain_is_the_weighted_sum_over_every_row():
    """Against pandas, with gaps, ties, unscored rows and lists, and rows in no order."""
    log, _ = world("better", 30_000, rate=0.002)  # so rare that none compete
    random = np.random.default_rng(0)
    log = log[(random.random(len(log)) < 0.95) | (log.outcome > 0)].copy()
    log["candidate"] = log.candidate.round(1).mask(random.random(len(log)) < 0.1)
    log.loc[log.list % 7 == 0, "candidate"] = np.nan
    scored = log.dropna()
    moved = scored.sort_values(["list", "candidate", "position"], ascending=[True, False, True])
    new = pd.Series(scored.position.to_numpy(), moved.index).reindex(log.index).fillna(log.position)
    outcome = log.outcome * log.list.isin(scored.list)
    expected = (outcome * (new / log.position) ** -0.9).sum() / outcome.sum() - 1
    verdict = kbeval.judge("candidate", log.sample(frac=1, random_state=1), attention=POWER)
    displaced = verdict.conditions["gain_by_curve"].details["displaced"]
    assert displaced < 0.03
    assert verdict.effect.relative == pytest.approx(expected * (1 - displaced))


def test_only_the_order_of_scores_matters():
    log, _ = world("better", 10_000)
    ranks = log.groupby("list").candidate.rank(ascending=False, method="first")
    same = [
        log.assign(score=np.exp(3 * log.score), position=10 * log.position - 10),
        log.drop(columns="candidate").assign(candidate_position=ranks),
        pd.concat([log.assign(outcome=0), log[log.outcome > 0].assign(score=np.nan)]),
    ]
    expected = kbeval.judge("candidate", log).effect.relative
    for each in same:
        assert kbeval.judge("candidate", each).effect.relative == pytest.approx(expected, abs=0.005)


def test_several_candidates_are_judged_as_arms():
    log, _ = world("better", rate=0.15)
    log = log.assign(backwards=-log.candidate, copy=log.score)
    verdict = kbeval.judge("candidate", log, {"candidate": ["candidate", "backwards", "copy"]})
    found = {group.arm: group.scenario for group in verdict.groups}
    assert found == {"candidate": "better", "backwards": "worse", "copy": "same"}
    assert verdict.effect is None
    assert len(attention(verdict)) == 10


def test_segments_match_their_own_rows():
    log, _ = world("better", 20_000)
    log["half"] = log.list % 2
    second = kbeval.judge("candidate", log, by="half", attention=POWER).groups[1]
    alone = kbeval.judge("candidate", log[log.half == 1], attention=POWER)
    assert second.effect.relative == pytest.approx(alone.effect.relative)


def test_with_no_source_there_are_bounds_and_a_break_even_share():
    log, truth = world("no-source")
    verdict = kbeval.judge("candidate", log)
    details = verdict.conditions["gain_bounds"].details
    assert (verdict.status, verdict.effect) == ("undecided", None)
    assert details["bounds"][0] < truth.gain < details["bounds"][1]
    assert any(step.roles == ("score",) for step in verdict.next)
    rates = log.groupby("position").outcome.mean()
    even = POWER.assign(attention=rates.to_numpy() ** details["break_even"])
    assert abs(kbeval.judge("candidate", log, attention=even).effect.relative) < 0.003
    assert kbeval.judge("candidate", log.assign(candidate=-log.position)).scenario == "same"


def test_bounds_allow_for_a_poor_row_on_top_of_a_steep_list():
    appeal = np.array([0.1, 0.19, 0.1, 0.05, 0.02, 0.01])
    slot, lists = np.arange(1, 7), 30_000
    taken = np.random.default_rng(0).random((lists, 6)) < appeal * slot**-0.9
    log = pd.DataFrame({"outcome": taken.ravel(), "position": np.tile(slot, lists)})
    log = log.assign(list=log.index // 6, candidate=np.tile(appeal, lists))
    truth = np.sort(appeal)[::-1] @ slot**-0.9 / (appeal @ slot**-0.9) - 1
    low, high = kbeval.judge("candidate", log).conditions["gain_bounds"].interval
    assert low < 0.1 < truth < high


def test_repeats_wait_for_their_assumption():
    log, truth = world("repeats")
    verdict = kbeval.judge("candidate", log)
    assert verdict.status == "undecided"
    assert "moves between slots" in verdict.attention().assumes
    assert attention(verdict).attention.to_numpy() == pytest.approx(POWER.attention, abs=0.04)
    verdict = kbeval.judge("candidate", log, given=["repeats_are_chance"])
    assert verdict.scenario == "better"
    assert covers(verdict, truth.gain)


def test_sources_that_disagree_are_reported():
    flat = POWER.assign(attention=POWER.attention**0.3)
    verdict = kbeval.judge("candidate", world("better")[0], attention=flat)
    assert (fired(verdict), verdict.status) == (["sources_disagree"], "undecided")


def test_a_slice_that_is_not_shuffled_is_caught():
    log, _ = world("no-source", 20_000)
    verdict = kbeval.judge("candidate", log.assign(shuffled=log.list % 5 == 0))
    assert "slice_sorted" in fired(verdict)
    assert verdict.effect is None


def test_a_log_of_taken_lists_needs_their_share():
    log, truth = world("taken-lists", 150_000)
    assert kbeval.judge("candidate", log).possible == ("better", "same")
    share = log.list.nunique() / 150_000
    verdict = kbeval.judge("candidate", log, settings={"lists_with_outcome": share})
    assert verdict.scenario == "better"
    assert covers(verdict, truth.gain)


def test_positions_and_scores_are_not_taken_for_each_other():
    log, _ = world("better", 2_000)
    ranks = log.groupby("list").candidate.rank(ascending=False, method="first")
    with pytest.raises(kbeval.KbevalError, match="looks like a position"):
        kbeval.judge("candidate", log.assign(candidate=ranks))
    with pytest.raises(kbeval.KbevalError, match="score and not a position"):
        kbeval.judge("candidate", log.rename(columns={"candidate": "candidate_position"}))


@pytest.mark.parametrize(
    ("curve", "message"),
    [
        (POWER.head(5), "no position 6"),
        (POWER.assign(attention=0), "no attention above 0"),
        (pd.concat([POWER, POWER.assign(attention=1)]), "twice"),
        (POWER.assign(lower=2), "limits"),
        (POWER.rename(columns={"attention": "theta"}), "curve needs .* `attention`"),
        (POWER.assign(surface="phone"), "Bind the role `surface`"),
    ],
)
def test_a_faulty_curve_is_named(curve, message):
    with pytest.raises(kbeval.KbevalError, match=message):
        kbeval.judge("candidate", world("better", 2_000)[0], attention=curve)


def test_an_exported_curve_is_right_and_can_be_passed_back(tmp_path):
    from click.testing import CliRunner

    from kbeval.cli.judge import command

    log, _ = world("devices", rate=0.15)
    log.to_parquet(path := tmp_path / "log.parquet")
    words = ["candidate", str(path), "--export-attention", str(out := tmp_path / "curve.csv")]
    assert "That assumes" in CliRunner().invoke(command, words).output
    curve = pd.read_csv(out)
    assert list(curve) == ["position", "attention", "lower", "upper", "surface"]
    true = curve.position ** curve.surface.map({"phone": -1.3, "desktop": -0.5})
    assert ((curve.lower <= true) & (true <= curve.upper)).mean() >= 0.9
    first = kbeval.judge("candidate", log).effect
    again = kbeval.judge("candidate", log.drop(columns="score"), attention=out).effect
    assert again.relative == pytest.approx(first.relative)
    assert again.interval[1] > first.interval[1]


def test_the_curve_on_yandex_is_the_poisson_regressions(shared_data):
    columns = {"list": "serp_id", "query": "query_id", "item": "doc_id", "outcome": "click"}
    curve = attention(kbeval.judge("ranking", shared_data / "yandex", columns))
    del columns["list"]
    assert curve.equals(attention(kbeval.judge("attention", shared_data / "yandex", columns)))
    expected = [1, 0.71, 0.57, 0.46, 0.36, 0.32, 0.29, 0.24, 0.24, 0.23]
    assert curve.attention.to_numpy() == pytest.approx(expected, abs=0.01)


def test_the_curve_alone_has_its_true_power():
    verdict = kbeval.judge("attention", world("better")[0], {"score": "score"})
    assert verdict.scenario == "falls"
    assert verdict.effect.interval[0] < 0.9 < verdict.effect.interval[1]


def test_ranking_says_what_the_order_is_worth():
    log, truth = world("better")
    assert kbeval.judge("ranking", log).effect is None  # no column binds `score` by its name
    verdict = kbeval.judge("ranking", log, {"score": "score", "product": "candidate"})
    assert verdict.scenario == "good"
    assert covers(verdict, truth.worth)
    headroom = verdict.conditions["worth_by_ties"].details["headroom"]
    assert headroom["relative_interval"][0] < truth.gain < headroom["relative_interval"][1]


def scored(skill, lists, seed=0):
    """Lists of five, sorted by `skill` times appeal and noise."""
    random = np.random.default_rng(seed)
    appeal, noise = random.normal(size=(2, lists, 5))
    score = skill * appeal + noise
    appeal, score = (np.take_along_axis(a, np.argsort(-score), 1) for a in (appeal, score))
    taken = random.random(appeal.shape) < 0.4 * np.exp(0.3 * appeal) / np.arange(1, 6)
    place = {"list": np.repeat(np.arange(lists), 5), "position": np.tile(np.arange(1, 6), lists)}
    return pd.DataFrame({**place, "outcome": taken.ravel(), "score": score.ravel()})


@pytest.mark.parametrize(
    ("skill", "lists", "truth"), [(-1, 30_000, "bad"), (0, 300_000, "irrelevant")]
)
def test_a_score_shows_bad_and_irrelevant_with_nothing_given(skill, lists, truth):
    verdict = kbeval.judge("ranking", scored(skill, lists), {"score": "score"})
    assert verdict.scenario == truth
    # The expected normal order statistics of five, times the correlation of score and appeal.
    appeal = 0.3 * skill / np.hypot(skill, 1) * np.array([1.163, 0.495, 0, -0.495, -1.163])
    low, high = verdict.conditions["worth_by_ties"].interval
    assert low < np.polyfit(-np.log(np.arange(1, 6)), appeal, 1)[0] < high


def test_the_segment_where_the_order_does_worst_is_named():
    log = pd.concat([scored(1, 24_000), scored(-1, 6_000, 1).eval("list = list + 24000")])
    log["country"] = np.where(log.list < 24_000, "c" + (log.list % 4).astype(str), "lost")
    verdict = kbeval.judge("ranking", log, {"score": "score", "customer": "country"})
    (worst,) = verdict.conditions["worth_by_ties"].details["worst_segments"]
    assert worst["segment"] == "`country` is lost"
    assert worst["worth"] < 0 < worst["elsewhere"]


@pytest.mark.parametrize("logged", [False, True])
def test_an_unlogged_reranker_refutes_a_complete_log(logged):
    log = scored(1, 3_000)
    log["boost"] = np.random.default_rng(1).normal(size=len(log))
    log["first"] = log.score - log.boost
    columns = {"score": "first", "product": ["first", "boost"][: 1 + logged]}
    verdict = kbeval.judge("ranking", log, columns, given=["complete_log"])
    assert ("score_overruled" in fired(verdict)) == (verdict.status == "contradicted") != logged
    if not logged:
        steps = kbeval.judge("ranking", log, columns).next
        assert not any("complete_log" in step.advice for step in steps)


def test_a_pattern_still_takes_a_column_called_score():
    verdict = kbeval.judge("ranking", scored(1, 3_000), {"product": "*"})
    assert verdict.conditions["appeal_order"].measured


def test_init_drafts_the_score_and_the_candidates(tmp_path):
    log, _ = world("better", 3_000)
    log = log.rename(columns={"score": "ltr", "candidate": "new_score"}).assign(
        new_price=np.random.default_rng(0).random(len(log))
    )
    roles = lambda draft: {guess.role: guess.columns for guess in draft.guesses}  # noqa: E731
    draft = kbeval.draft(log)
    assert draft.rule_base == "candidate"
    assert (roles(draft)["score"], roles(draft)["candidate"]) == (("ltr",), ("new_score",))
    (tmp_path / "next.kb").write_text(draft.text)
    assert kbeval.judge(tmp_path / "next.kb", log).effect.condition == "gain_by_ties"
    alone = kbeval.draft(log.drop(columns="new_score"))
    assert (alone.rule_base, roles(alone)["score"]) == ("ranking", ("ltr",))
    assert "ltr" in roles(alone)["product"]
