"""A quick slice of benchmarks/ordinary_rankers.py, and the checks that its worlds set off."""

import numpy as np
import pytest

import kbeval
from benchmarks.cases import outcome
from benchmarks.ordinary_rankers import WORLDS, badge, bestsellers, load_more, shuffled_top


def judged(case, data=None, given=(), **options):
    options = {**case.options, **options, "given": [*case.options["given"], *given]}
    return kbeval.judge(data=case.data if data is None else data, **options)


def fired(verdict):
    return [name for name, found in verdict.conditions.items() if found.values == (True,)]


@pytest.mark.parametrize("name", WORLDS)
def test_each_world_is_decided_if_it_can_be_and_never_wrongly(name):
    case = WORLDS[name](0)
    refutes = name.startswith("time-on-screen")
    allowed = ["right"] if case.decidable else ["right", "undecided"]
    assert outcome(case) in (["refuted"] if refutes else allowed)


@pytest.mark.parametrize(
    ("name", "check", "assumption", "overruled"),
    [
        ("bestsellers-untimed", "needs_hindsight", "no_hindsight", "good"),
        ("pinned-ads", "left_out_harms", "left_out_harmless", "good"),
        ("reranked", "may_be_reranked", "rest_is_chance", "bad"),
        ("exploration-stop", "slice_differs", "slice_alike", "good"),
    ],
)
def test_a_check_withholds_a_verdict_until_it_is_overruled(name, check, assumption, overruled):
    case = WORLDS[name](0)
    verdict, assumed = judged(case), judged(case, given=[assumption])
    assert check in fired(verdict)
    assert case.truth in verdict.possible
    assert case.truth not in assumed.possible
    assert assumed.scenario == overruled


def test_an_assumption_that_the_log_speaks_against_is_not_advised():
    steps = judged(WORLDS["exploration-stop"](0)).next
    assert not any("slice_alike" in step.advice for step in steps)
    assert "shuffling the items that the ranker chose" in steps[0].advice


def test_advice_to_assume_a_complete_log_warns_of_rerankers():
    case = WORLDS["reranked"](0)
    steps = kbeval.judge(data=case.data, **{**case.options, "given": []}).next
    assert any("`complete_log`" in step.advice and "re-ranker" in step.advice for step in steps)


def test_items_that_go_stale_get_a_negative_slope():
    assert judged(WORLDS["bestsellers-stale"](0)).conditions["appeal_order"].estimate < 0


def test_lists_that_lack_a_time_are_kept():
    case = bestsellers(0, variety=0.8)
    verdict = judged(case, case.data.assign(time=case.data.time.mask(case.data.list % 10 == 0)))
    assert verdict.scenario == "good"
    assert verdict.conditions["appeal_order"].units == case.data.list.nunique()


def test_one_time_for_all_lists_is_no_time():
    case = bestsellers(0)
    assert "needs_hindsight" in fired(judged(case, case.data.assign(time=case.data.time[0])))


def test_attributes_that_show_a_good_order_need_no_time():
    case = badge(0, pull=2)
    items = (case.data.stars * 50).round().astype(int)
    verdict = judged(case, case.data.assign(item=items))
    assert (verdict.scenario, fired(verdict)) == ("good", [])


def test_a_response_refutes_the_assumption_until_it_is_cleared():
    case = WORLDS["time-on-screen"](0)
    assert 'set known_before = "signal"' in judged(case).conditions["records_response"].summary
    assert not fired(judged(case, settings={"known_before": "signal"}))
    assert judged(case, given=["known_beforehand=false"]).status == "undecided"


def test_lists_cut_short_can_be_declared_whole():
    case = badge(0, pull=2)
    log = case.data[case.data.groupby("list").outcome.cumsum() <= case.data.outcome]
    verdict = judged(case, log)
    assert "lists_cut_short" in fired(verdict)
    assert not verdict.conditions["rank_gradient"].measured
    assert judged(case, log, given=["whole_lists"]).conditions["rank_gradient"].measured


def test_lists_of_two_can_be_cut_short_too():
    case = badge(0, pull=2)
    log = case.data[case.data.groupby("list").outcome.cumsum() <= case.data.outcome]
    assert "lists_cut_short" in fired(judged(case, log[log.position <= 2]))


def test_a_slice_of_other_items_is_seen_without_a_list_id():
    case = WORLDS["exploration-trust"](0)
    assert fired(judged(case, case.data.drop(columns="list"))) == ["slice_differs"]


def test_pages_are_compared_within_themselves():
    found = judged(load_more(0)).conditions["rank_gradient"]
    assert found.values == ("positive",)
    assert "within their page" in " ".join(found.notes)


@pytest.mark.parametrize("top", [3, 6])
def test_attention_is_given_only_where_the_slice_was_shuffled(top):
    curve = judged(shuffled_top(0, top)).conditions["beats_shuffle"].details["position_bias"]
    slots = np.arange(1, top + 1)
    assert [point["position"] for point in curve] == list(slots)
    assert [point["attention"] for point in curve] == pytest.approx(slots**-0.6, rel=0.25)


def test_more_lists_of_the_same_items_are_not_advised(shared_data):
    columns = {"list": "serp_id", "outcome": "click", "item": "doc_id", "customer": "query_id"}
    log = shared_data / "yandex/results.parquet"
    verdict = kbeval.judge("ranking", log, columns, given=["no_hindsight"])
    assert verdict.status == "undecided"
    assert "data" not in [step.kind for step in verdict.next]
