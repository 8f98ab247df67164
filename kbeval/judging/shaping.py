"""The log is read once, so a rule base and its modules must agree on what its rows are."""

from collections.abc import Iterator
from dataclasses import replace

from kbeval.model.errors import error
from kbeval.model.roles import Role, key_names
from kbeval.model.rules import RuleBase
from kbeval.model.shaping import Shaping


def shaping_of(rules: RuleBase) -> Shaping:
    """An outer `rows where` or `unnest` line wins, as it does over any included file's."""
    outer = rules.shaping()
    readers = list(_readers(rules, outer)) if rules.modules else []
    if not readers:
        return outer
    first, keys = readers[0][1], dict[str, Role]()
    for home, own in readers:
        span = home.included_at or readers[-1][0].included_at
        if _rows(own) != _rows(first):
            message = "the modules have different `rows where` or `unnest` lines, and one log"
            hint = "Settle it with a line in this file, or filter one condition with `where:`."
            raise error("conflict", message, span, hint)
        for name in key_names(home.sources):
            role = next(filter(_is_bound, (home.roles.get(name), outer.roles.get(name))), None)
            role = role or Role(name)
            if keys.setdefault(name, role).sources != role.sources:
                message = f"totals match on `{name}`, which the modules bind to different columns"
                raise error(
                    "conflict", message, role.span or span, "In the totals, name the column."
                )
    return replace(first, roles={**outer.roles, **keys})


def _is_bound(role: Role | None) -> bool:
    return bool(role and role.sources)


def _rows(shaping: Shaping) -> object:
    return shaping.rows and shaping.rows.expression, shaping.unnest


def _readers(rules: RuleBase, outer: Shaping) -> Iterator[tuple[RuleBase, Shaping]]:
    """Each rule base with testers of its own, and the rows that it would judge."""
    own = rules.shaping()
    own = replace(own, rows=outer.rows or own.rows, unnest=outer.unnest or own.unnest)
    if rules.calls:
        yield rules, own
    for module in rules.modules.values():
        yield from _readers(module, own)
