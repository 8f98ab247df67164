"""Reads the columns that the inputs name, joins them, and makes a field of each."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count

import narwhals as nw

from kbeval.data.engines.duck import Duck
from kbeval.data.engines.engine import Engine, Frame
from kbeval.data.expressions import Compiled, Compiler, compared_words, wanted
from kbeval.data.field import Field
from kbeval.data.joining import left_join, plan_join
from kbeval.data.options import Reading
from kbeval.data.roles import Filling, fill_roles
from kbeval.data.schema import Origin, Schema
from kbeval.data.sources.table import Table
from kbeval.data.types.conversion import Use, convert
from kbeval.data.types.forms import Want
from kbeval.data.words import Word
from kbeval.model.errors import error
from kbeval.model.roles import Derived, Input, Kind, Role
from kbeval.model.spans import Span

_WANTS: dict[Kind, Want] = {
    Kind.OUTCOME: "number",
    Kind.NUMBER: "number",
    Kind.POSITION: "number",
    Kind.LABEL: "label",
    Kind.FLAG: "flag",
    Kind.TIME: "time",
    Kind.ATTRIBUTES: "any",
}
KEEP = "_keep"


def _want(given: Input) -> Want:
    return _WANTS[given.kind] if given.unless is None else "stored"


@dataclass
class Loaded:
    """Fields that are typed, and not yet validated."""

    frame: Frame  # the fields, the columns behind them, and KEEP if there is a filter
    schema: Schema
    fields: dict[Input, tuple[Field, ...]] = field(default_factory=dict)
    spans: dict[Field, Span | None] = field(default_factory=dict)  # where each was asked for
    matched: dict[str, Table] = field(default_factory=dict)  # null where that join found no row
    words: list[Word] = field(default_factory=list)


class Loader:
    def __init__(self, tables: Sequence[Table], reading: Reading) -> None:
        self._reading = reading
        self._schema = Schema(tables[0])
        pairs = zip(reading.joins, tables[1:], strict=True)
        self._joins = [plan_join(given, table, self._schema) for given, table in pairs]
        self._uses: dict[Table, dict[Use, str]] = {table: {} for table in tables}
        self._typed: dict[Table, dict[Use, Field]] = {}
        self._serial = count()
        self._compiler = Compiler(lambda column, want: self._compiled(column.name, want))

    def load(self, inputs: Sequence[Input], engine: Engine, duck: Duck) -> Loaded:
        """Roles that read one column as one kind get the same field, so their needs can merge."""
        where = self._reading.where
        filled = fill_roles(inputs, where, self._schema)
        self._ask_for_all(filled)
        loaded = self._read(engine, duck)
        values: dict[str, nw.Expr] = {}
        made: dict[tuple[Kind, Want, tuple[str | Derived, ...]], Field] = {}
        for given, filling in filled.items():
            # Several columns make one id, or else a field each.
            joint = given.kind is Kind.LABEL and len(filling) > 1
            parts = [tuple(filling)] if joint else [(source,) for source in filling]
            for sources in parts:
                if (given.kind, _want(given), sources) not in made:
                    name, found = f"f{len(values)}", self._value(given, sources)
                    label = ", ".join(s if isinstance(s, str) else s.text for s in sources)
                    made[given.kind, _want(given), sources] = new = Field(name, label, found.holds)
                    values[name], loaded.spans[new] = found.value, filling[sources[0]]
                    loaded.words += self._words(sources[0], name)
            loaded.fields[given] = tuple(
                made[given.kind, _want(given), sources] for sources in parts
            )
        if where:
            values[KEEP] = self._test(where)
            loaded.words += self._words(where, KEEP)
        loaded.frame = loaded.frame.with_columns(**values) if values else loaded.frame
        return loaded

    def _ask_for_all(self, filled: Mapping[Input, Filling]) -> None:
        derived: list[tuple[Derived, Want]] = []
        for given, filling in filled.items():
            for source, span in filling.items():
                if isinstance(source, str):
                    yes_or_no = given.role if given.kind in (Kind.OUTCOME, Kind.FLAG) else None
                    self._ask(self._origin(source), _want(given), span, yes_or_no)
                else:
                    derived.append((source, _want(given)))
        derived += [(self._reading.where, "flag")] if self._reading.where else []
        for source, want in derived:
            for column, column_want in wanted(source.expression, want):
                self._ask(self._origin(column.name), column_want, column.span)
        for joined in self._joins:
            for ours, theirs in joined.keys.items():
                self._ask(self._origin(ours), "label")
                self._ask(Origin(joined.table, theirs), "label")
        if not self._uses[self._schema.log]:  # the rows still have to be counted
            self._ask(Origin(self._schema.log, self._schema.log.names[0]), "label")

    def _ask(
        self, origin: Origin, want: Want, span: Span | None = None, role: Role | None = None
    ) -> None:
        use = Use(origin.column, want, role, span)
        self._uses[origin.table].setdefault(use, f"u{next(self._serial)}")

    def _read(self, engine: Engine, duck: Duck) -> Loaded:
        frames = {}
        for table, uses in self._uses.items():
            self._reading.progress(f"Reading {table.title}")
            frames[table], self._typed[table] = convert(table, uses, self._reading, duck)
        loaded = Loaded(engine.adopt(frames[self._schema.log]), self._schema)
        for joined in self._joins:
            marker, table = f"j{len(loaded.matched)}", joined.table
            keys = [
                (self._column(ours, "label"), self._typed[table][Use(theirs, "label")])
                for ours, theirs in joined.keys.items()
            ]
            loaded.frame = left_join(engine, loaded.frame, frames[table], joined, keys, marker)
            loaded.matched[marker] = table
        return loaded

    def _origin(self, name: str) -> Origin:
        return self._schema.origins[self._schema.require(name)]

    def _column(self, name: str, want: Want) -> Field:
        origin = self._origin(name)
        return self._typed[origin.table][Use(origin.column, want)]

    def _compiled(self, name: str, want: Want) -> Compiled:
        typed = self._column(name, want)
        return Compiled(typed.col, typed.type)

    def _value(self, given: Input, sources: tuple[str | Derived, ...]) -> Compiled:
        found = [
            self._compiled(s, _want(given)) if isinstance(s, str) else self._derive(s, given)
            for s in sources
        ]
        if len(found) == 1:
            return found[0]
        parts = [f.value.cast(nw.String).str.replace_all("/", "//", literal=True) for f in found]
        return Compiled(nw.concat_str(parts, separator=" / "), "text")

    def _derive(self, source: Derived, given: Input) -> Compiled:
        want = _want(given)
        if want == "flag":
            return Compiled(self._test(source), "flag")
        found = self._compiler.term(source.expression, want)
        if want in ("number", "time") and (
            found.holds == "text" or (found.holds == "time") != (want == "time")
        ):
            role, kind = given.role, given.kind.value
            message = f"`{role.name}` takes {kind}, and `{source.text}` is not one"
            raise error("wrong-type", message, source.expression.span or role.span)
        return found

    def _test(self, source: Derived) -> nw.Expr:
        return self._compiler.test(source.expression).fill_null(False).cast(nw.Int32)

    def _words(self, source: str | Derived, within: str) -> Iterator[Word]:
        if isinstance(source, Derived):
            for column, constant in compared_words(source.expression):
                yield Word(self._column(column.name, "label").name, column.name, constant, within)
