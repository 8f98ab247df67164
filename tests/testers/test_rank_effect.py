"""The case study, through the `yang2005` rule base."""

import numpy as np
import pyarrow as pa
import pytest

import kbeval
from kbeval.simulate.ranking import simulate
from kbeval.simulate.ranking_worlds import WORLDS

COLUMNS = {"customer": "customer_*", "product": "product_*"}


def judge(log):
    return kbeval.judge(kbeval.load("yang2005"), log, columns=COLUMNS).to_dict()


def shop(world, lists):
    return simulate(WORLDS[world], lists, seed=0)[0]


def test_table_3_has_one_distinguishing_set_for_each_scenario():
    scenarios = kbeval.solve(kbeval.load("yang2005")).to_dict()["scenarios"]
    assert {name: found["sets"] for name, found in scenarios.items()} == {
        "good": [{"rank": "positive"}],
        "bad": [{"rank": "negative"}],
        "irrelevant": [{"rank": "none"}],
    }


@pytest.mark.parametrize(
    ("world", "lists", "scenario"),
    [
        ("random", 2_000, "good"),
        ("good-exact-no-bias", 2_000, "good"),
        ("reversed-no-bias", 2_000, "bad"),
        ("random-no-bias", 24_000, "irrelevant"),
    ],
)
def test_takes_any_gradient_for_the_rankers_doing_and_says_so(world, lists, scenario):
    verdict = judge(shop(world, lists))
    assert verdict["scenario"] == scenario
    assert "position bias" in verdict["caveats"][0]


def test_reports_the_trees_without_a_list_id():
    verdict = judge(shop("random", 5_000).drop_columns(["list", "user"]))
    rank = verdict["conditions"]["rank"]
    assert (verdict["scenario"], rank["unit"]) == ("good", "row")
    assert rank["details"]["first_split"]["column"] == "position"
    assert rank["details"]["lift_gain"]["interval"][0] > 0
    assert rank["details"]["regression_within_leaves"]["interval"][0] > 0
    model_2 = verdict["conditions"]["product_relevant"]["details"]["lift"]
    assert rank["details"]["lift_without"] == model_2


def test_numbering_of_positions_and_order_of_rows_change_nothing():
    log = shop("good", 1_000)
    position = log["position"].to_numpy()
    renumbered = pa.array(position - 1 + position // 5)
    other = log.drop_columns("position").append_column("position", renumbered)
    other = other.take(np.random.default_rng(0).permutation(len(log)))
    for one, two in zip(*(judge(t)["conditions"].values() for t in (log, other)), strict=True):
        assert one["interval"] == two["interval"]
        assert one["details"]["lift"] == two["details"]["lift"]


def test_real_searches_in_random_order_fool_it(shared_data):
    columns = {"outcome": "click_bool", "customer": "srch_*", "product": "prop_*, price_usd"}
    verdict = kbeval.judge(
        kbeval.load("yang2005"),
        shared_data / "expedia" / "searches.csv",
        columns={**columns, "list": "search_key"},
        where="random_bool = 1",
    )
    assert verdict.scenario == "good"
