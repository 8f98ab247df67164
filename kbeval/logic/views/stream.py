"""`solve --all`: a line for each set, written a batch at a time."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from kbeval.logic.views.solution import EMPTY_SET
from kbeval.model.formulas import Statement
from kbeval.model.text import printable

Streams = Mapping[str, Iterable[Any]]  # scenario -> tables of statements' numbers, a row a set


def as_text(streams: Streams, statements: Sequence[Statement]) -> Iterator[str]:
    """Each line names its scenario, so that it can be read alone."""
    words = _Words([printable(str(statement)) for statement in statements])
    for name, batches in streams.items():
        for batch in batches:
            yield words.lines(batch, f"{printable(name)}: ", "\n", EMPTY_SET)


def as_json(
    streams: Streams, statements: Sequence[Statement], max_size: int | None
) -> Iterator[str]:
    words = _Words([json.dumps({s.condition: s.value})[1:-1] for s in statements])
    yield '{"scenarios": {'
    for index, (name, batches) in enumerate(streams.items()):
        yield f'{"," * bool(index)}\n{json.dumps(name)}: {{"sets": ['
        for order, batch in enumerate(batches):
            yield words.lines(batch, ",\n{", "}", "")[0 if order else 1 :]
        yield '\n], "complete": true}'
    yield "}}\n" if max_size is None else f'}}, "max_size": {max_size}}}\n'


class _Words:
    """One join for a whole batch; a join for each set would take longer than the search."""

    def __init__(self, words: Sequence[str]) -> None:
        self._first = np.array(words, object)
        self._later = ", " + self._first

    def lines(self, batch: Any, before: str, after: str, empty: str) -> str:
        sets = np.sort(np.asarray(batch, np.int32), axis=1)
        if not sets.shape[1]:
            return before + empty + after
        cells = np.empty((len(sets), sets.shape[1] + 1), object)
        cells[:, 0] = self._first[sets[:, 0]]
        cells[:, 1:-1] = self._later[sets[:, 1:]]
        cells[:, -1] = after + before
        cells[-1, -1] = after
        return before + "".join(cells.ravel().tolist())
