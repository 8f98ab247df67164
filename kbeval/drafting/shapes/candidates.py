"""The ways in which a log may hold what was shown: as lists, or as a row for each impression."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from kbeval.drafting.columns import Profile, cells_of
from kbeval.drafting.common import is_iso
from kbeval.drafting.outcomes import meaning_of
from kbeval.drafting.shapes.kinds import among, is_shown, kind_columns, meaning_of_kind, rows_of
from kbeval.drafting.shapes.looking import Cut, Looker
from kbeval.model import vocabulary as words
from kbeval.model.expressions import Column
from kbeval.model.quoting import spell
from kbeval.model.shaping import Unnest

MOST_LISTS = 4
_FEW_ITEMS = 5  # a list with fewer different elements holds settings or labels
_SEPARATORS = "|,; "
_TOKEN = re.compile(r"""\s*["']?([\w.:=/-]+)["']?\s*""")
_PAIR = re.compile(r"(.+)([-:=])(\d+(\.\d+)?)")
_VALUES = 500  # of a column, which show how it is packed
_NOT_ITEMS = words.BASELINE | {"recent", "past", "hist", "tags", "filters", "prices", "scores"}


def lists_of(looker: Looker, table: str | None) -> list[Unnest]:
    """Each alone, the likeliest to be what was shown first."""
    inside, columns = looker.inside(table), looker.flat(table).columns
    found = [Unnest((Column(name),)) for name, n in inside.variety.items() if n > 1]
    holders = {name.partition(".")[0] for name in (*inside.values, *inside.lists)}
    texts = [c for c in columns if c.is_text and c.name not in holders]
    found += filter(None, (_packed(c) for c in texts if not is_iso(c)))

    def merit(unnest: Unnest) -> tuple[bool, bool, bool, float]:
        name = unnest.lists[0].name
        said = words.words_of(name.rpartition(".")[2])
        is_named = bool(said & (words.SHOWN | {"items", "hit"}))
        is_other = bool(meaning_of(said - {"response"}) or said & _NOT_ITEMS)
        size = inside.variety.get(name) or holder(columns, name).distinct
        return not is_other, bool(unnest.within_pair), is_named, size

    return sorted(found, key=merit, reverse=True)[:MOST_LISTS]


def with_lists(looker: Looker) -> Iterator[Cut]:
    """For each list: the kinds of row that hold it, and the lists that run beside it."""
    columns, found = looker.flat(None).columns, lists_of(looker, None)
    variety = looker.inside(None).variety
    for unnest in (u for u in found if variety.get(u.lists[0].name, _FEW_ITEMS) >= _FEW_ITEMS):
        cut = Cut(None, _rows_with(holder(columns, unnest.lists[0].name), columns), unnest)
        for other in found:
            cut = _beside(looker, cut, other) or cut
        yield cut


def _beside(looker: Looker, cut: Cut, other: Unnest) -> Cut | None:
    """The same rows with one more list, if that has a value for most of them."""
    assert cut.unnest
    name = other.lists[0].name
    ways = {replace(each, lists=()) for each in (cut.unnest, other)} - {Unnest(())}
    if name in cut.lists or len(ways) > 1 or name.split(".")[:-1] != cut.lists[0].split(".")[:-1]:
        return None
    both = replace(next(iter(ways), other), lists=cut.unnest.lists + other.lists)
    look = looker.look(wider := replace(cut, unnest=both))
    added = [c for c in look.columns if f"{c.name}.".startswith(f"{name}.")] if look else []
    return wider if any(np.mean(column.codes >= 0) > 0.5 for column in added) else None


def with_impressions(
    looker: Looker, position: Profile | None, list_id: Profile | None
) -> Iterator[Cut]:
    """A stream with rows such as "impression" beside rows such as "click"."""
    whole = looker.look(Cut())
    for kind in kind_columns(whole.columns)[:1] if whole else ():
        sizes = dict(zip(kind.levels, rows_of(kind).tolist(), strict=True))
        idle = sorted((x for x in sizes if not meaning_of_kind(x)), key=lambda x: -sizes[x])
        if len(idle) == len(sizes) and not (looker.tables and len(sizes) > 1):
            continue
        flat = looker.flat(None)
        if position and list_id and whole is flat and _fill_slots(kind, position, list_id):
            continue
        shown = list(filter(is_shown, idle)) or idle[: bool(position and not list_id)]
        yield from (Cut(None, among(kind, [label])) for label in shown[:2])


def _fill_slots(kind: Profile, position: Profile, list_id: Profile) -> bool:
    """Whether a "click" row takes the place of its impression, and does not come beside it."""
    is_response = np.array([*(bool(meaning_of_kind(x)) for x in kind.levels), False])[kind.codes]
    placed = is_response & (position.codes >= 0)

    def shared(codes: NDArray[np.integer]) -> int:
        return int(np.isin(codes[placed], codes[~is_response]).sum())

    return 100 * shared(cells_of(list_id, position)) < shared(list_id.codes)


def holder(columns: Sequence[Profile], name: str) -> Profile:
    """The column of this name, or that this value lies in."""
    holding = (c for c in columns if name == c.name or name.startswith(f"{c.name}."))
    return max(holding, key=lambda column: len(column.name))


def _lengths(column: Profile) -> NDArray[np.intp]:
    """Of each row's text, which tells a list of ten from a list of one."""
    return np.array([*map(len, column.levels), 0])[column.codes]


def _rows_with(items: Profile, columns: Sequence[Profile]) -> str:
    """A click or a purchase may hold a list too, but a short one."""
    kind = next((c for c in kind_columns(columns) if c.distinct + c.has_missing > 1), None)
    if kind is None:
        return ""
    text = np.bincount(kind.codes + 1, _lengths(items), kind.distinct + 1)
    means = text / np.maximum(np.bincount(kind.codes + 1, minlength=len(text)), 1)
    if text[0] > text[1:].sum():  # the lists are in rows of no kind
        return f"{spell(kind.name)} is missing"
    filled = {label: mean for label, mean in zip(kind.levels, means[1:], strict=True) if mean > 2}
    others = {label: mean for label, mean in filled.items() if not meaning_of_kind(label)} or filled
    longest = max(others.values(), default=0)
    kept = [x for x, mean in others.items() if mean > longest / (5 if is_shown(x) else 2)]
    return among(kind, kept) if 0 < len(kept) < kind.distinct + kind.has_missing else ""


def _packed(column: Profile) -> Unnest | None:
    """Ids or numbers with one mark between them, in most rows. Words are a title or a query."""
    texts = [text.strip("[]{}() ") for text in column.levels[:: 1 + column.distinct // _VALUES]]
    for separator in _SEPARATORS:
        lists = [text.split(separator) for text in texts if text]
        found = [_TOKEN.fullmatch(piece) for pieces in lists for piece in pieces]
        tokens = [match[1] for match in found if match]
        is_clean = len(tokens) == len(found) and (separator == "|" or all(map(_has_digit, tokens)))
        if is_clean and len(tokens) > 1.1 * len(lists):
            return Unnest((Column(column.name),), separator, _pair_mark(tokens))
    return None


def _has_digit(token: str) -> bool:
    return any(map(str.isdigit, token))


def _pair_mark(tokens: Sequence[str]) -> str | None:
    """`N123-0` is an item and its label, and `SKU-123` is an item."""
    pairs = [pair for pair in map(_PAIR.fullmatch, tokens) if pair]
    if len(pairs) < len(tokens) or len({pair[2] for pair in pairs}) > 1:
        return None
    keys, values = ({pair[group] for pair in pairs} for group in (1, 3))
    is_figure = len(values) <= min(5, len(keys) - 1) or any(pair[4] for pair in pairs)
    return pairs[0][2] if is_figure else None
