from collections import defaultdict
from datetime import datetime, timedelta

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import kbeval
from benchmarks.event_streams import FUNCTIONS, in_order, streams, totals, written
from kbeval.model.errors import KbevalError
from kbeval.rules.arguments import parse_filter

KEYS = "column user = user\ncolumn item = item\ncolumn time = time\n"
KINDS = ("LABEL", "LABEL", "TIME")
T = datetime(2025, 3, 1)


def at(minutes):
    return T + timedelta(minutes=minutes)


def table(columns, *rows):
    return pd.DataFrame(rows, columns=columns.split())


@pytest.mark.parametrize("seed", range(9))
def test_totals_agree_with_brute_force(shaped, seed):
    rows, events = streams(seed)
    minutes = (None, 3, 10)[seed % 3]
    if own := seed % 2:
        data, tables = [{**events[0], **row, "kind": "shown"} for row in rows] + events, {}
        events, lines = data, 'rows where kind = "shown"\n' + KEYS
    else:
        data, tables, lines = rows, {"events": pa.Table.from_pylist(events)}, KEYS
    for function in FUNCTIONS:
        lines += (
            f"column total_{function} = {written(function, minutes, None if own else 'events')}\n"
        )
    found, _ = shaped(lines, pa.Table.from_pylist(data), KINDS, tables=tables)
    for place, function in enumerate(FUNCTIONS, 3):
        by_moment = defaultdict(list)
        for row in found:
            by_moment[row[:3]].append(row[place])
        ordered = {moment: in_order(values) for moment, values in by_moment.items()}
        assert ordered == totals(rows, events, function, minutes), function


def test_every_event_is_accounted_for(shaped):
    rows = table("user time", ("a", at(10)), ("b", at(10)), ("c", at(99)), (None, at(10)))
    events = table(
        "who when",
        *[("a", at(10)), ("a", at(15)), ("a", at(16)), ("b", at(9))],
        *[("z", at(11)), (None, at(11)), ("b", at(100))],
    )
    line = "column n = count(from: e, on: user = who, at: when, within: 5 minutes)"
    found, intake = shaped(f"column user = user\n{line}", rows, tables={"e": events})
    assert found == [("a", 2), ("b", 0), ("c", None), (None, None)]
    assert intake.notes == (
        "2 of 7 events in a pandas frame went to a row; 1 had no row with their key; 1 came"
        " before their row; 2 came after its window; 1 lacked a key or a time.",
        "There is no total for 1 row with no key or time to match events on.",
        "There is no total for 1 row whose window was still open.",
    )


def test_a_row_is_not_its_own_event(shaped):
    searches = table("user time", ("a", at(0)), ("a", at(1)), ("a", at(9)), ("b", at(20)))
    lines = "column time = time\ncolumn again = any(on: user, within: 2 minutes)"
    assert shaped(lines, searches, ["TIME"])[0] == [
        (at(0), 1),
        (at(1), 0),
        (at(9), 0),
        (at(20), None),
    ]


def test_tied_rows_are_chosen_without_favour_in_any_order(shaped):
    users = np.arange(3000)
    rows = pd.DataFrame({"user": [*users, *users[:1000]], "arm": [0] * 3000 + [1] * 1000})
    lines = "column arm = arm\ncolumn user = user\ncolumn n = count(from: e, on: user)"
    tables = {"e": pd.DataFrame({"user": users})}
    found, intake = shaped(lines, rows, tables=tables)
    assert sum(n for *_, n in found) == 3000
    assert 440 < sum(n for arm, _, n in found if arm) < 560
    assert "1,000 events fitted several rows equally, and went to one by lot." in intake.notes
    assert shaped(lines, rows.sample(frac=1, random_state=0), tables=tables)[0] == found


