"""The ways that times are written. A time that names no zone is taken as UTC."""

import re
from collections.abc import Sequence
from datetime import datetime
from functools import cache
from itertools import product

from kbeval.data.engines.engine import Engine, is_packed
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
_ISO_MINUTES = r":\d\d(:\d\d(\.\d+)?)?"
_OFFSET = r"[-+](0\d|1[0-7])(:?[0-5]\d)?"


def _iso(engine: Engine, text: str) -> str:
    fits = engine.matches(text, f"{_ISO_DAY}([T ]([01]?[0-9]|2[0-3]){_ISO_MINUTES})?")
    return f"CASE WHEN {fits} THEN TRY_CAST({text} AS {engine.TIMESTAMP}) END"


def _iso_zoned(engine: Engine, text: str) -> str:
    zone = f"Z| UTC| GMT| ?{_OFFSET}"
    fits = engine.matches(text, rf"\s*{_ISO_DAY}([T ]\d\d?{_ISO_MINUTES}(({zone})\s*)?)? *")
    tight = f"replace(replace(trim({text}), ' +', '+'), ' -', '-')"
    return f"CASE WHEN {fits} THEN {engine.parse_zoned(tight)} END"


def _parsed(engine: Engine, text: str, formats: Sequence[str]) -> str:
    plain, zoned = ([f for f in formats if ("%z" in f) == has] for has in (False, True))
    times = [engine.parse_time(text, plain)] if plain else []
    times += [_with_offset(engine, text, zoned)] if zoned else []
    return f"coalesce({', '.join(times)})"


def _with_offset(engine: Engine, text: str, formats: Sequence[str]) -> str:
    """Given %z, DuckDB would read 31 February, and apply one row's offset to rows with none."""
    after = formats[0].partition("%z")[2]
    ending = rf"(Z|{_OFFSET})({_shape(after)})[ \t\r\n]*\z"
    zone, tail = (f"regexp_extract({text}, {engine.text(ending)}, {group})" for group in (1, 4))
    local = engine.remove(text, ending) + (f" || {tail}" if after else "")
    time = engine.parse_time(local, [each.replace("%z", "") for each in formats])
    zero = engine.parse_zoned(f"'1970-01-01 00:00:00' || nullif({zone}, '')")
    return engine.from_micros(f"{engine.to_micros(time)} + {engine.to_micros(zero)}")


def _counted(unit: str, bounds: tuple[float, float]) -> Form:
    size, zero = UNITS[unit]

    def read(engine: Engine, text: str) -> str:
        return read_number(engine, engine.parse_number(text))

    def read_number(engine: Engine, number: str) -> str:
        micros = f"(CAST({number} AS DOUBLE) * {size:e} + {zero})"
        time = engine.from_micros(f"CAST(round({micros}) AS BIGINT)")
        return f"CASE WHEN {micros} BETWEEN {bounds[0]:e} AND {bounds[1]:e} THEN {time} END"

    return Form(unit, "time", read, numeric=read_number)


def _dated(shape: str, *days: str, family: str = "") -> Form:
    """Dates of one shape, with any of / . - between their parts, and perhaps a time of day."""

    def read(engine: Engine, text: str) -> str:
        formats = [day + clock for day, clock in product(days, _CLOCKS)]
        fits = engine.matches(text, rf"\s*{shape}(,?\s.*)?")
        tidy = f"replace(replace({engine.trim(text)}, ',', ''), '\u202f', ' ')"
        return f"CASE WHEN {fits} THEN {_parsed(engine, tidy, formats)} END"

    return Form(f"--time-format {days[0]}", "time", read, family)


def _ordered(shape: str, order: str, family: str = "") -> Form:
    days = (mark.join(f"%{part}" for part in order) for mark in "/.-")
    return _dated(shape.replace("/", "[-/.]"), *days, family=family)


def _monthly(shape: str, *months: str) -> Form:
    """A month or a year stands for its first day."""

    def read(engine: Engine, text: str) -> str:
        fits = engine.matches(text, rf"\s*{shape}\s*")
        return f"CASE WHEN {fits} THEN {engine.parse_time(engine.trim(text), months)} END"

    return Form(f"--time-format {months[0]}", "time", read)


