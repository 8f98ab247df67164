"""Checks every field in one scan, and finds which have missing values."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import narwhals as nw

from kbeval.data.engines.engine import Engine, Frame, distinct
from kbeval.data.field import Field, FieldType
from kbeval.data.joining import size_of
from kbeval.data.loading import KEEP, Loaded, unknown_in
from kbeval.data.options import Reading
from kbeval.data.positions import FEW_SLOTS, LAST_POSITION, UNPLACED, why_a_score
from kbeval.data.words import check_words
from kbeval.model.errors import KbevalError, Problem, error
from kbeval.model.quoting import spell
from kbeval.model.roles import Input, Kind
from kbeval.model.text import count

FILTERED = "not matched by the filter"
_LARGEST = 1e60  # the error of a variance takes fourth powers, which must fit in a float
_BIND_THE_SLOT = "Bind the slot in which each row was shown: a whole number, lowest on top."


class Valid(NamedTuple):
    frame: Frame
    fields: dict[Input, tuple[Field, ...]]
    gaps: dict[Field, int | None]
    rows: int
    filtered: int
    notes: list[str]
    days: tuple[str, str] | None


def validate(engine: Engine, loaded: Loaded, reading: Reading) -> Valid:
    policy = reading.missing_outcome
    if policy not in (None, "zero", "drop"):
        raise error("bad-setting", f"`missing_outcome` is zero or drop, not `{policy}`")
    inputs = {f: given for given, fields in reversed(loaded.fields.items()) for f in fields}
    inputs = {field: inputs[field] for field in loaded.spans}
    found = _scan(engine, loaded, inputs, f"{KEEP} = 1" if reading.where else "true")
    rows = found["rows"]
    gaps = {field: found.get(f"gaps_{field.name}") for field in inputs}
    odd = {f: value for f in inputs if (value := found.get(f"odd_{f.name}")) == value is not None}

    outcomes = [field for field, given in inputs.items() if given.kind is Kind.OUTCOME]
    unknown = {field: found.get(unknown_in(field), 0) for field in outcomes}
    missing = {field: n for field in outcomes if (n := (gaps[field] or 0) - unknown[field])}
    policies = {field: inputs[field].missing or policy for field in missing}
    problems = [
        _unexplained(loaded, f, inputs[f], n) for f, n in missing.items() if not policies[f]
    ]
    problems += [_misfit(loaded, f, inputs[f], odd[f]) for f in odd if f not in outcomes]
    huge = {f: value for f in inputs if (value := found.get(f"huge_{f.name}")) == value is not None}
    problems += [_too_large(loaded, field, value) for field, value in huge.items()]
    positions = [f for f, given in inputs.items() if given.kind is Kind.POSITION and f not in odd]
    for field in positions:
        is_long = (found[f"last_{field.name}"] or 0) >= FEW_SLOTS
        if is_long and (why := why_a_score(engine, loaded.frame, field)):
            message = f"`{field.label}` {why}, so it looks like a score, not a position"
            problems.append(Problem("not-a-position", message, loaded.spans[field], _BIND_THE_SLOT))
    if problems:
        raise KbevalError(*dict.fromkeys(problems))
    notes = loaded.notes + check_words(engine, loaded.frame, loaded.words)
    for marker, table in loaded.matched.items():
        if rows and found[marker] == rows:
            hint = "Check that the keys are written alike in both."
            raise error("no-match", f"no row of the log has a match in {table.title}", hint=hint)
        if found[marker]:
            notes.append(f"No match in {table.title} for {count(found[marker], 'row')}.")
        if (unused := _unused(engine, loaded, marker)) > 1:  # a lone row moves no result
            notes.append(
                f"No row of the log matches {count(unused, 'row')} of {table.title}, so they are"
                " not counted. If they should be, give that file as the log, and join this one."
            )
    unplaced = {f: n for f in positions if (n := found[f"unplaced_{f.name}"])}
    for field, n in unplaced.items():
        gaps[field] = (gaps[field] or 0) + n
        notes.append(f"`{field.label}` is {UNPLACED} in {count(n, 'row')}, taken as missing.")
    zeroed = [field for field in missing if policies[field] == "zero"]
    for field in zeroed:
        gaps[field] = unknown[field]
        notes.append(
            f"`{field.label}` is missing in {count(missing[field], 'row')}, taken as zero."
        )

    final = {f: replace(f, type=_type(f, given.kind, f in odd)) for f, given in inputs.items()}
    values = {f.name: _cast(f, final[f].type, fill=f in zeroed) for f in inputs}
    values |= {f.name: nw.when(f.col != UNPLACED).then(values[f.name]) for f in unplaced}
    frame = loaded.frame.filter(nw.col(KEEP) == 1) if reading.where else loaded.frame
    return Valid(
        frame.select(**values) if values else frame,
        {given: tuple(final[f] for f in fields) for given, fields in loaded.fields.items()},
        {final[f]: gaps[f] for f in inputs if gaps[f] != 0},
        rows,
        found["all"] - rows,
        notes,
        _days(found, [f for f, given in inputs.items() if given.kind is Kind.TIME]),
    )


def _days(found: Mapping[str, Any], times: Sequence[Field]) -> tuple[str, str] | None:
    """The first and the last, unless several columns of times disagree on them."""
    ends = [(found[f"first_{time.name}"], found[f"last_{time.name}"]) for time in times]
    spans = {tuple(_day(end) for end in pair) for pair in ends if _are_known(pair)}
    if len(spans) != 1:
        return None
    first, last = spans.pop()
    return first, last


def _are_known(ends: Sequence[float | None]) -> bool:
    return all(end is not None and math.isfinite(end) for end in ends)


def _day(micros: float) -> str:
    import numpy as np  # its calendar, unlike the standard library's, has no last year

    return str(np.datetime64(int(micros // 864e8), "D"))


def _scan(
    engine: Engine, loaded: Loaded, inputs: Mapping[Field, Input], kept: str
) -> dict[str, Any]:
    def rows(test: str) -> str:
        return f"count(*) FILTER (WHERE {kept} AND {test})"

    asked = {"all": "count(*)", "rows": rows("true")}
    asked |= {marker: rows(f"{marker} IS NULL") for marker in loaded.matched}
    for field, given in inputs.items():
        kind, value = given.kind, field.name
        if kind not in (Kind.ATTRIBUTES, Kind.NUMBER):  # a log has many, and they may have gaps
            asked[f"gaps_{value}"] = rows(f"{value} IS NULL")
        if field.gap:
            asked[unknown_in(field)] = rows(unknown_in(field))
        if kind is Kind.TIME:
            micros = f"CASE WHEN {kept} THEN {engine.to_micros(value)} END"
            asked |= {f"first_{value}": f"min({micros})", f"last_{value}": f"max({micros})"}
        odd = None
        if kind is Kind.POSITION:
            asked[f"last_{value}"] = f"max({value})"
            asked[f"unplaced_{value}"] = rows(f"{value} = {UNPLACED}")
            odd = f"{value} < {UNPLACED} OR {value} > {LAST_POSITION}"
            odd += f" OR {value} <> floor({value})" if field.type == "float" else ""
        elif kind in (Kind.OUTCOME, Kind.FLAG) and field.type != "flag":
            odd = f"{value} <> 0 AND {value} <> 1"
        if kind in (Kind.OUTCOME, Kind.NUMBER) and field.type == "float":
            asked[f"huge_{value}"] = (
                f"max(CASE WHEN {kept} AND abs({value}) > {_LARGEST:e} THEN {value} END)"
            )
        if odd:
            asked[f"odd_{value}"] = f"max(CASE WHEN {kept} AND ({odd}) THEN {value} END)"
    return engine.row(engine.select(loaded.frame, asked))


def _unused(engine: Engine, loaded: Loaded, marker: str) -> int:
    """How many rows of a joined table match no row of the log, whatever the filter."""
    size = size_of(marker)
    matches = distinct(loaded.frame.select(marker, size).drop_nulls())
    unused = f"coalesce(max({size}) - count(*), 0)"
    return int(engine.row(engine.select(matches, {"unused": unused}))["unused"])


def _unexplained(loaded: Loaded, outcome: Field, given: Input, gaps: int) -> Problem:
    message = f"`{outcome.label}` is missing or not finite in {count(gaps, 'row')}"
    setting = f"{given.role.prefix}missing_outcome"
    hint = (
        f"Say what that means: `set {setting} = zero` if nothing happened, or `drop` if"
        f" it is unknown (--set {setting}=zero)."
    )
    return Problem("missing-outcome", message, loaded.spans[outcome], hint)


def _too_large(loaded: Loaded, field: Field, value: float) -> Problem:
    message = f"`{field.label}` holds {value:.12g}, which is too large to compute with"
    hint = "If it stands for a missing value, blank it, or leave its rows out with --where."
    return Problem("huge-value", message, loaded.spans[field], hint)


def _misfit(loaded: Loaded, field: Field, given: Input, odd: float) -> Problem:
    """For a value that is no position, or neither 0 nor 1."""
    role, span, holds = given.role.label, loaded.spans[field], f"`{field.label}` holds {odd:.12g}"
    if origin := loaded.schema.origins.get(field.label):
        holds += f" ({origin.table.locate(origin.column, f'{odd:.15g}')})"
    if given.kind is Kind.POSITION:
        message = f"{holds}, so it looks like a score or an id, not a position"
        return Problem("not-a-position", message, span, _BIND_THE_SLOT)
    hint = f"Say what counts as yes, as in: column {role} = ({spell(field.label)} = {odd:.12g})"
    return Problem("wrong-type", f"{holds}, but `{role}` is yes or no", span, hint)


def _type(field: Field, kind: Kind, odd: bool) -> FieldType:
    if kind in (Kind.OUTCOME, Kind.FLAG) and not odd:
        return "flag"
    if kind in (Kind.OUTCOME, Kind.NUMBER):
        return "float"
    return "integer" if kind is Kind.POSITION else field.type


def _cast(field: Field, to: FieldType, fill: bool) -> nw.Expr:
    value = field.col.fill_null(0) if fill else field.col
    if fill and field.gap:
        value = nw.when(~nw.col(unknown_in(field))).then(value)
    types = {"flag": nw.Int32, "float": nw.Float64, "integer": nw.Int64}
    return value if to == field.type else value.cast(types[to])