def test_ids_match_across_types_and_lists_of_events_are_unnested(shaped):
    rows = table("user", (7,), (8,))
    orders = pa.Table.from_pylist(
        [
            {"user": "7", "lines": [{"price": 2.0, "n": 3}, {"price": 1.0, "n": 1}]},
            {"user": "007", "lines": [{"price": 9.0, "n": 1}]},
        ]
    )
    lines = "column user = user\ncolumn paid = sum(lines.price * lines.n, from: orders, on: user)"
    assert shaped(lines, rows, tables={"orders": orders})[0] == [(7, 7.0), (8, 0.0)]


@pytest.mark.parametrize(("shown", "clicked"), [("a|b|c", "c|a"), (["a", "b", "c"], ["c", "a"])])
def test_what_was_clicked_may_be_a_list_in_the_same_row(shaped, shown, clicked):
    log = pa.table({"id": [1, 2], "shown": [shown, shown], "clicked": [clicked, None]})
    lines = """unnest shown
        column list = id
        column item = shown
        column outcome = any(on: [list, item = clicked])"""
    assert [row[2] for row in shaped(lines, log)[0]] == [1, 0, 1, 0, 0, 0]


def test_overlapping_exports_of_rows_and_of_events_count_once(shaped):
    times = [T + timedelta(seconds=37 * i + 1) for i in range(100)]
    rows = pd.DataFrame({"id": range(100), "time": times})
    orders = pd.DataFrame({"order": range(500, 600), "id": range(100), "time": times, "paid": 2.5})
    lines = "column id = id\ncolumn paid = sum(paid, from: orders, on: id, at: time)"
    tables = {"orders": pd.concat([orders, orders[:30]])}
    found, intake = shaped(lines, pd.concat([rows, rows[20:]]), tables=tables)
    assert found == [(i, 2.5) for i in range(100)]
    assert intake.left_out == {"duplicate": 80}
    assert any(note.startswith("Left out 30 rows of") for note in intake.notes)


USERS = table("user time", *[(f"u{i % 10}", at(i)) for i in range(20)])
ORDERS = table("user time kind", *[(f"u{i}", at(30 + i), "order") for i in range(10)])


@pytest.mark.parametrize(
    ("total", "events", "code", "words"),
    [
        ("any(from: ordres, on: user)", ORDERS, "missing-table", "--table"),
        ("any(from: orders, on: user)", ORDERS, "tied-rows", "`at:`"),
        (
            "any(from: orders, on: user)",
            ORDERS.rename(columns={"user": "user_id"}),
            "missing-column",
            "on: user = user_id",
        ),
        ("any(from: orders, on: user = kind)", ORDERS, "no-match", "no event"),
        (
            "any(from: orders, on: user, at: time)",
            ORDERS.assign(user=[*"abcdefg", "u1", "u2", "u3"]),
            "no-match",
            "unmatched: 75%",
        ),
        ("any(from: orders, on: user, at: time)", ORDERS.assign(time=at(-60)), "no-match", "zones"),
        ("any(from: orders, on: user, within: 1 day)", ORDERS, "open-windows", "Shorten"),
        ('any(from: orders, on: user, where: kind = "ordre")', ORDERS, "unknown-value", "order"),
        ('any(from: orders, on: user, where: kind = "click")', ORDERS, "no-events", "where"),
        (
            'any(from: orders, on: user, where: kind = "order")',
            ORDERS.assign(kind=["order", "Order"] * 5),
            "unclear-value",
            'in ["order", "Order"]',
        ),
        ("max(kind, from: orders, on: user)", ORDERS, "wrong-type", "text"),
        ("any(on: user)", ORDERS, "own-events", "rows where"),
    ],
)
def test_a_total_that_cannot_be_right_stops_the_run(shaped, total, events, code, words):
    with pytest.raises(KbevalError) as raised:
        shaped(f"column outcome = {total}", USERS, tables={"orders": events})
    assert raised.value.problems[0].code == code
    assert words in str(raised.value)


def test_events_of_users_outside_the_log_can_be_declared(shaped):
    events = ORDERS.assign(user=[*"abcdefg", "u1", "u2", "u3"])
    total = "column n = count(from: orders, on: user, at: time, unmatched: 75%)"
    assert sum(n for (n,) in shaped(total, USERS, tables={"orders": events})[0]) == 3


