"""The sets of events that may say what users did: in a further table, or among the log's rows."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from kbeval.drafting.outcomes import meaning_of
from kbeval.drafting.shapes.candidates import lists_of
from kbeval.drafting.shapes.kinds import Response, among, kind_columns, responses, rows_of
from kbeval.drafting.shapes.looking import Cut, Look, Looker
from kbeval.model import vocabulary as words


class Source(NamedTuple):
    cut: Cut
    meaning: words.Meaning | None  # None where nothing says what these events are
    others: list[Response]

    @property
    def doubt(self) -> tuple[str, str] | None:
        question = f"Are the events where {self.cut.rows} what users should do? If so, bind it."
        return ("which events count?", question) if self.meaning is None else None


def sources(looker: Looker, first: tuple[words.Meaning, ...]) -> Iterator[Source]:
    """Of each table, the commonest kind of event with the first of these meanings that it has."""
    tables: Sequence[str | None] = looker.tables or (None,)
    for table in tables:
        whole = looker.look(Cut(table))
        if whole is None:
            continue
        found = [r for r in responses(whole.columns) if r.meaning is not words.LOSS]
        found.sort(key=lambda r: first.index(r.meaning) if r.meaning in first else len(first))
        kinds = [kind for kind in kind_columns(whole.columns) if kind.distinct > 1]
        if found:
            yield Source(Cut(table, found[0].test), found[0].meaning, found[1:3])
        elif table and kinds:
            commonest = kinds[0].levels[rows_of(kinds[0]).argmax()]
            yield Source(Cut(table, among(kinds[0], [commonest])), None, [])
        elif table:
            yield Source(Cut(table), meaning_of(words.words_of(table)) or words.RESPONSE, [])


def looks_at(looker: Looker, cut: Cut, packed_by: str | None = None) -> Iterator[Look]:
    """The events as they are, and as the elements of each list that they hold."""
    native = looker.inside(cut.table).lists
    lists = [
        unnest
        for unnest in lists_of(looker, cut.table)
        if unnest.lists[0].name in native or unnest.separator == packed_by
    ]
    cuts = [cut, *(replace(cut, unnest=unnest) for unnest in lists)]
    return filter(None, map(looker.look, cuts))
