"""Paths, patterns and folders as a list of files, each given once."""

import filecmp
import glob
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

from kbeval.data.sources.table import SOURCE_FILE
from kbeval.model.errors import error, nearest

FORMATS = {
    **dict.fromkeys([".csv", ".tsv", ".tab"], "text"),
    **dict.fromkeys([".parquet", ".pq"], "parquet"),
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], "json"),
    **dict.fromkeys([".xlsx", ".xlsm"], "workbook"),
}
_UNREAD = (".xls", ".ods", ".zip", ".bz2", ".xz", ".zst", ".tar", ".orc", ".avro", ".feather")
_NO_PARTITION = "__HIVE_DEFAULT_PARTITION__"
_TABLE_FORMATS = {"_delta_log": "Delta Lake", ".hoodie": "Hudi"}
_COPIES_FROM = 1_000  # bytes; smaller files can be equal by chance
_MOST_COMPARED = 1_000  # names; finding the nearest among more would delay the error


@dataclass(frozen=True)
class File:
    path: Path
    partition: Mapping[str, str | None] = field(default_factory=dict)  # from `day=...` folders

    @property
    def gzipped(self) -> bool:
        return self.path.suffix.lower() == ".gz"

    @property
    def suffix(self) -> str:
        return Path(self.path.stem if self.gzipped else self.path).suffix.lower()

    @property
    def format(self) -> str:
        return FORMATS.get(self.suffix, "text")


def find_files(given: Iterable[str | os.PathLike[str]]) -> tuple[list[File], list[str]]:
    """The files in order of name, and a note for each that repeats another."""
    paths = sorted(path for text in given for path in _expand(os.fspath(text)))
    files: list[File] = []
    notes = []
    alike: dict[object, list[Path]] = defaultdict(list)
    for path in paths:
        file = File(path, _partition(path))
        if file.suffix in _UNREAD:
            hint = "Save it as CSV, TSV, JSON Lines (each may be gzipped), Parquet or xlsx."
            raise error("unknown-format", f"cannot read {file.suffix} files: {path}", hint=hint)
        size = path.stat().st_size
        rivals = alike[size, *file.partition.items()]
        twin = next((other for other in rivals if _same(path, other, size)), None)
        if twin is None:
            rivals.append(path)
            files.append(file)
        else:
            what = "was given twice" if path.samefile(twin) else f"is a duplicate of {twin}"
            notes.append(f"{path} {what}, and its rows were read once.")
    return files, notes


def path_columns(files: list[File]) -> dict[str, list[str | None]]:
    """For each file, its partition's values and its path below the folder that they share."""
    keys = dict.fromkeys(key for file in files for key in file.partition)
    columns = {key: [file.partition.get(key) for file in files] for key in keys}
    paths = [Path(os.path.abspath(file.path)) for file in files]
    shared = os.path.commonpath([path.parent for path in paths])
    columns[SOURCE_FILE] = [path.relative_to(shared).as_posix() for path in paths]
    return columns


def _same(path: Path, other: Path, size: int) -> bool:
    return path.samefile(other) or (size >= _COPIES_FROM and filecmp.cmp(path, other, False))


def _expand(text: str) -> list[Path]:
    if re.match(r"[a-zA-Z][\w+]+://", text):
        hint = "Download it first, or pass a Spark frame from Python."
        raise error("remote-log", f"kbeval reads only local files, not {text}", hint=hint)
    text = os.path.expanduser(text)
    named = [text] if os.path.exists(text) else glob.glob(text, recursive=True)
    if not named:
        beside = glob.glob(os.path.join(glob.escape(os.path.dirname(text)), "*"))
        match = nearest(text, beside[:_MOST_COMPARED])
        raise error("missing-file", f"no such file: {text}", hint=f"Try {match}." if match else "")
    paths: list[Path] = []
    for path in map(Path, named):
        if path.is_dir():
            paths += _inside(path)
        elif not path.is_file():
            raise error("not-a-file", f"{path} is not a regular file", hint="Save it to one first.")
        elif path == Path(text) or not _hidden(path.name):
            paths.append(path)
    if not paths:
        raise error("empty-log", f"{text} holds no CSV, TSV, Parquet, JSON Lines or xlsx file")
    return paths if named == [text] else list(dict.fromkeys(paths))  # `**` meets a file twice


def _inside(folder: Path) -> Iterator[Path]:
    def fail(cause: OSError) -> None:
        raise cause

    for parent, folders, names in os.walk(folder, onerror=fail):
        for marker in _TABLE_FORMATS.keys() & folders:
            message = f"{parent} is a {_TABLE_FORMATS[marker]} table, which keeps deleted rows"
            raise error("unknown-format", message, hint="Export it, or pass a Spark frame.")
        folders[:] = [name for name in folders if not _hidden(name)]
        paths = (Path(parent, name) for name in names if not _hidden(name))
        yield from (path for path in paths if File(path).suffix in FORMATS)


def _hidden(name: str) -> bool:
    """Markers such as _SUCCESS, unfinished output, and Excel's lock files."""
    return name.startswith((".", "_", "~$")) and "=" not in name


def _partition(path: Path) -> dict[str, str | None]:
    found: dict[str, str | None] = {}
    for folder in reversed(path.absolute().parent.parts):
        key, _, value = folder.partition("=")
        if not (key and value):
            break
        found.setdefault(unquote(key), None if value == _NO_PARTITION else unquote(value))
    return dict(reversed(found.items()))
