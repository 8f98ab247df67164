"""Users in arms, and the orders or other events that say what they did."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from kbeval.drafting.arms import clear_arms
from kbeval.drafting.columns import Profile
from kbeval.drafting.common import users
from kbeval.drafting.outcomes import meaning_of
from kbeval.drafting.plan import Remark
from kbeval.drafting.shapes.events import Source, looks_at, sources
from kbeval.drafting.shapes.kinds import among, kind_columns, meaning_of_kind, rows_of
from kbeval.drafting.shapes.looking import Cut, Look, Looker
from kbeval.drafting.shapes.matching import Link, link, pairs_of
from kbeval.drafting.shapes.orders import amounts, totals_of_orders
from kbeval.drafting.shapes.shape import Shape
from kbeval.drafting.shapes.totals import bind_total, keyed, time_of
from kbeval.model import vocabulary as words
from kbeval.model.quoting import spell


def shape_of_assigned(looker: Looker) -> Shape | None:
    """None unless the log has arms, and events apart from the rows that hold them."""
    whole = looker.look(Cut())
    arm = whole and next(iter(clear_arms(whole.columns)), None)
    if not whole or not arm:
        return None
    cut = Cut(None, _rows_with(arm, whole))
    look = looker.look(cut)
    if not look:
        return None
    time = time_of(look)
    texts = [c for c in look.columns if c.is_text and not c.recurs and c is not time]
    people = users(look.columns) or [c for c in look.columns if c.named_as_id] or texts
    for source, events in _events(looker, cut):
        links = [link(pair) for pair in pairs_of(people, users(events.columns) or events.columns)]
        if found := max(links, key=lambda each: round(each.share, 1), default=None):
            return _credited(look, events, found, source)
    return None


def _rows_with(arm: Profile, whole: Look) -> str:
    """In a stream, the kinds of row that state the arm, if what users did is of other kinds."""
    for kind in kind_columns(whole.columns)[:1]:
        stating = np.bincount(kind.codes + 1, arm.codes >= 0, kind.distinct + 1)[1:]
        kept = [
            x
            for x, n, rows in zip(kind.levels, stating, rows_of(kind), strict=True)
            if 2 * n > rows
        ]
        if kept and len(kept) < kind.distinct and not any(map(meaning_of_kind, kept)):
            return among(kind, kept)
    return ""


def _events(looker: Looker, rows: Cut) -> Iterator[tuple[Source, Look]]:
    if looker.tables or rows.rows:
        for source in sources(looker, (words.PURCHASE, words.MONEY, words.CLICK)):
            yield from ((source, events) for events in looks_at(looker, source.cut))
        return
    for events in looks_at(looker, rows):  # each user's row may hold her orders
        meaning = events.cut.lists and meaning_of(words.words_of(events.cut.lists[0]))
        if meaning is words.PURCHASE and amounts(events):
            yield Source(events.cut, words.PURCHASE, []), events


def _credited(look: Look, events: Look, found: Link, source: Source) -> Shape:
    shape, (pair,) = Shape(look.cut), found.pairs
    total = keyed("count", events, found, {})
    shown, happened = time_of(look), time_of(events)
    if shown and happened and (happened.name != shown.name or not events.cut.unnest):
        shape.bind("time", shown.names, "When it was assigned. Earlier events don't count.")
        total = replace(total, at=spell(happened.name))
    elif not events.cut.unnest:
        comment = "One side has no time, so every event counts. Leave out any from before the test."
        shape.remarks.append(Remark(comment))
    if source.meaning is words.LOSS:
        bind_total(shape, replace(total, function="any"), found, "complained", [])
    else:
        best, *others = totals_of_orders(total, events, pair.theirs, shape.remarks)
        bind_total(shape, best, found, "revenue" if best.function == "sum" else "orders", others)
    shape.doubt = source.doubt or shape.doubt
    del shape.spent[pair.ours.name]
    shape.called[pair.ours.name] = "user id"
    return shape
