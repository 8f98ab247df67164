"""Rows of items that were shown, and the events or the labels that say which were picked."""

from collections.abc import Iterator
from copy import deepcopy
from dataclasses import replace

import numpy as np

from kbeval.drafting.columns import Joint, Profile, cells_of, count_of, named
from kbeval.drafting.common import users
from kbeval.drafting.lists import find_order
from kbeval.drafting.outcomes import as_outcome
from kbeval.drafting.plan import Remark
from kbeval.drafting.shapes.events import Source, looks_at, sources
from kbeval.drafting.shapes.looking import Cut, Look, Looker
from kbeval.drafting.shapes.matching import Link, Pair, best_link, link, pairs_of
from kbeval.drafting.shapes.shape import Shape
from kbeval.drafting.shapes.totals import Written, bind_total, keyed, time_of, timed
from kbeval.model import vocabulary as words
from kbeval.model.quoting import spell

_MOST_TRIED = 3  # pairs of columns for the item, and four times as many for the list
_NEARLY_ALL = 0.99
_SLOT_WORDS = words.POSITION_WORDS | {"index", "idx"}
_LONGEST_LIST = 10_000


def shape_of_shown(looker: Looker, cut: Cut) -> Shape | None:
    """None unless these rows have an order. It has no `outcome` where none was found."""
    look = looker.look(cut)
    shape = look and (_of_elements(look) if cut.unnest else _of_rows(look))
    if not look or not shape:
        return None
    if time := time_of(look):
        shape.bind("time", time.names, "When it was shown. --every splits the log by it.")
    if not looker.tables and _has_labels(look, shape):
        return shape
    found = [*_by_events(looker, look, shape), *_by_own_row(looker, look, shape)]
    return max(found, key=lambda each: each.events, default=shape)


def _of_elements(look: Look) -> Shape | None:
    assert look.index
    index, shape = look[look.index], Shape(look.cut)
    elements = [column for column in look.columns if column.name in look.elements]
    if index.distinct < 2 or time_of_elements(look):
        return None
    own = [c for c in look.columns if c not in elements and c is not index]
    list_id = _list_id(own, index, time_of(look))
    slots = [c for c in elements if c.words & _SLOT_WORDS and _counts_slots(c, list_id, index)]
    position = next(iter(slots), index)
    shape.bind("position", position.names, "The place in the list, lowest on top.")
    if position is not index:
        shape.spent[index.name] = "the list states its own positions"
    if list_id:
        shape.bind("list", list_id.names, "One shown list: no other row has the same.")
    labels = [c for c in elements if c.can_label and c not in slots and not as_outcome(c)]
    first = (look.cut.lists[0], f"{look.cut.lists[0]}.key")
    ids = [c for c in labels if c.name in first] + named(labels, words.ITEM)
    if items := ids + [column for column in labels if column.named_as_id]:
        shape.bind("item", items[0].names, "What was shown.")
    return shape


def time_of_elements(look: Look) -> Profile | None:
    """Elements that each have a time of their own are events, not a list that was shown."""
    elements = replace(look)
    elements.columns = [column for column in look.columns if column.name in look.elements]
    time = time_of(elements)
    return time if time and time.words & (words.TIME.clear | {"time", "at"}) else None


def _of_rows(look: Look) -> Shape | None:
    position, list_id = find_order(look.columns)
    if not position:
        return None
    shape = Shape(look.cut)
    shape.bind("position", position.names, "The place in the list, lowest on top.")
    if list_id:
        shape.bind("list", list_id.names, "One shown list: each position comes once within it.")
    return shape


def _list_id(columns: list[Profile], index: Profile, time: Profile | None) -> Profile | None:
    """A user who has one list in this log may have two in the next, so hers takes the time too."""
    labels = [
        c for c in columns if (c.is_text or c.is_whole) and c is not time and not c.has_missing
    ]
    people = users(labels)
    ids = [c for c in labels if c not in people and (c.words == {"id"} or words.LIST.fit(c.words))]
    ids.sort(key=lambda column: not column.named_as_id)
    steps = [time] * bool(time) + [c for c in labels if c.words & {"step", "seq", "sequence"}]
    joints = [Joint(who.field, who.sample, step) for step in steps if step for who in people]
    rest = sorted(labels, key=lambda column: column in people)
    return next((c for c in (*ids, *joints, *rest) if _is_unique(c, index)), None)


