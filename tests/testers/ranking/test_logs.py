"""`ranking` on real logs, and on the same log written in other ways."""

import json
import uuid

import numpy as np
import pytest

import kbeval
from kbeval.simulate.ranking import simulate
from kbeval.simulate.ranking_worlds import WORLDS

COLUMNS = WORLDS["good"].columns
HOTEL = "prop_starrating, prop_review_score, prop_brand_bool, prop_lo*, price_usd, promotion_flag"


@pytest.fixture(scope="module")
def shop():
    return simulate(WORLDS["good"], 2_000, 3)[0].to_pandas()


def evidence(frame, columns=COLUMNS, **options):
    return kbeval.judge("ranking", frame, columns, **options).to_dict()["conditions"]


@pytest.mark.parametrize(
    "rewrite",
    [
        lambda log: log.sample(frac=1, random_state=0),
        lambda log: log.sort_values("outcome"),
        lambda log: log.assign(position=log.position - 1),
        lambda log: log.assign(position=log.position + log.position // 4),
        lambda log: log.assign(outcome=log.outcome * 250.0),
        lambda log: log.iloc[np.tile(np.arange(len(log)), 2)],
    ],
    ids=["shuffled", "sorted", "from 0", "gaps", "another unit", "appended to itself"],
)
def test_the_same_log_gives_the_same_evidence(shop, rewrite):
    assert evidence(rewrite(shop)) == evidence(shop)


def test_useless_attributes_are_noted(shop):
    ids = [str(uuid.UUID(int=row * 2**70)) for row in range(len(shop))]
    found = evidence(shop.assign(product_same=1, product_uuid=ids))["appeal_order"]
    assert found["estimate"] == evidence(shop)["appeal_order"]["estimate"]
    assert "product_same" in " ".join(found["notes"])
    assert "product_uuid" in " ".join(found["notes"])


@pytest.mark.parametrize("outcome", [0, 1])
def test_a_log_of_one_outcome_cannot_be_measured(shop, outcome):
    found = evidence(shop[shop.outcome == outcome])
    assert "shown but not taken" in found["rank_gradient"]["reason"]
    assert all(len(condition["values"]) == 3 for condition in list(found.values())[:3])


def test_a_purchase_exactly_at_the_top_is_position_bias_and_no_more(shop):
    verdict = kbeval.judge("ranking", shop.assign(outcome=shop.position == 1), COLUMNS)
    gradient = verdict.conditions["rank_gradient"]
    assert gradient.values == ("positive",)
    assert 0.1 < gradient.interval[1] - gradient.interval[0] < 20
    assert len(verdict.conditions["appeal_order"].values) == 3
    json.dumps(verdict.to_dict(), allow_nan=False)


def test_a_few_users_are_too_few_however_many_lists_they_saw(shop):
    assert "5 users" in evidence(shop.assign(user=shop.user % 5))["appeal_order"]["reason"]


def test_a_past_rate_that_keeps_changing_needs_the_item():
    log = simulate(WORLDS["past-rate-no-item"], 2_000, 0)[0].to_pandas()
    log["product_past_rate"] *= np.random.default_rng(0).lognormal(0, 0.05, len(log))
    assert "bind `item`" in " ".join(evidence(log)["appeal_order"]["notes"])


def test_without_a_list_id_equal_lists_still_give_a_gradient(shop):
    found = evidence(shop.drop(columns=["list", "user"]))
    assert found["rank_gradient"]["values"] == ["positive"]


@pytest.mark.parametrize("outcome", ["click_bool", "booking_bool"])
@pytest.mark.parametrize("seed", range(3))
def test_expedias_ranked_searches_are_good(shared_data, outcome, seed):
    columns = {"list": "search_key", "outcome": outcome, "product": HOTEL}
    log = shared_data / "expedia/searches.csv"
    assert (
        kbeval.judge("ranking", log, columns, where="random_bool = 0", seed=seed).scenario == "good"
    )


def test_expedias_random_searches_are_not_called_good(shared_data):
    columns = {"list": "search_key", "outcome": "click_bool", "product": HOTEL}
    verdict = kbeval.judge(
        "ranking", shared_data / "expedia/searches.csv", columns, where="random_bool = 1"
    )
    assert verdict.conditions["rank_gradient"].values == ("positive",)
    assert verdict.status == "undecided"


@pytest.mark.parametrize("policy", ["bts", "random"])
def test_open_bandit_is_too_small_to_judge(shared_data, policy):
    folder = shared_data / "open_bandit"
    columns = {"outcome": "click", "item": "item_id", "product": "item_feature_*"}
    join = {"item_id": folder / "bts_men_items.csv"}
    verdict = kbeval.judge("ranking", folder / f"{policy}_men.csv.gz", columns, join=join)
    assert verdict.possible == ("good", "bad", "irrelevant")
    assert "without a list id" in verdict.conditions["appeal_order"].reason
    assert "few to judge" in verdict.conditions["rank_gradient"].notes[0]
    assert ("list",) in [step.roles for step in verdict.next]
