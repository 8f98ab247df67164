"""How much of each list and text a page shows."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from kbeval.model.text import printable

T = TypeVar("T")

_LONG_WORD = re.compile(r"[!-~]{121,}")
_SHORTEST_TEXT = 24


@dataclass(frozen=True)
class Excerpt(Generic[T]):
    kept: list[T]
    rest: int  # how many are left off

    def __iter__(self) -> Iterator[T]:
        return iter(self.kept)

    def __len__(self) -> int:
        return len(self.kept)


@dataclass(frozen=True)
class Budget:
    """Each list and text has its usual length, halved as often as the page needs."""

    halvings: int = 0

    def halved(self) -> Budget:
        return Budget(self.halvings + 1)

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

    def text(self, text: str, most: int) -> str:
        text = _LONG_WORD.sub(lambda word: _elided(word[0], 80), text)
        text = printable(_elided(text, max(self.most(most), min(most, _SHORTEST_TEXT))))
        return text.encode(errors="replace").decode()  # a file's name need not be Unicode


def _elided(text: str, most: int) -> str:
    """Cut in the middle, since long names tend to differ at their ends."""
    tail = most // 3
    return text if len(text) <= most else f"{text[: most - tail - 1]}…{text[len(text) - tail :]}"
