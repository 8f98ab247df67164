"""Reads and parses a rule base's file and all that it includes, each once."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from kbeval.model.errors import KbevalError, suggest
from kbeval.model.spans import Span
from kbeval.rules import limits
from kbeval.rules.lines import Line, split_lines
from kbeval.rules.mistakes import refusal
from kbeval.rules.parsing import parse
from kbeval.rules.problems import Problems
from kbeval.rules.shipped import rule_files, shipped
from kbeval.rules.syntax import IncludeLine, Token

S = TypeVar("S")
_KEPT_UNDER = 50_000  # characters
_LOG_SUFFIXES = (".csv", ".tsv", ".gz", ".parquet", ".jsonl", ".xlsx")


class File:
    def __init__(self, name: str) -> None:
        self.name = name
        self.base = ""  # its name among the shipped rule bases, if it is one
        self.includes: set[File] = set()  # directly or not
        self.statements: dict[type, list[tuple[Line, Any]]] = {}


class Module(NamedTuple):
    """An `include ... as` line, and the files that it reads."""

    name: Token
    files: "Files"
    file: File


@dataclass
class _Shared:
    """By a rule base and all its modules."""

    open: dict[object, File] = field(default_factory=dict)
    bytes: int = 0
    files: int = 0
    modules: int = 0


class Files:
    """The statements of a rule base. A file comes after those that it includes."""

    def __init__(self, problems: Problems, shared: _Shared | None = None) -> None:
        self._problems = problems
        self._shared = shared or _Shared()
        self._done: dict[object, File] = {}
        self._open = self._shared.open
        self.modules: list[Module] = []
        self.complete = True  # whether every include was read

    def all(self) -> list[File]:
        return list(self._done.values())

    def each(self, kind: type[S]) -> Iterator[tuple[File, Line, S]]:
        for file in self._done.values():
            for line, statement in file.statements.get(kind, ()):
                yield file, line, statement

    def read(
        self, source: str | Path, folder: Path | None = None, span: Span | None = None
    ) -> File:
        """`folder` and `span` are those of the `include` line, if there is one."""
        path, name = _locate(source, folder, span)
        key = os.path.realpath(path)
        if key in self._open:
            cycle = [file.name for file in self._open.values()][list(self._open).index(key) :]
            raise refusal("include-cycle", span, files=" includes ".join([*cycle, name]))
        if key in self._done:
            return self._done[key]
        if len(self._open) > limits.DEEPEST_INCLUDE or self._shared.files >= limits.MOST_FILES:
            raise refusal("too-large", span, file=name)
        file = self.add(self._text(path, name, span), name, path.parent, key)
        file.base = path.stem if path in shipped().values() else ""
        return file

    def add(self, text: str, name: str, folder: Path, key: object = None) -> File:
        file = self._open[key] = File(name)
        self._shared.files += 1
        for line, statement in (_parsed_once if len(text) < _KEPT_UNDER else _parsed)(text, name):
            if isinstance(statement, KbevalError):
                self._broken(line, statement)
            else:
                file.statements.setdefault(type(statement), []).append((line, statement))
        for _, (target, module) in file.statements.get(IncludeLine, ()):
            included = None
            with self._problems:
                if module:
                    included = self._module(module, target, folder)
                else:
                    included = self.read(target.value, folder, target.span)
                    file.includes |= {included, *included.includes}
            self.complete &= included is not None
        self._done[key] = self._open.pop(key)
        return file

    def _module(self, name: Token, target: Token, folder: Path) -> File:
        """Read apart from these files, since it shares no name with them."""
        if "." in name.value:
            raise refusal("bad-module", name.span)
        self._shared.modules += 1
        if self._shared.modules > limits.MOST_MODULES:
            raise refusal("too-large", target.span, file=target.value)
        files = Files(self._problems, self._shared)
        file = files.read(target.value, folder, target.span)
        self.modules.append(Module(name, files, file))
        self.complete &= files.complete
        return file

    def _broken(self, line: Line, error: KbevalError) -> None:
        """What the line may have been meant to declare or include is not reported as unknown."""
        self._problems.add(error)
        if not re.match(r"(?i)(if|always|given)\b", line.text):
            self._problems.excuse(line)
        if re.match("(?i)inc|import", line.text):
            self.complete = False

    def _text(self, path: Path, name: str, span: Span | None) -> str:
        if path.suffix.lower() in _LOG_SUFFIXES:
            hint = "The rule base comes first: `kbeval judge ranking log.csv`."
            cause = "it is a log, not a rule base"
            raise refusal("unreadable-rules", span, file=name, cause=cause, hint=hint)
        left = limits.MOST_BYTES - self._shared.bytes
        try:
            with path.open("rb") as stream:
                content = stream.read(left + 1)
        except OSError as cause:
            raise refusal(
                "unreadable-rules", span, file=name, cause=cause.strerror, hint=""
            ) from cause
        if len(content) > left:
            raise refusal("too-large", span, file=name)
        self._shared.bytes += len(content)
        try:
            return content.decode("utf-8-sig")
        except UnicodeDecodeError as cause:
            row = content.count(b"\n", 0, cause.start) + 1
            why, hint = f"line {row} is not UTF-8", "Save the file with the encoding UTF-8."
            raise refusal("unreadable-rules", span, file=name, cause=why, hint=hint) from cause


def _parsed(text: str, name: str) -> Iterator[tuple[Line, Any]]:
    """Each line with its statement, or with what is wrong with it."""
    for line in split_lines(text, name):
        try:
            yield line, parse(line)
        except KbevalError as error:
            yield line, error


@lru_cache(maxsize=32)
def _parsed_once(text: str, name: str) -> tuple[tuple[Line, Any], ...]:
    """For a file that several modules include, or that a notebook loads for each log."""
    return tuple(_parsed(text, name))


def _locate(source: str | Path, folder: Path | None, span: Span | None) -> tuple[Path, str]:
    """The file, and its name in messages."""
    known = shipped()
    if isinstance(source, str) and source in known:
        return known[source], known[source].name
    path = Path(folder or "", os.path.expanduser(source))
    # The command line may name a pipe. An include may not: it would wait for ever.
    exists = os.path.exists if folder is None else os.path.isfile
    for candidate in (str(path), f"{path}.kb"):
        if exists(candidate) and not os.path.isdir(candidate):
            found = Path(candidate)
            return found, found.name if found in known.values() else candidate
    beside = [str(Path(source).parent / near.name) for near in rule_files(path.parent)]
    hint = suggest(str(source), [*known, *beside], "You can choose from")
    raise refusal("missing-rules", span, name=source, hint=hint)
