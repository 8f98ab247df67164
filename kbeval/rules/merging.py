"""Settles `column`, `set` and `given` lines: an including file wins over what it includes."""

from collections.abc import Iterable
from typing import Generic, NamedTuple, TypeVar

from kbeval.model.spans import Span
from kbeval.rules.files import File
from kbeval.rules.mistakes import refusal
from kbeval.rules.problems import Problems

T = TypeVar("T")


class Entry(NamedTuple, Generic[T]):
    file: File
    name: str
    value: T
    span: Span


def merge(entries: Iterable[Entry[T]], problems: Problems) -> dict[str, Entry[T]]:
    """The winner for each name. Order never decides, so lines of equal rank must agree."""
    by_name: dict[str, list[Entry[T]]] = {}
    for entry in entries:
        by_name.setdefault(entry.name, []).append(entry)
    winners = {}
    for name, rivals in by_name.items():
        overridden = set().union(*(file.includes for file in {entry.file for entry in rivals}))
        first, *others = (entry for entry in rivals if entry.file not in overridden)
        winners[name] = first
        for other in others:
            if other.value != first.value:
                code = "duplicate" if other.file is first.file else "conflict"
                problems.add(refusal(code, other.span, name=name, what="set", first=first.span))
    return winners
