"""Finds exports that partly overlap: rows that repeat in every column, as chance would not.

The answer follows the table's values, and that a `unit` is declared to have several rows. The other
fields serve only to rule a repeat out early, which spares most logs a second reading.
"""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import narwhals as nw

from kbeval.data.engines.engine import Engine, Frame
from kbeval.data.field import Field
from kbeval.data.planner.slices import SLICE_ROWS, one_part
from kbeval.data.repeats import FIRST_ROWS, LEAST_DIFFERENT, own_columns, texts_of
from kbeval.data.sources.table import Table, folded

_MOST_COLUMNS = 2_000  # as many as a role takes; reading more at once runs out of memory
_MOST_FRACTIONS = 16
_ROWS_A_LIST = 50
# A chance of e**-10 that none comes where this many are due.
_DUE = 10
# A time of day with its seconds, or seconds to nanoseconds since 1970 from 2014 to 2033.
_SINCE_1970 = r"1[4-9]\d{8}(\d{3}){0,3}(\.\d+)?"
_IN_A_RECORD = rf"""(?i:\{{.*(time|stamp|ts|_at)["']:\s*["']?){_SINCE_1970}\D.*"""
_EXACT = re.compile(rf".*\d:\d\d:\d\d.*|{_SINCE_1970}|{_IN_A_RECORD}")
_ON_THE_MINUTE = re.compile(r".*\d:\d\d:00(?!\.0*[1-9]).*")
_FRACTION = re.compile(r"-?\d*[.,]\d+")


class Whole(NamedTuple):
    """A table's typed rows, before any is unnested or credited with events."""

    frame: Frame
    fields: Sequence[Field]
    rows: int
    units: Sequence[str] = ()  # the columns that are declared to repeat


class Once(Table):
    """A table with one row of each set of identical ones."""

    def __init__(self, table: Table) -> None:
        super().__init__(table.engine, table.sources, table.names)
        self.parsed, self.decimal_comma_likely = table.parsed, table.decimal_comma_likely
        self.from_path, self.notes, self.left_out = table.from_path, table.notes, table.left_out
        self._table = table
        self.incidental = table.incidental
        names, engine = list(dict.fromkeys(table.names)), table.engine
        same = ", ".join(texts_of(table, own_columns(table)).values())
        # Copies can differ in their file's name or in an index, so the choice is made by those.
        order = ", ".join(table.alias(n) for n in names if n in table.incidental or n == names[0])
        number = f"row_number() OVER (PARTITION BY {same} ORDER BY {order})"
        numbered = engine.select(table.read(names), {"_copy": number}, keep=True)
        self._rows = engine.store(numbered.filter(nw.col("_copy") == 1))

    def read(self, names: Sequence[str]) -> Frame:
        return self._rows.select(*map(self.alias, names))

    def untyped(self, name: str) -> bool:
        return self._table.untyped(name)

    def shown_decimal(self) -> str | None:
        return self._table.shown_decimal()

    def locate(self, name: str, value: str) -> str:
        return self._table.locate(name, value)


def overlap_key(engine: Engine, table: Table, whole: Whole) -> str | None:
    """The row id or exact time that shows identical rows to be duplicates, if there are any."""
    own, rows = own_columns(table), whole.rows
    if rows < LEAST_DIFFERENT or not 1 < len(own) <= _MOST_COLUMNS:
        return None
    named = set(own)
    fields = [
        field for field in whole.fields if {field.label, field.label.partition(".")[0]} & named
    ]
    ids, times = _candidates(table, own)
    if not times:
        # A unit's identical rows may be its visits. A look at the rows then asks which they are.
        ids = [name for name in ids if folded(name) not in map(folded, whole.units)]
    not_ids = _screen(engine, whole.frame, fields, rows) if fields and (ids or times) else set()
    if not_ids is None:
        return None
    ids = [name for name in ids if name not in not_ids]
    return _confirm(table, own, ids, times) if ids or times else None


