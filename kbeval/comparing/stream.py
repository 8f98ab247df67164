"""A user's click log, put in order and split by time."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kbeval.comparing.clicks import Clicks
from kbeval.comparing.pairs import Flags, Ints, place_in_run, tally
from kbeval.comparing.tables import encode, read_table
from kbeval.data.options import Reading
from kbeval.model.errors import error, suggest
from kbeval.model.expressions import Column
from kbeval.model.intake import Intake
from kbeval.model.origins import LONGEST_VISIT, Origin, classify
from kbeval.model.roles import Input, Kind, Role, Source
from kbeval.model.rules import RuleBase
from kbeval.model.shaping import Shaping
from kbeval.model.text import count

_ROLES = {
    "session": (Kind.LABEL, False, "the visit that the click is part of"),
    "time": (Kind.TIME, False, "when the click was made"),
    "item": (Kind.LABEL, False, "the item that was clicked"),
    "source": (Kind.LABEL, True, "where the click came from"),
    "category": (Kind.LABEL, True, "the item's category"),
}
Sources = tuple[Sequence[str], Sequence[str]]  # the labels that mean a link, and the live list
_EPOCH, _TICK = datetime(1970, 1, 1, tzinfo=UTC), timedelta(microseconds=1)


@dataclass(frozen=True)
class Stream:
    clicks: Clicks
    sessions: pa.Array  # the user's id for each code
    items: pa.Array
    categories: pa.Array | None
    intake: Intake
    repeats: int
    capped_sessions: int
    capped_clicks: int  # that those sessions lost
    recategorised: int  # items that were logged in several categories

    def table(self, rows: Flags, selected: Flags | None = None) -> pa.Table:
        """These clicks with the user's own ids, as `compare` reads them."""
        clicks = self.clicks
        columns = {
            "session": self.sessions.take(clicks.session[rows]),
            "item": self.items.take(clicks.item[rows]),
            "time": pa.array(clicks.time[rows], pa.timestamp("us", "UTC")),
        }
        if clicks.category is not None and self.categories is not None:
            columns["category"] = self.categories.take(clicks.category[clicks.item[rows]])
        if clicks.origin is not None:
            columns["source"] = pa.array([o.name.lower() for o in Origin]).take(clicks.origin[rows])
        if selected is not None:
            columns["train_sel"] = pa.array((selected & clicks.is_step)[rows].astype(np.int8))
        return pa.table(columns)


def read_stream(
    data: Any,
    columns: Mapping[str, tuple[Source, ...]],
    rules: RuleBase | None,
    sources: Sources | None,
    reading: Reading,
) -> Stream:
    """Without `sources`, the log's `source` column is not read."""
    shaping = rules.shaping() if rules else Shaping()
    bound = {name: role.sources for name, role in shaping.roles.items() if name in _ROLES}
    columns = {name: sources for name, sources in bound.items() if sources} | dict(columns)
    reading = replace(reading, shaping=replace(shaping, implied=True))
    table, intake = read_table(data, _needs(columns, sources), reading)
    ids = table["session"]
    first = np.append(True, pc.not_equal(ids[1:], ids[:-1]))
    time = np.asarray(table["time"].cast(pa.timestamp("us"), safe=False).cast(pa.int64()))
    item, items = encode(table["item"])
    kept, is_step = _tidy(first, time, item)
    repeats, session = len(ids) - len(kept), np.cumsum(first[kept], dtype=np.int32) - 1
    past = _past_cap(session, item[kept])
    capped = len(np.unique(session[past])), len(past)
    if len(past):
        rest = np.delete(np.arange(len(kept)), past)
        kept, is_step, session = kept[rest], is_step[rest], session[rest]

    origin, category, categories, recategorised = None, None, None, 0
    if sources and "source" in table:
        origin = _origins(table["source"], sources)[kept]
        if not origin[is_step].any():  # it says how visits began, perhaps, but not how clicks did
            origin = None
            note = "Ignored `source`, which traces no step to a link or the live list."
            intake = replace(intake, notes=(*intake.notes, note))
    if "category" in table:
        codes, categories = encode(table["category"])
        category, recategorised = _usual_category(item, codes, categories)
    clicks = Clicks(session, item[kept], time[kept], is_step, len(items), category, origin)
    sessions = ids.filter(first).combine_chunks()
    return Stream(clicks, sessions, items, categories, intake, repeats, *capped, recategorised)


