"""The result of `simulate`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from kbeval.model.plain import plain
from kbeval.model.results import Result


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
