"""A live policy that picks one item at random, and a candidate. Listing them imports no library."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class World:
    description: str
    truth: str
    # How sharply each policy follows its own score, and the noise in that score.
    live: tuple[float, float] = (1.0, 1.0)
    candidate: tuple[float, float] = (1.0, 1.0)
    rate: float = 0.03  # of an ordinary item's outcome
    tastes: float = 0.0  # how much of appeal is the user's own, and lasts over their visits
    revenue: bool = False
    never_shown: int = 0  # items that only the candidate picks
    stale: bool = False  # whether the logged propensities are an earlier policy's


_BETTER = World("The candidate's score is sharper and less noisy.", "better", candidate=(1.5, 0.5))
_SAME = World("The two policies differ, and are equally good.", "same")

WORLDS = {
    "better": _BETTER,
    "worse": World("The candidate picks uniformly.", "worse", candidate=(0.0, 1.0)),
    "same": _SAME,
    "same-heavy": World(
        "Equal, and both are sharp, so weights are heavy.", "same", (2.0, 1.0), (2.0, 1.0)
    ),
    "same-rare": replace(_SAME, description="Equal, and outcomes are rare.", rate=0.001),
    "same-tastes": replace(_SAME, description="Equal. Users come back with tastes.", tastes=0.9),
    "same-revenue": replace(_SAME, description="Equal. It is skewed revenue.", revenue=True),
    "better-heavy": World(
        "The live policy is sharp and noisy, and seldom tries what the better candidate picks.",
        "better",
        (1.5, 2.0),
        (3.0, 0.3),
    ),
    "no-overlap": World("Equal, and both all but certain.", "same", (30.0, 1.0), (30.0, 1.0)),
    "new-items": replace(
        _BETTER, description="Better, with items that were never shown.", never_shown=4
    ),
    "stale-propensities": replace(
        _SAME, description="Equal, but another policy's propensities are logged.", stale=True
    ),
}
