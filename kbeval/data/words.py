"""Catches a misspelt value in an expression, which would otherwise match nothing in silence."""

from dataclasses import dataclass
from difflib import get_close_matches

import narwhals as nw

from kbeval.data.engines.engine import Engine, Frame, distinct
from kbeval.model.errors import error, suggest
from kbeval.model.expressions import Constant

_MOST_VALUES = 200
_MOST_NOTES = 3


@dataclass(frozen=True)
class Word:
    """Text that an expression looks for in a column."""

    column: str  # in the frame
    label: str
    constant: Constant
    within: str  # the frame's column for the whole expression


def check_words(engine: Engine, frame: Frame, words: list[Word]) -> list[str]:
    """Refuses a near miss that leaves its expression the same on every row; notes the others."""
    notes = []
    for column in dict.fromkeys(word.column for word in words):
        own = {str(word.constant.value): word for word in words if word.column == column}
        texts = frame.select(value=nw.col(column).cast(nw.String)).drop_nulls()
        if len(own) == 1 and engine.count(texts.filter(nw.col("value") == min(own)).head(1)):
            continue  # as a rule the first rows show it
        seen = _distinct(engine, texts.filter(nw.col("value").is_in(list(own))), len(own))
        absent = [text for text in own if text not in seen]
        values = _distinct(engine, texts, _MOST_VALUES) if absent else []
        for text in absent[:_MOST_NOTES]:
            word = own[text]
            message = f"`{word.label}` is never `{text}`"
            if _near(text, values) and _constant(engine, frame, word.within):
                hint = suggest(text, values, "Its values are")
                raise error("unknown-value", message, word.constant.span, hint)
            notes.append(f"{message}.")
    return notes


def _distinct(engine: Engine, texts: Frame, most: int) -> list[str]:
    return list(engine.collect(distinct(texts).sort("value").head(most))["value"])


def _near(text: str, values: list[str]) -> bool:
    return bool(get_close_matches(text.casefold(), map(str.casefold, values), 1, cutoff=0.75))


def _constant(engine: Engine, frame: Frame, column: str) -> bool:
    return engine.count(distinct(frame.select(column)).drop_nulls().head(2)) < 2