def _screen(engine: Engine, frame: Frame, fields: Sequence[Field], rows: int) -> set[str] | None:
    """The columns that are no row id, by the loaded fields; None if those never repeat."""
    fractions = [field for field in fields if field.type == "float"]
    # Fractions are no ids, and a few of them tell rows apart as well as hundreds do.
    whole = [field for field in fields if field.type != "float"]
    frame = frame.select(*(field.name for field in (*whole, *fractions[:_MOST_FRACTIONS])))
    if rows > SLICE_ROWS:
        first = engine.collect(frame.head(FIRST_ROWS))
        key = max(first, key=lambda name: len(set(map(str, first[name]))))
        # A hash of one column is cheapest, but one of few values would leave the slice empty.
        is_fine = 20 * len(set(map(str, first[key]))) > FIRST_ROWS
        frame = one_part(engine, frame, [key] if is_fine else frame.columns, rows // SLICE_ROWS)
    asked = {"rows": "count(*)", "kinds": f"count(DISTINCT {engine.fingerprint(frame.columns)})"}
    asked |= {field.name: f"count(DISTINCT {field.name})" for field in whole}
    found = engine.row(engine.select(frame, asked))
    if found["kinds"] == found["rows"]:
        return None
    return {field.label for field in whole if found[field.name] < found["kinds"]}


def _candidates(table: Table, own: Sequence[str]) -> tuple[list[str], list[str]]:
    """The columns that the first rows leave possible as a row id, and as an exact time."""
    head = table.engine.select(table.read(own).head(FIRST_ROWS), texts_of(table, own))
    # The engine takes far longer to plan a wide table's distinct rows than this does.
    kinds = {*zip(*(texts.tolist() for texts in table.engine.collect(head).values()), strict=True)}
    columns = dict(zip(own, zip(*kinds, strict=True), strict=True))
    ids, times = [], []
    for name, column in sorted(columns.items()):
        values = [value for value in column if value]
        if all(map(_EXACT.fullmatch, values)) and not all(map(_ON_THE_MINUTE.fullmatch, values)):
            times.append(name)
        is_amount = name not in times and any(map(_FRACTION.fullmatch, values))
        if len(set(values)) == len(column) and not is_amount:
            ids.append(name)
    return ids, times


def _confirm(
    table: Table, own: Sequence[str], ids: Sequence[str], times: Sequence[str]
) -> str | None:
    engine, texts = table.engine, texts_of(table, own)
    keys = {name: table.alias(name) for name in (*ids, *times)}
    columns = {alias: texts[alias] for alias in keys.values()}
    columns["_row"] = engine.fingerprint(list(texts.values()))
    for name in times:
        others = [text for alias, text in texts.items() if alias != keys[name]]
        columns[f"{keys[name]}_rest"] = engine.fingerprint(others)
    rows = engine.select(table.read(own), columns)
    kinds = engine.store(rows.group_by(*columns).agg(_times=nw.len()))
    try:
        found = engine.collect(kinds.group_by("_times").agg(_rows=nw.len()))
        counts = Counter(dict(zip(found["_times"].tolist(), found["_rows"].tolist(), strict=True)))
        different = counts.total()
        if max(counts) == 1 or different < LEAST_DIFFERENT:
            return None
        values = engine.row(
            engine.select(kinds, {k: f"count(DISTINCT {k})" for k in keys.values()})
        )
        unique = [name for name in ids if values[keys[name]] == different]
        # A user's id is unique too, where her rows are all alike. They would not share an instant.
        is_timed = any(values[keys[name]] > _least_times(different) for name in times)
        if unique and (is_timed or _ends_abruptly(counts)):
            return unique[0]
        if not _ends_abruptly(counts):
            return None
        return next((name for name in times if _beyond_chance(engine, kinds, keys[name])), None)
    finally:
        engine.release(kinds)


def _least_times(rows: int) -> float:
    """The rows of one list share an instant. With fewer times than this, they are a batch's."""
    return min(rows / 2, max(rows / _ROWS_A_LIST, _ROWS_A_LIST))


def _ends_abruptly(counts: Counter[int]) -> bool:
    """Exports repeat many rows twice and none three times. A user's visits tail off."""
    most = max(counts)
    due = counts[most] ** 2 / max(counts[most - 1], 1) * most / (most + 1)  # as Poisson's do
    return min(due, counts[most]) >= _DUE


def _beyond_chance(engine: Engine, kinds: Frame, time: str) -> bool:
    """Whether rows agree in this time far more often than they miss it by a few seconds."""
    clock = engine.remove(time, r"\d([.,]\d+)?\s*([AaPp][Mm]|Z|UTC|[+-]\d\d:?(\d\d)?)?$")
    tens = f"CASE WHEN {time} LIKE '%:%' THEN {clock} ELSE substr({time}, 1, 9) END"
    kinds = engine.select(kinds.drop_nulls([time]), {"_tens": tens, "_one": "1"}, keep=True)

    def pairs(weight: str, *keys: str) -> float:
        sizes = kinds.group_by(*keys).agg(_size=nw.col(weight).sum().cast(nw.Float64))
        return float(engine.row(engine.select(sizes, {"n": "sum(_size * (_size - 1) / 2)"}))["n"])

    # By chance, one pair in ten within ten seconds shares its second. Bursts may double that.
    together = pairs("_one", time)
    if together > 0.2 * pairs("_one", "_tens") + _DUE:
        return False  # it is the time of a batch or a page, not of the row
    return pairs("_times", "_row") > 0.8 * pairs("_times", "_tens", f"{time}_rest")
