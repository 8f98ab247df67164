"""A quick slice of benchmarks/warehouse_tables.py, and the reason behind each of its traps."""

import pandas as pd
import pytest

import kbeval
from benchmarks import warehouse_tables as tables
from benchmarks.cases import judged, outcome


@pytest.mark.parametrize("name", tables.WORLDS)
def test_a_table_is_decided_if_it_can_be_and_never_wrongly(name):
    case = tables.WORLDS[name](0)
    found = outcome(case)
    assert found == "right" if case.decidable else found != "wrong"


def test_an_orders_total_on_its_lines_waits_and_an_items_price_does_not():
    log = pd.read_csv(tables.order_lines(0).data)
    columns = {"outcome": "order_revenue", "arm": "variant", "unit": "user_id"}

    def judge(rows):
        return kbeval.judge("experiment", rows, columns, given=["randomised"])

    assert "Keep one row for each `order_id`" in judge(log).next[0].advice
    assert "irrelevant" in judge(log.drop_duplicates(["user_id", "order_id"])).possible
    assert judge(log.assign(order_revenue=log.sku.fillna(0) / 10)).scenario == "good"


def test_several_currencies_are_asked_about_unless_the_amount_names_one():
    log = pd.read_csv(tables.local_currencies(0).data).rename(columns={"currency": "ccy"})
    assert "several currencies?" in kbeval.draft(log).text
    assert "currencies" not in kbeval.draft(log.rename(columns={"revenue": "revenue_usd"})).text


def test_timings_are_compared_by_their_mean():
    case = tables.request_timings(0, more=0.3)
    control, treated = pd.read_csv(case.data).groupby("variant").latency_ms.mean()
    assert judged(case).effect.relative == pytest.approx(treated / control - 1)


def test_a_lifetimes_total_is_still_asked_about():
    log = pd.read_csv(tables.snapshots(0).data, parse_dates=["snapshot_date"])
    assert "set running_totals = yes" in kbeval.draft(log).text
    lifetime = log.assign(revenue_to_date=log.revenue_to_date + log.user_id % 300)
    assert "TO DO: running totals?" in kbeval.draft(lifetime).text
