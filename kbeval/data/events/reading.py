"""The events of one total: which table, which of its columns, and which of its rows."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import narwhals as nw

from kbeval.data.asking import Asked
from kbeval.data.engines.duck import Duck
from kbeval.data.engines.engine import Frame
from kbeval.data.events.crediting import IS_ROW, TIME, VALUE
from kbeval.data.expressions import Compiled
from kbeval.data.nested.choosing import Choice
from kbeval.data.nested.nesting import Nesting
from kbeval.data.nested.view import View, implied_unnest
from kbeval.data.options import Reading
from kbeval.data.overlaps import Whole
from kbeval.data.schema import Schema
from kbeval.data.types.forms import Want
from kbeval.model.errors import KbevalError, error, nearest, suggest
from kbeval.model.expressions import Column, Expression, Match, Total, columns_in
from kbeval.model.quoting import spell
from kbeval.model.roles import Derived, Role
from kbeval.model.shaping import Unnest

_WANTS: dict[str, Want] = {"sum": "number", "distinct": "label", "min": "any", "max": "any"}


class Key(NamedTuple):
    ours: Expression  # over the rows
    theirs: Column


class Events(NamedTuple):
    frame: Frame  # the keys, TIME, VALUE and IS_ROW
    keys: list[Compiled]
    value: Compiled
    period: tuple[int, int] | None  # the table's first and last time
    whole: Whole
    notes: list[str]


class EventReader:
    def __init__(
        self, total: Total, nesting: Nesting, log: View, reading: Reading, duck: Duck
    ) -> None:
        self.total, self.table = total, nesting.table
        self._nesting, self._log, self._reading = nesting, log, reading
        roles = reading.shaping.roles
        self.keys = [key for match in total.keys for key in self._paired(match, roles, "on")]
        self.at = next(self._paired(total.at, roles, "at")) if total.at else None
        named = [key.theirs for key in (*self.keys, self.at) if key]
        for expression in filter(None, (total.of, total.where)):
            named += columns_in(expression)
        for place, column in enumerate(named):
            nesting.explore(column.name, whole=place < len(self.keys))  # a key may be a list
        unnest = self._unnest(named)
        self._view = View(nesting, unnest)
        self._choice = Choice(self._view, total.where, reading, duck)
        self._asked = Asked(Schema(self._view))
        # Only at the same depth can an event be the very row that it is credited to.
        self._may_be_row = nesting is log.nesting and unnest == reading.shaping.unnest
        self._is_row = reading.shaping.rows if self._may_be_row else None
        for key in self.keys:
            self._asked.ask_all(key.theirs, "label")
        if self.at:
            self._asked.ask_all(self.at.theirs, "time")
        if total.of:
            self._asked.ask_all(total.of, _WANTS[total.function])
        if self._is_row:
            self._asked.ask_all(self._is_row.expression, "flag")

    def read(self) -> Events:
        asked, view, engine, total = self._asked, self._view, self._view.engine, self.total
        chosen = self._choice.read(asked.uses[view], unnested=False)
        asked.typed[view] = chosen.fields
        compiler = asked.compiler(engine, chosen.frame)
        keys = [compiler.term(key.theirs, "label") for key in self.keys]
        value = Compiled(nw.lit(1), "integer")
        if total.of:
            value = compiler.term(total.of, _WANTS[total.function])
        if total.function != "distinct" and value.holds == "text":
            message = f"`{total.function}` takes numbers or times, and this is text"
            raise error("wrong-type", message, (total.of or total).span)
        is_row = nw.lit(self._may_be_row)
        if self._is_row:
            is_row = compiler.test(self._is_row.expression).fill_null(False)
        time = engine.to_micros(asked.field(self.at.theirs, "time").name) if self.at else "0"
        frame = compiler.frame.with_columns(**{VALUE: value.value, IS_ROW: is_row.cast(nw.Int32)})
        frame = engine.select(frame, {TIME: f"CAST({time} AS BIGINT)"}, keep=True)
        period = self._period(frame) if self.at else None
        whole = chosen.whole._replace(units=[key.theirs.name for key in self.keys])
        return Events(frame, keys, value, period, whole, chosen.notes)

    def _period(self, events: Frame) -> tuple[int, int] | None:
        """Events of every kind show how long the table was kept up."""
        assert self.at
        view, engine, time = self._view, self._view.engine, TIME
        if self.total.where:
            asked = Asked(Schema(view))
            asked.ask_all(self.at.theirs, "time")
            try:
                events, fields = self._choice.look(asked.uses[view])
                time = engine.to_micros(next(iter(fields.values())).name)
            except KbevalError:  # other kinds of event write their times in another way
                pass
        asked_for = {name: f"{name}({time})" for name in ("count", "min", "max")}
        found = engine.row(engine.select(events, asked_for))
        return (int(found["min"]), int(found["max"])) if found["count"] else None

    def _paired(self, match: Match, roles: Mapping[str, Role], argument: str) -> Iterator[Key]:
        """A role's name is tried on the events before its column's, whole or after the last dot."""
        name, span = match.ours.name, match.ours.span
        bound = roles[name].sources if name in roles else ()
        if not bound and argument == "at" and match.theirs and not self._log.nesting.find(name):
            bound = (match.theirs,) if name == "time" else ()
        sources = [s.expression if isinstance(s, Derived) else s for s in bound or [match.ours]]
        if len(sources) > 1 and (match.theirs or argument == "at"):
            message = f"the role `{name}` stands for several columns"
            raise error("several-columns", message, span, "Name each of them.")
        for source in sources:
            if not isinstance(source, Expression):
                raise error("several-columns", f"`{name}` is a pattern", span, "Name its columns.")
            tried = [match.ours] if len(sources) == 1 else []
            tried += [Column(source.name, span)] if isinstance(source, Column) else []
            last = tried[-1].name.rpartition(".")[2] if tried else "id"
            tried += [Column(last, span)] if last.lower() != "id" else []  # theirs is the event's
            for column in tried:
                self._nesting.explore(column.name)
            theirs = match.theirs or next((c for c in tried if self._nesting.find(c.name)), None)
            if theirs is None:
                raise self._unpaired(next(iter(tried), match.ours), tried, argument)
            yield Key(source, theirs)

    def _unpaired(self, ours: Column, tried: Sequence[Column], argument: str) -> KbevalError:
        known = [*self.table.names, *self._nesting.values]
        guess = next(filter(None, (nearest(c.name, known) for c in tried)), None)
        line = f"{argument}: {spell(ours.name)} = {spell(guess or 'COLUMN')}"
        hint = f"Name theirs, as in `{line}`. {'' if guess else suggest('', known, 'They have')}"
        message = f"the events in {self.table.title} have no column `{ours.name}`"
        return error("missing-column", message, ours.span, hint.strip())

    def _unnest(self, named: Sequence[Column]) -> Unnest | None:
        """An event is an element of whichever list its columns lie in."""
        log, declared = self._log, self._reading.shaping.unnest
        if self._nesting is log.nesting and declared:
            if any(log.in_lists(column.name) for column in named):
                return declared
            # Beside "a|b|c" for what was shown stands "a|c" for what was clicked.
            items = [
                k.theirs for k in self.keys if any(log.in_lists(c.name) for c in columns_in(k.ours))
            ]
            if log.packed and items:
                return Unnest((items[0],), declared.separator)
        return implied_unnest(self._nesting, named)
