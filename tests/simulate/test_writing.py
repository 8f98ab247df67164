from pathlib import Path

import pyarrow as pa
import pytest

from kbeval.model.errors import KbevalError
from kbeval.simulate.writing import new_file_writer, write_log


def test_a_tilde_is_the_home_folder_as_it_is_for_a_log(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    path = Path("~/train.csv")
    new_file_writer(path)(pa.table({"item": [7]}))
    assert [file.name for file in tmp_path.iterdir()] == ["train.csv"]
    for refused in (new_file_writer, lambda path: write_log(pa.table({"item": [8]}), path)):
        with pytest.raises(KbevalError, match="already exists"):
            refused(path)
    assert (tmp_path / "train.csv").read_text() == "item\n7\n"


def test_a_write_that_fails_leaves_the_earlier_file_and_nothing_else(tmp_path):
    path = tmp_path / "log.csv"
    path.write_text("earlier")
    with pytest.raises(pa.ArrowInvalid):
        write_log(pa.table({"nested": [[1]]}), path, force=True)
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text() == "earlier"


@pytest.mark.parametrize("name", ["log.csv", "log.tsv"])
@pytest.mark.parametrize("id_", ["=1+1", "=A1", "+1+1", "-2+3", "@SUM(A1)", "\t=1", "-\nF()"])
def test_text_that_a_spreadsheet_would_run_is_refused(tmp_path, name, id_):
    with pytest.raises(KbevalError, match="as a formula"):
        write_log(pa.table({"item": ["a", None, id_]}), tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_signs_that_call_nothing_are_written_exactly(tmp_path):
    ids = ["-7", "-1.5", "+4420", "-", "@zoë", "-x_Y-9", "a=b"]
    write_log(pa.table({"item": ids}), tmp_path / "log.csv")
    assert (tmp_path / "log.csv").read_text("utf-8").split()[1:] == [f'"{id_}"' for id_ in ids]
