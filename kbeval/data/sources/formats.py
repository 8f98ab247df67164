"""What a file holds, by its name or else its first bytes, and how to get at its contents."""

import io
import re
from pathlib import Path
from typing import IO

import pyarrow as pa

SUFFIXES = {
    **dict.fromkeys([".csv", ".tsv", ".tab"], "csv"),
    **dict.fromkeys([".parquet", ".pq"], "parquet"),
    **dict.fromkeys([".arrow", ".arrows", ".feather", ".ipc"], "arrow"),
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], "json"),
    **dict.fromkeys([".xlsx", ".xlsm"], "xlsx"),
    ".zip": "zip",
}
UNREAD = (".xls", ".xlsb", ".ods", ".xz", ".lz4", ".7z", ".rar", ".tar", ".tgz", ".orc", ".avro")
_SIGNATURES = {
    "parquet": rb"PAR1",
    "arrow": rb"ARROW1|\xff\xff\xff\xff",
    "zip": rb"PK\x03\x04",
    "json": rb'(\xef\xbb\xbf)?\s*(\[\s*)?\{\s*"',
}
_COMPRESSIONS = {"gzip": rb"\x1f\x8b", "zstd": rb"\x28\xb5\x2f\xfd", "bz2": rb"BZh\d1AY"}
_SIGNATURE_BYTES = 64
# What compression and rotation add to a name: ab.csv.gz, ab.csv.1, ab.csv-20240301.zst.
_ADDED = re.compile(r"\.(gz|gzip|zst|zstd|bz2)$|(?<=[a-z])[-._]\d[-\d._:t]*$")


def suffix(path: Path) -> str:
    name, cuts = path.name.lower(), 1
    while cuts:
        name, cuts = _ADDED.subn("", name)
    return Path(name).suffix


def find_format(path: Path, given: str | None) -> str:
    if known := SUFFIXES.get(suffix(path), given):
        return known
    with open_bytes(path) as file:
        return _signed(file, _SIGNATURES) or "csv"


def compression(path: Path) -> str | None:
    """Not by its name: browsers unpack a .gz as they save it, and a .parquet.gzip is Parquet."""
    with path.open("rb") as file:
        return _signed(file, _COMPRESSIONS)


def open_bytes(path: Path) -> IO[bytes]:
    if codec := compression(path):
        return io.BufferedReader(pa.input_stream(path.open("rb"), codec))
    return path.open("rb")


def open_text(
    path: Path, encoding: str = "utf-8-sig", newline: str | None = ""
) -> io.TextIOWrapper:
    return io.TextIOWrapper(open_bytes(path), encoding, newline=newline)


def _signed(file: IO[bytes], signatures: dict[str, bytes]) -> str | None:
    start = file.read(_SIGNATURE_BYTES)
    return next((name for name, mark in signatures.items() if re.match(mark, start)), None)
