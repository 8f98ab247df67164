"""`init` and then `judge`, with no edit, give what the flat log gives."""

import json
import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import json as arrow_json

import kbeval
from kbeval.model.errors import KbevalError

EXAMPLE = Path(__file__).parents[2] / "examples" / "raw-exports" / "make_exports.py"
make = SimpleNamespace(**runpy.run_path(str(EXAMPLE)))
FLAT = make.searches(lists=400, seed=1)
WINDOW = pd.Timedelta(minutes=30)


@pytest.fixture
def drafted(tmp_path):
    def judge(data, given=(), **options):
        draft = kbeval.draft(data, **options)
        (tmp_path / "draft.kb").write_text(draft.text)
        return draft, kbeval.judge(tmp_path / "draft.kb", data, given=given, **options)

    return judge


def gradient(flat, **columns):
    columns = {"outcome": "clicked", "position": "slot", "list": "request_id"} | columns
    return kbeval.judge("ranking", flat, columns).conditions["rank_gradient"].estimate


def assert_same(verdict, flat, **columns):
    assert verdict.log.rows_used == len(flat)
    found = verdict.conditions["rank_gradient"].estimate
    assert found == pytest.approx(gradient(flat, **columns), abs=1e-9)


def closed(end):
    return FLAT[FLAT["served_at"] + WINDOW <= end]


def test_requests_with_events(drafted, tmp_path):
    make.requests_and_events(FLAT, tmp_path)
    events = pd.read_csv(tmp_path / "events.csv", parse_dates=["ts"])
    renamed = events.rename(columns={"request_id": "ref", "sku": "target", "action": "what"})
    renamed.loc[::7, "what"] = renamed["what"].str.title()
    requests = arrow_json.read_json(tmp_path / "requests.jsonl")
    _, verdict = drafted(requests, tables={"user actions": renamed})
    assert_same(verdict, closed(events["ts"].max()))


def test_one_stream_whose_clicks_name_no_list(drafted, tmp_path):
    make.one_stream(FLAT, tmp_path)
    end = max(make.clicks(FLAT)["ts"].max(), FLAT["served_at"].max())
    assert_same(drafted(tmp_path / "stream.jsonl")[1], closed(end))


def test_packed_lists_with_the_clicks_beside_them(drafted, tmp_path):
    make.packed_lists(FLAT, tmp_path)
    draft, verdict = drafted(tmp_path / "packed.csv")
    assert "unnest shown, stars\n" in draft.text
    assert_same(verdict, FLAT)


def test_pairs_in_a_file_with_no_header(drafted, tmp_path):
    lines = (
        f"{number}\tH1 H2 H3\t" + " ".join(f"{row['sku']}:{row['clicked']}" for row in rows)
        for number, rows in enumerate(make.each_list(FLAT))
    )
    (tmp_path / "log.tsv").write_text("\n".join(lines) + "\n")
    assert_same(drafted(tmp_path / "log.tsv")[1], FLAT)


@pytest.mark.parametrize("as_text", [False, True])
def test_elements_that_hold_their_own_outcome_and_position(drafted, as_text):
    lists = [
        [{"doc_id": r["sku"], "rank": 2 * r["slot"] - 1, "was_clicked": r["clicked"]} for r in rows]
        for rows in make.each_list(FLAT)
    ]
    held = [json.dumps({"docs": docs}) if as_text else {"docs": docs} for docs in lists]
    _, verdict = drafted(pa.table({"qid": range(len(lists)), "response": held}))
    assert_same(verdict, FLAT.assign(slot=2 * FLAT["slot"] - 1))


@pytest.mark.parametrize("idle", ["impression", "rendered"])
def test_a_row_for_each_impression_and_another_for_each_click(drafted, idle):
    shown = FLAT.drop(columns=["clicked", "served_at"]).assign(event=idle)
    clicks = shown[FLAT["clicked"] == 1].assign(event="click", stars=None)
    assert_same(drafted(pd.concat([shown, clicks]))[1], FLAT)


def test_a_click_that_takes_the_place_of_its_impression_is_no_event(drafted):
    log = FLAT.assign(
        event=np.where(FLAT["clicked"], "click", "view"),
        visitor_id=FLAT.index // 8 % 30,
    )
    draft, verdict = drafted(log.drop(columns="clicked"))
    assert "rows where" not in draft.text
    assert_same(verdict, FLAT)


def test_tags_in_a_flat_log_are_not_unnested():
    assert "unnest" not in kbeval.draft(FLAT.assign(shown_with="1|2|3")).text


def test_a_list_in_an_experiment_does_not_make_it_a_ranking():
    users = FLAT.groupby("request_id").agg(basket=("sku", "|".join), last_sku=("sku", "last"))
    users = users.assign(variant=["control", "new"] * 200, revenue=np.arange(400) % 7)
    assert kbeval.draft(users).rule_base == "experiment"


