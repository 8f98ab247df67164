"""Launches whose truth is known. Light, so that `--help` can list them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

ASSUMPTIONS = {"stages": "parallel_trends", "one": "stable_controls", "all": "trend_continues"}


@dataclass(frozen=True, slots=True)
class World:
    design: Literal["stages", "one", "all"]  # who gets the change
    description: str
    effect: float = 0
    growing: bool = False  # whether it builds up, and is larger for those who get it first
    drift: float = 0  # how far those who get it move away from the others, over the whole log
    early: float = 0  # a step in their outcome, some days before the launch
    season: float = 0  # the height of a yearly peak that begins with the launch
    days: int = 182  # before the launch, or before the middle one

    @property
    def truth(self) -> str:
        return "good" if self.effect > 0 else "bad" if self.effect < 0 else "irrelevant"

    @property
    def given(self) -> str:
        return ASSUMPTIONS[self.design]


# fmt: off
WORLDS: Mapping[str, World] = {
    "good": World("one", "One region gets the change, and gains 10%.", 0.1),
    "bad": World("one", "One region gets the change, and loses 10%.", -0.1),
    "irrelevant": World("one", "One region gets a change that does nothing."),
    "drifting": World("one", "No effect, but that region was pulling away already.", drift=0.5),
    "stages": World("stages", "A roll-out in three stages, whose gain builds up to 20% and is "
                    "less in later ones.", 0.2, growing=True, days=56),
    "stages-null": World("stages", "A roll-out in three stages does nothing.", days=56),
    "stages-drifting": World("stages", "No effect, but the fastest growing regions go first.",
                             drift=0.3, days=56),
    "everyone": World("all", "Everyone gets the change, which adds 20% to a growing trend.", 0.2),
    "everyone-null": World("all", "Everyone gets a change that does nothing."),
    "everyone-seasonal": World("all", "No effect, but the yearly peak begins with the launch.",
                               season=0.3, days=3 * 364),
    "everyone-broken": World("all", "No effect, but a campaign began a week before the launch.",
                             early=0.25),
}
# fmt: on
