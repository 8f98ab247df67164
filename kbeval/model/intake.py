"""What was read from a log, as every result reports it."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class Intake:
    sources: tuple[str, ...]  # file names, or the kind of frame
    rows_read: int
    rows_used: int
    left_out: Mapping[str, int] = field(default_factory=dict)  # why -> how many rows
    roles: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # role -> its columns
    notes: tuple[str, ...] = ()
    days: tuple[str, str] | None = None  # the first and the last, in UTC, if a time was read

    def to_dict(self) -> dict[str, object]:
        return {
            "sources": list(self.sources),
            "rows_read": self.rows_read,
            "rows_used": self.rows_used,
            "left_out": dict(self.left_out),
            "roles": {role: list(columns) for role, columns in self.roles.items()},
            "notes": list(self.notes),
            "days": self.days and list(self.days),
        }
