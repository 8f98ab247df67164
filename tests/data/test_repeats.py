import numpy as np
import pandas as pd
import pytest

from kbeval.data import overlaps
from kbeval.data.options import Join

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


def events(rows=3_000, seconds=30 * 86_400):
    random = np.random.default_rng(1)
    when = pd.Timestamp("2025-02-01") + pd.to_timedelta(random.integers(seconds, size=rows), "s")
    who = random.integers(rows // 3, size=rows)
    frame = pd.DataFrame({"ref": range(rows), "who": who, "when": when})
    return frame.assign(arm=np.where(who % 2, "a", "b"), bought=(random.random(rows) < 0.03) * 1)


@pytest.mark.parametrize("roles", [ROLES, ROLES | {"who": "LABEL"}])
@pytest.mark.parametrize("without", [[], ["ref"], ["when"]])
def test_exports_that_partly_overlap(read, save, roles, without):
    whole = events().drop(columns=without)
    files = [save(whole[:1_900].to_csv(), "a.csv"), save(whole[1_400:].to_csv(), "b.csv")]
    log = read(files, **roles)
    assert (log.rows, log.intake.left_out) == (read(whole, **roles).rows, {"duplicate": 500})


def test_an_overlap_is_found_in_any_order_and_under_a_filter(read):
    frame = pd.concat([events(), events()[:7]]).sample(frac=1, random_state=0)
    log = read(frame, where='arm = "a"', **ROLES)
    assert (log.intake.left_out["duplicate"], log.intake.rows_read) == (7, 3_007)


def test_an_overlap_in_a_busy_log_of_users(read):
    busy = events(seconds=1_000).drop(columns="ref").drop_duplicates()
    assert read(pd.concat([busy, busy[:400]]), **ROLES).intake.left_out == {"duplicate": 400}


def test_an_overlap_shows_in_a_slice_of_a_large_log(read, monkeypatch):
    monkeypatch.setattr(overlaps, "SLICE_ROWS", 500)
    log = read(pd.concat([events(), events()[:300]]), ref="LABEL", **ROLES)
    assert log.intake.left_out == {"duplicate": 300}


def test_an_overlap_beside_a_join(read, save):
    people = save("who,age\n" + "".join(f"{n},{n % 50}\n" for n in range(1_000)) + "1000", "p.csv")
    reading = {"joins": (Join(people, ("who",)),)}
    log = read(pd.concat([events(), events()[:300]]), reading=reading, age="NUMBER")
    assert log.intake.left_out == {"duplicate": 300}


HONEST = {
    "sessions": lambda f: f[["who", "arm", "bought"]],
    "orders": lambda f: f[["who", "arm"]].assign(bought=1),
    "busy": lambda _: events(seconds=2_000)[["when", "arm", "bought"]],
    "quiet": lambda _: events(20_000, seconds=400_000)[["when", "arm", "bought"]],
    "amounts": lambda f: f[["arm"]].assign(bought=f.bought * f.ref / 7),
    "days": lambda f: f.assign(when=f.when.dt.floor("D")).drop(columns="ref"),
    "batches": lambda f: f.assign(when=f.when.dt.floor("3607s"))[["when", "arm", "bought"]],
    "pages": lambda f: f.assign(when=f.when[f.index // 2].values, who=f.index // 2, arm="a").drop(
        columns="ref"
    ),
}


@pytest.mark.parametrize("kind", HONEST)
def test_identical_rows_that_chance_explains_are_kept(read, kind):
    frame = HONEST[kind](events())
    assert frame.duplicated().any()
    assert read(frame, **ROLES).intake.left_out == {}


@pytest.mark.parametrize("roles", [{"ref": "LABEL"}, {"who": "LABEL", "when": "TIME"}])
def test_a_clean_log_is_not_read_again(read, monkeypatch, roles):
    monkeypatch.delattr(overlaps, "_confirm")
    assert read(events(), **roles, **ROLES).intake.rows_used == 3_000


def test_a_units_identical_rows_are_kept_without_an_exact_time(read):
    once = visits()
    capped = once.loc[once.index.repeat(1 + once.visit % 2)]
    assert read(capped, unit="LABEL visit", **ROLES).intake.rows_used == 900