def test_clocks_that_disagree_are_left_out_of_it(drafted):
    clicks = make.clicks(FLAT)[["request_id", "sku", "ts"]]
    clicks["ts"] -= pd.Timedelta(hours=5)
    draft, verdict = drafted(FLAT.drop(columns="clicked"), tables={"clicks": clicks})
    assert "clocks disagree" in " ".join(draft.text.replace("#", "").split())
    assert_same(verdict, FLAT)


def test_events_that_mostly_match_nothing_are_asked_about(drafted):
    clicks = make.clicks(FLAT)[["request_id", "sku"]]
    with pytest.raises(KbevalError, match="is that the key"):
        drafted(FLAT[:800].drop(columns="clicked"), tables={"clicks": clicks})


def test_a_table_that_shares_no_key_is_asked_about(drafted):
    with pytest.raises(KbevalError, match="TO DO"):
        drafted(FLAT, tables={"orders": pd.DataFrame({"order_id": ["x", "y", "z"]})})


def test_clicks_that_name_only_their_impression(drafted):
    shown = FLAT.assign(impression_id=[f"i{number}" for number in FLAT.index])
    clicks = shown.loc[shown.pop("clicked") == 1, ["impression_id"]]
    assert_same(drafted(pd.concat([shown, shown[:40]]), tables={"clicks": clicks})[1], FLAT)


def test_an_item_shown_twice_is_told_apart_by_its_slot(drafted):
    flat = FLAT.assign(sku=FLAT["sku"].mask(FLAT["slot"].isin([1, 8]), "P999"))
    clicks = flat.loc[flat["clicked"] == 1, ["request_id", "sku", "slot"]]
    assert_same(drafted(flat.drop(columns="clicked"), tables={"clicks": clicks})[1], flat)


@pytest.mark.parametrize("top", [0, 1])
def test_a_list_with_the_place_that_was_clicked(drafted, top):
    flat = FLAT.assign(
        clicked=FLAT["clicked"] * (FLAT.groupby("request_id")["clicked"].cumsum() == 1)
    )
    log = flat.groupby("request_id")["sku"].agg(list).astype(str).to_frame("results")
    log["click_position"] = flat[flat["clicked"] == 1].set_index("request_id")["slot"] - 1 + top
    assert_same(drafted(log)[1], flat)


