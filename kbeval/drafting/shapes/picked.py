"""Finds what says which shown items were picked: events, or a column beside the list."""

from collections.abc import Iterator
from copy import deepcopy
from dataclasses import replace

import numpy as np

from kbeval.drafting.columns import Profile, cells_of, count_of, named
from kbeval.drafting.common import times, users
from kbeval.drafting.plan import Remark
from kbeval.drafting.shapes.events import Source, looks_at, sources
from kbeval.drafting.shapes.looking import Look, Looker
from kbeval.drafting.shapes.matching import Link, Pair, best_link, link, pairs_of
from kbeval.drafting.shapes.shape import Shape
from kbeval.drafting.shapes.totals import Written, bind_total, keyed, time_of, timed
from kbeval.model import vocabulary as words
from kbeval.model.expressions import USUALLY_UNMATCHED
from kbeval.model.quoting import spell

_NEARLY_ALL = 0.9  # of rows have an id of their own; the others were delivered twice
_MOST_TRIED = 3  # pairs of columns for the item, and four times as many for the list


def by_events(looker: Looker, look: Look, base: Shape) -> Iterator[Shape]:
    for source in sources(looker, (words.CLICK, words.PURCHASE)):
        if source.cut.table is None and source.cut.rows == look.cut.rows:
            continue
        for events in looks_at(looker, source.cut):
            if found := _link(look, events, base):
                yield _credited(look, events, found, source, deepcopy(base))
                if found.share > USUALLY_UNMATCHED:
                    break


def _credited(look: Look, events: Look, found: Link, source: Source, shape: Shape) -> Shape:
    keys = [pair.ours.names for pair in found.pairs]
    is_exact = len(keys) == 1 or (
        "list" in shape.guesses and shape.guesses["list"].columns == keys[0]
    )
    if keys[1:] and keys[1] != shape.guesses["position"].columns:
        shape.bind("item", keys[1], "What was shown.")
    total = keyed("any", events, found, shape.guesses)
    total = timed(total, found, time_of(look), events, shape, is_exact)
    others = [
        replace(total, where=other.test, within=total.within and "7 days")
        for other in source.others
        if other.meaning is not words.CLICK
    ]
    bind_total(shape, total, found, "clicked", others)
    shape.doubt = source.doubt or shape.doubt
    return shape


def _link(look: Look, events: Look, shape: Shape) -> Link | None:
    """A key for the list or the user and one for the item or the slot; or the row's own id."""
    position = look[shape.guesses["position"].columns[0]]
    listed = shape.guesses["list"].columns if "list" in shape.guesses else ()
    groups, items = _keys(look, shape, position)
    lists = pairs_of(groups, events.columns)[: 4 * _MOST_TRIED]
    slots = [c for c in events.columns if c.is_whole and c.words & words.SLOT_WORDS]
    places = [Pair(position, slot) for slot in slots]
    for within in (pairs_of(items, events.columns), places if position.name != look.index else []):
        tried = ((one, other) for one in lists for other in within[:_MOST_TRIED])
        links = [link(one, other) for one, other in tried if one.theirs is not other.theirs]
        if found := best_link(links, listed):
            return _with_slot(found, places)
    ids = [c for c in look.columns if c.named_as_id and c not in items[:1]]
    ids = [column for column in ids if column.distinct > _NEARLY_ALL * column.sample.rows]
    pairs = pairs_of(ids, [column for column in events.columns if column.named_as_id])
    return best_link([link(pair) for pair in pairs[:_MOST_TRIED]])


def _keys(look: Look, shape: Shape, position: Profile) -> tuple[list[Profile], list[Profile]]:
    """The columns that may name the list or the user, and those that may name the item."""
    clocks = times(look.columns)
    columns = [c for c in look.columns if c is not position and c not in clocks]
    if look.cut.unnest:
        groups = [c for c in columns if c.name not in look.elements and c.name != look.index]
        return groups, [look[shape.guesses["item"].columns[0]]] if "item" in shape.guesses else []
    listed = shape.guesses["list"].columns if "list" in shape.guesses else ()
    groups = [c for c in columns if c.name in listed] + users(columns)
    groups += [c for c in named(columns, words.LIST) if c not in groups]
    others = [column for column in columns if column not in groups]
    return groups, named(others, words.ITEM) or [c for c in others if c.named_as_id]


def _with_slot(found: Link, places: list[Pair]) -> Link:
    """An item that a list holds twice is told apart by its slot, if the events give that."""
    ours = [pair.ours for pair in found.pairs]
    if count_of(cells_of(*ours)) == ours[0].sample.rows or any(p.ours in ours for p in places):
        return found
    finer = (link(*found.pairs, place) for place in places)
    return next((each for each in finer if each.events >= 0.99 * found.events), found)


def by_own_row(looker: Looker, look: Look, base: Shape) -> Iterator[Shape]:
    """The row that holds the list names what was picked from it."""
    if looker.tables or not look.cut.unnest or not {"list", "item"} <= base.guesses.keys():
        return
    (item,), listed = base.guesses["item"].columns, base.guesses["list"].columns
    for events in looks_at(looker, replace(look.cut, unnest=None), look.cut.unnest.separator):
        picked = [c for c in events.columns if c.name not in {*listed, *look.elements}]
        picked = [c for c in picked if not events.cut.unnest or c.name in events.elements]
        group = Pair(look[listed[0]], events[listed[0]])
        found = best_link(
            [link(group, pair) for pair in pairs_of([look[item]], picked)[:_MOST_TRIED]]
        )
        if found and found.share > 0.8:
            shape, name = deepcopy(base), found.pairs[1].theirs.name
            total = Written("any", None, ("list", f"item = {spell(name)}"), look.cut.rows)
            bind_total(shape, total, found, "clicked", [])
            shape.spent[name] = "it names what was picked"
            if not found.pairs[1].theirs.has_missing and not events.cut.unnest:
                comment = "Only lists in which something was picked are logged."
                shape.remarks.append(Remark(comment))
            yield shape


def by_place(looker: Looker, look: Look, base: Shape) -> Iterator[Shape]:
    """The row that holds the list says in which place it was clicked."""
    if looker.tables or not look.index:
        return
    index, clicks = look[look.index], words.CLICK.clear | words.PICKED
    own = (c for c in look.columns if c.is_whole and c.name not in look.elements)
    for column in (c for c in own if c.words & clicks and c.words & words.SLOT_WORDS):
        (low, high), name, shape = column.bounds, spell(column.name), deepcopy(base)
        # 0 is the top where no list has the last place, and else it stands for no click.
        has_zero = bool((column.values == 0).any())
        from_zero = has_zero and high < index.bounds[1]
        test = f"{spell(index.name)} = {name}{' + 1' * from_zero}"
        test = f"({name} is not missing and {test})" if column.has_missing else f"({test})"
        reason = f"What users did: {name} counts the places from {1 - from_zero}."
        shape.bind("outcome", (test,), reason, test)
        shape.outcome_words, shape.spent[column.name] = "clicked", "it says what was picked"
        shape.events = int(np.sum(index.values == column.values + from_zero))
        if from_zero and not column.has_missing and low == 0:
            question = f"Is 0 in {name} the top place, or no click? For no click, drop the `+ 1`."
            shape.doubt = "is 0 the top?", question
        yield shape
