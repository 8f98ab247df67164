import bz2
import codecs
import gzip
import io
from zipfile import ZipFile

import pandas as pd
import pyarrow as pa
import pytest

from kbeval.model.errors import KbevalError

FRAME = pd.DataFrame({"x": [1, 2, 3], "y": ["a", "b", "c"]})
CSV = FRAME.to_csv(index=False).encode()
JSON = FRAME.to_json(orient="records", lines=True).encode()


def written(write):
    write(file := io.BytesIO())
    return file.getvalue()


def zipped(members):
    def write(file):
        with ZipFile(file, "w") as archive:
            for name, content in members.items():
                archive.writestr(name, content)

    return written(write)


def stream(file):
    with pa.ipc.new_stream(file, pa.table(FRAME).schema) as writer:
        writer.write_table(pa.table(FRAME), max_chunksize=2)


PARQUET, FEATHER = written(FRAME.to_parquet), written(FRAME.to_feather)
XLSX = written(lambda file: FRAME.to_excel(file, index=False))
FILES = {
    "a.csv.zst": pa.compress(CSV, "zstd", asbytes=True),
    "a.jsonl.zst": pa.compress(JSON, "zstd", asbytes=True),
    "a.csv.bz2": bz2.compress(CSV),
    "appended.csv.gz": gzip.compress(CSV[:8]) + gzip.compress(CSV[8:]),
    "unpacked by a browser.csv.gz": CSV,
    "A.CSV.GZ": gzip.compress(CSV),
    "a.parquet.gzip": PARQUET,
    "a.parquet.gz": gzip.compress(PARQUET),
    "a.feather": FEATHER,
    "a.arrows": written(stream),
    "marked.jsonl": codecs.BOM_UTF8 + JSON,
    "a.zip": zipped({"out/a.csv": CSV, "__MACOSX/out/._a.csv": b"\0", "README.md": b"Hi"}),
    "text.zip": zipped({"a.txt": CSV}),
    "book.zip": zipped({"a.xlsx": XLSX}),
    "two.zip": zipped({"a.csv": b"x,y\n1,a\n", "b.csv": b"x,y\n2,b\n3,c\n"}),
    "000000_0": PARQUET,
    "000001_0": gzip.compress(CSV),
    "000002_0": FEATHER,
    "events-1-2024": JSON,
}


@pytest.mark.parametrize("name", FILES)
def test_an_ordinary_file_opens(read, save, name):
    assert read(save(FILES[name], name), x="NUMBER").values == [1, 2, 3]


def test_an_option_names_the_format(read, save):
    book, log = save(XLSX, "download"), save(JSON, "logs/events.log")
    assert read(book, reading={"log_format": "xlsx"}, x="NUMBER").values == [1, 2, 3]
    with pytest.raises(KbevalError, match="--log-format"):
        read(log.parent, x="NUMBER")
    assert read(log.parent, reading={"log_format": "json"}, x="NUMBER").values == [1, 2, 3]


LONG = gzip.compress(b"x,y\n" + b"".join(b"%d,a\n" % i for i in range(200_000)))
DAMAGED = {
    "cut.csv.gz": LONG[:-5_000],
    "changed.csv.gz": LONG[:-5_000] + bytes(100) + LONG[-4_900:],
    "start.csv.gz": LONG[:20] + bytes(100) + LONG[120:],
    "sum.csv.gz": LONG[:-8] + bytes(8),
    "cut.csv.zst": FILES["a.csv.zst"][:-3],
    "cut.arrow": FEATHER[:-50],
    "cut.zip": FILES["a.zip"][:-50],
    "cut.parquet": PARQUET[:-50],
    "nested.zip": zipped({"a.zip": FILES["a.zip"]}),
    "old.xls": b"x",
}


@pytest.mark.parametrize("name", DAMAGED)
def test_a_file_that_cannot_be_read_is_named(read, save, name):
    with pytest.raises(KbevalError, match=f"cannot read.*{name}"):
        read(save(DAMAGED[name], name), x="NUMBER")


def test_a_fault_in_an_archive_names_its_file(read, save):
    with pytest.raises(KbevalError, match=r"line 2 of .*a\.zip/b\.csv"):
        read(save(zipped({"b.csv": b"x,y\n1,2,3\n1,2\n1,2\n"}), "a.zip"), x="NUMBER")


def test_a_total_under_a_gzipped_table_is_left_out(read, save):
    path = save(gzip.compress(b"y,x\na,1\nb,2\nTotal,3\n"), "a.csv.gz")
    assert read(path, x="NUMBER").values == [1, 2]
