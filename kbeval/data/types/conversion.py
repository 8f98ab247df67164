"""Gives each column the type that its use needs, by the first form that fits all its values.

1. The first rows propose a form. One that they rule out cannot fit the whole column.
2. One scan converts every column, and puts a mark in place of each value that does not fit.
3. Columns with a mark, or that the first rows left open, are settled by a survey of all their rows.
4. If that changed anything, a last scan converts again.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import narwhals as nw

from kbeval.data.engines.duck import Duck
from kbeval.data.engines.engine import Engine, Frame, Stored
from kbeval.data.field import Field, FieldType
from kbeval.data.options import Reading
from kbeval.data.sources.table import FIRST_ROWS, Table, excerpt
from kbeval.data.types import inference
from kbeval.data.types.forms import TEXT, Form, Want, is_present, may_be_number
from kbeval.data.types.inference import Example
from kbeval.data.types.stored import as_text
from kbeval.data.types.time_forms import UNITS
from kbeval.model.errors import KbevalError, Problem, error
from kbeval.model.quoting import quote, spell
from kbeval.model.roles import Role
from kbeval.model.spans import Span
from kbeval.model.text import join

_FEW_LABELS = 12  # as many as a hint can list
_ROUNDED = (
    "A spreadsheet or a float has rounded long ids, so that several are equal. Export them as text."
)
# Marks take no memory of their own. A real value that equals one costs only the further scans.
_MARKS: dict[FieldType, str] = {
    "integer": "-9223372036854775783",
    "float": "-9.87e307",
    "flag": "-1",
    "text": "''",
    "time": "'1601-02-03 04:05:06.789'",
}
# What needs no reading: (stored as, wanted as) -> what it then holds.
_AS_STORED: dict[tuple[Stored, Want], FieldType] = {
    **{("integer", want): "integer" for want in ("number", "flag", "label", "any")},
    **{(kind, want): "float" for kind in ("float", "exact") for want in ("number", "flag", "any")},
    **{("boolean", want): "flag" for want in ("number", "flag", "any")},
    **{("time", want): "time" for want in ("time", "any")},
    ("boolean", "label"): "text",
    **{(kind, "stored"): "text" for kind in ("text", "exact", "boolean")},
    ("integer", "stored"): "integer",
    ("float", "stored"): "float",
    ("time", "stored"): "time",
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
    queries = _Queries(table, uses, reading, duck)
    first = queries.survey_first_rows()
    proposed = queries.best_forms(first)
    frame = queries.convert(proposed, marking=first)
    table.check_scan()  # before any value is blamed, since a broken line is the likelier cause
    marked = queries.marked(frame, proposed)
    unsure = [
        use for use in first if not first[use] or queries.rivals(use, proposed[use], first[use])
    ]
    forms = proposed | queries.settle([use for use in first if use in marked or use in unsure])
    if marked or forms != proposed:
        table.engine.release(frame)
        frame = queries.convert(forms)
    table.notes += queries.stray_notes(frame, forms)
    return frame, {use: Field(uses[use], use.column, queries.holds(use, forms)) for use in uses}


class _Queries:
    """What `convert` asks of one table. It keeps no state between questions."""

    def __init__(self, table: Table, names: Mapping[Use, str], reading: Reading, duck: Duck):
        self.table, self.engine, self.names, self.duck = table, table.engine, names, duck
        self.raw = table.read(list(dict.fromkeys(use.column for use in names)))
        stored = self.engine.stored(self.raw)
        self.stored = {use: stored[table.alias(use.column)] for use in names}
        self.text = {u: as_text(self.engine, table.alias(u.column), self.stored[u]) for u in names}
        self.candidates = {
            use: inference.candidates(use.want, reading, table.decimal_comma_likely)
            for use, kind in self.stored.items()
            if (kind, use.want) not in _AS_STORED
            and (kind != "text" or use.want not in ("label", "any") or table.untyped(use.column))
        }

    def holds(self, use: Use, forms: Mapping[Use, Form]) -> FieldType:
        as_stored = _AS_STORED.get((self.stored[use], use.want), "text")
        return forms[use].holds if use in forms else as_stored

    def is_stored(self, forms: Mapping[Use, Form]) -> bool:
        """Whether there is text that is better parsed once than in every query."""
        costly = (use for use, form in forms.items() if form.holds in ("float", "time"))
        return self.table.parsed or any(self.stored[use] == "text" for use in costly)

    def best_forms(self, examples: Mapping[Use, list[Example]]) -> dict[Use, Form]:
        return {u: inference.best_form(self.candidates[u], u.want, e) for u, e in examples.items()}

    def rivals(self, use: Use, form: Form, examples: list[Example]) -> list[Form]:
        return inference.rivals(form, self.candidates[use], use.want, examples)

    def convert(
        self, forms: Mapping[Use, Form], marking: Mapping[Use, list[Example]] | None = None
    ) -> Frame:
        engine, values = self.engine, {name: name for name in self.table.carried}
        finite = dict(values)
        for use, name in self.names.items():
            value, text, held = self.table.alias(use.column), self.text[use], self.holds(use, forms)
            if form := forms.get(use):
                numeric = self.stored[use] in ("integer", "float", "exact") and form.numeric
                value = numeric(engine, value) if numeric else form.read(engine, text)
                if marking:
                    value = _mark(engine, value, text, form, use.want, marking[use])
            elif self.stored[use] == "text":
                value = f"nullif({text}, '')"
            values[name] = _cast(engine, value, held)
            # NaN fails this test too, since both engines rank it above every number.
            finite[name] = (
                f"CASE WHEN abs({name}) < 1e308 THEN {name} END" if held == "float" else name
            )
        frame = engine.select(engine.select(self.raw, values), finite)  # apart, to parse once
        return self.table.store(frame) if self.is_stored(forms) else frame

    def marked(self, frame: Frame, forms: Mapping[Use, Form]) -> list[Use]:
        tests = {
            use: f"{self.names[use]} = {_mark_for(self.engine, form)}"
            for use, form in forms.items()
            if form is not TEXT or use.want == "label"
        }
        return _ever_true(self.engine, frame, tests)

    def survey_first_rows(self) -> dict[Use, list[Example]]:
        if not self.candidates:
            return {}
        values = self._values(self.raw.head(FIRST_ROWS), self.text, self.candidates)
        if self.engine is not self.duck:  # Spark would take seconds to plan the survey
            values = nw.from_native(self.duck.connection.from_arrow(self.engine.arrow(values)))
        return _survey(self.duck, values, self.candidates)

    def settle(self, uses: Sequence[Use]) -> dict[Use, Form]:
        """The form that all the rows call for, or an error."""
        if not uses:
            return {}
        tried = {use: self.candidates[use] for use in uses}
        examples = _survey(self.engine, self._values(self.raw, self.text, uses), tried)
        if self.engine is not self.duck:
            self._refuse_engine_difference(examples)
        forms = self.best_forms(examples)
        unfit = [use for use in uses if inference.misfits(forms[use], use.want, examples[use])]
        if problems := [self._wrong_type(u, forms[u], examples[u]) for u in unfit]:
            raise KbevalError(*problems)
        for use, form in forms.items():
            rivals = self.rivals(use, form, examples[use])
            value = inference.disputed(form, rivals, examples[use])
            if value and (shown := self._shown([form, *rivals])):
                forms[use] = shown
            elif value and use.want == "any" and form.holds == "time":
                forms[use] = TEXT  # as an attribute it serves either way
            elif value:
                problems.append(_unclear(self.table, use, value.strip(), [form, *rivals]))
        if problems:
            raise KbevalError(*problems)
        return forms

    def _shown(self, forms: Sequence[Form]) -> Form | None:
        """The one with the decimal mark that the rest of the table has."""
        mark = self.table.shown_decimal() if forms[0].holds == "float" else None
        return next((form for form in forms if form.name == f"--decimal {mark}"), None)

    def stray_notes(self, frame: Frame, forms: Mapping[Use, Form]) -> Iterator[str]:
        """One word among prices makes them categories. It is no error, as codes look the same."""
        texts = (use for use, form in forms.items() if form is TEXT and use.want == "any")
        tests = {use: may_be_number(self.engine, self.names[use]) for use in texts}
        tried = {
            use: [form for form in self.candidates[use] if form.holds == "float"]
            for use in _ever_true(self.engine, frame, tests)
        }
        if not tried:
            return
        values = self._values(frame, self.names, tried)
        for use, found in _survey(self.engine, values, tried).items():
            if word := inference.stray_word(tried[use], found):
                reason = f"since it holds `{excerpt(word)}`"
                yield f"`{use.column}` is read as categories, not numbers, {reason}."

    def _values(self, rows: Frame, text: Mapping[Use, str], uses: Collection[Use]) -> Frame:
        """The distinct values that are not missing, each with the place of its use."""
        texts, wants = [text[use] for use in uses], [use.want for use in uses]
        return inference.distinct_values(self.engine, rows, texts, wants)

    def _refuse_engine_difference(self, examples: Mapping[Use, list[Example]]) -> None:
        """Spark's parsers are stricter. That must not change a type, or be blamed on the value."""
        for use, found in examples.items():
            texts = self.duck.texts([example.text for example in found])
            values = self.duck.query(f"SELECT 0 AS place, unnest({texts}::VARCHAR[]) AS text")
            here = _survey(self.duck, values, {use: self.candidates[use]})
            form = self.best_forms(here)[use]
            unread = inference.misfits(form, use.want, found)
            if unread and not inference.misfits(form, use.want, here[use]):
                message = f"Spark cannot read the value `{unread[0].text}`"
                hint = "Write it in a plainer form, or use the engine duckdb."
                raise error("wrong-type", message, hint=hint)

    def _wrong_type(self, use: Use, form: Form, examples: list[Example]) -> Problem:
        """Names a value in the first rows if it can, where a reader would look."""
        engine, text = self.engine, self.text[use]
        value = _mark(engine, form.read(engine, text), text, form, use.want, examples)
        misfit = {"text": f"CASE WHEN {value} = {_mark_for(engine, form)} THEN {text} END"}
        early = engine.collect(engine.select(self.raw.head(FIRST_ROWS), misfit))["text"]
        value = next(filter(None, early), inference.misfits(form, use.want, examples)[0].text)
        wanted = {"time": "a time", "flag": "yes or no", "label": "an id"}.get(use.want, "a number")
        place = self.table.locate(use.column, value.strip())
        message = f"column `{use.column}` holds `{excerpt(value)}` ({place}), which is not {wanted}"
        return Problem("wrong-type", message, use.span, self._hint(use, value))

    def _hint(self, use: Use, value: str) -> str:
        if use.want == "time":
            return (
                f"Say how with --time-format: a pattern such as %d/%m/%Y, or {join(UNITS, 'or')}."
            )
        if use.want == "label":
            return _ROUNDED
        if use.role and not any(map(str.isdigit, value)):
            values = self._values(self.raw, self.text, [use]).head(_FEW_LABELS + 1)
            labels = sorted(text.strip() for text in self.engine.collect(values)["text"])
            if len(labels) <= _FEW_LABELS:
                yes = min(labels, key=lambda label: (label.lower().startswith("no"), label))
                line = f"column {use.role.label} = ({spell(use.column)} = {quote(yes)})"
                return f"Say which of {join(labels)} counts as yes, as in: {line}"
        return "Mend that value or leave it blank, or use another column."


