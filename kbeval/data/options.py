"""How to read a log. Light, so that `--help` does not import the data stack."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from kbeval.model.errors import error, suggest
from kbeval.model.roles import Derived
from kbeval.model.shaping import Shaping

ENGINES = ("duckdb", "spark")
FORMATS = ("csv", "json", "parquet", "arrow", "xlsx")
# No sheet can have these names. The second is the first, unless the sheet has such a column.
EVERY_SHEET, NAMED_SHEETS = "*", "[source_sheet]"
PERIODS = ("day", "week", "month")


@dataclass(frozen=True)
class Join:
    """A table with one row for each key, whose columns are added to the log's rows."""

    source: Any  # a path or a frame
    keys: tuple[str, ...]  # each a column of both, or "log column=joined column"


def _quiet(stage: str) -> None:
    pass


@dataclass(frozen=True)
class Reading:
    where: Derived | None = None
    joins: tuple[Join, ...] = ()
    tables: Mapping[str, Any] = field(default_factory=dict)  # each a path, several, or a frame
    shaping: Shaping = field(default_factory=Shaping)
    encoding: str = "utf-8"
    time_format: str | None = None  # a strptime pattern, or a unit such as "seconds"
    decimal: str | None = None  # "." or ",", for files whose numbers can be read both ways
    header: bool | None = None  # whether text files and sheets have one, if their rows can't tell
    quotes: bool | None = None  # whether they enclose values, or are plain text
    log_format: str | None = None  # of files whose suffix names none
    sheet: str | None = None
    engine: str | None = None
    master: str | None = None
    memory: float | None = None  # gigabytes that the embedded engine uses before it spills
    missing_outcome: str | None = None  # "zero" or "drop"
    seed: int = 0
    progress: Callable[[str], None] = _quiet

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise error("bad-option", f"the decimal mark is `.` or `,`, not `{self.decimal}`")
        if self.log_format not in (None, *FORMATS):
            hint = suggest(str(self.log_format), FORMATS, "The formats are")
            raise error("bad-option", f"there is no format `{self.log_format}`", hint=hint)
        if self.memory is not None and not 0 < self.memory < float("inf"):
            raise error("bad-option", f"memory is a number of GB above 0, not {self.memory}")
