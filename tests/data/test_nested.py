import json
from datetime import datetime

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pyarrow import parquet

from kbeval.data.nested.nesting import FIRST_VALUES
from kbeval.data.options import Join
from kbeval.model.errors import KbevalError

REQUESTS = [
    {
        "id": 1,
        "context": {"device": {"kind": "app"}},
        "hits": [{"sku": "007", "stats": {"price": 1.5}}, {"sku": "7", "stats": None}],
    },
    {"id": 2, "context": None, "hits": [{"sku": "x", "stats": {"price": 3.0}}]},
    {"id": 3, "context": None, "hits": []},
    {"id": 4, "context": None, "hits": None},
]
LINES = """unnest hits
    column list = id
    column position = index(hits)
    column product = hits.sku, hits.stats.price, Context.Device.Kind"""


def as_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def stored_as(form, records, folder):
    path = folder / f"log.{form}"
    if form == "jsonl":
        path.write_text(as_lines(records))
    elif form == "json":  # each value once more as text
        path.write_text(as_lines([{k: v and json.dumps(v) for k, v in r.items()} for r in records]))
    elif form == "parquet":
        parquet.write_table(pa.Table.from_pylist(records), path)
    elif form == "csv":
        cells = pd.DataFrame(records).map(lambda v: json.dumps(v) if v is not None else "NULL")
        cells.to_csv(path, index=False)
    else:
        return {"pandas": pd.DataFrame, "polars": pl.DataFrame}[form](records)
    return path


@pytest.mark.parametrize("form", ["jsonl", "json", "parquet", "csv", "pandas", "polars"])
def test_every_source_unnests_alike(shaped, tmp_path, form):
    rows, intake = shaped(LINES, stored_as(form, REQUESTS, tmp_path))
    assert rows == [(1, 1, "007", 1.5, "app"), (1, 2, "7", None, "app"), (2, 1, "x", 3.0, None)]
    assert intake.left_out == {"with nothing in `hits`": 2}


@pytest.mark.parametrize("form", ["jsonl", "parquet"])
def test_a_list_of_keys_and_values_is_reached_by_key(shaped, tmp_path, form):
    def entry(key, text=None, number=None):
        return {"key": key, "value": {"string_value": text, "int_value": number}}

    records = [
        {"params": [entry("page", "home"), entry("session", number=5)]},
        {"params": [entry("session", number=6)]},
    ]
    lines = "column a = params.session, params.page"
    assert shaped(lines, stored_as(form, records, tmp_path))[0] == [(5, "home"), (6, None)]


def test_a_map_is_reached_by_key(shaped):
    tags = pa.array([[("a", 1)], [("b", 2)]], pa.map_(pa.string(), pa.int64()))
    assert shaped("column x = tags.a", pa.table({"tags": tags}))[0] == [(1,), (None,)]


def test_a_key_that_first_comes_late_is_found(shaped, save):
    log = save(as_lines([{"a": {"x": 1}}] * FIRST_VALUES + [{"a": {"late": 2}}]), "log.jsonl")
    assert shaped("column x = a.late", log)[0][0] == (2,)


def test_only_a_dotted_pattern_finds_nested_values_and_a_flat_name_wins(shaped, save):
    log = save(as_lines([{"a": {"x": 1, "y": 2}, "a.x": 3, "b": 4}]), "log.jsonl")
    assert shaped("column p = a.*", log)[1].roles == {"p": ("a.x", "a.y")}
    assert shaped("column p = a.y\ncolumn q = a.x", log)[0] == [(2, 3)]
    assert "a.y" not in shaped("column p = *\ncolumn q = a.y", log)[1].roles["p"]


@pytest.mark.parametrize(
    ("by", "items", "prices"),
    [
        ("", "a|b", "1|2.5"),
        ('by ","', "['a', 'b']", "[1, 2.5]"),
        ('by ","', "{a,b}", "1, 2.5"),
        ('by " "', " a b ", "1 2.5"),
        ('by "."', "a.b", '["1", "2.5"]'),
    ],
)
def test_lists_packed_into_text_run_side_by_side(shaped, by, items, prices):
    log = pd.DataFrame({"items": [items, items], "prices": [prices, None]})
    lines = f"unnest items, prices {by}\ncolumn x = index(items), items, prices"
    assert shaped(lines, log)[0] == [(1, "a", 1), (1, "a", None), (2, "b", 2.5), (2, "b", None)]


