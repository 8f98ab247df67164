"""Gives each column the type that its use needs, by a form that fits every one of its values.

A form is chosen on the first rows and then tried on all of them. A value that it cannot read joins
the examples and the choice is made again, so the result does not depend on the order of the rows.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import duckdb

from kbeval.data.engines.duck import Duck
from kbeval.data.engines.engine import Engine, Frame, Stored
from kbeval.data.field import Field, FieldType
from kbeval.data.options import Reading
from kbeval.data.sources.table import Table
from kbeval.data.types.forms import TEXT, Form, Want, listed
from kbeval.data.types.inference import Choice, choose
from kbeval.data.types.time_forms import UNITS
from kbeval.model.errors import KbevalError, Problem, error
from kbeval.model.quoting import quote, spell
from kbeval.model.roles import Role
from kbeval.model.spans import Span
from kbeval.model.text import join

_FIRST_ROWS = 200
_FEW_LABELS = 12
_MISFIT = "kbeval: a value does not fit"
# What needs no reading: (stored as, wanted as) -> what it then holds.
_AS_STORED: dict[tuple[Stored, Want], FieldType] = {
    **{("integer", want): "integer" for want in ("number", "flag", "label", "any")},
    **{(kind, want): "float" for kind in ("float", "exact") for want in ("number", "flag", "any")},
    **{("boolean", want): "flag" for want in ("number", "flag", "any")},
    **{("time", want): "time" for want in ("time", "any")},
    ("boolean", "label"): "text",
}


@dataclass(frozen=True)
class Use:
    """A column of one table, wanted as one type."""

    column: str
    want: Want
    role: Role | None = field(default=None, compare=False)  # the role that it fills by itself
    span: Span | None = field(default=None, compare=False)


def convert(
    table: Table, uses: Mapping[Use, str], reading: Reading, duck: Duck
) -> tuple[Frame, dict[Use, Field]]:
    """A frame with a column for each use, under the name that `uses` gives it."""
    engine = table.engine
    raw = table.read(list(dict.fromkeys(use.column for use in uses)))
    stored = engine.stored(raw)
    ready: dict[Use, tuple[str, FieldType]] = {}
    choices: dict[Use, Choice] = {}
    for use in uses:
        column = table.alias(use.column)
        kind = stored[column]
        if held := _AS_STORED.get((kind, use.want)):
            ready[use] = _cast(engine, column, held), held
        elif kind == "text" and use.want in ("label", "any") and not table.untyped(use.column):
            ready[use] = f"nullif(CAST({column} AS STRING), '')", "text"
        else:
            choices[use] = Choice(use.want, column, kind, table.decimal_comma_likely)
    if choices:
        _add_examples(engine, raw.head(_FIRST_ROWS), list(choices.values()))
    frame = None
    checked = False
    while frame is None:
        _choose(table, choices, reading, duck)
        # Text is parsed once if the first choice holds, as it nearly always does.
        hopeful = table.parsed and not checked and not any(c.doubtful for c in choices.values())
        if not hopeful and _add_misfits(engine, raw, list(choices.values())):
            continue
        _refuse_unclear(table, choices)
        for use, choice in choices.items():
            ready[use] = _value(engine, choice, strict=hopeful), choice.form.holds
        frame = engine.select(raw, {uses[use]: sql for use, (sql, _) in ready.items()})
        if table.parsed or any(choice.costly for choice in choices.values()):
            frame, checked = _store(table, frame), True
    table.notes += _stray_notes(table, raw, choices)
    return frame, {use: Field(uses[use], use.column, held) for use, (_, held) in ready.items()}


def _stray_notes(table: Table, raw: Frame, choices: Mapping[Use, Choice]) -> Iterator[str]:
    """One word among prices makes them categories. It is no error, as codes look the same."""
    engine = table.engine
    for use, choice in choices.items():
        if choice.nearly:
            test = (
                f"({_read(engine, choice, choice.nearly)}) IS NULL AND {_present(engine, choice)}"
            )
            least = {"stray": f"min(CASE WHEN {test} THEN {_text(choice)} END)"}
            stray = engine.row(engine.select(raw, least))["stray"].strip()[:80]
            yield f"`{use.column}` is read as categories, not numbers, since it holds `{stray}`."


def _store(table: Table, frame: Frame) -> Frame | None:
    try:
        frame = table.store(frame)
    except duckdb.Error as cause:
        if _MISFIT in str(cause):
            return None
        raise
    table.check_scan()
    return frame


def _cast(engine: Engine, value: str, held: FieldType) -> str:
    types = {"integer": "BIGINT", "float": "DOUBLE", "flag": "INTEGER", "text": "STRING"}
    cast = f"CAST({value} AS {types.get(held, engine.TIMESTAMP)})"
    # NaN fails this test too, since both engines rank it above every number.
    return f"CASE WHEN abs({cast}) < 1e308 THEN {cast} END" if held == "float" else cast


def _text(choice: Choice) -> str:
    text = f"CAST({choice.column} AS STRING)"
    if choice.stored == "float":  # engines print large whole floats in different ways
        whole = f"TRY_CAST({choice.column} AS BIGINT)"
        return f"""CASE WHEN {whole} = {choice.column} THEN CAST({whole} AS STRING)
            WHEN NOT isnan({choice.column}) THEN {text} END"""
    if choice.stored == "time":
        return f"replace(replace({text}, '+00', ''), ' 00:00:00', '')"
    return text


def _read(engine: Engine, choice: Choice, form: Form) -> str:
    as_stored = form.numeric and choice.stored in ("integer", "float", "exact")
    return form.read(engine, choice.column if as_stored else _text(choice))


def _present(engine: Engine, choice: Choice) -> str:
    return f"lower(trim({_text(choice)})) NOT IN {listed(engine, choice.no_value)}"


def _value(engine: Engine, choice: Choice, strict: bool) -> str:
    if choice.form is TEXT:
        return TEXT.read(engine, _text(choice))
    value = _read(engine, choice, choice.form)
    if strict:
        fail = f"CASE WHEN {_present(engine, choice)} THEN error('{_MISFIT}') END"
        value = f"coalesce({value}, {fail})"
    return _cast(engine, value, choice.form.holds)


def _add_examples(engine: Engine, rows: Frame, choices: Sequence[Choice]) -> None:
    texts = engine.collect(engine.select(rows, {f"e{i}": _text(c) for i, c in enumerate(choices)}))
    for choice, values in zip(choices, texts.values(), strict=True):
        choice.add(values.tolist())


def _add_misfits(engine: Engine, raw: Frame, choices: Sequence[Choice]) -> bool:
    """Looks through every row for values that would change a choice. True if there are any."""
    tests = []
    for choice in choices:
        present = _present(engine, choice)
        if not choice.examples:
            tests.append((choice, present))
        elif choice.form is not TEXT:
            for form in (choice.form, *choice.rivals):
                misfit = f"CASE WHEN ({_read(engine, choice, form)}) IS NULL THEN {present} END"
                tests.append((choice, misfit))
            for rival in choice.rivals if not choice.disputed else ():
                values = _read(engine, choice, choice.form), _read(engine, choice, rival)
                tests.append((choice, f"({values[0]}) <> ({values[1]})"))
    if not tests:
        return False
    least = {f"m{i}": f"min(CASE WHEN {t} THEN {_text(c)} END)" for i, (c, t) in enumerate(tests)}
    found = engine.row(engine.select(raw, least)).values()
    pairs = [(c, value) for (c, _), value in zip(tests, found, strict=True) if value is not None]
    known = [value for choice, value in pairs if value in choice.examples and not choice.rivals]
    if known:  # the embedded engine read it when the form was chosen
        hint = "Write it in a plainer form, or use the engine duckdb."
        raise error("wrong-type", f"Spark cannot read the value `{known[0]}`", hint=hint)
    added = [choice.add([value]) for choice, value in pairs]
    return any(added)


def _choose(table: Table, choices: Mapping[Use, Choice], reading: Reading, duck: Duck) -> None:
    choose(list(choices.values()), reading, duck)
    if problems := [_misfit(table, use, c) for use, c in choices.items() if c.misfit is not None]:
        if table.parsed:
            table.engine.count(table.read(table.names[:1]))
            table.check_scan()  # a broken line is the likelier cause
        raise KbevalError(*problems)


def _refuse_unclear(table: Table, choices: Mapping[Use, Choice]) -> None:
    problems = []
    for use, choice in choices.items():
        if choice.disputed is None:
            continue
        if use.want == "any" and choice.form.holds == "time":
            choice.settle(TEXT)  # as an attribute it serves either way
            continue
        value = choice.disputed.strip()
        place = table.locate(use.column, value)
        options = " or ".join(dict.fromkeys(form.name for form in (choice.form, *choice.rivals)))
        message = f"`{value}` in column `{use.column}` ({place}) can be read in several ways"
        problems.append(Problem("unclear-value", message, use.span, f"Say which with {options}"))
    if problems:
        raise KbevalError(*problems)


def _misfit(table: Table, use: Use, choice: Choice) -> Problem:
    value = (choice.misfit or "").strip()
    wanted = {"time": "a time", "flag": "yes or no", "label": "an id"}.get(use.want, "a number")
    place = table.locate(use.column, value)
    message = f"column `{use.column}` holds `{value[:80]}` ({place}), which is not {wanted}"
    if use.want == "time":
        hint = f"Say how with --time-format: a pattern such as %d/%m/%Y, or {join(UNITS, 'or')}."
    elif use.want == "label":
        hint = "A spreadsheet has rounded long ids, so that several are equal. Export them as text."
    elif use.role and len(choice.examples) <= _FEW_LABELS and not any(map(str.isdigit, value)):
        labels = sorted(text.strip() for text in choice.examples)
        rarest = min(labels, key=lambda label: (label.lower().startswith("no"), label))
        line = f"column {use.role.name} = ({spell(use.column)} = {quote(rarest)})"
        hint = f"Say which of {join(labels)} counts as yes, as in: {line}"
    else:
        hint = "Mend that value or leave it blank, or use another column."
    return Problem("wrong-type", message, use.span, hint)
