"""Catches a misspelt value in an expression, which would otherwise match nothing in silence."""

from dataclasses import dataclass
from difflib import get_close_matches
from unicodedata import normalize

import narwhals as nw

from kbeval.data.engines.engine import Engine, Frame, distinct
from kbeval.model.errors import error, suggest
from kbeval.model.expressions import Constant
from kbeval.model.quoting import quote, spell

_MOST_VALUES = 200
_MOST_KINDS = 10_000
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


def refuse_other_spellings(engine: Engine, frame: Frame, words: list[Word]) -> None:
    """Where "Click" stands beside "click", a test for one would lose the others in silence."""
    for column in dict.fromkeys(word.column for word in words):
        own = {str(word.constant.value): word for word in words if word.column == column}
        named = {plain_label(text): word for text, word in own.items()}
        texts = frame.select(value=nw.col(column).cast(nw.String)).drop_nulls()
        for value in _distinct(engine, texts, _MOST_KINDS):
            if value not in own and (word := named.get(plain_label(value))):
                label, text = spell(word.label), quote(str(word.constant.value))
                message = f"`{word.label}` holds {quote(value)} as well as {text}"
                hint = (
                    f"If they mean the same, write {label} in [{text}, {quote(value)}]."
                    f" If not, add: and {label} != {quote(value)}"
                )
                raise error("unclear-value", message, word.constant.span, hint)


def plain_label(text: str) -> str:
    """Without its case, the width of its letters or a full stop."""
    return normalize("NFKC", text).casefold().strip(" .")


def _distinct(engine: Engine, texts: Frame, most: int) -> list[str]:
    return list(engine.collect(distinct(texts).sort("value").head(most))["value"])


def _near(text: str, values: list[str]) -> bool:
    return bool(get_close_matches(text.casefold(), map(str.casefold, values), 1, cutoff=0.75))


def _constant(engine: Engine, frame: Frame, column: str) -> bool:
    return engine.count(distinct(frame.select(column)).drop_nulls().head(2)) < 2
