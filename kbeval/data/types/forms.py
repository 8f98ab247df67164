"""The ways that numbers, flags, times and ids are written, and the SQL that reads each."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from typing import Literal

from kbeval.data.engines.engine import Engine
from kbeval.data.field import FieldType

Want = Literal["number", "flag", "time", "label", "any"]

_NO_TEXT = ("", "NULL", "null", "\\N")  # `NA` and `None` can be a country or a plan
NO_VALUE = (
    "", "null", "\\n", "na", "n/a", "<na>", "nan", "nat", "none", "nil", "(null)", "-", ".",
    "#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?",
)  # in lower case  # fmt: skip
_YES, _NO = ("true", "t", "yes", "y"), ("false", "f", "no", "n")
_CURRENCY = "[$€£¥₹]"
_GAPS = " \u00a0\u202f'’"  # between thousands


@dataclass(frozen=True)
class Form:
    name: str  # as a message says it, or the option that would choose it
    holds: FieldType
    read: Callable[[Engine, str], str]  # SQL for the value of this text; null if it does not fit
    rivals: str = ""  # forms with one such name can read the same text differently
    numeric: bool = False  # `read` takes a stored number as well as text


def listed(engine: Engine, words: Iterable[str]) -> str:
    return f"({', '.join(map(engine.text, words))})"


def _trimmed(engine: Engine, text: str) -> str:
    """Most text is plainly unpadded, and testing that is much cheaper than trimming it."""
    tests = [f"{text} BETWEEN '!' AND '~'", *(f"{text} NOT LIKE '%{gap}'" for gap in " \u00a0")]
    tests += [f"{text} <> {engine.text(word)}" for word in _NO_TEXT if word]
    return f"""CASE WHEN {" AND ".join(tests)} THEN {text}
        WHEN trim({text}) NOT IN {listed(engine, _NO_TEXT)} THEN trim({text}) END"""


def _integer(engine: Engine, text: str) -> str:
    """Only as an integer prints, so that 007 is not 7 and 19.99 is not 20."""
    value = f"TRY_CAST({text} AS BIGINT)"
    return f"CASE WHEN CAST({value} AS STRING) = {text} THEN {value} END"


def _padded_integer(engine: Engine, text: str) -> str:
    """pandas writes 7 as 7.0 in a column that has a gap."""
    return _integer(engine, engine.remove(text, r"^\s+|(\.0*)?\s*$"))


def _float(engine: Engine, text: str) -> str:
    # DuckDB would take 1_2 for 12.
    return f"CASE WHEN NOT contains({text}, '_') THEN TRY_CAST({text} AS DOUBLE) END"


def _flag(engine: Engine, text: str) -> str:
    word = f"lower(trim({text}))"
    yes, no = listed(engine, (*_YES, "1", "1.0", "1,0")), listed(engine, (*_NO, "0", "0.0", "0,0"))
    return f"CASE WHEN {word} IN {yes} THEN 1 WHEN {word} IN {no} THEN 0 END"


@cache
def _written(decimal: str, currency: str) -> Callable[[Engine, str], str]:
    """As a spreadsheet shows numbers: 1,234.50, $12, 12%, (3.50)."""
    mark, group = re.escape(decimal), f"[{_GAPS}{'.' if decimal == ',' else ','}]"
    whole = rf"([1-9]\d{{0,2}}({group}\d{{3}})+|\d*)"
    sign = f"[ \u00a0]?[{currency}]?[ \u00a0]?" if currency else "[ \u00a0]?"
    number = rf"{sign}[-+−]?{sign}{whole}({mark}\d*)?([eE][-+]?\d+)?{sign}%?"

    def read(engine: Engine, text: str) -> str:
        bare = engine.remove(text, f"[^-−(0-9eE{decimal}]")
        value = f"TRY_CAST(translate({bare}, '−({decimal}', '--.') AS DOUBLE)"
        scale = f"CASE WHEN contains({text}, '%') THEN 100 ELSE 1 END"
        fits = engine.matches(text, rf"\s*({number}|\({number}\)|[-−]{number})\s*")
        return f"CASE WHEN {fits} THEN {value} / {scale} END"

    return read


TEXT = Form("text", "text", _trimmed)
FLAG = Form("yes or no", "flag", _flag)
INTEGERS = (Form("", "integer", _integer), Form("", "integer", _padded_integer))


def number_forms(values: Iterable[str], decimal: str | None, comma_likely: bool) -> list[Form]:
    """One currency sign is allowed in a column, since $5 and €5 are not the same amount."""
    currency = min(re.findall(_CURRENCY, " ".join(values)), default="")
    point = "--decimal ."
    forms = [
        Form(point, "float", _float, rivals="number" if comma_likely else ""),
        Form(point, "float", _written(".", currency), rivals="number"),
        Form("--decimal ,", "float", _written(",", currency), rivals="number"),
    ]
    return [form for form in forms if decimal is None or form.name.endswith(decimal)]


def is_id(text: str) -> bool:
    """Digits that no quantity is written with: a leading zero, or more than a float holds."""
    return re.fullmatch(r"\s*(0\d+|\d{17,})\s*", text) is not None


def is_rounded_id(text: str) -> bool:
    """A long id as a spreadsheet saves it, with its last digits lost."""
    return re.fullmatch(r"\s*\d[.,]\d+E\+1\d\s*", text) is not None
