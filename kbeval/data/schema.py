"""The columns of a log and of the tables joined to it, by name."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import PurePath

from kbeval.data.sources.table import Table, folded
from kbeval.model.errors import KbevalError, Problem, error, suggest
from kbeval.model.spans import Span


@dataclass(frozen=True)
class Origin:
    table: Table
    column: str


class Schema:
    def __init__(self, log: Table) -> None:
        self.log = log
        self.origins = {name: Origin(log, name) for name in log.names}
        self._folded: dict[str, list[str]] = {}
        for name in self.origins:
            self._folded.setdefault(folded(name), []).append(name)

    def add(self, joined: Table, keys: Iterable[str]) -> None:
        """A name that is taken already gets the file's stem before it: `items.price`."""
        stem = PurePath(joined.sources[0]).name.partition(".")[0].replace(" ", "_")
        for column in joined.names:
            if column not in keys and column not in joined.incidental:
                name = f"{stem}.{column}" if folded(column) in self._folded else column
                self.origins[name] = Origin(joined, column)
                self._folded.setdefault(folded(name), []).append(name)

    def find(self, name: str, span: Span | None = None) -> str | None:
        """The column that a name means, whatever its case and padding."""
        matches = [name] if name in self.origins else self._folded.get(folded(name), [])
        if not matches:
            return None
        origin = self.origins[matches[0]]
        if len(matches) > 1 or origin.table.names.count(origin.column) > 1:
            message = f"{origin.table.title} has several columns named `{name}`"
            raise error("repeated-column", message, span, "Rename all but one of them.")
        return matches[0]

    def require(self, name: str, span: Span | None = None) -> str:
        found = self.find(name, span)
        if found is None:
            raise KbevalError(self.lacks(name, span))
        return found

    def lacks(self, name: str, span: Span | None) -> Problem:
        hint = suggest(name, self.own(), "Its columns are")
        return Problem("missing-column", f"{self.log.title} has no column `{name}`", span, hint)

    def own(self, nested: bool = True) -> list[str]:
        return [
            name
            for name, at in self.origins.items()
            if at.column not in at.table.incidental and (nested or at.column not in at.table.nested)
        ]
