"""What `simulate` prints."""

import shlex
from collections.abc import Iterator

from kbeval.model.simulation import Simulation
from kbeval.model.text import count, figure


def lines(result: Simulation) -> Iterator[str]:
    for file, rows in result.files.items():
        yield f"Wrote {count(rows, 'row')} to {file}."
    yield f"World {result.world}: {result.description}"
    if result.truth:
        yield f"The truth: {result.truth}."
    for name, fact in result.facts.items():
        yield f"  {name.replace('_', ' ')}: {figure(fact) if isinstance(fact, float) else fact}"
    if result.command:
        yield f"Try: {shlex.join(result.command)}"
