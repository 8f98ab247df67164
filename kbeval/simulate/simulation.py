"""The result of `simulate`."""

import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from kbeval.model.text import count, figure
from kbeval.report.plain import plain
from kbeval.report.results import Result


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class Simulation(Result):
    """What was written, and what is true of the world that it came from."""

    world: str
    description: str  # the world in a sentence
    seed: int
    files: Mapping[str, int]  # path -> rows
    truth: str | None = None  # the true scenario, where the world has one
    facts: Mapping[str, object] = field(default_factory=dict)  # other known numbers
    command: tuple[str, ...] = ()  # the words of a command line to try next

    def text_view(self) -> Iterator[str]:
        for file, rows in self.files.items():
            yield f"Wrote {count(rows, 'row')} to {file}."
        yield f"World {self.world}: {self.description}"
        if self.truth:
            yield f"The truth: {self.truth}."
        for name, fact in self.facts.items():
            yield f"  {name.replace('_', ' ')}: {figure(fact) if isinstance(fact, float) else fact}"
        if self.command:
            yield f"Try: {shlex.join(self.command)}"

    def to_dict(self) -> dict[str, Any]:
        keys: dict[str, Any] = plain(
            {
                "world": self.world,
                "description": self.description,
                "seed": self.seed,
                "files": self.files,
                "truth": self.truth,
                "facts": self.facts,
                "command": self.command,
            }
        )
        return keys

    def to_rows(self) -> list[dict[str, Any]]:
        return [
            {"world": self.world, "truth": self.truth, "file": file, "rows": rows}
            for file, rows in self.files.items()
        ]
