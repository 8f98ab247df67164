import gzip
import os

import pandas as pd
import pytest

from kbeval.data.opening import open_log
from kbeval.data.sources.stamps import Stamp
from kbeval.model.errors import KbevalError


def test_rotated_and_numbered_files_are_read(read, save, tmp_path):
    names = ["a.csv", "a.csv.1", "a.csv.2.gz", "a.csv-20240301", "a.csv.2024-03-02", "part-00000"]
    for i, name in enumerate(names):
        text = f"x\n{i}\n".encode()
        save(gzip.compress(text) if name.endswith("gz") else text, name)
    assert read(tmp_path, x="NUMBER").values == list(range(len(names)))


def test_other_files_are_named(read, save, tmp_path):
    save("x\n1\n"), save("About", "README"), save(b"\x89PNG", "chart.png")
    log = read(tmp_path, x="NUMBER")
    assert log.values == [1]
    assert "README" in log.intake.notes[0]


@pytest.mark.parametrize("name", ["february.txt", "log.csv.bak", "february.xls"])
def test_a_file_that_may_hold_rows_is_not_skipped(read, save, tmp_path, name):
    save("x\n1\n"), save("x\n2\n", name)
    with pytest.raises(KbevalError, match=name):
        read(tmp_path, x="NUMBER")


def test_links_are_followed_once(read, save, tmp_path):
    save("x\n1\n", "log/day=1/a.csv"), save("x\n2\n", "archive/a.csv")
    for name, target in {"day=2": "../archive", "a_latest": "day=1", "day=1/up": "../.."}.items():
        (tmp_path / "log" / name).symlink_to(target)
    assert read(tmp_path / "log", x="NUMBER", day="NUMBER").rows == [(1, 1), (2, 2)]
    (tmp_path / "log/day=3").symlink_to("gone")
    with pytest.raises(KbevalError, match="day=3 is a link to nothing"):
        read(tmp_path / "log", x="NUMBER")


@pytest.mark.parametrize("suffix", ["csv", "parquet", "json"])
def test_a_column_may_be_called_file_index(read, tmp_path, suffix):
    for day in (1, 2):
        (folder := tmp_path / f"day={day}").mkdir()
        frame = pd.DataFrame({"file_index": [2 - day], "filename": ["x"]})
        options = {"orient": "records"} if suffix == "json" else {"index": False}
        getattr(frame, f"to_{suffix}")(folder / f"a.{suffix}", **options)
    assert read(tmp_path, day="NUMBER", file_index="NUMBER").rows == [(1, 1), (2, 0)]


def test_only_files_that_look_alike_are_read_through_to_find_copies(read, save, monkeypatch):
    paths = [save("x\n" + f"{i}\n" * 600, f"{i}.csv") for i in range(10, 30)]
    copy = save(paths[0].read_bytes(), "copy.csv")
    digested = []
    monkeypatch.setattr(Stamp, "digest", property(lambda stamp: digested.append(stamp.path)))
    log = read([*paths, copy, paths[1]], x="NUMBER")
    assert log.intake.rows_read == 20 * 600
    assert set(digested) == {paths[0], paths[1], copy}


@pytest.mark.parametrize("rows", [[3, 4], range(100), None])
def test_a_file_that_is_replaced_during_a_run_is_refused(read, tmp_path, rows):
    pd.DataFrame({"x": [1, 2]}).to_parquet(path := tmp_path / "a.parquet")

    def run():
        with open_log(path, [read.need("x", "NUMBER")]) as log:
            os.remove(path)
            if rows:
                pd.DataFrame({"x": rows}).to_parquet(path)
            log.engine.collect(log.frame)

    with pytest.raises(KbevalError, match=r"a\.parquet changed"):
        run()


def test_a_live_log_may_grow(read, save):
    with open_log(path := save("x\n1\n"), [read.need("x", "NUMBER")]), path.open("a") as file:
        file.write("2\n")
