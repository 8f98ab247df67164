"""Every name by which a run asks for a column of the log."""

from collections.abc import Iterator, Sequence

from kbeval.data.options import Reading
from kbeval.model.expressions import Column, Expression, Total, columns_in, totals_in
from kbeval.model.roles import Derived, Input, Pattern, Source


def totals_of(inputs: Sequence[Input], reading: Reading) -> list[Total]:
    derived = (s for s in _sources(inputs, reading) if isinstance(s, Derived))
    return list(dict.fromkeys(total for s in derived for total in totals_in(s.expression)))


def mentions(inputs: Sequence[Input], reading: Reading) -> Iterator[Column]:
    """Patterns are among them, and names that turn out to be roles."""
    roles = reading.shaping.roles
    for source in _sources(inputs, reading):
        yield from _names(source)
    for total in totals_of(inputs, reading):
        for ours in (match.ours for match in (*total.keys, total.at) if match):
            bound = roles[ours.name].sources if ours.name in roles else ()
            yield from (column for source in bound or [ours] for column in _names(source))
        if total.at and total.at.theirs:
            yield total.at.theirs
    for joined in reading.joins:
        yield from (Column(side) for key in joined.keys for side in key.split("="))


def _sources(inputs: Sequence[Input], reading: Reading) -> Iterator[Source]:
    for given in inputs:
        yield from given.role.sources or [Column(given.role.name, given.role.span)]
    yield from filter(None, (reading.where, reading.shaping.rows))


def _names(source: Source) -> Iterator[Column]:
    if isinstance(source, Pattern):
        return iter([Column(source.glob, source.span)])
    expression: Expression = source.expression if isinstance(source, Derived) else source
    return columns_in(expression)
