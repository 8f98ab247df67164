"""Places in a `.kb` file or on the command line."""

from typing import NamedTuple


class Span(NamedTuple):
    """A stretch of one line. Lines and columns count from 1."""

    file: str
    line: int
    column: int
    width: int
    source: str  # the whole line, so that a message can quote it without the file

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"

    def to_dict(self) -> dict[str, object]:
        return {"file": self.file, "line": self.line, "column": self.column}
