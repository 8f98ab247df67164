"""A comparison's units in the whole log or one group, and its cells."""

from collections.abc import Mapping
from functools import reduce
from typing import NamedTuple

from kbeval.data.answers import Answers
from kbeval.model.text import count, join
from kbeval.testers.base.measurement import Unmeasurable
from kbeval.testers.experiments.cells import Cell
from kbeval.testers.experiments.tally import BEFORE, Group, Key, Layout, trial_groups, unit_groups


class Study(NamedTuple):
    layout: Layout
    got: Answers
    groups: Mapping[Key, Group]
    mixed_join: str | None = None  # the arm that is given the units seen in several

    @property
    def noun(self) -> str:
        return self.layout.noun

    def key(self, arm: str | None) -> Key:
        """Of the units that were seen in this arm alone."""
        return self._place(arm), self._place(arm)

    def group(self, arm: str | None) -> Group:
        group = self.groups.get(self.key(arm))
        if group is None:
            name = "the log" if arm is None else f"the arm `{arm}`"
            raise Unmeasurable(f"{name} has no {self.noun} of its own")
        if arm is not None and arm == self.mixed_join:
            return reduce(Group.merged, self._mixed(arm), group)
        return group

    def cell(self, arm: str | None, period: str) -> Cell:
        name = "the log" if arm is None else f"the arm `{arm}`"
        if self.layout.after:
            name += " before the change" if period == BEFORE else " after the change"
        slot = f"{period}_{arm}" if self.layout.crossed else period
        return Cell(name, self.group(arm), slot, self.layout.offset)

    def mixed(self, *arms: str | None) -> int:
        """How many units were seen in one of these arms and in some other."""
        return sum(group.moments.units for group in self._mixed(*arms))

    def notes(self, *arms: str | None) -> list[str]:
        notes = []
        if mixed := self.mixed(*arms):
            notes.append(f"Left out {count(mixed, self.noun)} seen in more than one arm.")
        if self.layout.arms and not self.layout.crossed and (strays := self.layout.arms.ignored):
            rows = sum(g.moments.units for a in strays if (g := self.groups.get(self.key(a))))
            notes.append(f"Left out {count(rows, self.noun)} in {join(strays)}, as ignored arms.")
        if self.layout.crossed:
            notes.append(f"Many {self.noun}s are in both arms, so rows were assigned.")
        return notes

    def _mixed(self, *arms: str | None) -> list[Group]:
        places = [self._place(arm) for arm in arms]
        return [
            group
            for (first, last), group in self.groups.items()
            if first < last and any(first <= place <= last for place in places)
        ]

    def _place(self, arm: str | None) -> int:
        return self.layout.arms.place_of(arm) if self.layout.arms and not self.layout.crossed else 0


def read_study(layout: Layout, got: Answers) -> Study:
    if layout.by_trial:
        return Study(layout, got, trial_groups(layout, got["trials"]))
    return Study(layout, got, unit_groups(layout, got["units"]))
