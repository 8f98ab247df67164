"""The read-only view that a custom tester's function gets."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import narwhals as nw

from kbeval.data.answers import Cells
from kbeval.data.dataset import Dataset
from kbeval.data.engines.engine import Arrays, Frame
from kbeval.data.field import Field
from kbeval.data.needs import Rows, Totals, View
from kbeval.data.planner.samples import answer_rows
from kbeval.data.planner.totals import answer_totals
from kbeval.data.sample import Sample
from kbeval.model.roles import Kind


@dataclass(frozen=True, eq=False)
class Log:
    """One condition's rows and fields. Each request is answered as it comes."""

    frame: Frame
    view: View
    _dataset: Dataset
    _counted: int | None = None

    @cached_property
    def rows(self) -> int:
        return self._dataset.engine.count(self.frame) if self._counted is None else self._counted

    def where(self, keep: nw.Expr) -> Log:
        return replace(self, frame=self.frame.filter(keep), _counted=None)

    def collect(self, frame: Frame) -> Arrays:
        """Missing numbers are NaN, missing times NaT, and missing text None."""
        return self._dataset.engine.collect(frame)

    def of_kind(self, kind: Kind) -> tuple[Field, ...]:
        return tuple(field for field in self.view.fields if field in self._dataset.of_kind(kind))

    def totals(self, need: Totals, **columns: nw.Expr) -> Cells:
        """`columns` are added first, for fields of those names."""
        rows, dataset = self.frame.with_columns(**columns), self._dataset
        return answer_totals(dataset.engine, rows, [need], [], 1, dataset.gaps)[0][0]

    def sample(self, need: Rows) -> Sample:
        return next(answer_rows(self._dataset, self.frame, [need], [], [self.rows]))[0]