@pytest.fixture
def shop(tmp_path):
    rng = np.random.default_rng(0)
    users = pd.DataFrame({"user": range(4000), "arm": rng.choice(["control", "new"], 4000)})
    users["seen"] = T + pd.to_timedelta(rng.integers(0, 10 * 86400, 4000), "s")
    orders = users.sample(2500, replace=True, random_state=0)[["user", "seen"]]
    orders["at"] = orders.pop("seen") + pd.to_timedelta(rng.integers(0, 3 * 86400, 2500), "s")
    orders = orders[orders["at"] < at(10 * 1440)]
    rules = tmp_path / "shop.kb"
    rules.write_text("""scenarios a, b
        condition soon = level(against: 0,
            of: count(from: orders, on: user, at: seen = at, within: 1 day))
        condition ever = level(against: 0,
            of: count(from: orders, on: user, at: seen = at, within: 3 days))""")
    return rules, users, orders


@pytest.mark.parametrize("settings", [{}, {"missing_outcome": "zero"}])
def test_an_open_window_leaves_a_row_out_of_its_own_condition_only(shop, settings):
    rules, users, orders = shop
    verdict = kbeval.judge(rules, users, tables={"orders": orders}, settings=settings)
    delays = orders.merge(users).assign(delay=lambda both: both["at"] - both["seen"])
    closed = {}
    for name, days in (("soon", 1), ("ever", 3)):
        window = pd.Timedelta(days=days)
        closed[name] = users[users["seen"] + window <= orders["at"].max()]["user"]
        inside = delays[(delays["delay"] <= window) & delays["user"].isin(closed[name])]
        found = verdict.conditions[name]
        assert found.estimate == pytest.approx(len(inside) / len(closed[name]))
    assert verdict.log.left_out == {"whose window was still open": 4000 - len(closed["soon"])}


def test_the_filter_comes_after_crediting(shaped):
    rows = table("user time device", ("a", at(0), "web"), ("a", at(1), "app"))
    events = table("user time", ("a", at(2)))
    where = parse_filter('device = "web"')
    total = "column n = count(from: e, on: user, at: time)"
    assert shaped(total, rows, tables={"e": events}, where=where)[0] == [(0,)]


@pytest.mark.parametrize(
    ("window", "kept", "why"),
    [
        (", within: 1 minute", slice(100, None), "before the events begin"),
        ("", slice(200), "after"),
    ],
)
def test_an_export_of_events_that_covers_less_time_leaves_no_false_zeros(shaped, window, kept, why):
    rows = pd.DataFrame({"id": range(300), "time": map(at, range(300))})
    line = f"column n = count(from: e, on: id, at: time{window})"
    found, intake = shaped(line, rows, tables={"e": rows[kept]})
    assert {n for (n,) in found} == {1, None}
    assert f"There is no total for 100 rows from {why}" in " ".join(intake.notes)


def test_a_date_is_a_whole_day(shaped):
    noons = pd.DataFrame({"id": range(12), "time": [at(1440 * day + 720) for day in range(12)]})
    dates = noons.assign(time=noons["time"].dt.date)
    found, intake = shaped(
        "column n = count(from: e, on: id, at: time)", noons, tables={"e": dates}
    )
    assert found == [(1,)] * 12
    assert "has only dates" in intake.notes[0]
    with pytest.raises(KbevalError, match="only dates"):
        shaped("column n = any(from: e, on: id, within: 1 hour)", dates, tables={"e": noons})


def test_rows_that_go_to_a_file_get_the_same_totals(shaped, monkeypatch):
    rows, events = map(pa.Table.from_pylist, streams(seed=2))
    lines, tables = f"{KEYS}column n = {written('sum', 10)}", {"events": events}
    held = shaped(lines, rows, KINDS, tables=tables)
    monkeypatch.setattr("kbeval.data.nested.choosing._HELD_CELLS", 0)
    assert shaped(lines, rows, KINDS, tables=tables) == held
