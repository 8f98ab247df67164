"""The roles that several rule bases share."""

import re

import numpy as np

from kbeval.drafting.columns import Profile, named
from kbeval.drafting.plan import Plan, Remark
from kbeval.model import vocabulary as words
from kbeval.model.quoting import spell
from kbeval.stats.arrays import Floats

DAY = 86_400  # seconds
_ISO = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d|$)")
_EPOCH_2001 = 1e9
_SPREADSHEET_DAYS = (36_526, 54_789)  # 2000 to 2050
_COMPACT_DAYS = (2000_01_01, 2050_01_01)


def times(columns: list[Profile]) -> list[Profile]:
    """One that is missing in many rows, such as the time of a click, is not the row's time."""
    full = [
        column for column in columns if (column.codes < 0).mean() < 0.02 and column.distinct > 1
    ]
    typed = [column for column in full if column.field.type == "time" or is_iso(column)]
    numbers = [column for column in named(full, words.TIME) if column.is_numeric]
    counted = [c for c in numbers if c.bounds[0] >= _EPOCH_2001 or _within(c, _COMPACT_DAYS)]
    serial = [column for column in numbers if _within(column, _SPREADSHEET_DAYS)]
    return [*named(typed, words.TIME), *counted, *typed, *serial]


def ask_for_time_format(plan: Plan) -> None:
    """Nothing in a spreadsheet's day numbers says where they start, so `judge` must be told."""
    if (time := plan.column("time")) and _within(time, _SPREADSHEET_DAYS):
        question = f"Does {spell(time.name)} hold a spreadsheet's day numbers?"
        plan.questions.append(Remark(f"{question} If so, add --time-format excel to the command."))


def seconds_of(time: Profile) -> Floats:
    """Since 1970, for any of `times`. Days that are written as numbers only keep their order."""
    if time.is_text:
        import pandas as pd

        parsed = pd.to_datetime(time.levels, utc=True, format="ISO8601", errors="coerce")
        since = (parsed - pd.Timestamp(0, tz="UTC")).total_seconds()
        return np.append(since, np.nan)[time.codes]
    size = float(np.nanmedian(time.values))
    if time.field.type == "time":
        return time.values
    scale = 1000.0 ** -round(np.log10(size / _EPOCH_2001) / 3) if size >= _EPOCH_2001 else DAY
    return time.values * scale


def are_dates(time: Profile) -> bool:
    """Whether no value of it has a time of day."""
    return not np.nansum(seconds_of(time) % DAY)


def is_iso(column: Profile) -> bool:
    """A frame or a Parquet file may hold its times as text."""
    return column.is_text and all(map(_ISO.match, column.ends))


def _within(column: Profile, limits: tuple[int, int]) -> bool:
    return column.is_numeric and limits[0] <= column.bounds[0] and column.bounds[1] <= limits[1]


def bind_time(plan: Plan) -> None:
    plan.bind("time", times(plan.free), "When it happened. --every splits the log by it.")


def users(columns: list[Profile]) -> list[Profile]:
    """A session is the next best thing to a user. `account_type` and the like are neither."""
    # An id such as 1843920.1700000 reads as a fraction.
    labels = [c for c in columns if c.distinct > (1 if c.named_as_id else 20)]
    labels = [column for column in labels if column.can_label or column.named_as_id]
    labels = [column for column in labels if not column.words & words.COUNTING]
    return [*named(labels, words.USER), *named(labels, words.SESSION)]
