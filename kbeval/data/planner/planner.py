"""Merges the needs of all conditions, and answers them for the whole log and for each group."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import Any

import narwhals as nw

from kbeval.data.answers import Answers, Census
from kbeval.data.dataset import Dataset
from kbeval.data.engines.engine import Frame
from kbeval.data.field import Field
from kbeval.data.needs import Need, Rows, Sweep, Totals, View
from kbeval.data.planner.groups import GROUP, Grouping, find_groups
from kbeval.data.planner.log import Log
from kbeval.data.planner.samples import answer_rows, selection_key
from kbeval.data.planner.scopes import Scope, narrowed, slots_repeat, take_census
from kbeval.data.planner.slices import slice_of, thinning
from kbeval.data.planner.sweeps import answer_sweeps, sweep_key
from kbeval.data.planner.totals import answer_totals, query_key

Request = tuple[Scope, Mapping[str, Need]]  # one condition's rows, and what it needs of them


class Planner:
    def __init__(self, dataset: Dataset, grouping: Grouping = Grouping()) -> None:  # noqa: B008
        self._dataset = dataset
        self.groups, self._keyed = find_groups(dataset, grouping)
        self._slots_repeat = cache(lambda slot: slots_repeat(dataset, *slot))
        self._scoped = cache(self._apply)
        self._sliced = cache(self._slice)
        self._one_row_each: set[tuple[Scope, object]] = set()  # ids that turned out to be so

    def scope(
        self,
        fields: Iterable[Field],
        required: Iterable[Field] = (),
        keep: Field | None = None,
        slot: tuple[Field, Field] | None = None,
    ) -> Scope:
        """The rows that have what is required. `slot` is a list and a position, filled once."""
        gaps = self._dataset.gaps
        lacking = tuple(field for field in dict.fromkeys(required) if field in gaps)
        if slot and not (gaps.keys() - lacking) & set(slot) and self._slots_repeat(slot):
            return Scope(keep, lacking, frozenset(fields), slot)
        return Scope(keep, lacking)

    def census(self, scope: Scope) -> Census:
        return self._scoped(scope, False)[1][0]

    def whole(self, requests: Sequence[Request]) -> list[Answers]:
        """The answers to each request, for the whole log."""
        return next(self._execute(requests, grouped=False))

    def each_group(self, requests: Sequence[Request]) -> Iterator[list[Answers]]:
        """The same for one group after another, from as many queries as the whole log takes."""
        return self._execute(requests, grouped=True) if self.groups else iter(())

    def table(self, scope: Scope, fields: Mapping[str, Field]) -> Any:
        """Every row as an Arrow table, sorted by its columns, for work that holds a whole log."""
        frame = self._scoped(scope, False)[0].select(**{n: f.col for n, f in fields.items()})
        return self._dataset.engine.arrow(frame.sort(*fields))

    def _apply(self, scope: Scope, grouped: bool) -> tuple[Frame, list[Census]]:
        engine, keys = self._dataset.engine, [GROUP] * grouped
        frame = self._keyed if grouped else self._dataset.frame
        sizes = [g.rows for g in self.groups] if grouped else [self._dataset.intake.rows_used]
        kept = narrowed(engine, frame, scope, keys)
        return kept, take_census(engine, frame, kept, scope, keys, sizes)

    def _slice(self, scope: Scope, grouped: bool, unit: Field, one_in: int) -> Frame:
        return slice_of(self._dataset.engine, self._scoped(scope, grouped)[0], unit, one_in)

    def _execute(self, requests: Sequence[Request], grouped: bool) -> Iterator[list[Answers]]:
        merged: dict[tuple[Scope, type, object], list[tuple[int, str, Need]]] = {}
        for index, (scope, needs) in enumerate(requests):
            for name, need in needs.items():
                if grouped and isinstance(need, Totals) and not need.grouped:
                    continue
                key = scope, type(need), self._key(need, scope)
                merged.setdefault(key, []).append((index, name, need))
        answerers: dict[type, Callable[..., Iterable[Sequence[object]]]] = {
            Totals: self._totals,
            Rows: self._samples,
            Sweep: self._sweeps,
            View: self._views,
        }
        streams = [
            (askers, iter(answerers[kind](scope, [need for *_, need in askers], grouped)))
            for (scope, kind, _), askers in merged.items()
        ]
        for group in range(len(self.groups) if grouped else 1):
            answers = [Answers() for _ in requests]
            for own, (scope, _) in zip(answers, requests, strict=True):
                own.census = self._scoped(scope, grouped)[1][group]
            for askers, stream in streams:
                for (index, name, _), found in zip(askers, next(stream), strict=True):
                    answers[index][name] = found
            yield answers

    def _key(self, need: Need, scope: Scope) -> object:
        if isinstance(need, Totals):
            return query_key(need), thinning(need, self.census(scope).rows)
        if isinstance(need, Sweep):
            return sweep_key(need)
        if not isinstance(need, Rows):
            return None
        return selection_key(need, self._dataset.gaps.keys() - scope.required)

    def _totals(self, scope: Scope, needs: list[Totals], grouped: bool) -> Iterable[Any]:
        frame, censuses = self._scoped(scope, grouped)
        rows, ids = self.census(scope).rows, (scope, tuple(filter(None, needs[0].unit)))
        if thinned := thinning(needs[0], rows):
            frame = self._sliced(scope, grouped, *thinned)
        if ids in self._one_row_each:  # gathering their rows is most of a query's cost
            needs = [need._replace(unit=()) for need in needs]
        engine, gaps = self._dataset.engine, self._dataset.gaps.keys() - scope.required
        found = answer_totals(engine, frame, needs, [GROUP] * grouped, len(censuses), gaps)
        if not grouped and found[0][0].units.sum() == rows:
            self._one_row_each.add(ids)
        return zip(*found, strict=True)

    def _samples(self, scope: Scope, needs: list[Rows], grouped: bool) -> Iterable[Any]:
        frame, censuses = self._scoped(scope, grouped)
        sizes = [census.rows for census in censuses]
        return answer_rows(self._dataset, frame, needs, [GROUP] * grouped, sizes)

    def _sweeps(self, scope: Scope, needs: list[Sweep], grouped: bool) -> Iterable[Any]:
        frame, censuses = self._scoped(scope, grouped)
        sizes = [census.rows for census in censuses]
        return answer_sweeps(self._dataset, frame, needs, [GROUP] * grouped, sizes)

    def _views(self, scope: Scope, needs: list[View], grouped: bool) -> Iterator[list[Log]]:
        frame, censuses = self._scoped(scope, grouped)
        if grouped:  # each group is then found without a scan of the others
            frame = self._dataset.engine.store(frame, sorted_by=[GROUP])
        for group, census in enumerate(censuses):
            rows = frame.filter(nw.col(GROUP) == group) if grouped else frame
            frames = (rows.select(f.name for f in v.fields) if v.fields else rows for v in needs)
            yield [
                Log(own, view, self._dataset, census.rows)
                for own, view in zip(frames, needs, strict=True)
            ]
