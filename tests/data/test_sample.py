import numpy as np
import pyarrow as pa
import pytest

from kbeval.data.planner import selection
from tests.testers.fitting import take

ROWS = 30_000


@pytest.fixture(autouse=True)
def small_bounds(monkeypatch):
    monkeypatch.setattr(selection, "WHOLE_ROWS", 3_000)
    monkeypatch.setattr(selection, "MOST_ROWS", 8_000)
    monkeypatch.setattr(selection, "LONGEST_LIST", 100)


def shop(rows=ROWS, length=10, rate=0.01):
    rng = np.random.default_rng(0)
    return {
        "y": (rng.random(rows) < rate).astype(int),
        "list": np.arange(rows) // length,
        "position": np.arange(rows) % length + 1,
        "price": pa.array(rng.normal(10, 1, rows), mask=rng.random(rows) < 0.1),
        "colour": pa.array(rng.choice(["red", "blue", "é"], rows), mask=rng.random(rows) < 0.1),
    }


def only(columns, *names):
    return {name: columns[name] for name in names}


LOGS = {
    "small": (shop(2_000), "list"),
    "small, no id": (only(shop(2_000), "y", "price", "colour"), None),
    "lists": (shop(), "list"),
    "rows": (shop(), None),
    "no id": (only(shop(), "y", "price", "colour"), None),
    "identical rows": (only(shop(), "y", "position", "colour"), None),
    "never zero": ({**shop(), "y": np.arange(ROWS) % 7 + 1}, "list"),
    "long lists": (shop(length=10_000), "list"),
    "some without a list": (
        {**shop(), "page": pa.array(np.arange(ROWS) // 10, mask=np.arange(ROWS) < 9_000)},
        "page",
    ),
}


@pytest.mark.parametrize(("columns", "by"), LOGS.values(), ids=LOGS)
def test_is_bounded_and_stands_for_the_log_in_any_row_order(columns, by):
    table = pa.table(columns)
    rows, fields = take(table, by)
    again, _ = take(table.take(np.random.default_rng(1).permutation(len(table))), by)
    for field in fields.values():
        np.testing.assert_array_equal(rows[field], again[field])
    np.testing.assert_array_equal(rows.weight, again.weight)

    assert min(len(table), 2_500) <= rows.rows <= 1.1 * selection.MOST_ROWS
    assert rows.weight.sum() == pytest.approx(len(table), rel=0.1)
    assert rows.weight @ rows[fields["y"]] == pytest.approx(columns["y"].sum(), rel=0.2)


def test_takes_whole_lists_top_first_and_every_one_with_a_purchase():
    columns = shop()
    rows, fields = take(columns, "list")
    assert (rows[fields["position"]].reshape(-1, 10) == np.arange(1, 11)).all()
    assert not np.ptp(rows[fields["list"]].reshape(-1, 10), axis=1).any()
    assert not np.ptp(rows.weight.reshape(-1, 10), axis=1).any()
    assert rows[fields["y"]].sum() == columns["y"].sum()


def test_identical_rows_are_sampled_and_split_as_separate_rows():
    rows, fields = take(only(shop(), "y", "position"))
    position = rows[fields["position"]].astype(int)
    assert np.bincount(position, rows.weight)[1:] == pytest.approx(ROWS / 10, rel=0.01)
    first_fold = np.bincount(position, rows.folds())[1:] / np.bincount(position)[1:]
    assert first_fold == pytest.approx(0.5, abs=0.1)


def test_a_wide_log_gets_fewer_rows(monkeypatch):
    monkeypatch.setattr(selection, "MOST_CELLS", 5_000)
    assert take(shop(2_000))[0].rows == pytest.approx(1_000, rel=0.1)


def test_the_seed_changes_the_rows():
    (one, fields), (other, _) = take(shop(), seed=1), take(shop(), seed=2)
    assert one.levels(fields["list"]) != other.levels(fields["list"])


def test_codes_follow_sorted_values():
    colours, prices = ["red", None, "blue", "red"], [0.1, None, 1e300, -2.0]
    rows, fields = take(
        {"y": [0, 1, 0, 0], "position": [1, 2, 3, 4], "colour": colours, "price": prices}
    )
    assert rows[fields["colour"]].tolist() == [1, -1, 0, 1]
    assert rows.levels(fields["colour"]) == ["blue", "red"]
    np.testing.assert_array_equal(rows[fields["price"]], [0.1, np.nan, 1e300, -2])


def test_clusters_fall_back_from_user_to_list_to_row():
    rows, fields = take(
        {
            "y": [0, 1] * 4,
            "position": [1, 2, 3, 4, 5, 6, 7, 8],
            "user": ["a", "a", "a", None, None, None, None, None],
            "page": [1, 1, 2, 3, 3, 4, None, None],
        }
    )
    ids = fields["user"], fields["page"]
    order = np.argsort(rows[fields["position"]])
    clusters, folds = rows.clusters(*ids)[order], rows.folds(*ids)[order]
    assert clusters[:6].tolist() == [0, 0, 0, 1, 1, 2]
    assert sorted(clusters[6:]) == [3, 4]
    assert len(set(zip(clusters, folds, strict=True))) == 5
    assert len(set(rows.draw(fields["user"]))) == 6
