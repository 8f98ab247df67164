"""The files of a folder that belong to a log."""

import os
from collections import deque
from collections.abc import Iterator
from pathlib import Path

from kbeval.data.sources.formats import SUFFIXES, UNREAD, open_bytes, suffix
from kbeval.model.errors import error

_TABLE_FORMATS = {"_delta_log": "Delta Lake", ".hoodie": "Hudi"}
_HEADER_BYTES = 1_000  # as much of a first line as tells it from another


def sort_out(folder: Path, log_format: str | None) -> tuple[list[Path], list[Path]]:
    """The logs below it, and the other files, such as a README."""
    paths = sorted(_walk(folder))
    logs = [path for path in paths if log_format or _is_log(path)]
    return logs, sorted(set(paths) - set(logs))


def look_alike(logs: list[Path], others: list[Path]) -> Path | None:
    """One of the others that has a log's header: more of its rows, or a backup of them."""
    texts = (path for path in logs if others and SUFFIXES.get(suffix(path)) == "csv")
    headers = set(map(_first_line, texts)) - {b""}
    return next((path for path in others if headers and _first_line(path) in headers), None)


def is_hidden(name: str) -> bool:
    """Markers such as _SUCCESS, unfinished output, and Excel's lock files."""
    return name.startswith((".", "_", "~$")) and "=" not in name


def _walk(top: Path) -> Iterator[Path]:
    """Links come last, so that a folder with two names is read once, under its own."""
    seen = set(top.resolve().parents)
    waiting = deque([top])
    while waiting:
        folder = waiting.popleft()
        if (real := folder.resolve()) in seen:
            continue
        seen.add(real)
        for name in sorted(os.listdir(folder)):
            path = folder / name
            if name in _TABLE_FORMATS:
                message = f"{folder} is a {_TABLE_FORMATS[name]} table, which keeps deleted rows"
                raise error("unknown-format", message, hint="Export it, or pass a Spark frame.")
            if is_hidden(name):
                continue
            if path.is_dir():
                (waiting.append if path.is_symlink() else waiting.appendleft)(path)
            elif not path.exists():
                raise error("missing-file", f"{path} is a link to nothing")
            elif path.is_file():
                yield path


def _is_log(path: Path) -> bool:
    """Hive and Hadoop number their files, and give them no suffix: 000000_0, part-00000."""
    if found := suffix(path):
        return found in SUFFIXES or found in UNREAD
    return any(map(str.isdigit, path.name)) and not path.name.isupper()  # as MD5SUMS is


def _first_line(path: Path) -> bytes:
    with open_bytes(path) as file:
        return file.readline(_HEADER_BYTES).strip()
