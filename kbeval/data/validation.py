"""Validates every field in one scan, and accounts for each row that is left out."""

from dataclasses import dataclass, field
from typing import Any

import narwhals as nw

from kbeval.data.binding import KEEP, Binding, Draft
from kbeval.data.engines.engine import Engine, Frame
from kbeval.data.field import Field
from kbeval.data.options import Reading
from kbeval.data.words import check_words
from kbeval.model.errors import KbevalError, Problem, error
from kbeval.model.quoting import spell
from kbeval.model.roles import Kind, Need
from kbeval.model.text import count

FILTERED = "not matched by the filter"
LAST_POSITION = 100_000
# A row that lacks one of these belongs nowhere. One that lacks a user or an item still counts.
_PLACING_ROLES = ("list", "unit", "arm", "session")


@dataclass
class Screened:
    frame: Frame
    fields: dict[Need, tuple[Field, ...]]
    rows: int
    left_out: dict[str, int] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def screen(engine: Engine, binding: Binding, reading: Reading) -> Screened:
    policy = reading.missing_outcome
    if policy not in (None, "zero", "drop"):
        raise error("bad-setting", f"`missing_outcome` is zero or drop, not `{policy}`")
    drafts = [draft for listed in binding.drafts.values() for draft in listed]
    # Each row is counted under the first reason to leave it out.
    reasons = {FILTERED: f"{KEEP} = 0"} if reading.where else {}
    for draft in drafts:
        if _required(draft, policy):
            reasons.setdefault(f"missing {draft.label}", f"{draft.name} IS NULL")
    found = _scan(engine, binding, drafts, list(reasons.values()))
    left_out = {why: n for i, why in enumerate(reasons) if (n := found[f"out{i}"])}
    rows = found["rows"]

    problems = [p for d in drafts if (p := _fault(d, found, policy))]
    if problems:
        raise KbevalError(*dict.fromkeys(problems))
    notes = check_words(engine, binding.frame, binding.words)
    for marker, table in binding.matched.items():
        if rows and found[marker] == rows:
            hint = "Check that the keys are written alike in both."
            raise error("no-match", f"no row of the log has a match in {table.title}", hint=hint)
        if found[marker]:
            notes.append(f"No match in {table.title} for {count(found[marker], 'row')}.")
    notes += dict.fromkeys(note for d in drafts if (note := _gap_note(d, found, policy)))

    frame = binding.frame
    if left_out:
        out = " OR ".join(reasons[why] for why in left_out)
        frame = engine.select(frame, {"_out": out}, keep=True).filter(~nw.col("_out"))
    finished = {draft: _finish(draft, found) for draft in drafts}
    values = {field.name: value for field, value in finished.values()}
    fields = {need: tuple(finished[d][0] for d in ds) for need, ds in binding.drafts.items()}
    return Screened(frame.select(**values) if values else frame, fields, rows, left_out, notes)


def _required(draft: Draft, policy: str | None) -> bool:
    kind = draft.need.kind
    if kind is Kind.LABEL:
        return draft.need.role.name in _PLACING_ROLES
    if kind is Kind.OUTCOME:
        return policy == "drop"
    return kind in (Kind.POSITION, Kind.TIME, Kind.FLAG)


def _scan(
    engine: Engine, binding: Binding, drafts: list[Draft], reasons: list[str]
) -> dict[str, Any]:
    cases = " ".join(f"WHEN {test} THEN {i}" for i, test in enumerate(reasons))
    reason = f"CASE {cases} ELSE -1 END" if reasons else "-1"
    frame = engine.select(binding.frame, {"_reason": reason}, keep=True)
    kept = "_reason = -1"

    def rows(test: str) -> str:
        return f"count(*) FILTER (WHERE {test})"

    asked = {"rows": rows(kept)} | {f"out{i}": rows(f"_reason = {i}") for i in range(len(reasons))}
    asked |= {marker: rows(f"{kept} AND {marker} IS NULL") for marker in binding.matched}
    for draft in drafts:
        kind, value = draft.need.kind, draft.name
        if kind in (Kind.OUTCOME, Kind.LABEL) and f"{value} IS NULL" not in reasons:
            asked[f"gaps_{value}"] = rows(f"{kept} AND {value} IS NULL")
        odd = None
        if kind is Kind.POSITION:
            odd = f"{value} < 0 OR {value} > {LAST_POSITION}"
            odd += f" OR {value} <> floor({value})" if draft.holds == "float" else ""
        elif kind in (Kind.OUTCOME, Kind.FLAG) and draft.holds != "flag":
            odd = f"{value} <> 0 AND {value} <> 1"
        if odd:
            asked[f"odd_{value}"] = f"max(CASE WHEN {kept} AND ({odd}) THEN {value} END)"
    return engine.row(engine.select(frame, asked))


def _odd(draft: Draft, found: dict[str, Any]) -> float | None:
    """A value that is no position, or neither 0 nor 1."""
    value = found.get(f"odd_{draft.name}")
    return value if value == value else None


def _fault(draft: Draft, found: dict[str, Any], policy: str | None) -> Problem | None:
    role, kind, odd = draft.need.role.name, draft.need.kind, _odd(draft, found)
    if kind is Kind.OUTCOME and policy is None and (gaps := found[f"gaps_{draft.name}"]):
        message = f"`{draft.label}` is missing or not finite in {count(gaps, 'row')}"
        hint = (
            "Say what that means: `set missing_outcome = zero` if nothing happened, or `drop` if"
            " it is unknown (--set missing_outcome=zero)."
        )
        return Problem("missing-outcome", message, draft.span, hint)
    if odd is None or kind is Kind.OUTCOME:
        return None
    holds = f"`{draft.label}` holds {odd:.12g}"
    if draft.origin:
        holds += f" ({draft.origin.table.locate(draft.origin.column, f'{odd:.15g}')})"
    if kind is Kind.POSITION:
        hint = "Bind the slot in which each row was shown: a whole number, lowest on top."
        message = f"{holds}, so it looks like a score or an id, not a position"
        return Problem("not-a-position", message, draft.span, hint)
    hint = f"Say what counts as yes, as in: column {role} = ({spell(draft.label)} = {odd:.12g})"
    return Problem("wrong-type", f"{holds}, but `{role}` is yes or no", draft.span, hint)


def _gap_note(draft: Draft, found: dict[str, Any], policy: str | None) -> str | None:
    gaps = found.get(f"gaps_{draft.name}")
    if not gaps or _required(draft, policy):
        return None
    what = "taken as zero" if draft.need.kind is Kind.OUTCOME else "kept"
    return f"`{draft.label}` is missing in {count(gaps, 'row')}, {what}."


def _finish(draft: Draft, found: dict[str, Any]) -> tuple[Field, nw.Expr]:
    kind, value = draft.need.kind, nw.col(draft.name)
    type_ = draft.holds
    if kind is Kind.OUTCOME and found.get(f"gaps_{draft.name}"):
        value = value.fill_null(0)
    if kind in (Kind.OUTCOME, Kind.FLAG) and _odd(draft, found) is None:
        value, type_ = value.cast(nw.Int32), "flag"
    elif kind in (Kind.OUTCOME, Kind.NUMBER):
        value, type_ = value.cast(nw.Float64), "float"
    elif kind is Kind.POSITION:
        value, type_ = value.cast(nw.Int64), "integer"
    return Field(draft.name, draft.label, type_), value
