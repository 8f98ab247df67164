"""Shops whose rate moves in the last week, for known causes. Listing them imports no library."""

from dataclasses import dataclass, replace
from typing import Literal


@dataclass(frozen=True)
class World:
    description: str
    mix: float = 1.0  # the factor on paid traffic, which converts worse
    segment: float = 1.0  # on the rate of Android
    board: float = 1.0  # on every rate
    points: float = 0.0  # added to every rate
    broken: Literal["", "outcomes", "rows", "labels", "days"] = ""
    swing: float = 0.02  # of the rate, from week to week
    own_swing: float = 0.02  # of each segment's rate
    carry: float = 0.0  # how much of a swing lasts into the next week
    weeks: int = 12  # before
    days: int = 7  # after

    @property
    def causes(self) -> set[str]:
        holds = {
            "mix": self.mix != 1,
            "one_segment": self.segment != 1,
            "across_the_board": self.board != 1 or self.points != 0,
            "logging": bool(self.broken),
        }
        return {cause for cause, present in holds.items() if present}

    @property
    def truth(self) -> str:
        return " and ".join(sorted(self.causes)) or "the usual swing"


_NONE = World("Nothing changed.")

WORLDS = {
    "one-segment": World("Android's rate fell by 30%.", segment=0.7),
    "mix": World("Paid traffic, which converts worse, tripled.", mix=3),
    "across-the-board": World("Every rate fell by 20%.", board=0.8),
    "across-in-points": World("Every rate rose by 1.5 points.", points=0.015),
    "lost-outcomes": World("The web stopped logging outcomes.", broken="outcomes"),
    "lost-rows": World("The web stopped logging rows.", broken="rows"),
    "lost-labels": World("Half of the web's rows lost their platform.", broken="labels"),
    "lost-days": World("No outcome was logged on two days.", broken="days"),
    "none": _NONE,
    "none-wild": replace(_NONE, description="Nothing; swings are 8%.", swing=0.08, own_swing=0.08),
    "none-lasting": replace(_NONE, description="Nothing; swings last.", swing=0.05, carry=0.7),
    "none-short": replace(_NONE, description="Nothing; four weeks, then 3 days.", weeks=4, days=3),
    "mix-and-segment": World("More paid traffic, and Android fell.", mix=3, segment=0.7),
    "mix-and-board": World("More paid traffic, and every rate fell.", mix=3, board=0.8),
    "segment-and-board": World("All fell, and Android further.", segment=0.6, board=0.8),
    "logging-and-mix": World("Lost outcomes, and more paid traffic.", mix=3, broken="outcomes"),
    "logging-and-segment": World("Lost rows, and Android fell.", segment=0.7, broken="rows"),
    "logging-and-board": World("Lost labels, and every rate fell.", board=0.8, broken="labels"),
}
