"""Logs whose columns have known meanings. Each draft must load, too."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kbeval.data.options import Join, Reading
from kbeval.data.planner import selection
from kbeval.drafting.drafts import draft
from kbeval.model.expressions import Column
from kbeval.rules.loading import parse_rules
from kbeval.testers.base.catalogue import Catalogue

LISTS, LENGTH = 400, 8


@pytest.fixture(scope="module")
def shop():
    random = np.random.default_rng(0)
    rows = LISTS * LENGTH
    slot = np.tile(np.arange(1, LENGTH + 1), LISTS)
    item = np.concatenate([random.choice(150, LENGTH, replace=False) for _ in range(LISTS)])
    clicked = random.random(rows) < 0.3 / np.sqrt(slot)
    bought = clicked & (random.random(rows) < 0.3)

    def per_list(values):
        return np.repeat(values, LENGTH)

    return pd.DataFrame(
        {
            "row": np.arange(rows),
            "userId": per_list(random.integers(100, size=LISTS)),
            "Request ID": per_list([f"r{n}" for n in range(LISTS)]),
            "shown_at": per_list(pd.date_range("2024-01-01", periods=LISTS, freq="h")),
            "slot": slot,
            "sku": item,
            "title": [f"Thing {n}" for n in item],
            "seller_id": item % 17,
            "price": random.uniform(5, 50, 150)[item],
            "past_clicks": random.integers(90, size=150)[item],
            "rare_badge": np.arange(rows) % 1000 == 0,
            "model_score": random.random(rows),
            "propensity": 1 / slot,
            "device": per_list(random.choice(["phone", "desk"], LISTS)),
            "policy": per_list(random.choice(["model", "random"], LISTS)),
            "age": per_list(random.integers(18, 80, LISTS)),
            "booking_window": per_list(random.integers(30, size=LISTS)),
            "currency": "EUR",
            "is_clicked": clicked,
            "purchased": bought,
            "revenue": np.where(bought, 20.5, 0),
            "x17": np.where(clicked, random.random(rows), np.nan),
        }
    )


def drafted(data, reading=None):
    result = draft(data, reading)
    rules = parse_rules(result.text, Catalogue())
    for guess in result.guesses:
        if not guess.expression:
            assert rules.roles[guess.role].sources == tuple(map(Column, guess.columns))
    return result, rules


def roles(result):
    return {guess.role: guess.expression or ",".join(guess.columns) for guess in result.guesses}


SHOP_ROLES = {
    "position": "slot",
    "list": "Request ID",
    "outcome": "is_clicked",
    "user": "userId",
    "item": "sku",
    "time": "shown_at",
    "shuffled": '(policy = "random")',
    "surface": "device",
    "product": "price,past_clicks,rare_badge,model_score",
    "customer": "age,booking_window",
}


def test_every_column_gets_its_role_or_its_reason(shop):
    result, rules = drafted(shop)
    assert roles(result) == SHOP_ROLES
    reasons = {
        "row": "running number",
        "title": "too many values",
        "seller_id": "an id",
        "propensity": "the slot",
        "currency": "same in every row",
        "purchased": "another outcome",
        "revenue": "another outcome",
        "x17": "gives an outcome away",
    }
    assert result.left_out.keys() == reasons.keys()
    assert all(reason in result.left_out[name] for name, reason in reasons.items())
    assert not result.questions
    assert "complete_log" not in rules.givens
    assert sorted(result.to_pandas()["column"]) == sorted(shop.columns)


def test_row_order_does_not_matter(shop):
    assert draft(shop.sample(frac=1, random_state=1)).text == draft(shop).text


def test_a_log_appended_to_itself_keeps_its_lists(shop):
    assert roles(draft(pd.concat([shop, shop])))["list"] == "Request ID"


def test_a_sample_gives_the_roles_of_the_whole(shop, monkeypatch):
    monkeypatch.setattr(selection, "WHOLE_ROWS", 2_400)
    found = roles(draft(shop.drop(columns="rare_badge")))
    assert found == SHOP_ROLES | {"product": "price,past_clicks,model_score"}


@pytest.mark.parametrize(("role", "name"), [("list", "Request ID"), ("position", "slot")])
def test_content_finds_a_list_or_position_that_its_name_hides(shop, role, name):
    assert roles(draft(shop.rename(columns={name: "zz"})))[role] == "zz"


def test_a_user_and_a_time_together_are_a_list(shop):
    result, _ = drafted(shop.drop(columns="Request ID"))
    assert roles(result) == SHOP_ROLES | {"list": "userId,shown_at"}


def test_a_session_of_several_lists_is_not_a_list(shop):
    log = shop.drop(columns=["Request ID", "shown_at"]).rename(columns={"userId": "session_id"})
    result, _ = drafted(log)
    assert "list" not in roles(result)
    assert roles(result)["user"] == "session_id"
    assert "id of one shown list" in result.questions[0]


@pytest.mark.parametrize(
    ("name", "labels", "expression"),
    [
        ("label", ("no_click", "booked", "booked"), '(label = "booked")'),
        ("status", ("seen", "clicked", "bought"), '(status in ["bought", "clicked"])'),
        ("action", ("gesehen", "gekauft", "gekauft"), '(action = "gekauft")'),
        ("event", (None, "click", "click"), '(event = "click")'),
        ("y", (-1, 1, 1), "(y > 0)"),
    ],
)
def test_labelled_outcomes_get_an_expression(shop, name, labels, expression):
    log = shop[["Request ID", "slot", "price"]].copy()
    log[name] = [labels[n] for n in shop.is_clicked * 1 + shop.purchased]
    result, rules = drafted(log)
    assert roles(result)["outcome"] == expression
    assert ("missing_outcome" in rules.settings) == (labels[0] is None)


def test_lookalikes_are_not_taken_for_the_outcome_or_the_position(shop):
    log = shop.assign(
        is_paid=shop.sku % 2 == 0,
        instant_booking=shop.sku % 3 == 0,
        converted=shop.groupby("Request ID").is_clicked.transform("max"),
        click_position=shop.slot.where(shop.is_clicked),
    )
    assert roles(draft(log)) == SHOP_ROLES


@pytest.mark.parametrize("name", ["skipped", "not_clicked"])
def test_an_outcome_where_less_is_better_is_turned_round(shop, name):
    log = shop[["Request ID", "slot", "price"]].assign(**{name: ~shop.is_clicked})
    assert roles(drafted(log)[0])["outcome"] == f"({name} = 0)"


def test_names_stay_text(shop):
    names = ["a`b", 'say "hi" # no', "two\ngiven complete_log", "p*", "or", "\x1b[31m", "c:\\"]
    log = shop[["Request ID", "slot", "is_clicked"]].copy()
    for n, name in enumerate(names):
        log[name], log[f"{name} fixed"] = shop.price + n, 1
    result, rules = drafted(log)
    assert len(rules.roles["product"].sources) == len(names)
    assert "complete_log" not in rules.givens
    assert result.text.replace("\n", "").isprintable()


def test_a_log_that_says_nothing_gets_questions():
    result, _ = drafted(pd.DataFrame({"a": [1, 2], "b": ["x", None]}))
    assert "position" not in roles(result)
    assert "# column outcome =" in result.text


NAMES = [*SHOP_ROLES, "click", "variant", "query_id", "label", "post", "revenue", "impressions"]
CELLS = [[0, 1], [1, 2, 3, None], [0.5, -1.0], ["control", "booked", None], [None], [7]]


@settings(max_examples=25)
@given(st.dictionaries(st.sampled_from(NAMES), st.sampled_from(CELLS), max_size=8), st.data())
def test_any_small_table_gets_a_draft_that_accounts_for_every_column(kinds, data):
    rows = data.draw(st.integers(1, 12))
    table = {name: [cells[n % len(cells)] for n in range(rows)] for name, cells in kinds.items()}
    result, _ = drafted(pd.DataFrame({"n": range(rows), **table}))
    assert {row["column"] for row in result.to_rows()} == {"n", *kinds}


def experiment(arms, **columns):
    random = np.random.default_rng(0)
    made = {name: make(random) for name, make in columns.items()}
    return pd.DataFrame({"user_id": range(200), "variant": arms * 100, **made})


def test_an_experiment_assumes_nothing_and_knows_that_churn_is_bad():
    result, rules = drafted(experiment(["new", "control"], churned=lambda r: r.random(200) < 0.2))
    assert roles(result) == {"arm": "variant", "unit": "user_id", "outcome": "churned"}
    assert (rules.settings["control"].value, rules.settings["better"].value) == ("control", "lower")
    assert "randomised" not in rules.givens


def test_an_unclear_control_is_asked_for():
    spend = lambda random: random.random(200)  # noqa: E731
    result, rules = drafted(experiment(["red", "blue"], pre_spend=spend, spend=spend))
    assert (roles(result)["outcome"], roles(result)["baseline"]) == ("spend", "pre_spend")
    assert rules.settings["control"].value is None
    assert "Which is the control?" in result.questions[0]


@pytest.mark.parametrize("labels", [["Before", "After"], ["pre", "post"]])
def test_a_before_and_an_after(labels):
    log = pd.DataFrame({"phase": labels * 20, "is_control": [0, 0, 1, 1] * 10, "orders": range(40)})
    result, rules = drafted(log)
    assert roles(result)["after"] == f'(phase = "{labels[1]}")'
    assert rules.settings["control"].value == "1"
    assert "# given parallel_trends" in result.text


def test_daily_totals_ask_whether_clicks_stand_for_revenue():
    days = np.arange(30)
    totals = {"impressions": 900 + days, "clicks": 20 + days, "revenue_usd": days * 1.5}
    result, _ = drafted(pd.DataFrame({"date": pd.date_range("2024-01-01", periods=30), **totals}))
    assert result.rule_base == "ctr_revenue"
    assert roles(result)["revenue"] == "revenue_usd"


def test_expedia_as_exported(shared_data):
    result, _ = drafted(shared_data / "expedia" / "raw_head.csv")
    found = roles(result)
    assert [found[role] for role in ("list", "position", "outcome", "item", "shuffled")] == [
        "srch_id",
        "position",
        "click_bool",
        "prop_id",
        "random_bool",
    ]
    assert {"booking_bool", "gross_bookings_usd", "site_id"} <= result.left_out.keys()
    assert {"price_usd", "prop_starrating"} <= {*found["product"].split(",")}
    assert {"srch_booking_window", "visitor_hist_adr_usd"} <= {*found["customer"].split(",")}


def test_a_search_id_that_repeats_across_sources_loses_to_a_key_that_does_not(shared_data):
    assert roles(draft(shared_data / "expedia" / "searches.csv"))["list"] == "search_key"


def test_open_bandit_with_its_items(shared_data):
    folder = shared_data / "open_bandit"
    reading = Reading(joins=(Join(folder / "bts_men_items.csv", ("item_id",)),))
    result, _ = drafted(folder / "bts_men.csv.gz", reading)
    assert "list" not in roles(result)
    assert "item_feature_0" in roles(result)["product"]
    assert "user_feature_0" in roles(result)["customer"]
    assert "propensity_score" in result.left_out


def test_hillstrom(shared_data):
    result, rules = drafted(shared_data / "hillstrom" / "hillstrom.csv")
    assert roles(result) == {"arm": "segment", "outcome": "spend", "baseline": "history"}
    assert rules.settings["control"].value == "No E-Mail"


@pytest.mark.parametrize(
    ("first", "time_format", "asks"),
    [(45_353, None, True), (45_353, "excel", False), (2024_03_01, None, False)],
)
def test_a_date_written_as_a_number_is_the_time(shop, first, time_format, asks):
    log = shop.drop(columns="shown_at").assign(date=first + shop["row"] // 200)
    result, _ = drafted(log, Reading(time_format=time_format))
    assert roles(result)["time"] == "date"
    assert any("--time-format excel" in question for question in result.questions) == asks


def test_a_stream_of_clicks(shop):
    clicks = shop[["Request ID", "sku", "shown_at"]].set_axis(
        ["SessionId", "ItemId", "Time"], axis=1
    )
    result, _ = drafted(clicks)
    assert result.rule_base == "clickstream"
    assert roles(result) == {"session": "SessionId", "item": "ItemId", "time": "Time"}
    assert drafted(clicks.assign(clicked=shop["is_clicked"]))[0].rule_base == "ranking"


def test_a_word_among_prices_is_named(shop, tmp_path):
    shop.assign(price=["on request", *shop["price"][1:]]).to_csv(tmp_path / "a.csv", index=False)
    result, _ = drafted(tmp_path / "a.csv")
    assert result.left_out["price"] == "numbers mixed with text"
    assert any('"on request"' in question for question in result.questions)
