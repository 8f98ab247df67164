"""Reads the columns that the needs ask for, joins them, and makes a field of each."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count

import narwhals as nw

from kbeval.data.columns import Bound, Columns, Origin, bind
from kbeval.data.engines.duck import Duck
from kbeval.data.engines.engine import Engine, Frame
from kbeval.data.expressions import Compiler, Term, compared_words, wanted
from kbeval.data.field import Field, FieldType
from kbeval.data.joining import left_join, plan_join
from kbeval.data.options import Reading
from kbeval.data.sources.table import Table
from kbeval.data.types.conversion import Use, convert
from kbeval.data.types.forms import Want
from kbeval.data.words import Word
from kbeval.model.errors import error
from kbeval.model.expressions import Column, Constant
from kbeval.model.roles import Derived, Kind, Need, Role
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


@dataclass(frozen=True)
class Draft:
    """A field before it is validated."""

    name: str
    label: str
    holds: FieldType
    need: Need
    span: Span | None
    origin: Origin | None  # None for an expression


@dataclass
class Binding:
    frame: Frame  # the drafts, the typed columns behind them, and KEEP if there is a filter
    drafts: dict[Need, list[Draft]] = field(default_factory=dict)
    matched: dict[str, Table] = field(default_factory=dict)  # null where that join found no row
    words: list[Word] = field(default_factory=list)


class Binder:
    def __init__(self, tables: Sequence[Table], reading: Reading) -> None:
        self._reading = reading
        self._columns = Columns(tables[0])
        pairs = zip(reading.joins, tables[1:], strict=True)
        self._joins = [plan_join(given, table, self._columns) for given, table in pairs]
        self._uses: dict[Table, dict[Use, str]] = {table: {} for table in tables}
        self._typed: dict[Table, dict[Use, Field]] = {}
        self._serial = count()

    def bind(self, needs: Sequence[Need], engine: Engine, duck: Duck) -> Binding:
        where = self._reading.where
        bound = bind(needs, where, self._columns)
        self._ask_for_all(bound)
        binding = self._read(engine, duck)
        compiler = Compiler(lambda column, want: self._term(column.name, want))
        values: dict[str, nw.Expr] = {}
        for need, sources in bound.items():
            binding.drafts[need] = []
            for source, span, term in self._terms(need, sources, compiler):
                name = f"f{len(values)}"
                values[name] = term.value
                origin = self._columns.origins.get(source) if isinstance(source, str) else None
                label = source if isinstance(source, str) else source.text
                binding.drafts[need].append(Draft(name, label, term.holds, need, span, origin))
                binding.words += self._words(source, name)
        if where:
            values[KEEP] = compiler.test(where.expression).fill_null(False).cast(nw.Int32)
            binding.words += self._words(where, KEEP)
        binding.frame = binding.frame.with_columns(**values) if values else binding.frame
        return binding

    def _ask_for_all(self, bound: Bound) -> None:
        derived: list[tuple[Derived, Want]] = []
        for need, sources in bound.items():
            for source, span in sources:
                if isinstance(source, str):
                    yes_or_no = need.role if need.kind in (Kind.OUTCOME, Kind.FLAG) else None
                    self._ask(self._origin(source), _WANTS[need.kind], span, yes_or_no)
                else:
                    derived.append((source, _WANTS[need.kind]))
        derived += [(self._reading.where, "flag")] if self._reading.where else []
        for source, want in derived:
            for column, column_want in wanted(source.expression, want):
                self._ask(self._origin(column.name), column_want, column.span)
        for joined in self._joins:
            for ours, theirs in joined.keys.items():
                self._ask(self._origin(ours), "label")
                self._ask(Origin(joined.table, theirs), "label")
        if not self._uses[self._columns.log]:  # the rows still have to be counted
            self._ask(Origin(self._columns.log, self._columns.log.names[0]), "label")

    def _ask(
        self, origin: Origin, want: Want, span: Span | None = None, role: Role | None = None
    ) -> None:
        use = Use(origin.column, want, role, span)
        self._uses[origin.table].setdefault(use, f"u{next(self._serial)}")

    def _read(self, engine: Engine, duck: Duck) -> Binding:
        frames = {}
        for table, uses in self._uses.items():
            self._reading.progress(f"Reading {table.title}")
            frames[table], self._typed[table] = convert(table, uses, self._reading, duck)
        binding = Binding(engine.adopt(frames[self._columns.log]))
        for joined in self._joins:
            marker, table = f"j{len(binding.matched)}", joined.table
            keys = [
                (self._column(ours, "label"), self._typed[table][Use(theirs, "label")])
                for ours, theirs in joined.keys.items()
            ]
            binding.frame = left_join(engine, binding.frame, frames[table], joined, keys, marker)
            binding.matched[marker] = table
        return binding

    def _origin(self, name: str) -> Origin:
        return self._columns.origins[self._columns.require(name)]

    def _column(self, name: str, want: Want) -> Field:
        origin = self._origin(name)
        return self._typed[origin.table][Use(origin.column, want)]

    def _term(self, name: str, want: Want) -> Term:
        typed = self._column(name, want)
        return Term(nw.col(typed.name), typed.type)

    def _terms(
        self, need: Need, sources: list[tuple[str | Derived, Span | None]], compiler: Compiler
    ) -> Iterator[tuple[str | Derived, Span | None, Term]]:
        want = _WANTS[need.kind]
        terms = [
            self._term(source, want) if isinstance(source, str) else _derive(source, need, compiler)
            for source, _ in sources
        ]
        if need.kind is Kind.LABEL and len(terms) > 1:  # an id made of several columns
            label = ", ".join(s if isinstance(s, str) else s.text for s, _ in sources)
            parts = [
                term.value.cast(nw.String).str.replace_all("/", "//", literal=True)
                for term in terms
            ]
            yield label, need.role.span, Term(nw.concat_str(parts, separator=" / "), "text")
        else:
            yield from ((*source, term) for source, term in zip(sources, terms, strict=True))

    def _words(self, source: str | Derived, within: str) -> list[Word]:
        pairs: list[tuple[Column, Constant]] = []
        if isinstance(source, Derived):
            pairs += compared_words(source.expression)
        return [
            Word(self._column(column.name, "label").name, column.name, constant, within)
            for column, constant in pairs
        ]


def _derive(source: Derived, need: Need, compiler: Compiler) -> Term:
    want = _WANTS[need.kind]
    if want == "flag":
        return Term(compiler.test(source.expression).fill_null(False).cast(nw.Int32), "flag")
    term = compiler.term(source.expression, want)
    if want in ("number", "time") and (
        term.holds == "text" or (term.holds == "time") != (want == "time")
    ):
        message = f"`{need.role.name}` takes {need.kind.value}, and `{source.text}` is not one"
        raise error("wrong-type", message, source.expression.span or need.role.span)
    return term
