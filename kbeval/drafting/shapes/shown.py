"""Rows of items that were shown: their list, their position and their item."""

from dataclasses import replace

import numpy as np

from kbeval.drafting.columns import Profile, cells_of, count_of, joined, named
from kbeval.drafting.common import users
from kbeval.drafting.lists import find_order
from kbeval.drafting.outcomes import as_outcome
from kbeval.drafting.shapes.looking import Cut, Look, Looker
from kbeval.drafting.shapes.picked import by_events, by_own_row, by_place
from kbeval.drafting.shapes.shape import Shape
from kbeval.drafting.shapes.totals import time_of
from kbeval.model import vocabulary as words

_NEARLY_ALL = 0.99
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
    found = [
        *by_own_row(looker, look, shape),
        *by_place(looker, look, shape),
        *by_events(looker, look, shape),
    ]
    return max(found, key=lambda each: each.events, default=shape)


def _of_elements(look: Look) -> Shape | None:
    """Text that always has two parts is no list."""
    assert look.index
    index, shape = look[look.index], Shape(look.cut)
    elements = [column for column in look.columns if column.name in look.elements]
    if index.distinct < 3 or time_of_elements(look):
        return None
    own = [c for c in look.columns if c not in elements and c is not index]
    list_id = _list_id(own, index, time_of(look), look.columns)
    slots = [c for c in elements if c.words & words.SLOT_WORDS and _counts_slots(c, list_id, index)]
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


def _list_id(
    columns: list[Profile], index: Profile, time: Profile | None, every: list[Profile]
) -> Profile | None:
    """A user who has one list in this log may have two in the next, so hers takes the time too."""
    labels = [
        c for c in columns if (c.is_text or c.is_whole) and c is not time and not c.has_missing
    ]
    people = users(labels)
    ids = [c for c in labels if c not in people and (c.words == {"id"} or words.LIST.fit(c.words))]
    ids.sort(key=lambda column: not column.named_as_id)
    steps = [time] * bool(time) + [c for c in labels if c.words & {"step", "seq", "sequence"}]
    joints = [joined(who, step) for step in steps if step for who in people]
    # One page may report several lists at once.
    shelves = [c for c in every if c.can_label and c.words & (words.SURFACE.clear | {"list"})]
    shelves = [column for column in shelves if not column.words & words.SLOT_WORDS]
    joints += [joined(who, time, shelf) for who in people[:1] for shelf in shelves if time]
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