def _is_unique(*columns: Profile) -> bool:
    return count_of(cells_of(*columns)) >= _NEARLY_ALL * columns[0].sample.rows


def _counts_slots(column: Profile, list_id: Profile | None, index: Profile) -> bool:
    if not column.is_whole or column.has_missing or not 0 <= column.bounds[0] <= 1:
        return False
    follows = column.distinct > 1 and column.bounds[1] <= _LONGEST_LIST
    return follows and (
        _is_unique(column, list_id) if list_id else column.distinct >= index.distinct
    )


def _has_labels(look: Look, shape: Shape) -> bool:
    """Whether each element says itself what was done with it."""
    elements = [column for column in look.columns if column.name in look.elements]
    if look.cut.unnest and look.cut.unnest.within_pair:
        label = look[f"{look.cut.lists[0]}.value"]
        if label.is_flag:
            shape.bind("outcome", label.names, "What users did: the 0 or 1 after each item.")
            shape.outcome_words, shape.events = "clicked", int(np.nansum(label.values))
            return True
    shape.events = max(
        (int(o.values.astype(bool).sum()) for o in map(as_outcome, elements) if o), default=0
    )
    return bool(shape.events)


def _by_events(looker: Looker, look: Look, base: Shape) -> Iterator[Shape]:
    for source in sources(looker, (words.CLICK, words.PURCHASE)):
        if source.cut.table is None and source.cut.rows == look.cut.rows:
            continue
        for events in looks_at(looker, source.cut):
            if found := _link(look, events, base):
                yield _credited(look, events, found, source, deepcopy(base))
                break


def _credited(look: Look, events: Look, found: Link, source: Source, shape: Shape) -> Shape:
    is_exact = (
        "list" in shape.guesses and shape.guesses["list"].columns == found.pairs[0].ours.names
    )
    if found.pairs[-1].ours.names != shape.guesses["position"].columns:
        shape.bind("item", found.pairs[-1].ours.names, "What was shown.")
    total = keyed("any", events, found, shape.guesses)
    total = timed(total, found, time_of(look), events, shape, is_exact)
    others = [
        replace(total, where=other.test, within=total.within and "7 days")
        for other in source.others
        if other.meaning is not words.CLICK
    ]
    bind_total(shape, total, found, "clicked", others)
    if source.meaning is None:
        question = f"Are the events where {source.cut.rows} what users should do? If so, bind it."
        shape.doubt = "which events count?", question
    return shape


def _link(look: Look, events: Look, shape: Shape) -> Link | None:
    """A key for the list or the user, and one for the item or else the slot."""
    position = look[shape.guesses["position"].columns[0]]
    listed = shape.guesses["list"].columns if "list" in shape.guesses else ()
    if look.cut.unnest:
        item = shape.guesses.get("item")
        items = [look[item.columns[0]]] if item else []
        groups = [c for c in look.columns if c.name not in look.elements and c.name != look.index]
    else:
        groups = [look[name] for name in listed] + users(look.columns)
        groups += [c for c in named(look.columns, words.LIST) if c not in groups]
        others = [c for c in look.columns if c not in groups and c is not position]
        items = named(others, words.ITEM) or [c for c in others if c.named_as_id]
    slots = [c for c in events.columns if c.words & _SLOT_WORDS and position.name != look.index]
    lists = pairs_of(groups, events.columns)[: 4 * _MOST_TRIED]
    for within in (
        pairs_of(items, events.columns),
        [Pair(position, c) for c in slots if c.is_whole],
    ):
        tried = ((one, other) for one in lists for other in within[:_MOST_TRIED])
        links = [link(one, other) for one, other in tried if one.theirs is not other.theirs]
        if found := best_link(links, listed):
            return found
    return None


def _by_own_row(looker: Looker, look: Look, base: Shape) -> Iterator[Shape]:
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
