"""Chooses and unnests the rows of a view, and types its columns on the way.

Rows are chosen before their other columns are typed, since other kinds of row may fill those
otherwise. A row's own columns are typed before it is unnested, so that each is parsed once.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

import narwhals as nw

from kbeval.data.asking import Asked
from kbeval.data.engines.duck import Duck
from kbeval.data.engines.engine import Frame
from kbeval.data.field import Field
from kbeval.data.nested.view import INDEX, View
from kbeval.data.options import Reading
from kbeval.data.overlaps import Whole
from kbeval.data.schema import Schema
from kbeval.data.types.conversion import Use, convert
from kbeval.data.words import check_words, refuse_other_spellings
from kbeval.model.errors import error
from kbeval.model.expressions import Expression, Operation, columns_in
from kbeval.model.text import count, join

ROW = "_row"
_HELD_CELLS = 100e6  # about a gigabyte; more go to a file, which is slower but takes no memory


@dataclass
class Chosen:
    frame: Frame
    fields: dict[Use, Field]
    whole: Whole
    size: int
    unchosen: int  # the rows that fail the test
    empty: int  # those with nothing in their list
    notes: list[str] = field(default_factory=list)


class Choice:
    """Made in two steps, since all that is read of a table is asked for before any is."""

    def __init__(self, view: View, test: Expression | None, reading: Reading, duck: Duck) -> None:
        self._view, self._engine, self._reading, self._duck = view, view.engine, reading, duck
        self._tests: dict[bool, list[Expression]] = {False: [], True: []}  # by whether on elements
        self._asked = {level: Asked(Schema(view), f"t{level:d}_") for level in self._tests}
        self._notes: list[str] = []
        is_both = isinstance(test, Operation) and test.operator == "and"
        for part in test.operands if isinstance(test, Operation) and is_both else [test]:
            if part is not None:
                names = [self._asked[False].origin(column).column for column in columns_in(part)]
                for name, column in zip(names, columns_in(part), strict=True):
                    view.require(name, column.span)
                level = any(map(view.is_unnested, names))
                self._tests[level].append(part)
                self._asked[level].ask_all(part, "flag")

    def read(self, uses: Mapping[Use, str], unnested: bool, numbered: bool = False) -> Chosen:
        view = self._view
        inner = {use: name for use, name in uses.items() if view.is_unnested(use.column)}
        outer = {use: name for use, name in uses.items() if use not in inner}
        unnested = unnested or bool(inner or self._tests[True])
        frame, unchosen = self._passing(view.nesting.frame, False)
        rows, empty, size = self._count(frame, unnested)
        if not unnested:
            frame, fields = self._finish(frame, uses, [], size, numbered)
            whole = Whole(frame, list(fields.values()), rows)
            return Chosen(frame, fields, whole, size, unchosen, empty, self._notes)
        frame, fields = self._convert(frame, outer)
        whole = Whole(frame, list(fields.values()), rows)
        frame, dropped = self._passing(view.unnest(frame), True)
        size, carried = size - dropped, [*outer.values(), *[INDEX] * numbered]
        frame, elements = self._finish(frame, inner, carried, size, numbered)
        return Chosen(frame, fields | elements, whole, size, unchosen + dropped, empty, self._notes)

    def _finish(
        self, frame: Frame, uses: Mapping[Use, str], carried: list[str], size: int, numbered: bool
    ) -> tuple[Frame, dict[Use, Field]]:
        """Types the last columns, and stores the rows."""

        def store(typed: Frame) -> Frame:
            is_small = size * len(typed.columns) < _HELD_CELLS
            return self._engine.keep(typed) if is_small else self._engine.store(typed)

        fields: dict[Use, Field] = {}
        if uses:
            stage = self._view.over(frame, carried, store)
            frame, fields = convert(stage, uses, self._reading, self._duck)
        else:
            frame = store(frame.select(carried))
        return self._engine.numbered(frame, ROW) if numbered else frame, fields

    def look(self, uses: Mapping[Use, str]) -> tuple[Frame, dict[Use, Field]]:
        """Every row, whatever the test, for one query."""
        view = self._view
        is_inner = any(view.is_unnested(use.column) for use in uses)
        return self._convert(
            view.unnest(view.nesting.frame) if is_inner else view.nesting.frame, uses
        )

    def _convert(self, frame: Frame, uses: Mapping[Use, str]) -> tuple[Frame, dict[Use, Field]]:
        if not uses:
            return frame, {}
        return convert(self._view.over(frame, frame.columns), uses, self._reading, self._duck)

    def _passing(self, frame: Frame, level: bool) -> tuple[Frame, int]:
        if not self._tests[level]:
            return frame, 0
        asked, engine, view = self._asked[level], self._engine, self._view
        typed, asked.typed[view] = self._convert(frame, asked.uses.get(view, {}))
        compiler = asked.compiler(engine, typed)
        passes = nw.all_horizontal(*map(compiler.test, self._tests[level]), ignore_nulls=False)
        marked = compiler.frame.with_columns(_passes=passes.fill_null(False).cast(nw.Int32))
        words = [word for test in self._tests[level] for word in asked.words(test, "_passes")]
        self._notes += check_words(engine, marked, words)
        refuse_other_spellings(engine, marked, words)
        failed = engine.count(marked.filter(nw.col("_passes") == 0))
        return marked.filter(nw.col("_passes") == 1).select(frame.columns), failed

    def _count(self, frame: Frame, unnested: bool) -> tuple[int, int, int]:
        """The rows, those with an empty list, and the rows that unnesting will make."""
        first, *others = self._view.sizes() if unnested else ["1"]
        uneven = " OR ".join(f"{size} NOT IN (0, {first})" for size in others) or "false"
        asked = {
            "rows": "count(*)",
            "empty": f"count(*) FILTER (WHERE {first} = 0)",
            "size": f"CAST(coalesce(sum({first}), 0) AS BIGINT)",
            "uneven": f"count(*) FILTER (WHERE {uneven})",
        }
        found = self._engine.row(self._engine.select(frame, asked))
        if found["uneven"]:
            lists = join(f"`{name}`" for name in self._view.lists)
            message = f"{lists} differ in length in {count(found['uneven'], 'row')}"
            hint = "Lists that are unnested together must run side by side. Leave one out."
            raise error("uneven-lists", f"{message} of {self._view.title}", hint=hint)
        return found["rows"], found["empty"], found["size"]
