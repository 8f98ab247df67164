"""Which columns and expressions fill each role."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from itertools import islice

from kbeval.data.schema import Schema
from kbeval.data.sources.table import folded
from kbeval.model.errors import KbevalError, Problem, nearest, suggest
from kbeval.model.expressions import Column, columns_in
from kbeval.model.quoting import spell
from kbeval.model.roles import Derived, Input, Kind, Pattern, Role
from kbeval.model.spans import Span

MOST_COLUMNS = 2_000
_MOST_OTHERS = 100  # each costs a query, and ids come early in a table

Filling = dict[str | Derived, Span | None]  # each column or expression, and where it was asked for


def fill_roles(
    inputs: Sequence[Input], where: Derived | None, schema: Schema
) -> dict[Input, Filling]:
    """Reports all that are missing at once."""
    problems = [
        schema.lacks(column.name, column.span) if role.sources else _unbound(role, schema)
        for role in dict.fromkeys(wanted.role for wanted in inputs)
        for column in named_columns(role)
        if not schema.find(column.name, column.span) and (role.sources or not role.optional)
    ]
    filtered = columns_in(where.expression) if where else ()
    problems += [_unquoted(c, schema) for c in filtered if not schema.find(c.name)]
    filled = {} if problems else {wanted: _fill(wanted, schema, problems) for wanted in inputs}
    if problems:
        raise KbevalError(*dict.fromkeys(problems))
    return filled


def _fill(wanted: Input, schema: Schema, problems: list[Problem]) -> Filling:
    role = wanted.role
    taken = {folded(column.name) for other in wanted.skips for column in named_columns(other)}
    if wanted.unless is not None:
        if any(other.sources or schema.find(other.name) for other in wanted.unless):
            return {}
        times = Counter(map(folded, schema.log.names))
        rest = (n for n in schema.own(False) if folded(n) not in taken and times[folded(n)] < 2)
        return dict.fromkeys(islice(rest, _MOST_OTHERS))
    found: Filling = {}
    for source in role.sources or [Column(role.name, role.span)]:
        if isinstance(source, Derived):
            found[source] = source.expression.span or role.span
        elif isinstance(source, Pattern):
            glob = folded(source.glob).replace("[", "[[]")
            matches = [name for name in schema.own("." in glob) if fnmatchcase(folded(name), glob)]
            free = [name for name in matches if folded(name) not in taken]
            found |= dict.fromkeys(free, source.span or role.span)
            if not matches:
                problems.append(schema.lacks(source.glob, source.span or role.span))
        elif name := schema.find(source.name):
            found[name] = source.span or role.span
    if role.sources and not found and not problems:
        message = f"every column that matches `{role.label}` is bound to another role"
        problems.append(Problem("missing-column", message, role.span, "Name them one by one."))
    most = MOST_COLUMNS if wanted.kind is Kind.ATTRIBUTES else 1
    if len(found) > most and wanted.kind is not Kind.LABEL:
        message = f"`{role.label}` is bound to {len(found):,} columns, and takes at most {most:,}"
        problems.append(Problem("too-many-columns", message, role.span))
    return found


def named_columns(role: Role) -> Iterable[Column]:
    if not role.sources:
        yield Column(role.name, role.span)
    for source in role.sources:
        if isinstance(source, Derived):
            yield from columns_in(source.expression)
        elif isinstance(source, Column):
            yield Column(source.name, source.span or role.span)


def _unquoted(column: Column, schema: Schema) -> Problem:
    problem = schema.lacks(column.name, column.span)
    return replace(problem, hint=f'{problem.hint} Text goes in quotes: "{column.name}".')


def _unbound(role: Role, schema: Schema) -> Problem:
    meaning = f" ({role.description})" if role.description else ""
    column = spell(nearest(role.name, schema.own()) or "COLUMN")
    hint = (
        f"{suggest(role.name, schema.own(), 'Its columns are')} Bind it with"
        f" -c {role.label}={column.strip('`')}, or in the rules: column {role.label} = {column}"
    )
    message = f"{schema.log.title} has no column for the role `{role.label}`{meaning}"
    return Problem("missing-column", message, role.span, hint)
