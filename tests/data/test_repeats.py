import numpy as np
import pandas as pd
import pytest

ROLES = {"arm": "LABEL", "bought": "OUTCOME"}


def visits(rows=600):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"visit": range(rows), "arm": random.choice(["a", "b"], rows)})
    return frame.assign(
        bought=random.integers(0, 2, rows), list=frame.visit // 3, at=frame.visit % 3
    )


@pytest.mark.parametrize("copies", [2, 3])
def test_a_file_appended_to_itself(read, save, copies):
    log = read(save(visits().to_csv(index=False) * copies), **ROLES)
    assert log.rows == read(visits(), **ROLES).rows
    assert log.intake.left_out == {"duplicate": 600 * (copies - 1)}


def test_rows_that_differ_only_in_an_unread_column_are_kept(read):
    twice = pd.concat([visits().assign(day=1), visits().assign(day=2)])
    assert len(read(twice, visit="LABEL", **ROLES).rows) == 1200


def test_a_few_kinds_of_row_may_all_be_even_by_chance(read):
    frame = pd.DataFrame({"arm": ["a", "a", "b", "b"] * 50, "bought": [0, 1] * 100})
    assert len(read(frame, **ROLES).rows) == 200


def test_hillstrom_keeps_its_identical_rows(read, shared_data):
    log = read(shared_data / "hillstrom/hillstrom.csv", segment="LABEL", visit="OUTCOME")
    assert log.intake.rows_used == 64_000


@pytest.mark.parametrize("rows", [600, 240_000])
def test_overlapping_exports_fill_a_slot_twice(read, rows):
    frame = pd.concat([visits(rows), visits(rows)[:90]])
    log = read(frame, list="LABEL", at="POSITION")
    assert (log.intake.rows_used, log.intake.left_out) == (rows, {"duplicate": 90})


def test_the_same_file_twice_is_read_once(read, save):
    text = visits().to_csv(index=False)
    log = read([save(text), save(text), save(text, "log (1).csv")], **ROLES)
    assert (log.intake.rows_used, len(log.intake.notes)) == (600, 2)


def test_copies_may_differ_in_format_or_in_an_index(read, save):
    def table(row):
        return "".join(row.format(n=n, index=n + 100) + "\n" for n in range(30))

    head = ",x,day\n"
    files = [
        save(head + table("{n},{n}.0,2024-03-01"), "a.csv"),
        save(head + table("{index},{n},2024-03-01 00:00:00"), "b.csv"),
    ]
    assert read(files, x="NUMBER").values == list(range(30))
