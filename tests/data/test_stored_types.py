from datetime import date, datetime
from decimal import Decimal

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pyarrow import feather, parquet

from kbeval.data.engines.duck import start_duck
from kbeval.data.options import Reading
from kbeval.data.sources.file_table import FileTable
from kbeval.data.sources.files import find_files
from kbeval.model.errors import KbevalError

LONG = 1_700_000_000_000_000_001
NAN = float("nan")


@pytest.fixture
def days(tmp_path):
    """A folder with a Parquet file for each list of values of `x`."""

    def write(*columns):
        for i, values in enumerate(columns):
            parquet.write_table(pa.table({"x": values}), tmp_path / f"{i}.parquet")
        return tmp_path

    return write


@pytest.mark.parametrize(
    ("columns", "kind", "expected"),
    [
        (([LONG, LONG + 1], [7.0]), "LABEL", [7, LONG, LONG + 1]),
        (([LONG, LONG + 1], [NAN]), "LABEL", [LONG, LONG + 1, None]),
        ((["7", "a"], [7.0], [7]), "LABEL", ["7", "7", "7", "a"]),
        (([1], [0.5], [Decimal("2.25")], [None]), "NUMBER", [0.5, 1, 2.25, None]),
        ((["1.5"], [2]), "ATTRIBUTES", [1.5, 2]),
        (([True], [0], ["yes"]), "FLAG", [0, 1, 1]),
        (([date(2024, 3, 1)], ["2024-03-01"]), "LABEL", ["2024-03-01"] * 2),
    ],
)
def test_each_file_keeps_its_values(read, days, columns, kind, expected):
    assert read(days(*columns), x=kind).values == expected


@pytest.mark.parametrize("write", [parquet.write_table, feather.write_feather])
def test_structs_stack_by_their_fields(tmp_path, write):
    for i, value in enumerate([{"a": 1, "b": [2]}, {"b": [3], "c": "x"}]):
        write(pa.table({"x": [value]}), tmp_path / f"00{i}_0")
    with start_duck(None) as duck:
        table = FileTable(find_files([tmp_path], None, duck)[0], Reading(), duck)
        found = duck.arrow(table.read(["x"]))["c0"].to_pylist()
    assert sorted(value["b"] for value in found) == [[2], [3]]


@pytest.mark.parametrize("ids", [[1e18, 5.0], [2.0**53], [1e30], pa.array([2e7], pa.float32())])
def test_float_ids_that_have_lost_digits_are_refused(read, days, ids):
    with pytest.raises(KbevalError, match="rounded long ids"):
        read(days(ids), x="LABEL")


@pytest.mark.parametrize("text", ["1e+18", "1.700000000000001e+18", "1.7E18", f"{LONG}.0"])
def test_so_are_such_floats_in_text(read, column, text):
    with pytest.raises(KbevalError, match="rounded long ids"):
        read(column(1, text), x="LABEL")


def test_other_floats_are_ids_and_times(read, days):
    assert read(days([2.0**53 - 1]), x="LABEL").values == [2**53 - 1]
    assert read(days([1.7e18]), x="TIME").values[0].year == 2023


@pytest.mark.parametrize("as_file", [True, False])
def test_nan_is_missing(read, days, as_file):
    data = days([1.0, NAN, 5.0]) if as_file else pa.table({"x": [1.0, NAN, 5.0]})
    assert read(data, x="NUMBER").values == [1, 5, None]
    assert read(data, "x > 2", x="NUMBER").values == [5]


@pytest.mark.parametrize(
    ("series", "kind", "expected"),
    [
        (pl.Series([Decimal("1.5"), 2, None], dtype=pl.Object), "NUMBER", [1.5, 2, None]),
        (pl.Series(["a", "a", 7], dtype=pl.Object), "LABEL", ["7", "a", "a"]),
        (pl.Series([1, 2], dtype=pl.Int128), "ATTRIBUTES", [1, 2]),
        (
            pl.Series([2**100, 2**100 + 1], dtype=pl.Int128),
            "LABEL",
            [f"{2**100 + i}" for i in (0, 1)],
        ),
        (pl.Series([2**127 - 1], dtype=pl.Int128), "LABEL", [str(2**127 - 1)]),
    ],
)
def test_polars_types_that_arrow_lacks(read, series, kind, expected):
    assert read(pl.DataFrame({"x": series}), x=kind).values == expected


@pytest.mark.parametrize("order", [1, -1])
def test_dates_mixed_with_times_keep_their_clocks(read, order):
    values = [date(2024, 3, 1), datetime(2024, 3, 1, 15), None][::order]
    found = read(pd.DataFrame({"x": values}), x="TIME").values
    assert [time.hour for time in found if time] == [0, 15]


def test_a_number_too_large_to_compute_with_is_named(read, column):
    with pytest.raises(KbevalError, match=r"`x` holds 1e\+80"):
        read(column(1, 1e80), x="OUTCOME")