def _survey(
    engine: Engine, values: Frame, forms: Mapping[Use, list[Form]]
) -> dict[Use, list[Example]]:
    by_want = {use.want: tried for use, tried in forms.items()}
    found = inference.survey(engine, values, [use.want for use in forms], by_want)
    return dict(zip(forms, found, strict=True))


def _ever_true(engine: Engine, frame: Frame, tests: Mapping[Use, str]) -> list[Use]:
    counts = {
        f"n{i}": f"count(CASE WHEN {test} THEN 1 END)" for i, test in enumerate(tests.values())
    }
    found = engine.row(engine.select(frame, counts)) if tests else {}
    return [use for use, count in zip(tests, found.values(), strict=True) if count]


def _cast(engine: Engine, value: str, held: FieldType) -> str:
    types = {"integer": "BIGINT", "float": "DOUBLE", "flag": "INTEGER", "text": "STRING"}
    return f"CAST({value} AS {types.get(held, engine.TIMESTAMP)})"


def _mark_for(engine: Engine, form: Form) -> str:
    return _cast(engine, _MARKS[form.holds], form.holds)


def _mark(
    engine: Engine, value: str, text: str, form: Form, want: Want, examples: list[Example]
) -> str:
    mark = _mark_for(engine, form)
    if form is not TEXT:
        value = f"coalesce({value}, CASE WHEN {is_present(engine, text, want)} THEN {mark} END)"
    traits = " OR ".join(trait(engine, text) for trait in inference.barred(form, want, examples))
    return f"CASE WHEN {traits} THEN {mark} ELSE {value} END" if traits else value


def _unclear(table: Table, use: Use, value: str, forms: Sequence[Form]) -> Problem:
    place = table.locate(use.column, value)
    options = " or ".join(dict.fromkeys(form.name for form in forms))
    message = f"`{value}` in column `{use.column}` ({place}) can be read in several ways"
    return Problem("unclear-value", message, use.span, f"Say which with {options}")
