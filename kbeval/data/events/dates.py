"""A date is a whole day, not its midnight."""

from kbeval.data.engines.engine import Engine, Frame
from kbeval.data.events.crediting import TIME
from kbeval.data.events.reading import EventReader
from kbeval.model.errors import error

_DAY = 86_400 * 10**6
_ENOUGH = 10  # so many times are not all at midnight by chance


def by_day_if_needed(
    engine: Engine, rows: Frame, events: Frame, reader: EventReader
) -> tuple[Frame, list[str]]:
    """The rows, with their times cut to days if the events have only dates, and a note if so."""
    if not reader.at:
        return rows, []
    theirs, ours = (_are_dates(engine, frame) for frame in (events, rows))
    if ours and not theirs and (reader.total.within or _DAY) * 10**6 < _DAY:
        message = "the rows have only dates, so no window shorter than a day can be told"
        hint = "Give `at` the rows' exact time, or make `within` a day or more."
        raise error("bad-window", message, reader.total.span, hint)
    if ours or not theirs:
        return rows, []
    days = engine.select(rows, {"_day": f"{TIME} - ({TIME} % {_DAY} + {_DAY}) % {_DAY}"}, keep=True)
    note = f"`{reader.at.theirs.name}` has only dates, so events from a row's own day count for it."
    return days.drop(TIME).rename({"_day": TIME}), [note]


def _are_dates(engine: Engine, frame: Frame) -> bool:
    timed = engine.select(frame, {"_timed": f"{TIME} % {_DAY} <> 0"}).filter("_timed")
    if engine.count(timed.head(1)):
        return False
    asked = {"times": f"count({TIME})", "varies": f"coalesce(min({TIME}) < max({TIME}), false)"}
    found = engine.row(engine.select(frame, asked))
    return bool(found["times"] >= _ENOUGH and found["varies"])