def _quarter(engine: Engine, text: str) -> str:
    fits = engine.matches(text, rf"\s*{_YEAR}[- ]?Q[1-4]\s*")
    day = engine.remove(text, r"[-\s]")
    for quarter in range(4):
        day = f"replace({day}, 'Q{quarter + 1}', '-{3 * quarter + 1:02}-01')"
    return f"CASE WHEN {fits} THEN TRY_CAST({day} AS {engine.TIMESTAMP}) END"


def _week(engine: Engine, text: str) -> str:
    """An ISO week stands for its Monday. The first has 4 January, and each has a Thursday."""
    fits = engine.matches(text, rf"\s*{_YEAR}[- ]?W(0[1-9]|[1-4]\d|5[0-3])\s*")
    digits = engine.remove(text, r"[-\sW]")
    fourth, last = (
        engine.to_micros(f"TRY_CAST(substr({digits}, 1, 4) || '-{day}' AS {engine.TIMESTAMP})")
        for day in ("01-04", "12-31")
    )
    # 1970 began on a Thursday.
    weeks = f"floor(({fourth} / {_DAY} + 3) / 7) + TRY_CAST(substr({digits}, 5) AS INT) - 1"
    thursday = f"CAST({weeks} AS BIGINT) * {7 * _DAY}"
    monday = engine.from_micros(f"{thursday} - {3 * _DAY}")
    return f"CASE WHEN {fits} AND {thursday} <= {last} THEN {monday} END"


_YEAR, _MONTH = r"(1[89]|20)\d\d", "(0?[1-9]|1[0-2])"
_LONG, _SHORT = r"\d\d?/\d\d?/\d{4}", r"\d\d?/\d\d?/\d\d"
WRITTEN = (
    Form("ISO", "time", _iso),
    Form("ISO", "time", _iso_zoned),
    _ordered(r"\d{4}/\d\d?/\d\d?", "Ymd"),
    *(_ordered(_LONG, order, "date") for order in ("dmY", "mdY")),
    *(_ordered(_SHORT, order, "date") for order in ("dmy", "mdy")),
    _ordered(r"\d\d/\d\d?/\d\d", "ymd", "date"),
    _dated(r"\d\d?[- ][A-Za-z]+[- ]\d{4}", "%d %b %Y", "%d %B %Y", "%d-%b-%Y"),
    _dated(r"\d\d?[- ][A-Za-z]+[- ]\d\d", "%d-%b-%y", "%d %b %y"),
    _dated(r"[A-Za-z]+ \d\d?,? \d{4}", "%b %d %Y", "%B %d %Y"),
)
COUNTED = (
    *(_counted(unit, _LIKELY) for unit in UNITS if unit.endswith("seconds")),
    _dated(r"(19|20)\d{6}", "%Y%m%d"),
)
# Only where a time is wanted. Elsewhere 2024 is a number, and 2024-03 a label.
PERIODS = (
    _monthly(_YEAR, "%Y"),
    _monthly(f"{_YEAR}[-/]{_MONTH}", "%Y-%m", "%Y/%m"),
    _monthly(f"{_YEAR}(0[1-9]|1[0-2])", "%Y%m"),
    _monthly(f"{_MONTH}[-/]{_YEAR}", "%m/%Y", "%m-%Y"),
    _monthly(f"[A-Za-z]+[- ]{_YEAR}", "%b %Y", "%B %Y", "%b-%Y"),
    Form("quarters", "time", _quarter),
    Form("weeks", "time", _week),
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
        text = engine.trim(text)
        fits = engine.matches(text, rf"\s*{_shape(time_format)}(\s.*)?\s*")
        return f"CASE WHEN {fits} THEN {_parsed(engine, text, formats)} END"

    return Form(time_format, "time", read)


def _shape(time_format: str) -> str:
    """What text must match. DuckDB alone would take 24 for %Y, and 10124 for %d%m%y."""
    return re.sub("%-?.|.", _shape_of_part, time_format)


def _shape_of_part(part: re.Match[str]) -> str:
    if not part[0].startswith("%"):
        return r"\s+" if part[0].isspace() else re.escape(part[0])
    if (letter := part[0][-1]) in "mdHIMS":
        return r"\d\d" if is_packed(part) else r"\d\d?"
    return {"Y": r"[1-9]\d{3}", "y": r"\d\d", "Z": r"\S+"}.get(letter, ".+")
