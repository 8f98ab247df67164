"""The latest complete period, held against those before it."""

from dataclasses import asdict, dataclass
from typing import Literal

from kbeval.model.text import count, figure, printable


@dataclass(frozen=True, slots=True)
class Change:
    """How one number moved, in one segment and arm."""

    condition: str
    better: Literal["higher", "lower"]
    latest: float
    before: float  # the weighted mean of the earlier periods
    interval: tuple[float, float]  # of the latest less that, with the periods' own swing
    periods: int  # the earlier ones
    alpha: float
    dropped: bool
    segment: str | None = None
    arm: str | None = None

    def __str__(self) -> str:
        lane = " / ".join(f"`{printable(w)}`" for w in (self.segment, self.arm) if w is not None)
        move, low, high = (
            figure(number, signed=True) for number in (self.latest - self.before, *self.interval)
        )
        return (
            f"{self.condition}{lane and f' in {lane}'} is {figure(self.latest)}, against "
            f"{figure(self.before)} from {count(self.periods, 'earlier period')}: "
            f"{move} [{low}, {high}], where {self.better} is better"
        )


@dataclass(frozen=True, slots=True)
class Drop:
    period: str | None  # the first day of the latest complete one
    changes: tuple[Change, ...] = ()
    reasons: tuple[str, ...] = ()  # why something could not be compared

    @property
    def status(self) -> Literal["dropped", "not shown", "not compared"]:
        if not self.changes:
            return "not compared"
        return "dropped" if self.falls else "not shown"

    @property
    def falls(self) -> list[Change]:
        return [change for change in self.changes if change.dropped]

    @property
    def headline(self) -> str:
        answer = "is worse" if self.falls else "is not shown to be worse"
        return f"The latest complete period, from {self.period}, {answer} than those before."

    @property
    def gaps(self) -> list[str]:
        return [f"Not compared with earlier periods: {printable(why)}." for why in self.reasons]

    def to_dict(self) -> dict[str, object]:
        return {"status": self.status, **asdict(self)}