def training_period(
    clicks: Clicks, test_share: float, split: str | datetime | None
) -> tuple[Flags, str]:
    """The clicks before the split, and the split as text."""
    times = clicks.time[clicks.is_step]
    if not len(times):
        if clicks.is_first.all():
            hint = "A hit is the next click of a session. Check the column bound to `session`."
            raise error("no-steps", "no session has clicks on two different items", hint=hint)
        hint = "Bind `time` to a column that is fine enough to order a session's clicks."
        raise error("no-steps", "equal times hide the order of every session's clicks", hint=hint)
    if split is None:
        instant = int(np.quantile(times, 1 - test_share, method="higher"))
    else:
        instant = (_moment(split) - _EPOCH) // _TICK
    for name, steps in (("training", times < instant), ("test", times >= instant)):
        if not steps.any():
            message = f"the {name} period is empty, with the split at {_iso(instant)}"
            span = f"{_iso(times.min())} to {_iso(times.max())}"
            hint = f"The log has {count(len(times), 'step')}, from {span}. Choose another --split."
            raise error("empty-period", message, hint=hint)
    return clicks.time < instant, _iso(instant)


def _needs(columns: Mapping[str, tuple[Source, ...]], sources: Sources | None) -> list[Input]:
    for name in columns:
        if name not in _ROLES:
            hint = suggest(name, _ROLES, "The roles are")
            raise error("unknown-role", f"`compare` has no role `{name}`", hint=hint)
    if sources and any(sources) and "source" not in columns:
        columns = {**columns, "source": (Column("source"),)}
    return [
        Input(Role(name, columns.get(name, ()), optional, description), kind)
        for name, (kind, optional, description) in _ROLES.items()
        if sources or name != "source"
    ]


def _tidy(first: Flags, time: Ints, item: Ints) -> tuple[Ints, Flags]:
    """The rows that do not repeat the open item, and which of those surely follow the last."""
    same_time = ~first & (time == np.roll(time, 1))
    same_item = ~first & (item == np.roll(item, 1))
    rows = np.flatnonzero(~(same_time & same_item))
    # Among different items at one instant, nothing says which came first or last.
    tied = same_time[rows] | np.roll(same_time[rows], -1)
    follows = ~first[rows] & ~tied & ~np.roll(tied, 1)
    new = ~(follows & same_item[rows])
    return rows[new], follows[new]


def _past_cap(session: Ints, item: Ints) -> Ints:
    """The rows from where a session has seen more items than a shopper does."""
    rows = np.flatnonzero((np.bincount(session) > LONGEST_VISIT)[session])
    _, firsts = np.unique(session[rows].astype(np.int64) << 32 | item[rows], return_index=True)
    firsts = rows[np.sort(firsts)]
    cuts = firsts[place_in_run(session[firsts]) == LONGEST_VISIT]
    cut_of = np.full(session[-1] + 1, len(session))
    cut_of[session[cuts]] = cuts
    return rows[rows >= cut_of[session[rows]]]


def _origins(column: pa.ChunkedArray, sources: Sources) -> Ints:
    codes, labels = encode(column)
    how = "--link-source and --list-source (or pass --ignore-source)"
    found = classify(labels.to_pylist(), *sources, how)
    return np.array([found[label] for label in labels.to_pylist()], np.int8)[codes]


def _usual_category(item: Ints, codes: Ints, labels: pa.Array) -> tuple[Ints, int]:
    """Each item's most frequent one. A blank counts only for an item that has no other."""
    named = np.asarray(pc.not_equal(labels, ""))[codes]
    counts = tally(item[named], codes[named], (int(item.max()) + 1, len(labels)))
    return counts.argmax(axis=1), int((np.diff(counts.indptr) > 1).sum())


def _moment(given: str | datetime) -> datetime:
    try:
        moment = datetime.fromisoformat(str(given))
    except ValueError:
        hint = "Write it as 2024-03-01 or 2024-03-01T12:00. It is in UTC unless it has an offset."
        raise error("bad-split", f"the split `{given}` is not a time", hint=hint) from None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _iso(instant: int) -> str:
    return str(np.datetime_as_string(np.datetime64(int(instant), "us"), "us", "UTC")).replace(
        ".000000", ""
    )
