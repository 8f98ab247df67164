"""What reading asks of DuckDB or Spark beyond Narwhals: lenient casts, hashes and storage.

The SQL that passes through here is kbeval's own, over column names that kbeval chose.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal

import narwhals as nw
from numpy.typing import NDArray

Frame = nw.LazyFrame[Any]
Arrays = dict[str, NDArray[Any]]
# "exact" is a decimal or a very wide integer, whose digits a float would lose.
Stored = Literal["integer", "float", "exact", "boolean", "time", "text"]
BATCH_ROWS = 250_000


class Engine(ABC):
    TIMESTAMP: str  # the type of an instant in UTC, with no zone attached

    @abstractmethod
    def select(self, frame: Frame, columns: Mapping[str, str], keep: bool = False) -> Frame:
        """Columns from SQL expressions or aggregates, after the frame's own if `keep`."""

    @abstractmethod
    def stack(self, frame: Frame, texts: Sequence[str]) -> Frame:
        """For each row, a row for each expression: its `place` in the list, and its `text`."""

    @abstractmethod
    def unnest(self, frame: Frame, lists: Mapping[str, str], index: str) -> Frame:
        """A row for each element of equally long lists, with its `index` from 1."""

    @abstractmethod
    def numbered(self, frame: Frame, name: str) -> Frame:
        """A stored frame, with a number for each row that stays the same between queries."""

    @abstractmethod
    def stored(self, frame: Frame) -> dict[str, Stored]: ...

    @abstractmethod
    def collect(self, frame: Frame) -> Arrays:
        """Missing numbers are NaN, missing times NaT, and missing text None."""

    @abstractmethod
    def arrow(self, frame: Frame) -> Any: ...

    @abstractmethod
    def stream(self, frame: Frame, order: Sequence[str], whole: str, rows: int) -> Iterator[Any]:
        """Arrow tables of about `BATCH_ROWS`, from a frame of at most so many rows.

        Rows that share the integer `whole` come together and in `order`, though a table may end
        among them. No other query may run meanwhile.
        """

    @abstractmethod
    def store(self, frame: Frame, sorted_by: Sequence[str] = ()) -> Frame:
        """The same rows, computed once. Filters on `sorted_by` then skip the other rows."""

    def keep(self, frame: Frame) -> Frame:
        """Stores a frame that is far smaller than the log, in the quickest way."""
        return self.store(frame)

    @abstractmethod
    def release(self, frame: Frame) -> None:
        """Frees the memory of a stored frame that will not be used again."""

    @abstractmethod
    def adopt(self, frame: Frame) -> Frame:
        """A frame of the embedded engine, or of this one, as a frame of this one."""

    @abstractmethod
    def text(self, value: str) -> str:
        """A string literal."""

    @abstractmethod
    def matches(self, text: str, pattern: str) -> str:
        """Whether a regular expression matches the whole text."""

    @abstractmethod
    def remove(self, text: str, pattern: str) -> str: ...

    @abstractmethod
    def trim(self, text: str) -> str:
        """Without spaces of any width at its ends. Tabs and line breaks stay."""

    @abstractmethod
    def parse_number(self, text: str) -> str:
        """A float as C's `strtod` reads decimals, else null."""

    @abstractmethod
    def print_number(self, number: str) -> str:
        """A float as Python prints it."""

    @abstractmethod
    def split(self, text: str, separator: str) -> str: ...

    @abstractmethod
    def length(self, items: str) -> str:
        """Of a list."""

    @abstractmethod
    def find(self, records: str, key: str, value: str) -> str:
        """The first record of a list whose field `key` is this text, else null."""

    @abstractmethod
    def parse_json(self, text: str, shape: Any) -> str:
        """Reads only what `shape` names: a dict for an object, a list for an array, else text."""

    @abstractmethod
    def parse_time(self, text: str, formats: Sequence[str]) -> str:
        """By the first strptime format that fits, else null. None has a zone."""

    @abstractmethod
    def parse_zoned(self, text: str) -> str:
        """An ISO time that may name its zone, else null."""

    @abstractmethod
    def from_micros(self, micros: str) -> str: ...

    @abstractmethod
    def to_micros(self, time: str) -> str: ...

    @abstractmethod
    def pick(self, numbers: Sequence[float], index: str) -> str:
        """The number at this index, counting from 0."""

    @abstractmethod
    def xor(self, left: str, right: str) -> str: ...

    @abstractmethod
    def digest(self, text: str) -> str:
        """An integer from the text's MD5, the same on every engine."""

    @abstractmethod
    def fingerprint(self, columns: Sequence[str]) -> str:
        """A fast 64-bit hash of a row, which differs between engines."""

    def row(self, frame: Frame) -> dict[str, Any]:
        """The first row, as Python values."""
        return {name: values.tolist()[0] for name, values in self.collect(frame).items()}

    def count(self, frame: Frame) -> int:
        return int(self.row(frame.select(n=nw.len()))["n"])


def distinct(frame: Frame) -> Frame:
    """Narwhals' `unique` is a window query on DuckDB, which costs several times as much."""
    return frame.group_by(frame.columns).agg(_rows=nw.len()).drop("_rows")


def is_packed(part: re.Match[str]) -> bool:
    """Whether this directive of a time format touches another number, as those of %d%m%y do."""
    beside = part.string[: part.start()][-2:], part.string[part.end() :][:2]
    return any(re.fullmatch("%[YymdHIMSf]", other) for other in beside)
