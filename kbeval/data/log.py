"""A log that has been read, bound to roles and validated."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any
from unicodedata import normalize

import narwhals as nw

from kbeval.data.engines.draws import with_draw
from kbeval.data.engines.engine import Arrays, Engine, Frame, distinct
from kbeval.data.field import Field
from kbeval.model.errors import error
from kbeval.model.intake import Intake
from kbeval.model.memo import Memo
from kbeval.model.roles import Need

__all__ = ["Field", "Frame", "Log"]

MOST_GROUPS = 2_000
MOST_LABELS = 100
MISSING_SEGMENT = "(missing)"


@dataclass(eq=False)
class Log:
    frame: Frame  # only the bound fields
    engine: Engine
    all_fields: Mapping[Need, tuple[Field, ...]]
    intake: Intake
    seed: int = 0
    counted: int | None = None  # its rows, where they are known already
    whole: Log | None = None  # for a segment or period, the log that it was cut from
    cache: Memo = field(default_factory=Memo)

    @cached_property
    def rows(self) -> int:
        return self.engine.count(self.frame) if self.counted is None else self.counted

    def fields(self, need: Need) -> tuple[Field, ...]:
        """Empty for an optional role that the log lacks."""
        return self.all_fields[need]

    def where(self, keep: nw.Expr) -> Log:
        return self._part(self.frame.filter(keep))

    def collect(self, frame: Frame) -> Arrays:
        """Missing numbers are NaN, missing times NaT, and missing text None."""
        return self.engine.collect(frame)

    def arrow(self, frame: Frame) -> Any:
        return self.engine.arrow(frame)

    def with_draw(self, frame: Frame, fields: Sequence[Field], seed: int, name: str) -> Frame:
        """Adds a uniform number in [0, 1), shared by the rows that agree on these fields."""
        return with_draw(self.engine, frame, [field.name for field in fields], seed, name)

    def labels(self, field: Field) -> dict[str, nw.Expr]:
        """Each value of a field that has a few, as text and in order, with its filter."""
        if ("labels", field) not in self.cache:
            found = distinct(self.frame.select(field.col)).drop_nulls().head(MOST_LABELS + 1)
            values = sorted(self.collect(found)[field.name].tolist())
            if len(values) > MOST_LABELS:
                message = f"`{field.label}` has more than {MOST_LABELS} different values"
                raise error("too-many-labels", message, hint="Bind a column that names a few.")
            _refuse_two_spellings(field, values)
            self.cache["labels", field] = {_text(value): field.col == value for value in values}
        return dict(self.cache["labels", field])

    def groups(
        self, by: Field | None, time: Field | None, every: str | None
    ) -> list[tuple[str | None, str | None, Log]]:
        """Each segment and period that has rows, in order. Weeks start on Monday, in UTC."""
        keys = self._keys(by, time, every)
        if not keys:
            return [(None, None, self)]
        keyed = self.engine.select(self.frame, keys, keep=True)
        sizes = self.collect(keyed.group_by(*keys).agg(_rows=nw.len()).head(MOST_GROUPS + 1))
        if len(sizes["_rows"]) > MOST_GROUPS:
            hint = "Use a coarser column or a longer period, or keep some of them with --where."
            raise error("too-many-groups", f"that makes over {MOST_GROUPS:,} groups", hint=hint)
        stored = self.engine.store(keyed, sorted_by=list(keys))
        found = zip(*(values.tolist() for values in sizes.values()), strict=True)
        groups = []
        for *values, rows in found:
            key = dict(zip(keys, values, strict=True))
            same = [nw.col(k).is_null() if v is None else nw.col(k) == v for k, v in key.items()]
            part = self._part(stored.filter(*same).drop(*keys), rows)
            part.whole = self
            segment = key.get("_segment")
            label = MISSING_SEGMENT if by and segment is None else segment
            groups.append((label, key.get("_period"), part))
        numeric = by is not None and by.is_numeric
        return sorted(groups, key=lambda group: (_order(group[0], numeric), group[1] or ""))

    def _keys(self, by: Field | None, time: Field | None, every: str | None) -> dict[str, str]:
        keys = {"_segment": f"CAST({by.name} AS STRING)"} if by else {}
        if time and every:
            keys["_period"] = f"CAST(CAST(date_trunc('{every}', {time.name}) AS DATE) AS STRING)"
        return keys

    def _part(self, frame: Frame, rows: int | None = None) -> Log:
        return replace(self, frame=frame, counted=rows, cache=Memo())


def _refuse_two_spellings(field: Field, values: Sequence[object]) -> None:
    """`Control` beside `control` would split an arm in two."""
    spellings: dict[str, str] = {}
    for text in map(str, values):
        first = spellings.setdefault(normalize("NFKC", text).casefold().strip(" ."), text)
        if first != text:
            message = f"`{field.label}` holds both `{first}` and `{text}`"
            hint = "They look like one label written in two ways. Make them equal, or rename one."
            raise error("unclear-value", message, hint=hint)


def _text(value: object) -> str:
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _order(segment: str | None, numeric: bool) -> tuple[bool, float, str]:
    if segment is None or segment == MISSING_SEGMENT:
        return True, 0, ""
    return False, float(segment) if numeric else 0, segment