def test_several_lists_of_one_moment_and_a_date_beside_the_time(drafted, tmp_path):
    number = FLAT.index // 8
    firsts = FLAT.iloc[number // 2 * 16].reset_index()
    flat = FLAT.assign(visitor_id=firsts["visitor_id"], served_at=firsts["served_at"])
    flat["sku"] += np.where(number % 2, "a", "b")

    def event(name, time, rows):
        items = [{"item_id": r["sku"], "item_list_name": r["sku"][-1]} for r in rows]
        day, user = int(f"{time:%Y%m%d}"), rows[0]["visitor_id"]
        return {"event_date": day, "ts": time, "event_name": name, "user_id": user, "items": items}

    shown = [event("view_item_list", rows[0]["served_at"], rows) for rows in make.each_list(flat)]
    picked = [event("select_item", r["ts"], [r]) for r in make.clicks(flat).to_dict("records")]
    end = max(each["ts"] for each in shown + picked)
    verdict = drafted(pa.Table.from_pylist(shown + picked))[1]
    assert_same(verdict, flat[flat["served_at"] + WINDOW <= end])


@pytest.fixture(scope="module")
def experiment(tmp_path_factory):
    make.users_and_orders(folder := tmp_path_factory.mktemp("orders"))
    users, orders = (pd.read_csv(folder / f"{name}.csv") for name in ("users", "orders"))
    later = orders.merge(users).query("placed_at >= entered_at")
    spend = later.groupby("customer_id")["amount"].sum()
    flat = users.assign(spend=users["customer_id"].map(spend).fillna(0))
    columns = {"outcome": "spend", "arm": "variant", "unit": "customer_id", "time": "entered_at"}
    return users, orders, kbeval.judge("experiment", flat, columns, given="randomised").effect


def test_users_with_orders(drafted, experiment):
    users, orders, effect = experiment
    _, verdict = drafted(users, "randomised", tables={"orders": orders})
    assert verdict.effect.interval == pytest.approx(effect.interval)


def test_exposures_and_orders_in_one_stream(drafted, experiment):
    users, orders, effect = experiment
    exposures = users.rename(columns={"entered_at": "ts"}).assign(event="experiment_viewed")
    bought = orders.rename(columns={"placed_at": "ts"}).assign(event="order_completed")
    _, verdict = drafted(pd.concat([exposures, bought]), "randomised")
    assert verdict.effect.interval == pytest.approx(effect.interval)


def as_lines(orders):
    """Even orders have two lines."""
    lines = orders.loc[orders.index.repeat(2 - orders.index % 2)].rename(
        columns={"amount": "total"}
    )
    halves = lines.assign(line_price=lines["total"] / (2 - lines.index % 2))
    return halves.assign(sku=halves.groupby("order_id").cumcount())


def with_cancelled(orders):
    cancelled = orders[::3].assign(order_id=lambda rows: -rows["order_id"], status="Cancelled")
    return pd.concat([orders.assign(status="paid"), cancelled])


def with_refund_rows(orders):
    more = orders[::3].assign(order_id=lambda rows: -rows["order_id"], status="paid")
    refunds = more.assign(
        order_id=more["order_id"] - 10**6, amount=-more["amount"], status="refund"
    )
    return pd.concat([orders.assign(status="paid"), more, refunds])


@pytest.mark.parametrize("reshape", [as_lines, with_cancelled, with_refund_rows])
def test_each_order_that_stands_is_summed_once(drafted, experiment, reshape):
    users, orders, effect = experiment
    _, verdict = drafted(users, "randomised", tables={"orders": reshape(orders)})
    assert verdict.effect.estimate == pytest.approx(effect.estimate)


def test_repeated_exposures_and_deliveries_in_nested_events(drafted, experiment, tmp_path):
    users, orders, effect = experiment

    def events(name, table, time):
        seconds = pd.to_datetime(table.pop(time)).dt.as_unit("s").astype(int)
        rows = table.rename(columns={"customer_id": "distinct_id"}).assign(time=seconds)
        return [{"event": name, "properties": row} for row in rows.to_dict("records")]

    again = users[::9].assign(entered_at=lambda rows: rows["entered_at"].str[:-8] + "23:59:59")
    stream = events("exposure", pd.concat([users, again]).drop_duplicates(), "entered_at")
    stream += events("purchase", orders.copy(), "placed_at")
    make.write_lines(stream + stream[-60:], tmp_path / "log.jsonl")
    _, verdict = drafted(tmp_path / "log.jsonl", "randomised")
    assert verdict.effect.estimate == pytest.approx(effect.estimate)


def test_a_table_of_harms_by_email(experiment):
    users, orders, _ = experiment
    sent, left = (
        t.assign(address="u" + t.pop("customer_id").astype(str))
        for t in (users.copy(), orders.copy())
    )
    text = kbeval.draft(sent, tables={"unsubscribes": left[["address"]]}).text
    assert {"column unit = address", "set better = lower"} <= set(text.splitlines())


def test_orders_are_counted_where_a_few_would_decide_their_sum(experiment):
    users, orders, _ = experiment
    orders = orders.assign(amount=orders["amount"].mask(orders.index < 2, 30_000))
    assert "\ncolumn outcome = count(" in kbeval.draft(users, tables={"orders": orders}).text


def test_sessions_of_steps_are_a_clickstream_for_compare_too(tmp_path):
    make.sessions(make.searches(), tmp_path)
    log, rules = tmp_path / "sessions.jsonl", tmp_path / "draft.kb"
    rules.write_text(kbeval.draft(log).text)
    flat = make.clicks(make.searches())
    expected = kbeval.compare(flat, {"session": "visitor_id", "item": "sku", "time": "ts"}).models
    assert kbeval.compare(log, rules=rules).models == expected
    assert kbeval.compare(log, {"item": "steps.sku", "time": "steps.ts"}).models == expected


@pytest.mark.parametrize(
    ("file", "is_renumbered"),
    [
        ("requests.jsonl.gz", True),
        ("ga4.jsonl.gz", False),
        ("metarank.jsonl.gz", True),
        ("mind_behaviors.tsv.gz", True),
    ],
)
def test_reshaped_hotel_searches(drafted, shared_data, file, is_renumbered):
    shapes = shared_data.parent / "cases" / "shapes"
    tables = {"events": shapes / "events.csv"} if file.startswith("requests") else {}
    flat = pd.read_csv(shared_data / "expedia" / "searches.csv").query("random_bool == 0")
    if is_renumbered:
        flat["position"] = flat.groupby("search_key")["position"].rank()
    if file.startswith(("ga4", "metarank")):  # the stream ends inside the last search's window
        flat = flat[flat["date_time"] < flat["date_time"].max()]
    verdict = drafted(shapes / file, tables=tables)[1]
    assert_same(verdict, flat, outcome="click_bool", position="position", list="search_key")


@pytest.mark.parametrize(
    ("file", "rows"), [("ubi/queries_events.ndjson.gz", 1_847), ("trivago/sessions.csv", 298)]
)
def test_real_streams(drafted, shared_data, file, rows):
    draft, verdict = drafted(shared_data / file)
    assert (draft.questions, draft.rule_base) == ((), "ranking")
    assert verdict.log.rows_used == pytest.approx(rows, rel=0.05)


def test_a_date_with_milliseconds_beside_it(shared_data, tmp_path):
    log = shared_data / "diginetica" / "views.csv.gz"
    (tmp_path / "draft.kb").write_text(kbeval.draft(log).text)
    (model,) = kbeval.compare(log, rules=tmp_path / "draft.kb", models="ICF-U2I").to_rows()[:1]
    assert pytest.approx(model["hit_rate"], abs=0.0005) == 0.033
