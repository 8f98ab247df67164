import re
from datetime import datetime
from decimal import Decimal

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kbeval.data.sources.file_table import FileTable
from kbeval.data.sources.table import FIRST_ROWS
from kbeval.model.errors import KbevalError

NOON = datetime(2024, 1, 31, 12, 30)


@pytest.mark.parametrize("pair", ["FALSE TRUE", "no yes", "N Y", "0.0 1.0", "0 true"])
def test_outcomes_as_words(read, column, pair):
    log = read(column(*pair.split()), x="OUTCOME")
    assert (log.values, log.types) == ([0, 1], ["flag"])


def test_other_labels_get_the_line_to_write(read, column):
    with pytest.raises(KbevalError, match=r'column outcome = \(x = "booked"\)'):
        read(column("no_click", "booked"), outcome="OUTCOME x")


def test_missing_marks_leave_a_column_numeric(read, column):
    log = read(column("NULL", "NA", "\\N", "", "NaN", "inf", 1.5), x="ATTRIBUTES")
    assert (log.values, log.types) == ([1.5] + [None] * 6, ["number"])


@pytest.mark.parametrize("kind", ["LABEL", "ATTRIBUTES"])
def test_na_is_a_country(read, column, kind):
    assert read(column("NA", "US", "NULL"), x=kind).values == ["NA", "US", None]


@pytest.mark.parametrize("kind", ["LABEL", "ATTRIBUTES"])
@pytest.mark.parametrize("late", [("7", "007"), (str(10**19), str(10**19 + 1))])
def test_ids_stay_apart_late_in_the_file(read, column, kind, late):
    assert set(read(column(*[1] * 5_000, *late), x=kind).values) == {"1", *late}


def test_padding_is_not_part_of_a_label(read, column):
    assert read(column("a", " a", "a ", "a\u00a0", " "), x="LABEL").values == [*"aaaa", None]


def test_none_is_a_label_among_numbers(read, column):
    assert read(column("none", 10, 20), arm="LABEL x").values == ["10", "20", "none"]


def test_ids_that_a_spreadsheet_rounded_are_refused(read, column):
    with pytest.raises(KbevalError, match="rounded long ids"):
        read(column(7, "1.23457E+15"), x="LABEL")


def test_integer_ids_stay_integers(read, column):
    assert read(column("7.0", " 8", "NA"), x="LABEL").values == [7, 8, None]
    for stored in ([7.0, 1e15, None], [Decimal(7), Decimal(10**15), None]):
        values = read(pd.DataFrame({"x": stored}), x="LABEL").values
        assert list(map(repr, values)) == ["7", str(10**15), "None"]


def test_a_late_fraction_is_not_rounded(read, column):
    assert read(column(*[1] * 50_000, 19.99), x="NUMBER").values[-1] == 19.99


def test_a_column_that_starts_empty(read, column):
    assert read(column(*[""] * 5_000, 2.5), x="ATTRIBUTES").values[0] == 2.5


def test_a_late_word_names_its_line(read, column):
    with pytest.raises(KbevalError, match=r"`x` holds `oops` \(line 5002 of"):
        read(column(*[1] * 5_000, "oops"), x="NUMBER")


@pytest.mark.parametrize(
    ("text", "value"),
    [("1,234.50", 1234.5), ("1.234,50", 1234.5), ("$12", 12), ("1 234,5 €", 1234.5),
     ("12%", 0.12), ("(3.5)", -3.5), ("−2", -2), ("1e3", 1000)],
)  # fmt: skip
def test_numbers_as_spreadsheets_show_them(read, column, text, value):
    assert read(column(text), x="NUMBER").values == [value]


def test_an_unclear_decimal_mark_is_asked_for(read, column):
    path = column("1,234", "5")
    with pytest.raises(KbevalError, match="--decimal"):
        read(path, x="NUMBER")
    assert read(path, reading={"decimal": ","}, x="NUMBER").values == [1.234, 5]
    assert read(path, reading={"decimal": "."}, x="NUMBER").values == [5, 1234]


@pytest.mark.parametrize(
    "text",
    ["2024-01-31 12:30:00", "2024-01-31T12:30Z", "2024-01-31T14:30:00+02:00", "1706704200",
     "2024-01-31 07:30:00 -0500", "1706704200000", "31/01/2024 12:30", "1/31/2024 12:30 PM",
     "31.01.2024 12:30:00", "Jan 31, 2024 12:30", "2024/01/31 12:30"],
)  # fmt: skip
def test_times_are_the_same_instant(read, column, text):
    assert read(column(text), x="TIME").values == [NOON]


def test_stored_times_are_in_utc(read):
    zoned = pd.Timestamp(NOON, tz="UTC").tz_convert("Asia/Tokyo")
    for value in (zoned, NOON, pd.Period(NOON, "min"), 1706704200, 1706704200e3):
        assert read(pd.DataFrame({"x": [value]}), x="TIME").values == [NOON]


