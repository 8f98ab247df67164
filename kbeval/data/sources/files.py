"""Paths, patterns, folders and zip archives as a list of files, each given once."""

import glob
import os
import re
import shutil
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote
from zipfile import BadZipFile, ZipFile

from kbeval.data.engines.duck import Duck
from kbeval.data.sources.folders import is_hidden, look_alike, sort_out
from kbeval.data.sources.formats import UNREAD, find_format, suffix
from kbeval.data.sources.stamps import Stamp, unchanged
from kbeval.data.sources.table import SOURCE_FILE, SOURCE_SHEET
from kbeval.model.errors import error, nearest
from kbeval.model.text import shortened

_NO_PARTITION = "__HIVE_DEFAULT_PARTITION__"
_COPIES_FROM = 1_000  # bytes; smaller files can be equal by chance
_MOST_COMPARED = 1_000  # names; finding the nearest among more would delay the error
_READ = "CSV, TSV, JSON Lines, Parquet, Arrow or xlsx"


@dataclass(frozen=True)
class File:
    name: Path  # as the user knows it: logs.zip/a.csv
    path: Path  # where its bytes are
    format: str
    sheet: str | None = None
    partition: Mapping[str, str | None] = field(default_factory=dict, compare=False)

    def __str__(self) -> str:
        return f"the sheet `{self.sheet}` of {self.name}" if self.sheet else str(self.name)


def find_files(
    given: Iterable[str | os.PathLike[str]], log_format: str | None, duck: Duck
) -> tuple[list[File], list[str]]:
    """The files in order of name, and notes on those that were passed over."""
    finder = _Finder(log_format, duck)
    found = [file for text in given for file in finder.expand(os.fspath(text))]
    stamps = {file.name: Stamp(file.path) for file in found}
    duck.closing.enter_context(unchanged(stamps))
    files, notes = _once_each(sorted(found, key=lambda file: file.name), stamps)
    if skipped := shortened(list(dict.fromkeys(map(str, finder.skipped))), 3):
        notes.append(f"Not read, as no log has such a name: {skipped}.")
    return files, notes


def path_columns(files: list[File]) -> dict[str, list[str | None]]:
    """For each file, its partition's values and its path below the folder that they share."""
    keys = dict.fromkeys(key for file in files for key in file.partition)
    columns = {key: [file.partition.get(key) for file in files] for key in keys}
    paths = [Path(os.path.abspath(file.name)) for file in files]
    shared = os.path.commonpath([path.parent for path in paths])
    columns[SOURCE_FILE] = [path.relative_to(shared).as_posix() for path in paths]
    if any(file.sheet for file in files):
        columns[SOURCE_SHEET] = [file.sheet for file in files]
    return columns


@contextmanager
def naming(name: object) -> Iterator[None]:
    """A library's complaint about a damaged file does not say which file it is."""
    try:
        yield
    except (OSError, EOFError, BadZipFile, zlib.error) as cause:
        raise error("unreadable-log", f"cannot read {name}: {cause}") from cause


class _Finder:
    def __init__(self, log_format: str | None, duck: Duck) -> None:
        self._format, self._duck = log_format, duck
        self.skipped: list[Path] = []

    def expand(self, text: str) -> list[File]:
        text = os.path.expanduser(text)
        named = _matches(text)
        files: list[File] = []
        for path in map(Path, named):
            if path.is_dir():
                files += self._inside(path, path)
            elif not path.is_file():
                hint = "Save it to one first."
                raise error("not-a-file", f"{path} is not a regular file", hint=hint)
            elif path == Path(text) or not is_hidden(path.name):
                files += self._file(path, path)
        if not files:
            hint = "If its files have another suffix, name their format with --log-format."
            raise error("empty-log", f"{text} holds no {_READ} file", hint=hint)
        return files if named == [text] else list(dict.fromkeys(files))  # `**` meets a file twice

    def _inside(self, name: Path, folder: Path) -> Iterator[File]:
        logs, others = sort_out(folder, self._format)
        if name != folder and not logs and len(others) == 1:  # an archive of one file
            logs, others = others, []
        if twin := look_alike(logs, others):
            message = f"{name / twin.relative_to(folder)} has the log's header, but not its suffix"
            hint = "If its rows belong to the log, pass --log-format csv. If not, move it away."
            raise error("unclear-file", message, hint=hint)
        self.skipped += [name / path.relative_to(folder) for path in others]
        for path in logs:
            yield from self._file(name / path.relative_to(folder), path)

    def _file(self, name: Path, path: Path) -> Iterator[File]:
        with naming(name):
            kind = find_format(path, self._format)
        if suffix(path) in UNREAD or (kind == "zip" and name != path):
            what = "an archive in an archive" if kind == "zip" else f"{suffix(path)} files"
            raise error(
                "unknown-format", f"cannot read {what}: {name}", hint=f"Save it as {_READ}."
            )
        if kind == "zip":
            yield from self._inside(name, self._unzip(path))
        else:
            yield File(name, path, kind, partition=_partition(name))

    def _unzip(self, path: Path) -> Path:
        folder = self._duck.scratch()
        folder.mkdir()
        with naming(path), ZipFile(path) as archive:
            if sum(item.file_size for item in archive.infolist()) > shutil.disk_usage(folder).free:
                raise OSError("TMPDIR has no room to unpack it")
            try:
                archive.extractall(folder)
            except RuntimeError as cause:  # a password, or a rare kind of compression
                raise OSError(f"unpack it first ({cause})") from cause
        return folder


def _matches(text: str) -> list[str]:
    if re.match(r"[a-zA-Z][\w+]+://", text):
        hint = "Download it first, or pass a Spark frame from Python."
        raise error("remote-log", f"kbeval reads only local files, not {text}", hint=hint)
    named = [text] if os.path.exists(text) else glob.glob(text, recursive=True)
    if not named:
        beside = glob.glob(os.path.join(glob.escape(os.path.dirname(text)), "*"))
        match = nearest(text, beside[:_MOST_COMPARED])
        raise error("missing-file", f"no such file: {text}", hint=f"Try {match}." if match else "")
    return named


def _once_each(found: list[File], stamps: Mapping[Path, Stamp]) -> tuple[list[File], list[str]]:
    """Only files that start and end alike are read through, and those once."""

    def outline(file: File) -> tuple[object, ...]:
        return stamps[file.name].size, stamps[file.name].edges, *file.partition.items()

    alike = Counter(map(outline, found))
    first: dict[object, File] = {}
    notes = []
    for file in found:
        stamp = stamps[file.name]
        may_be_copy = stamp.size >= _COPIES_FROM and alike[outline(file)] > 1
        key = outline(file), stamp.digest if may_be_copy else stamp.path.resolve()
        if twin := first.get(key):
            is_same = file.path.samefile(twin.path) or file.name == twin.name
            what = "was given twice" if is_same else f"is a duplicate of {twin}"
            notes.append(f"{file} {what}, and its rows were read once.")
        else:
            first[key] = file
    return list(first.values()), notes


def _partition(path: Path) -> dict[str, str | None]:
    """From folders such as `day=2024-03-01`."""
    found: dict[str, str | None] = {}
    for folder in reversed(path.absolute().parent.parts):
        key, _, value = folder.partition("=")
        if not (key and value):
            break
        found.setdefault(unquote(key), None if value == _NO_PARTITION else unquote(value))
    return dict(reversed(found.items()))
