"""The columns that are asked of some tables, and their fields once they are read."""

from collections.abc import Iterator
from itertools import count

from kbeval.data.engines.engine import Engine, Frame
from kbeval.data.expressions import Compiled, Compiler, compared_words, wanted
from kbeval.data.field import Field
from kbeval.data.nested.view import View
from kbeval.data.schema import Origin, Schema
from kbeval.data.sources.table import Table
from kbeval.data.types.conversion import Use
from kbeval.data.types.forms import Want
from kbeval.data.words import Word
from kbeval.model.expressions import Column, Expression
from kbeval.model.roles import Role
from kbeval.model.spans import Span


class Asked:
    def __init__(self, schema: Schema, prefix: str = "u") -> None:
        self.schema = schema
        self.uses: dict[Table, dict[Use, str]] = {}
        self.typed: dict[Table, dict[Use, Field]] = {}
        self._names = (f"{prefix}{serial}" for serial in count())

    def ask(
        self, origin: Origin, want: Want, span: Span | None = None, role: Role | None = None
    ) -> None:
        if isinstance(origin.table, View):
            origin.table.require(origin.column, span)
        uses = self.uses.setdefault(origin.table, {})
        uses.setdefault(Use(origin.column, want, role, span), next(self._names))

    def ask_all(self, expression: Expression, want: Want) -> None:
        for column, column_want in wanted(expression, want):
            self.ask(self.origin(column), column_want, column.span)

    def origin(self, column: Column) -> Origin:
        return self.schema.origins[self.schema.require(column.name, column.span)]

    def field(self, column: Column, want: Want) -> Field:
        origin = self.origin(column)
        return self.typed[origin.table][Use(origin.column, want)]

    def compiler(self, engine: Engine, frame: Frame) -> Compiler:
        def column(column: Column, want: Want) -> Compiled:
            typed = self.field(column, want)
            return Compiled(typed.col, typed.type)

        return Compiler(engine, frame, column)

    def words(self, expression: Expression, within: str) -> Iterator[Word]:
        for column, constant in compared_words(expression):
            yield Word(self.field(column, "label").name, column.name, constant, within)
