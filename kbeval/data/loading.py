"""Reads the columns that the inputs name, joins them, and makes a field of each."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import narwhals as nw

from kbeval.data.engines.duck import Duck
from kbeval.data.engines.engine import Engine, Frame
from kbeval.data.events.totalling import Totalled, add_total
from kbeval.data.expressions import Compiled
from kbeval.data.field import Field
from kbeval.data.gathering import Gatherer, Sources
from kbeval.data.joining import left_join
from kbeval.data.options import Reading
from kbeval.data.roles import fill_roles
from kbeval.data.schema import Schema
from kbeval.data.sources.table import Table
from kbeval.data.types.conversion import Use
from kbeval.data.types.forms import Want
from kbeval.data.words import Word
from kbeval.model.errors import error
from kbeval.model.expressions import Column, Total, totals_in
from kbeval.model.roles import Derived, Input, Kind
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


def unknown_in(field: Field) -> str:
    """The column that is true where a field with a `gap` cannot be known."""
    return f"{field.name}_unknown"


@dataclass
class Loaded:
    """Fields that are typed, and not yet validated."""

    frame: Frame  # the fields, the columns behind them, and KEEP if there is a filter
    schema: Schema
    fields: dict[Input, tuple[Field, ...]] = field(default_factory=dict)
    spans: dict[Field, Span | None] = field(default_factory=dict)  # where each was asked for
    matched: dict[str, Table] = field(default_factory=dict)  # null where that join found no row
    words: list[Word] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


class Loader:
    def __init__(
        self, sources: Sources, inputs: Sequence[Input], reading: Reading, duck: Duck
    ) -> None:
        """Reads every table. Nothing is joined or totalled yet."""
        self._where = reading.where
        self._gatherer = Gatherer(sources, inputs, reading, duck)
        self._asked = self._gatherer.asked
        self._filled = fill_roles(inputs, reading.where, self._asked.schema)
        self._ask_for_all()
        self.gathered = self._gatherer.read()

    def release(self) -> None:
        """Frees the untyped columns, which `gathered.wholes` are made from."""
        self._gatherer.release()

    def load(self, engine: Engine) -> Loaded:
        """Roles that read one column as one kind get the same field, so their needs can merge."""
        loaded = self._joined(engine)
        self._compiler = self._asked.compiler(engine, loaded.frame)
        totalled = self._totalled(engine)
        loaded.notes += dict.fromkeys(note for each in totalled.values() for note in each.notes)
        values: dict[str, nw.Expr] = {}
        made: dict[tuple[object, tuple[str | Derived, ...]], Field] = {}
        for given, filling in self._filled.items():
            # Several columns make one id, or else a field each.
            joint = given.kind is Kind.LABEL and len(filling) > 1
            parts = [tuple(filling)] if joint else [(source,) for source in filling]
            how = given.kind, _want(given), given.missing
            for sources in parts:
                if (how, sources) not in made:
                    name, found = f"f{len(made)}", self._value(given, sources)
                    label = ", ".join(s if isinstance(s, str) else s.text for s in sources)
                    new, values[name] = Field(name, label, found.holds), found.value
                    match sources:
                        case (Derived(Total() as total),) if given.kind is Kind.OUTCOME:
                            new = replace(new, label=total.name, written=label)
                    if gaps := _with_gaps(sources, totalled):
                        new = replace(new, gap=" or ".join(dict.fromkeys(gaps.values())))
                        values[unknown_in(new)] = nw.any_horizontal(*gaps, ignore_nulls=True)
                        values[name] = nw.when(~values[unknown_in(new)]).then(found.value)
                    made[how, sources] = new
                    loaded.spans[new] = filling[sources[0]]
                    loaded.words += self._words(sources[0], name)
            loaded.fields[given] = tuple(made[how, sources] for sources in parts)
        if self._where:
            values[KEEP] = self._test(self._where)
            loaded.words += self._words(self._where, KEEP)
        frame = self._compiler.frame
        loaded.frame = frame.with_columns(**values) if values else frame
        return loaded

    def _ask_for_all(self) -> None:
        for given, filling in self._filled.items():
            for source, span in filling.items():
                if isinstance(source, str):
                    yes_or_no = given.role if given.kind in (Kind.OUTCOME, Kind.FLAG) else None
                    origin = self._asked.origin(Column(source))
                    self._asked.ask(origin, _want(given), span, yes_or_no)
                else:
                    self._asked.ask_all(source.expression, _want(given))
        if self._where:
            self._asked.ask_all(self._where.expression, "flag")

    def _joined(self, engine: Engine) -> Loaded:
        asked, frames = self._asked, self.gathered.frames
        loaded = Loaded(engine.adopt(frames[self._gatherer.log]), asked.schema)
        for joined in self._gatherer.joins:
            marker, table = f"j{len(loaded.matched)}", joined.table
            keys = [
                (asked.field(Column(ours), "label"), asked.typed[table][Use(theirs, "label")])
                for ours, theirs in joined.keys.items()
            ]
            loaded.frame = left_join(engine, loaded.frame, frames[table], joined, keys, marker)
            loaded.matched[marker] = table
        return loaded

    def _totalled(self, engine: Engine) -> dict[Total, Totalled]:
        compiler = self._compiler
        totalled: dict[Total, Totalled] = {}
        own = [typed.name for typed in self._asked.typed[self._gatherer.log].values()]
        for total, reader in self._gatherer.readers.items():
            events, name = self.gathered.events[total], f"t{len(totalled)}"
            totalled[total] = add_total(engine, compiler, reader, events, own, name)
            compiler.totals[total] = totalled[total].value
        return totalled

    def _value(self, given: Input, sources: tuple[str | Derived, ...]) -> Compiled:
        found = [
            self._compiler.term(Column(s), _want(given))
            if isinstance(s, str)
            else self._derive(s, given)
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
            message = f"`{role.label}` takes {kind}, and `{source.text}` is not one"
            raise error("wrong-type", message, source.expression.span or role.span)
        return found

    def _test(self, source: Derived) -> nw.Expr:
        return self._compiler.test(source.expression).fill_null(False).cast(nw.Int32)

    def _words(self, source: str | Derived, within: str) -> Iterator[Word]:
        if isinstance(source, Derived):
            yield from self._asked.words(source.expression, within)


def _with_gaps(
    sources: Sequence[str | Derived], totalled: Mapping[Total, Totalled]
) -> dict[str, str]:
    """For each of their totals that some rows lack: the column that marks those, and why."""
    expressions = (source.expression for source in sources if isinstance(source, Derived))
    totals = (totalled[total] for expression in expressions for total in totals_in(expression))
    return {each.unknown: each.why for each in totals if each.unknown}