def test_unclear_dates_are_asked_for(read, column):
    path = column("01/02/24", "03/02/24")
    with pytest.raises(KbevalError, match="--time-format %d/%m/%y"):
        read(path, x="TIME")
    assert read(path, x="ATTRIBUTES").types == ["text"]
    log = read(path, reading={"time_format": "%d/%m/%y"}, x="TIME")
    assert log.values[0] == datetime(2024, 2, 1)


def test_one_late_date_settles_the_order(read, column):
    log = read(column(*["01/02/2024"] * 5_000, "01/13/2024"), x="TIME")
    assert log.values[0] == datetime(2024, 1, 2)


def test_small_numbers_are_not_guessed_to_be_times(read, column):
    with pytest.raises(KbevalError, match="--time-format"):
        read(column(1, 2), x="TIME")
    assert read(column(45322), reading={"time_format": "excel"}, x="TIME").values[0].day == 31


def test_any_number_survives_being_written(read, column):
    @settings(max_examples=10)
    @given(st.lists(st.floats(-1e15, 1e15) | st.integers(-(10**15), 10**15), min_size=1))
    def check(numbers):
        assert read(column(*numbers), x="NUMBER").values == sorted(numbers)

    check()


def test_a_word_among_an_attributes_numbers_is_noted(read, column):
    prices = [f"{n}.5" for n in range(300)]
    for values in (["on request", *prices], [*prices, "on request"]):
        (note,) = read(column(*values), x="ATTRIBUTES").intake.notes
        assert "not numbers, since it holds `on request`" in note
    assert not read(column("38", "40", "XL"), x="ATTRIBUTES").intake.notes


# The role's kind, the usual values, and values that call for another reading or fit none.
MISFITS = [
    ("NUMBER", ["1", "2"], ["2.5", "1,234", "$3", "oops", "NA"]),
    ("NUMBER", ["$1", "$2.50"], ["€3", "4", "(5)"]),
    ("OUTCOME", ["0", "1"], ["yes", "0.5", "maybe"]),
    ("LABEL", ["1", "2"], ["007", "3.0", "none"]),
    ("LABEL", ["a", "b"], ["1.23457E+15"]),
    ("TIME", ["01/02/2024", "03/04/2024"], ["13/01/2024", "01/13/2024", "soon"]),
    ("TIME", ["2024-01-31"], ["2024-01-31T14:30+02:00", "1706704200"]),
    ("ATTRIBUTES", [f"{n}.5" for n in range(20)], ["007", "on request", "12%"]),
    ("ATTRIBUTES", ["on request"], [f"{n}.5" for n in range(20)]),
    ("ATTRIBUTES", [""], ["2.5", "a", "2024-01-31"]),
]


@pytest.mark.parametrize(("kind", "usual", "odd"), MISFITS)
def test_a_late_misfit_reads_as_an_early_one(read, column, kind, usual, odd):
    def outcome(values):
        try:
            log = read(column(*values), x=kind)
        except KbevalError as failure:
            return re.sub(r"`[^`]*` \(line \d+", "", str(failure))  # which misfit comes first
        return log.values, log.types, log.intake.notes

    @settings(max_examples=4)
    @given(
        st.just(odd) | st.lists(st.sampled_from(odd), min_size=1), st.randoms(use_true_random=True)
    )
    def check(misfits, random):
        rows = usual * FIRST_ROWS + misfits
        assert outcome(rows) == outcome(rows[::-1]) == outcome(random.sample(rows, len(rows)))

    check()


def test_a_type_does_not_depend_on_other_columns(read, save):
    path = save("a,b\n" + "".join(f"{n},{n}\n" for n in range(FIRST_ROWS)) + "007,2.5\n")
    alone = [read(path, x=f"ATTRIBUTES {name}").fields[0].type for name in "ab"]
    together = [field.type for field in read(path, x="ATTRIBUTES a, b").fields]
    assert alone == together == ["text", "float"]


@pytest.mark.parametrize(("late", "stores"), [([], 1), (["7.0", "2.5", "$3", "1.234,5"], 2)])
def test_text_is_converted_at_most_twice(read, column, monkeypatch, late, stores):
    calls, store = [], FileTable.store
    monkeypatch.setattr(FileTable, "store", lambda *given: calls.append(1) or store(*given))
    read(column(*range(FIRST_ROWS), *late), x="ATTRIBUTES")
    assert len(calls) == stores


def test_a_value_that_equals_a_mark_is_kept(read, column):
    assert read(column(-9.87e307, 1.5), x="ATTRIBUTES").values == [-9.87e307, 1.5]


def test_hundreds_of_columns_are_each_read(read, save):
    names = [f"a{n:03}" for n in range(400)]
    log = read(
        save(",".join(names) + "\n" + ",".join(f"{n}.5" for n in range(400))), x="ATTRIBUTES a*"
    )
    assert log.rows == [tuple(n + 0.5 for n in range(400))]
