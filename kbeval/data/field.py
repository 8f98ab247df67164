"""A typed column of a log."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    import narwhals as nw

FieldType = Literal["integer", "float", "flag", "text", "time"]


@dataclass(frozen=True, slots=True)
class Field:
    name: str  # in the frame; safe in any query
    label: str  # the user's column name, or the expression's text
    type: FieldType  # flags are 0/1 integers; times are in UTC
    gap: str = ""  # why rows lack it, where that is not a missing value
    written: str = ""  # its whole text, where the label is only a few words for it

    @property
    def is_numeric(self) -> bool:
        return self.type in ("integer", "float", "flag")

    @property
    def col(self) -> nw.Expr:
        import narwhals as nw

        return nw.col(self.name)
