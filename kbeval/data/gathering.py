"""Reads the typed columns of the log, its joins and its events, each table once."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from kbeval.data.asking import Asked
from kbeval.data.engines.duck import Duck
from kbeval.data.engines.engine import Frame
from kbeval.data.events.reading import EventReader, Events
from kbeval.data.joining import plan_join
from kbeval.data.mentions import mentions, totals_of
from kbeval.data.nested.choosing import Choice, Chosen
from kbeval.data.nested.nesting import Nesting
from kbeval.data.nested.view import View, check_packed, implied_unnest
from kbeval.data.options import Reading
from kbeval.data.overlaps import Whole
from kbeval.data.schema import Origin, Schema
from kbeval.data.sources.table import Table
from kbeval.data.types.conversion import convert
from kbeval.model.errors import error, suggest
from kbeval.model.expressions import Column, Total, totals_in
from kbeval.model.quoting import spell
from kbeval.model.roles import Input
from kbeval.model.text import count, join

UNCHOSEN = "not chosen by `rows where`"


class Sources(NamedTuple):
    log: Table
    joined: list[Table]
    further: Mapping[str, Table]  # by the name that --table gives

    def all(self) -> list[Table]:
        return [self.log, *self.joined, *self.further.values()]


class Gathered(NamedTuple):
    frames: dict[Table, Frame]
    events: dict[Total, Events]
    wholes: list[tuple[Table, Whole]]  # where a repeated row would change a number
    left_out: dict[str, int]
    notes: list[str]


class Gatherer:
    """Columns are asked of `asked`, and then all are read together."""

    def __init__(
        self, sources: Sources, inputs: Sequence[Input], reading: Reading, duck: Duck
    ) -> None:
        self._reading, self._duck = reading, duck
        named, totals = list(mentions(inputs, reading)), totals_of(inputs, reading)
        self._nestings = {table: Nesting(table) for table in sources.all()}
        self.log = self._shaped(self._explored(sources.log, named), named, bool(totals))
        self.asked = Asked(Schema(self.log))
        nestings = (self._explored(table, named) for table in sources.joined)
        tables = (View(nesting, None) if nesting.values else nesting.table for nesting in nestings)
        pairs = zip(reading.joins, tables, strict=True)
        self.joins = [plan_join(given, table, self.asked.schema) for given, table in pairs]
        self.readers = {total: self._reader(total, sources) for total in totals}
        for joined in self.joins:
            for ours, theirs in joined.keys.items():
                self.asked.ask_all(Column(ours), "label")
                self.asked.ask(Origin(joined.table, theirs), "label")
        for reader in self.readers.values():
            for key in reader.keys:
                self.asked.ask_all(key.ours, "label")
            if reader.at:
                self.asked.ask_all(reader.at.ours, "time")

    def read(self) -> Gathered:
        asked, log, reading = self.asked, self.log, self._reading
        if log not in asked.uses:  # the rows still have to be counted
            asked.ask(Origin(log, log.names[0]), "label")
        rows = reading.shaping.rows
        choices = {
            table: Choice(
                table, rows.expression if rows and table is log else None, reading, self._duck
            )
            for table in asked.uses
            if isinstance(table, View)
        }
        found = Gathered({}, {}, [], {}, [])
        for table, uses in asked.uses.items():
            reading.progress(f"Reading {table.title}")
            if not isinstance(table, View):
                found.frames[table], asked.typed[table] = convert(table, uses, reading, self._duck)
                continue
            chosen = choices[table].read(
                uses, bool(table.lists), table is log and bool(self.readers)
            )
            found.frames[table], asked.typed[table] = chosen.frame, chosen.fields
            if table is log:
                self._account(table, chosen, found)
        for total, reader in self.readers.items():
            reading.progress(f"Reading {reader.table.title}")
            found.events[total] = reader.read()
            if total.function in ("count", "sum"):
                found.wholes.append((reader.table, found.events[total].whole))
        return found

    def release(self) -> None:
        for nesting in self._nestings.values():
            nesting.release()

    def _explored(self, table: Table, named: Sequence[Column]) -> Nesting:
        nesting = self._nestings[table]
        for name in dict.fromkeys(column.name for column in named):
            nesting.explore(name)
        return nesting

    def _shaped(self, nesting: Nesting, named: Sequence[Column], has_totals: bool) -> Table:
        """A flat log stays as it is."""
        shaping = self._reading.shaping
        if shaping.rows and (total := next(totals_in(shaping.rows.expression), None)):
            hint = "Rows are chosen before events are credited. --where filters them afterwards."
            raise error("bad-operand", "`rows where` cannot hold a total", total.span, hint)
        if shaping.unnest:
            for column in shaping.unnest.lists:
                nesting.explore(column.name, whole=True)
            check_packed(nesting, shaping.unnest)
        elif shaping.implied:
            shaping = replace(shaping, unnest=implied_unnest(nesting, named))
        if not (shaping.rows or shaping.unnest or has_totals or nesting.values or nesting.lists):
            return nesting.table
        view = View(nesting, shaping.unnest)
        view.require_lists()
        return view

    def _reader(self, total: Total, sources: Sources) -> EventReader:
        assert isinstance(self.log, View)
        name = total.table.name if total.table else None
        if total.table and name not in sources.further:
            hint = suggest(total.table.name, self._reading.tables, "The tables are")
            hint += f" Give it with --table {spell(total.table.name)}=FILE."
            raise error(
                "missing-table", f"there is no table `{name}`", total.table.span, hint.strip()
            )
        nesting = self._nestings[sources.log if name is None else sources.further[name]]
        return EventReader(total, nesting, self.log, self._reading, self._duck)

    def _account(self, log: View, chosen: Chosen, found: Gathered) -> None:
        rows, lists = self._reading.shaping.rows, join(f"`{name}`" for name in log.lists)
        if rows and chosen.unchosen and not chosen.size and not chosen.empty:
            message = f"no row of {log.title} matches `rows where {rows.text}`"
            raise error("empty-log", message, rows.expression.span)
        if chosen.empty and not chosen.size:
            raise error("empty-log", f"no row of {log.title} has anything in {lists}")
        found.wholes.append((log.nesting.table, chosen.whole))
        lost = {UNCHOSEN: chosen.unchosen, f"with nothing in {lists}": chosen.empty}
        found.left_out.update({why: number for why, number in lost.items() if number})
        found.notes.extend(chosen.notes)
        if log.lists:
            filled = count(chosen.whole.rows - chosen.empty, "list")
            found.notes.append(f"The {filled} in {lists} gave {count(chosen.size, 'row')}.")
