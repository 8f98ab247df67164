"""The ways that numbers, flags, times and ids are written, and the SQL that reads each."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal

from kbeval.data.engines.engine import Engine
from kbeval.data.field import FieldType

Want = Literal["number", "flag", "time", "label", "any", "stored"]
Trait = Callable[[Engine, str], str]  # SQL for whether this text has it

NO_TEXT = ("", "NULL", "null", "\\N")  # `NA` and `None` can be a country or a plan
NO_VALUE = (
    "", "null", "\\n", "na", "n/a", "<na>", "nan", "nat", "none", "nil", "(null)", "-", ".",
    "#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?",
)  # fmt: skip
_YES = ("true", "t", "yes", "y", "1", "1.0", "1,0")
_NO = ("false", "f", "no", "n", "0", "0.0", "0,0")
TRUTHS = dict.fromkeys(_YES, True) | dict.fromkeys(_NO, False)
_SIGNS = "$£¥€₹"
_PADDING = r"[\s\p{Zs}]*"
_GAPS = " \u00a0\u202f'’"  # between thousands


@dataclass(frozen=True)
class Form:
    name: str  # as a message says it, or the option that would choose it
    holds: FieldType
    read: Callable[[Engine, str], str]  # SQL for the value of this text; null if it does not fit
    family: str = ""  # forms of one family can read the same text differently
    numeric: Callable[[Engine, str], str] | None = None  # as `read`, for a stored number

    def rivals(self, other: "Form") -> bool:
        return self.family == other.family != "" and self.name != other.name


def _is_one_of(engine: Engine, text: str, words: Iterable[str]) -> str:
    """Whatever its case and padding. DuckDB would make a join of a long IN, over every row."""
    return engine.matches(text, f"(?i){_PADDING}({'|'.join(map(re.escape, words))}){_PADDING}")


def _trimmed(engine: Engine, text: str) -> str:
    """Most text is plainly unpadded, and testing that is much cheaper than trimming it."""
    tests = [f"{text} BETWEEN '!' AND '~'", *(f"{text} NOT LIKE '%{gap}'" for gap in " \u00a0")]
    tests += [f"{text} <> {engine.text(word)}" for word in NO_TEXT if word]
    missing, trimmed = ", ".join(map(engine.text, NO_TEXT)), engine.trim(text)
    return f"""CASE WHEN {" AND ".join(tests)} THEN {text}
        WHEN {trimmed} NOT IN ({missing}) THEN {trimmed} END"""


def _integer(engine: Engine, text: str) -> str:
    """Only as an integer prints, so that 007 is not 7 and 19.99 is not 20."""
    value = f"TRY_CAST({text} AS BIGINT)"
    return f"CASE WHEN CAST({value} AS STRING) = {text} THEN {value} END"


def _padded_integer(engine: Engine, text: str) -> str:
    """pandas writes 7 as 7.0 in a column that has a gap."""
    return _integer(engine, engine.remove(text, r"^\s+|(\.0*)?\s*$"))


def _float(engine: Engine, text: str) -> str:
    return engine.parse_number(text)


def _flag(engine: Engine, text: str) -> str:
    yes, no = _is_one_of(engine, text, _YES), _is_one_of(engine, text, _NO)
    return f"CASE WHEN {no} THEN 0 WHEN {yes} THEN 1 END"


def _written(decimal: str) -> Callable[[Engine, str], str]:
    """As a spreadsheet shows numbers: 1,234.50, $12, 12%, (3.50)."""
    mark, group = re.escape(decimal), f"[{_GAPS}{'.' if decimal == ',' else ','}]"
    whole = rf"([1-9]\d{{0,2}}({group}\d{{3}})+|\d*)"
    sign = f"[ \u00a0]?[{_SIGNS}]?[ \u00a0]?"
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
SPREADSHEET = tuple(Form(f"--decimal {mark}", "float", _written(mark), "number") for mark in ".,")


def number_forms(decimal: str | None, comma_likely: bool) -> list[Form]:
    plain = Form("--decimal .", "float", _float, "number" if comma_likely else "")
    return [form for form in (plain, *SPREADSHEET) if form.name.endswith(decimal or "")]


def is_present(engine: Engine, text: str, want: Want) -> str:
    """Not a word for a missing value. Beside the arms 10 and 20, `none` is a third."""
    words = (word for word in NO_VALUE if want != "label" or word != "none")
    return f"NOT {_is_one_of(engine, text, words)}"


def is_id(engine: Engine, text: str) -> str:
    """Digits that no quantity is written with: a leading zero, or more than a float holds."""
    digits = engine.matches(text, r"\s*(0\d+|\d{17,})\s*")
    return f"CASE WHEN NOT contains({text}, '.') THEN {digits} END"  # spares most values the match


def is_rounded_id(engine: Engine, text: str) -> str:
    """A long id as a spreadsheet or a float is written, with its last digits lost."""
    forms = r"\d[.,]\d+E\+1\d|\d(\.\d+)?[eE]\+(1[6-9]|[2-9]\d)|\d\.\d+[eE]1[6-9]|\d\.\d{16}E\+\d+"
    rounded = engine.matches(text, rf"\s*-?({forms}|\d{{17,}}\.0)\s*")
    return f"CASE WHEN contains({text}, '+') OR contains({text}, '.') THEN {rounded} END"


def may_be_number(engine: Engine, text: str) -> str:
    """True of every number in digits, and quickly false of most words."""
    digits = engine.matches(text, "[^/:A-DF-Za-df-z]+")
    return f"CASE WHEN {text} < 'A' OR {text} > '~' THEN {digits} END"


def _holds(sign: str) -> Trait:
    return lambda engine, text: f"contains({text}, {engine.text(sign)})"


CURRENCIES = tuple(map(_holds, _SIGNS))
