"""A log that has been read, typed and validated."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from kbeval.data.engines.engine import Engine, Frame
from kbeval.data.field import Field
from kbeval.model.intake import Intake
from kbeval.model.roles import Input, Kind


@dataclass(frozen=True, eq=False)
class Dataset:
    """It keeps rows with missing values, since each condition decides on those for itself."""

    frame: Frame
    engine: Engine
    fields: Mapping[Input, tuple[Field, ...]]  # empty for an optional role that the log lacks
    gaps: Mapping[Field, int | None]  # how many rows lack a field, if any do; None if not counted
    intake: Intake
    seed: int
    origins: Mapping[str, Sequence[str]]  # under `source_file` and `source_sheet`, what there is

    def of_kind(self, kind: Kind) -> frozenset[Field]:
        return frozenset(f for i, fields in self.fields.items() if i.kind is kind for f in fields)
