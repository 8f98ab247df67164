"""Tells whether a file is a copy of another, or has changed since it was found."""

import hashlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from kbeval.model.errors import error

_EDGE_BYTES = 4_096


class Stamp:
    def __init__(self, path: Path) -> None:
        self.path = path
        found = path.stat()
        self.size, self._modified = found.st_size, found.st_mtime_ns
        self.edges = self._edges()

    @cached_property
    def digest(self) -> bytes:
        with self.path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").digest()

    def holds(self) -> bool:
        """A live log may grow: the rows that it had are still there."""
        try:
            now = self.path.stat()
            is_rewritten = now.st_size <= self.size and now.st_mtime_ns != self._modified
            return not is_rewritten and self._edges() == self.edges
        except OSError:
            return False

    def _edges(self) -> bytes:
        """A digest of its first bytes, and of those that were its last."""
        length = min(self.size, _EDGE_BYTES)
        with self.path.open("rb") as file:
            start = file.read(length)
            file.seek(self.size - length)
            return hashlib.sha256(start + file.read(length)).digest()


@contextmanager
def unchanged(stamps: Mapping[Path, Stamp]) -> Iterator[None]:
    """Files are read in place, several times. A change also explains any error on the way."""
    try:
        yield
    except Exception:
        _check(stamps)
        raise
    _check(stamps)


def _check(stamps: Mapping[Path, Stamp]) -> None:
    for name, stamp in stamps.items():
        if not stamp.holds():
            hint = "Run again once it is written, or on a copy."
            raise error("log-changed", f"{name} changed while it was being read", hint=hint)
