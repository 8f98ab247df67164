"""Shops that interleave two rankers. Listing them imports no data library."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class World:
    description: str
    truth: str
    live_noise: float = 1.0  # in each ranker's score, beside appeal's spread of 1
    candidate_noise: float = 1.0
    tastes: float = 0.0  # how far users lean to one ranker or the other
    candidate_first: float = 0.5  # its chance of the first pick in a round
    sticky: bool = False  # whether a user's coins fall alike in every list
    shared: str = ""  # the team of an item that both would pick next; unset, the picker's
    cascade: bool = False
    revenue: bool = False
    clicks_only: bool = False

    @property
    def is_fair(self) -> bool:
        return self.candidate_first == 0.5 and self.shared != "live"


_BETTER = World("The candidate's score is less noisy.", "better", candidate_noise=0.6)
_SAME = World("The two rankers differ, and are equally good.", "same")
_WORSE = World("The candidate's score is noisier.", "worse", candidate_noise=1.5)

WORLDS = {
    "better": _BETTER,
    "worse": _WORSE,
    "same": _SAME,
    "better-shared": replace(
        _BETTER, description="Better. An item that both would pick is marked so.", shared="both"
    ),
    "better-clicks-only": replace(
        _BETTER, description="Better. Only clicked rows are logged.", clicks_only=True
    ),
    "worse-cascade": replace(
        _WORSE, description="Worse. Shoppers stop at their first click.", cascade=True
    ),
    "same-tastes": replace(
        _SAME, description="Equal. Each user leans to one, and a few see many lists.", tastes=0.6
    ),
    "same-sticky": replace(
        _SAME, description="Equal. The coin is seeded by the user's id.", sticky=True
    ),
    "same-revenue": replace(
        _SAME, description="Equal. The outcome is skewed revenue.", revenue=True
    ),
    "biased-coin": replace(
        _SAME, description="Equal, but the candidate picks first in 60%.", candidate_first=0.6
    ),
    "shared-to-live": replace(
        _SAME, description="Equal, but shared items go to the live ranker.", shared="live"
    ),
}
