"""A column of a log, as testers see it."""

from dataclasses import dataclass
from typing import Literal

import narwhals as nw

FieldType = Literal["number", "flag", "text", "time"]


@dataclass(frozen=True, slots=True)
class Field:
    name: str  # in Log.frame; safe in any query
    label: str  # the user's column name, or the expression's text
    type: FieldType  # flags are 0/1 integers; times are in UTC

    @property
    def col(self) -> nw.Expr:
        return nw.col(self.name)