def test_pairs_are_cut_at_their_last_mark(shaped):
    log = pd.DataFrame({"shown": ["N-1-0 N2-1 N3"]})
    lines = 'unnest shown by " " and "-"\ncolumn x = shown.key, shown.value'
    assert shaped(lines, log)[0] == [("N-1", 0), ("N2", 1), ("N3", None)]


def test_rows_are_chosen_before_they_are_typed_and_keep_their_index(shaped, save):
    log = save("kind,when,shown\nlist,2025-01-02,a|ad|b\nping,soon,\n")
    lines = """rows where kind = "list" and shown != "ad"
        unnest shown
        column time = when
        column x = index(shown)"""
    rows, intake = shaped(lines, log, ["TIME"])
    assert rows == [(datetime(2025, 1, 2), 1), (datetime(2025, 1, 2), 3)]
    assert intake.left_out == {"not chosen by `rows where`": 2}


def test_a_time_may_gain_days(shaped, save):
    log = save("day,ms\n2016-05-09,526309\n2016-05-09,\n")
    rows, _ = shaped("column time = (day + ms / 86_400_000)", log, ["TIME"])
    assert rows == [(datetime(2016, 5, 9, 0, 8, 46, 309000),), (None,)]


def test_a_catalogue_joins_on_an_element(shaped):
    items = pa.Table.from_pylist([{"sku": "x", "about": {"stars": 4}}])
    joins = (Join(items, ("hits.sku=sku",)),)
    lines = "unnest hits\ncolumn x = about.stars"
    assert shaped(lines, pa.Table.from_pylist(REQUESTS), joins=joins)[0] == [(4,), (None,), (None,)]


@pytest.mark.parametrize(
    ("lines", "code", "words"),
    [
        ("column x = hits.sku", "not-unnested", "unnest hits"),
        ("column x = index(hits)", "not-unnested", "unnest hits"),
        ("unnest hits\ncolumn x = hits.skew", "missing-column", "hits.sku"),
        ("unnest hist\ncolumn x = id", "missing-column", "`hits`"),
        ("unnest tags\ncolumn x = id", "not-a-list", 'by ","'),
        ('unnest hits, tags by ";"\ncolumn x = id', "uneven-lists", "in 3 rows"),
        ("rows where id > 9\ncolumn x = id", "empty-log", "id > 9"),
        ("rows where id > 2\nunnest hits\ncolumn x = id", "empty-log", "anything in `hits`"),
        ("rows where any(on: id)\ncolumn x = id", "bad-operand", "--where"),
    ],
)
def test_a_mistake_is_named(shaped, save, lines, code, words):
    log = save(as_lines([request | {"tags": "a;b"} for request in REQUESTS]), "log.jsonl")
    with pytest.raises(KbevalError) as raised:
        shaped(lines, log)
    assert raised.value.problems[0].code == code
    assert words in str(raised.value)


def test_keys_that_differ_in_case_are_one_column_unless_they_clash(shaped, save):
    log = save(as_lines([{"id": 1}, {"ID": 2}, {"id": 3, "ID": 3}]), "log.jsonl")
    assert shaped("column x = id", log)[0] == [(1,), (2,), (3,)]
    with pytest.raises(KbevalError, match="differ only in case"):
        shaped("column x = id", save(as_lines([{"id": 1, "ID": 2}]), "clash.jsonl"))


@pytest.mark.parametrize(
    ("odd", "last"), [({"price": "n/a"}, None), ({"price": "2,50"}, "wrong-type"), ("NULL", None)]
)
def test_a_late_value_of_another_kind_is_read_as_text_would_be(shaped, save, odd, last):
    log = save(as_lines([{"a": {"price": 1.5}}] * FIRST_VALUES + [{"a": odd}]), "log.jsonl")
    try:
        found = shaped("column x = a.price", log, ["NUMBER"])[0][-1][0]
    except KbevalError as error:
        found = error.problems[0].code
    assert found == last
