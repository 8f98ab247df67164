import gzip
import tempfile

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from kbeval.model.errors import KbevalError

CLEAN = "list,position,price\na,1,9.5\na,2,20\nb,1,0.25\n"
ROWS = [("a", 1, 9.5), ("a", 2, 20), ("b", 1, 0.25)]
ROLES = {"list": "LABEL", "position": "POSITION", "price": "NUMBER"}
FRAME = pd.DataFrame(ROWS, columns=list(ROLES))
SAVED = {
    "clean": CLEAN,
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "byte-order mark": "\ufeff" + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2),
    "blank rows": "\n" + CLEAN.replace("\n", "\n\n,,\n \n"),
    "title": "Weekly export\n\n" + CLEAN,
    "padded title": "Weekly export,,\n,,\n" + CLEAN,
    "title with a comma": "Export, March\n" + CLEAN,
    "lines about the export": "From:,2024-01-01\nTo:,2024-02-01\n\n" + CLEAN,
    "unnamed index": FRAME.to_csv(),
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "case and padding": CLEAN.replace("list,position", "List, Position ").replace(",1", ", 1 "),
    "no last line end": CLEAN.rstrip(),
    "empty last column": CLEAN.replace("\n", ",\n"),
    "header again": CLEAN.replace("b,", "list,position,price\nb,"),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_file_as_people_save_it_reads_as_the_clean_one(read, save, form):
    log = read(save(SAVED[form]), **ROLES)
    assert (log.rows, log.intake.rows_read, log.intake.notes) == (ROWS, 3, ())


@pytest.mark.parametrize("name", ["a.csv.gz", "a[1]'.parquet", "a.jsonl", "a.json", "a.xlsx"])
def test_formats(read, tmp_path, name):
    path = tmp_path / name
    {
        ".gz": lambda: path.write_bytes(gzip.compress(CLEAN.encode())),
        ".parquet": lambda: FRAME.to_parquet(path),
        ".jsonl": lambda: FRAME.to_json(path, orient="records", lines=True),
        ".json": lambda: FRAME.to_json(path, orient="records"),
        ".xlsx": lambda: FRAME.to_excel(path, index=False, startrow=2),
    }[path.suffix]()
    assert read(path, **ROLES).rows == ROWS


@pytest.mark.parametrize(
    "make",
    [
        lambda frame: frame.set_index("list"),
        lambda frame: frame.astype({"list": "category", "position": float, "price": str}),
        lambda frame: frame.assign(price=pd.Series([9.5, "20", 0.25], dtype=object)),
        pl.from_pandas,
        lambda frame: pl.from_pandas(frame).lazy(),
        pa.table,
        lambda frame: pa.table(frame).to_reader(),
        duckdb.from_df,
    ],
)
def test_frames(read, make):
    assert read(make(FRAME), **ROLES).rows == ROWS


def test_files_stack_by_name_with_their_source(read, save, tmp_path):
    save("x,y\n1,a\n", "logs/one.csv")
    save("Y;X\nb;2,5\n", "logs/two.csv")
    pd.DataFrame({"x": [3], "y": ["c"]}).to_parquet(tmp_path / "logs/three.parquet")
    save("", "logs/_SUCCESS")
    expected = [(1, "a", "one.csv"), (2.5, "b", "two.csv"), (3, "c", "three.parquet")]
    for given in (tmp_path / "logs", f"{tmp_path}/logs/*"):
        assert read(given, x="NUMBER", y="LABEL", source_file="LABEL").rows == expected


def test_partition_folders_become_columns(read, tmp_path):
    FRAME.to_parquet(tmp_path / "log", partition_cols=["list", "position"])
    assert read(tmp_path / "log", **ROLES).rows == ROWS


def test_a_column_that_one_file_lacks_is_noted(read, save):
    log = read([save("n,x\n1,2\n"), save("n,y\n1,3\n", "b.csv")], x="NUMBER")
    assert log.values == [2, None]
    assert "`x` is absent from 1 file" in log.intake.notes[0]


@pytest.mark.parametrize(
    "text", [",x\n0,a\n1,b\n", "Report,March\nv,w,x\nc,d,a\nc,d,b\n", "x\na\nb\n"]
)
def test_the_header_of_a_narrow_file(read, save, text):
    assert read(save(text), x="LABEL").values == ["a", "b"]


def test_a_row_may_start_with_a_hash(read, save):
    assert read(save("x,y\n#1,1\n#2,0\n"), x="LABEL").values == ["#1", "#2"]


@pytest.mark.parametrize("last", ["c,1", 'c,1,"2'])
def test_a_cut_off_last_line_is_counted(read, save, last):
    log = read(save(CLEAN + last), **ROLES)
    assert (log.rows, log.intake.rows_read) == (ROWS, 4)
    assert "cut off" in log.intake.notes[0]


def test_the_raw_expedia_export(read, shared_data):
    log = read(shared_data / "expedia/raw_head.csv", everything="ATTRIBUTES *")
    assert (log.intake.rows_read, log.intake.rows_used) == (5059, 5058)
    assert sorted(log.types) == ["number"] * 53 + ["time"]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_must_be_named(read, save, encoding):
    path = save("x,y\ncafé,1\n".encode(encoding))
    with pytest.raises(KbevalError, match="--encoding"):
        read(path, x="LABEL")
    assert read(path, reading={"encoding": encoding}, x="LABEL").values == ["café"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "x,y\n" + "1,2\n" * 100 + "1,2,3\n1,2\n", "line 102 of .* more fields"),
        ("a.csv", "x,y\n1,2\n1\n1,2\n", "line 3 of .* fewer fields"),
        ("a.csv", 'x,y\n1,2\n1,"2\n1,2\n', "line 3 of .* quote"),
        ("a.csv", b"x,y\n" + b"1,2\n" * 200_000 + b"\xe9,2\n", "line 200002 .* not UTF-8"),
        ("a.csv", "", "is empty"),
        ("a.csv", "x,y\n", "has no rows"),
        ("a.csv", "0,1\n3,4\n", "--header or --no-header"),
        ("a.csv", "x,x\n1,2\n", "several columns named `x`"),
        ("a.csv.gz", gzip.compress(b"x,y\n1,2\n")[:-9], "cannot read"),
        ("a.parquet", "x,y\n1,2\n", "as Parquet"),
        ("a.jsonl", '{"x": 1}\n{"x"\n{"x": 1}\n', "as Json"),
        ("a.xlsx", "x,y\n1,2\n", "not an xlsx workbook"),
        ("a.zip", "x", "not a zip file"),
    ],
    ids=range(13),
)
def test_a_broken_file_is_refused_with_its_cause(read, save, name, content, message):
    with pytest.raises(KbevalError, match=message):
        read(save(content, name), x="LABEL")


@pytest.mark.parametrize(
    ("data", "message"),
    [("s3://bucket.invalid/a.csv", "only local"), ("no.csv", "no such file"), (3, "cannot read")],
)
def test_what_is_not_a_log(read, data, message):
    with pytest.raises(KbevalError, match=message):
        read(data, x="LABEL")


def test_nothing_is_left_behind(read, save, tmp_path, monkeypatch):
    path = save(CLEAN)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    read(path, **ROLES)
    with pytest.raises(KbevalError):
        read(path, list="NUMBER")
    assert list(tmp_path.iterdir()) == [path]
