"""The columns of a log and of the tables joined to it, and which of them fill each role."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import PurePath

from kbeval.data.sources.table import Table, folded
from kbeval.model.errors import KbevalError, Problem, error, nearest, suggest
from kbeval.model.expressions import Column, columns_in
from kbeval.model.quoting import spell
from kbeval.model.roles import Derived, Kind, Need, Pattern, Role
from kbeval.model.spans import Span

MOST_COLUMNS = 2_000


@dataclass(frozen=True)
class Origin:
    table: Table
    column: str


class Columns:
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

    def own(self) -> list[str]:
        return [name for name, at in self.origins.items() if at.column not in at.table.incidental]


Bound = dict[Need, list[tuple[str | Derived, Span | None]]]


def bind(needs: Sequence[Need], where: Derived | None, columns: Columns) -> Bound:
    """The columns and expressions that fill each need. Reports all that are missing at once."""
    named = {need.role: list(_named(need.role)) for need in needs}
    problems = [
        columns.lacks(column.name, column.span) if role.sources else _unbound(role, columns)
        for role, listed in named.items()
        for column in listed
        if not columns.find(column.name, column.span) and (role.sources or not role.optional)
    ]
    filtered = columns_in(where.expression) if where else ()
    problems += [_unquoted(c, columns) for c in filtered if not columns.find(c.name)]
    bound: Bound = {}
    for need in needs if not problems else ():
        # A pattern must not sweep up the outcome, or a column that the outcome is made from.
        # A filter is no such role: `where: price > 5` leaves the price an attribute.
        taken = {
            columns.find(column.name)
            for other in needs
            if other.role != need.role and not _is_filter(other)
            for column in named[other.role]
        }
        bound[need] = _fill(need, columns, taken, problems)
    if problems:
        raise KbevalError(*dict.fromkeys(problems))
    return bound


def _fill(
    need: Need, columns: Columns, taken: set[str | None], problems: list[Problem]
) -> list[tuple[str | Derived, Span | None]]:
    role = need.role
    found: dict[str | Derived, Span | None] = {}
    for source in role.sources or [Column(role.name, role.span)]:
        if isinstance(source, Derived):
            found[source] = source.expression.span or role.span
        elif isinstance(source, Pattern):
            glob = folded(source.glob).replace("[", "[[]")
            matches = [name for name in columns.own() if fnmatchcase(folded(name), glob)]
            free = [name for name in matches if name not in taken]
            found |= dict.fromkeys(free, source.span or role.span)
            if not matches:
                problems.append(columns.lacks(source.glob, source.span or role.span))
        elif name := columns.find(source.name):
            found[name] = source.span or role.span
    if role.sources and not found and not problems:
        message = f"every column that matches `{role.name}` is bound to another role"
        problems.append(Problem("missing-column", message, role.span, "Name them one by one."))
    most = MOST_COLUMNS if need.kind is Kind.ATTRIBUTES else 1
    if len(found) > most and need.kind is not Kind.LABEL:
        message = f"`{role.name}` is bound to {len(found):,} columns, and takes at most {most:,}"
        problems.append(Problem("too-many-columns", message, role.span))
    return list(found.items())


def _is_filter(need: Need) -> bool:
    """An expression written in place, which is named by its text."""
    return need.kind is Kind.FLAG and not need.role.name.isidentifier()


def _named(role: Role) -> Iterable[Column]:
    if not role.sources:
        yield Column(role.name, role.span)
    for source in role.sources:
        if isinstance(source, Derived):
            yield from columns_in(source.expression)
        elif isinstance(source, Column):
            yield Column(source.name, source.span or role.span)


def _unquoted(column: Column, columns: Columns) -> Problem:
    problem = columns.lacks(column.name, column.span)
    return replace(problem, hint=f'{problem.hint} Text goes in quotes: "{column.name}".')


def _unbound(role: Role, columns: Columns) -> Problem:
    meaning = f" ({role.description})" if role.description else ""
    column = spell(nearest(role.name, columns.own()) or "COLUMN")
    hint = (
        f"{suggest(role.name, columns.own(), 'Its columns are')} Bind it with"
        f" -c {role.name}={column.strip('`')}, or in the rules: column {role.name} = {column}"
    )
    message = f"{columns.log.title} has no column for the role `{role.name}`{meaning}"
    return Problem("missing-column", message, role.span, hint)
