"""Settles what a comparison's units are, and gives its cells."""

from dataclasses import dataclass, replace
from functools import reduce

from kbeval.data.log import Field, Log
from kbeval.model.errors import error
from kbeval.model.specs import Amount
from kbeval.model.text import count
from kbeval.testers.experiments.cells import Cell
from kbeval.testers.experiments.tally import (
    BEFORE,
    Group,
    Layout,
    Tally,
    census,
    tally,
    tally_trials,
)
from kbeval.testers.inference import refuse_id, unit_name
from kbeval.testers.measurement import Unmeasurable

# With more than this share of users or lists in several arms, it is rows that were assigned.
_ROWS_ASSIGNED_FROM = 0.1


@dataclass(frozen=True, slots=True, kw_only=True)
class Request:
    """The arguments that the testers of a comparison share."""

    of: Field
    margin: Amount
    per: Field | None = None
    between: Field | None = None
    after: Field | None = None
    control: str | None = None
    treatment: str | None = None
    unit: Field | None = None
    user: Field | None = None
    list_: Field | None = None
    trials: Field | None = None
    baseline: Field | None = None
    through: Field | None = None
    time: Field | None = None


@dataclass(frozen=True, slots=True)
class Study:
    log: Log
    layout: Layout
    tally: Tally
    noun: str  # what its independent units are
    by_trial: bool = False
    mixed_join: str | None = None  # the arm that is given the units seen in several

    @property
    def arms(self) -> list[str | None]:
        return [*self.log.labels(self.layout.between)] if self.layout.between else [None]

    def cell(self, arm: str | None, period: str) -> Cell:
        name = "the log" if arm is None else f"the arm `{arm}`"
        if self.layout.after:
            name += " before the change" if period == BEFORE else " after the change"
        place, slot = self.arms.index(arm), period
        if self.layout.crossed:
            place, slot = 0, f"{period}_{self.layout.crossed.index(arm)}"
        group = self.tally.groups.get((place, place))
        if group is None:
            raise Unmeasurable(f"{name} has no {self.noun} of its own")
        if arm is not None and arm == self.mixed_join:
            group = reduce(Group.merged, self._mixed(arm), group)
        return Cell(name, group, slot, self.tally.shift)

    def mixed(self, *arms: str | None) -> int:
        """How many units were seen in one of these arms and in some other."""
        return sum(group.moments.units for group in self._mixed(*arms))

    def notes(self, *arms: str | None) -> list[str]:
        notes = list(self.tally.notes)
        if mixed := self.mixed(*arms):
            notes.append(f"Left out {count(mixed, self.noun)} seen in more than one arm.")
        if self.layout.crossed:
            notes.append(f"Many {self.noun}s are in both arms, so rows are compared, not totals.")
        if self.by_trial:
            notes.append("Trials count as independent. If people have several, bind `unit`.")
        return notes

    def _mixed(self, *arms: str | None) -> list[Group]:
        places = [self.arms.index(arm) for arm in arms]
        return [
            group
            for (first, last), group in self.tally.groups.items()
            if first < last and any(first <= place <= last for place in places)
        ]


def study(log: Log, request: Request, *arms: str | None) -> Study:
    if request.per and request.trials:
        raise error("per-and-trials", "`per` and `trials` are both bound", hint="Bind only one.")
    unit, noun = assigned(request.unit, request.user, request.list_)
    per = request.per or request.trials
    refuse_id(per, unit)
    layout = Layout(
        request.of, per, request.between, request.after, unit, request.baseline, request.through
    )
    if request.trials and not unit and (trials := tally_trials(log, layout)):
        return Study(log, replace(layout, baseline=None, through=None), trials, "trial", True)
    found = Study(log, layout, tally(log, layout), noun)
    if request.between and rows_assigned(log, request.between, unit, named=bool(request.unit)):
        crossed = tuple(sorted(arm for arm in arms if arm is not None))
        layout = replace(layout, crossed=crossed, baseline=None, through=None)
        return Study(log, layout, tally(log, layout), noun)
    return found


def assigned(
    unit: Field | None, user: Field | None, list_: Field | None
) -> tuple[Field | None, str]:
    """The id of what was assigned to an arm, and its name."""
    return unit or user or list_, "unit" if unit else unit_name(user, list_)


def rows_assigned(log: Log, between: Field, unit: Field | None, *, named: bool) -> bool:
    """Whether arms cut across the ids. A `unit` that the user named must mostly keep to one."""
    sizes = census(log, between, unit)
    mixed = sum(size for (first, last), size in sizes.items() if first < last)
    units = sum(sizes.values())
    if unit and named and mixed > units / 2:
        raise Unmeasurable(
            f"{mixed:,} of {count(units, 'unit')} are in more than one arm, so `{unit.label}` is "
            "not what was assigned. To compare rows, bind it as `user` instead of `unit`"
        )
    return not named and mixed > _ROWS_ASSIGNED_FROM * units
