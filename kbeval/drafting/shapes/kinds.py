"""The kinds of row in a stream of events, and what their labels mean."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kbeval.data.words import plain_label
from kbeval.drafting.columns import Profile
from kbeval.drafting.outcomes import meaning_of
from kbeval.model import vocabulary as words
from kbeval.model.quoting import quote, spell

_MOST_KINDS = 200


class Response(NamedTuple):
    """A kind of event that records what a user did."""

    column: Profile
    label: str
    meaning: words.Meaning
    rows: int

    @property
    def test(self) -> str:
        return among(self.column, [self.label])


def kind_columns(columns: Iterable[Profile]) -> list[Profile]:
    """Named like `event_type`, or with a label such as "click". The likeliest comes first."""
    few = (c for c in columns if c.is_text and 0 < c.distinct <= _MOST_KINDS)
    found = [c for c in few if _is_named(c) or any(map(_is_plain_response, c.levels))]
    return sorted(found, key=lambda c: (not any(map(is_shown, c.levels)), not _is_named(c)))


def responses(columns: Iterable[Profile]) -> list[Response]:
    """From the first column that has any, the commonest first."""
    for column in kind_columns(columns):
        pairs = zip(column.levels, rows_of(column).tolist(), strict=True)
        found = [Response(column, x, m, n) for x, n in pairs if (m := meaning_of_kind(x))]
        if found:
            return sorted(found, key=lambda response: -response.rows)
    return []


def meaning_of_kind(label: str) -> words.Meaning | None:
    said = words.words_of(label)
    if said & words.NEGATIONS:
        return None
    if said & words.PICKED:
        return words.CLICK
    if said & {"order", "checkout", "transaction"} and not said & {"sort", "begin"}:
        return meaning_of(said) or words.PURCHASE
    return None if said <= words.EVENT.alone else meaning_of(said)


def is_shown(label: str) -> bool:
    return bool(words.words_of(label) & (words.SHOWN | words.SEEN)) and not meaning_of_kind(label)


def rows_of(column: Profile) -> NDArray[np.intp]:
    """For each of its levels."""
    return np.bincount(column.codes + 1, minlength=column.distinct + 1)[1:]


def among(column: Profile, labels: Sequence[str]) -> str:
    """A test for these labels, in all the spellings that the column has."""
    meant = set(map(plain_label, labels))
    first, *others = (quote(level) for level in column.levels if plain_label(level) in meant)
    name = spell(column.name)
    return f"{name} in [{', '.join([first, *others])}]" if others else f"{name} = {first}"


def _is_named(column: Profile) -> bool:
    is_event = words.EVENT.fit(column.words) == 2 and not column.named_as_id
    return is_event or column.name.rpartition(".")[2].lower() in ("type", "kind")


def _is_plain_response(label: str) -> bool:
    said = words.words_of(label)
    return words.CLICK.fit(said) == 2 or words.PURCHASE.fit(said) == 2
