"""The ways that times are written. A time that names no zone is taken as UTC."""

import re
from datetime import datetime
from functools import cache
from itertools import product

from kbeval.data.engines.engine import Engine
from kbeval.data.types.forms import Form
from kbeval.model.errors import error

_DAY = 86_400_000_000
# Microseconds in one, and at zero.
UNITS = {
    "seconds": (1e6, 0),
    "milliseconds": (1e3, 0),
    "microseconds": (1.0, 0),
    "nanoseconds": (1e-3, 0),
    "days": (float(_DAY), 0),
    "excel": (float(_DAY), -25_569 * _DAY),
}
_LIKELY = (1e14, 5e15)  # 1973 to 2128; at most one unit puts a number in this range
_POSSIBLE = (-6e16, 2.5e17)  # the years that have four digits
_CLOCKS = ("", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p", " %H:%M:%S%z")
_ISO_DAY = r"\d{4}-\d\d?-\d\d?"
_ISO_CLOCK = r"[T ]\d\d?:\d\d(:\d\d(\.\d+)?)?"


def _iso(engine: Engine, text: str) -> str:
    fits = engine.matches(text, f"{_ISO_DAY}({_ISO_CLOCK})?")
    return f"CASE WHEN {fits} THEN TRY_CAST({text} AS {engine.TIMESTAMP}) END"


def _iso_zoned(engine: Engine, text: str) -> str:
    zone = r"Z| UTC| GMT| ?[-+]\d\d(:?\d\d)?"
    fits = engine.matches(text, rf"\s*{_ISO_DAY}({_ISO_CLOCK}({zone})?)?\s*")
    tight = f"replace(replace(trim({text}), ' +', '+'), ' -', '-')"
    return f"CASE WHEN {fits} THEN {engine.parse_zoned(tight)} END"


def _counted(unit: str, bounds: tuple[float, float]) -> Form:
    size, zero = UNITS[unit]

    def read(engine: Engine, text: str) -> str:
        micros = f"(TRY_CAST({text} AS DOUBLE) * {size:e} + {zero})"
        time = engine.from_micros(f"CAST(round({micros}) AS BIGINT)")
        return f"CASE WHEN {micros} BETWEEN {bounds[0]:e} AND {bounds[1]:e} THEN {time} END"

    return Form(unit, "time", read, numeric=True)


def _dated(shape: str, *days: str, family: str = "") -> Form:
    """Dates of one shape, with any of / . - between their parts, and perhaps a time of day."""

    def read(engine: Engine, text: str) -> str:
        formats = [day + clock for day, clock in product(days, _CLOCKS)]
        fits = engine.matches(text, rf"\s*{shape}(,?\s.*)?")
        tidy = f"replace(replace(trim({text}), ',', ''), '\u202f', ' ')"
        return f"CASE WHEN {fits} THEN {engine.parse_time(tidy, formats)} END"

    return Form(f"--time-format {days[0]}", "time", read, family)


def _ordered(shape: str, order: str, family: str = "") -> Form:
    days = (mark.join(f"%{part}" for part in order) for mark in "/.-")
    return _dated(shape.replace("/", "[-/.]"), *days, family=family)


_LONG, _SHORT = r"\d\d?/\d\d?/\d{4}", r"\d\d?/\d\d?/\d\d"
WRITTEN = (
    Form("ISO", "time", _iso),
    Form("ISO", "time", _iso_zoned),
    _ordered(r"\d{4}/\d\d?/\d\d?", "Ymd"),
    *(_ordered(_LONG, order, "date") for order in ("dmY", "mdY")),
    *(_ordered(_SHORT, order, "date") for order in ("dmy", "mdy", "ymd")),
    _dated(r"\d\d?[- ][A-Za-z]+[- ]\d{4}", "%d %b %Y", "%d %B %Y", "%d-%b-%Y"),
    _dated(r"\d\d?[- ][A-Za-z]+[- ]\d\d", "%d-%b-%y", "%d %b %y"),
    _dated(r"[A-Za-z]+ \d\d?,? \d{4}", "%b %d %Y", "%B %d %Y"),
)
COUNTED = (
    *(_counted(unit, _LIKELY) for unit in UNITS if unit.endswith("seconds")),
    _dated(r"(19|20)\d{6}", "%Y%m%d"),
)


@cache
def chosen_form(time_format: str) -> Form:
    """What `--time-format` names. A pattern for the date also reads a time of day after it."""
    if time_format in UNITS:
        return _counted(time_format, _POSSIBLE)
    try:
        sample = datetime.strptime(f"{datetime(2024, 3, 4):{time_format}}", time_format)
        usable = sample.year == 2024
    except (ValueError, re.error):
        usable = "%z" in time_format
    if not usable:
        hint = f"Give a pattern with a year, such as %d/%m/%y, or one of {', '.join(UNITS)}."
        raise error("bad-time-format", f"`{time_format}` is not a time format", hint=hint)
    clocks = ("",) if "%H" in time_format or "%I" in time_format else _CLOCKS
    formats = [time_format + clock for clock in clocks]

    def read(engine: Engine, text: str) -> str:
        time = engine.parse_time(f"trim({text})", formats)
        return f"CASE WHEN year({time}) >= 1000 THEN {time} END"  # %Y would take 24 for a year

    return Form(time_format, "time", read)
