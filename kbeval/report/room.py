"""How much of each list and text a page shows, and the folders that it never names."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Generic, TypeVar

from kbeval.model.text import printable

T = TypeVar("T")

_ABSOLUTE = re.compile(r"[/\\~]|[A-Za-z]:[/\\]")
_STEP = re.compile(r"[^/\\]*[/\\]?")
_LONG_WORD = re.compile(r"[!-~]{121,}")
_SHORTEST_TEXT = 24


@dataclass(frozen=True)
class Excerpt(Generic[T]):
    shown: list[T]
    rest: int  # how many are left off

    def __iter__(self) -> Iterator[T]:
        return iter(self.shown)

    def __len__(self) -> int:
        return len(self.shown)


@dataclass(frozen=True)
class Room:
    folders: re.Pattern[str] | None = None
    halvings: int = 0

    @classmethod
    def hiding(cls, files: Iterable[str]) -> Room:
        """A report is forwarded, so it calls these files by name, wherever they are mentioned."""
        folders = sorted(set(_folders(set(files))), key=len, reverse=True)
        pattern = rf"(?<![\w/\\])(?:{'|'.join(map(re.escape, folders))})(?=\S)"
        return cls(re.compile(pattern) if folders else None)

    def halved(self) -> Room:
        return replace(self, halvings=self.halvings + 1)

    def most(self, usual: int) -> int:
        return max(1, usual >> self.halvings)

    def some(
        self, items: Iterable[T], most: int, first: Callable[[T], Any] = lambda item: 0
    ) -> Excerpt[T]:
        """The items that sort lowest by `first`, in the order that they came."""
        every = list(items)
        ranked = sorted(range(len(every)), key=lambda index: first(every[index]))
        kept = sorted(ranked[: self.most(most)])
        return Excerpt([every[index] for index in kept], len(every) - len(kept))

    def text(self, text: str, most: int = 1_000) -> str:
        if self.folders:
            text = self.folders.sub("", text)
        text = _LONG_WORD.sub(lambda word: _elided(word[0], 80), text)
        text = printable(_elided(text, max(self.most(most), min(most, _SHORTEST_TEXT))))
        return text.encode(errors="replace").decode()  # a file's name need not be Unicode


def _elided(text: str, most: int) -> str:
    """Cut in the middle, since long names tend to differ at their ends."""
    tail = most // 3
    return text if len(text) <= most else f"{text[: most - tail - 1]}…{text[len(text) - tail :]}"


def _folders(files: set[str]) -> Iterator[str]:
    """Of each absolute path, all but the shortest ending that tells it from the others.

    The folders above that count too, but for the topmost: `/home/` also starts a shop's pages.
    """
    paths = [tuple(_STEP.findall(file)[:-1]) for file in files if _ABSOLUTE.match(file)]
    endings = Counter(steps[start:] for steps in paths for start in range(len(steps)))
    for steps in paths:
        depth = max((n for n in range(len(steps)) if endings[steps[n:]] == 1), default=0)
        yield from ("".join(steps[:n]) for n in range(max(2, min(3, depth)), depth + 1))
