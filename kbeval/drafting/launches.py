"""Recognises a launch over time: who got the change when, and so which assumption to ask for."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from kbeval.drafting.columns import Profile, cells_of, count_of, is_fixed_within, named
from kbeval.drafting.common import DAY, seconds_of, times
from kbeval.drafting.outcomes import Outcome, as_outcome
from kbeval.drafting.plan import Plan, Remark
from kbeval.model import vocabulary as words
from kbeval.model.quoting import quote, spell
from kbeval.stats.arrays import Floats, Mask

_PERIOD = words.Meaning(frozenset(), words.words_of("year month quarter period yr fiscal time"))
_LAUNCH = words.words_of(
    "launch launched rollout rolled roll adopt adopted adoption treat treated treatment live "
    "enabled release released feature"
)
_WRITTEN = re.compile(r"(1[89]|20)\d\d([-/]?(0[1-9]|1[0-2])|[- ]?(Q[1-4]|W\d\d))?")  # these sort
_FEW_TREATED = 3  # units, too few for their own scatter to give the error
_LONG_HISTORY = 12  # periods
_LONG_SPAN = 27 * DAY  # from the first to the last day of the four weeks that a forecast takes
_FEWEST_ROWS = 3  # of a unit, to see that it keeps the change once it has it
_OF_THE_PAST = Remark(
    "Without the change, would the series have gone on as its past foretells? If so, assume it.",
    "# given trend_continues",
)


class Launch(NamedTuple):
    after: Profile
    expression: str
    on: Mask  # the rows that have the change
    time: Profile
    unit: Profile | None = None  # None where everyone got it at once


def find_launch(
    plan: Plan, arms: list[Profile], afters: list[tuple[Profile, str]]
) -> Launch | None:
    """Units that get a change at their own times, or all at once. None where arms are compared."""
    if not (time := _time(plan.free)):
        return None
    is_numbered = time not in _dates(plan.free)
    for found in _switches(plan, time, arms, afters):
        off, on = time.codes[~found.on], time.codes[found.on]
        if not len(off) or not len(on):
            continue
        if off.max() > on.min() or off.max() == on.min() == on.max():
            if (unit := _staged_unit(plan, found)) and _are_spare(arms, found, unit):
                return found._replace(unit=unit)
        elif not is_numbered and set(arms) <= {found.after} and not found.expression:
            return found
    if not arms and not afters and not is_numbered:
        return next(_gained_by_places(plan, time), None)
    return None


def bind_launch(plan: Plan, launch: Launch) -> None:
    reason = "Marks the rows that have the change."
    plan.bind("after", [launch.after], reason, launch.expression)
    plan.bind("unit", filter(None, [launch.unit]), "What got the change. Its rows are added up.")
    if launch.time not in _dates([launch.time]):
        question = f"Does {spell(launch.time.name)} number the periods?"
        plan.questions.append(Remark(f"{question} If so, add --time-format days to the command."))
    plan.bind("time", [launch.time], "When it happened.")


def bind_period(plan: Plan) -> None:
    """A year or a month is the rows' time only beside a before and an after."""
    if "after" in plan.guesses:
        plan.bind("time", _dates(plan.free), "The period of the row.")


def bind_lone_measure(plan: Plan) -> None:
    """Whatever its name, the one number that a series has is its outcome."""
    numbers = [c for c in plan.free if c.is_numeric and not c.is_flag and not c.named_as_id]
    if len(numbers) == 1 and not any(map(as_outcome, plan.free)):
        name = numbers[0].words
        if not words.FAULT.fit(name) and not name & words.TWO_EDGED:
            plan.bind("outcome", numbers, "The only measure. If less is better, set `better`.")


def ask_for_launch(plan: Plan, launch: Launch | None, goal: Outcome | None) -> bool:
    """True if the log is one that a launch's design judges best."""
    unit, time, after = map(plan.column, ("unit", "time", "after"))
    if launch and launch.unit:
        treated = len(np.unique(launch.unit.codes[launch.on]))
        _ask_of_units(plan, treated, launch.unit.distinct - treated)
        return True
    if not time or not after:
        return False
    if arm := plan.column("arm"):
        sizes = [len(np.unique(unit.codes[arm.codes == n])) for n in (0, 1)] if unit else []
        is_few = arm.distinct == 2 and 1 in sizes and time.distinct >= _LONG_HISTORY
        if is_few:
            _ask_of_units(plan, 1, max(sizes))
        return is_few
    on = _is_on(after)
    if not on.any() or on.all():
        return False
    moments = _moments(time)
    before, since = (np.nanmax(moments[side]) - np.nanmin(moments[side]) for side in (~on, on))
    least = max(2 * since, _LONG_SPAN if times([time]) else 0)
    if before < least or len(np.unique(time.codes[~on])) < _LONG_HISTORY:
        return False
    plan.questions.append(_OF_THE_PAST)
    if goal and goal.meaning is words.MONEY and not unit and time.distinct < len(on):
        plan.remarks.append(Remark("A day's rows add up.", "set unit_outcome = sum"))
    return True


def plan_unmarked_launch(plan: Plan) -> bool:
    """A series or a panel in which nothing marks the launch. False for any other log."""
    time = next(iter(_dates(plan.free)), None)
    if not time or time.distinct < _LONG_HISTORY or named(plan.free, words.ITEM):
        return False
    rows, others = time.sample.rows, [c for c in plan.free if c is not time]
    places = [c for c in _labels(others) if count_of(cells_of(c, time)) == rows]
    places = [c for c in places if 2 * rows > c.distinct * time.distinct > time.distinct]
    numbers = [c for c in others if c.is_numeric and not c.is_flag and c not in places]
    if not numbers or not (places or time.distinct == rows):
        return False
    plan.rule_base, plan.purpose = "experiment", "Did a launch help?"
    plan.bind("time", [time], "When it happened.")
    plan.bind("unit", places if time.distinct < rows else [], "What has a series of its own.")
    bind_lone_measure(plan)
    plan.bind("outcome", filter(as_outcome, numbers), "What the launch should move.")
    plan.require("outcome", "the outcome")
    test = f"{spell(time.name)} >= {_last_value(time)}"
    if unit := plan.column("unit"):
        test = f"{spell(unit.name)} = {_last_value(unit)} and {test}"
    plan.questions.append(Remark("Which rows have the change?", f"# column after = ({test})"))
    if unit:
        _ask_of_units(plan, 1, unit.distinct - 1)
    else:
        plan.questions.append(_OF_THE_PAST)
    return True


def _last_value(column: Profile) -> str:
    """As a rule would write it."""
    if column.field.type == "time":
        return str(np.datetime64(int(column.bounds[1] // DAY), "D"))
    return quote(column.ends[-1]) if column.is_text else column.levels[-1]


def _ask_of_units(plan: Plan, treated: int, never: int) -> None:
    if treated <= _FEW_TREATED and never:
        question = (
            f"Without the change, would the treated unit{'s' * (treated > 1)} have kept following "
            "the others, and did it leave those alone?"
        )
        assumption = "stable_controls"
    else:
        question = "Without the change, would early, late and untreated units have moved alike?"
        assumption = "parallel_trends"
    plan.questions.append(Remark(f"{question} If so, assume it.", f"# given {assumption}"))


def _dates(columns: list[Profile]) -> list[Profile]:
    """Times, and then years and months. The day on which a unit got the change is neither."""
    columns = [column for column in columns if not column.words & _LAUNCH]
    periods = [c for c in named(columns, _PERIOD) + named(columns, words.TIME) if c.can_label]
    return [*times(columns), *filter(_is_period, periods)]


def _is_period(column: Profile) -> bool:
    if column.is_text:
        return all(map(_WRITTEN.fullmatch, column.ends))
    return all(_WRITTEN.fullmatch(f"{end:.0f}") for end in column.bounds)


def _time(columns: list[Profile]) -> Profile | None:
    numbered = (c for c in named(columns, words.TIME) + named(columns, _PERIOD) if c.is_whole)
    return next(iter([*_dates(columns), *(c for c in numbered if c.distinct > 2)]), None)


def _moments(time: Profile) -> Floats:
    return seconds_of(time) if times([time]) else time.codes.astype(float)


def _is_on(after: Profile) -> Mask:
    """Of a flag, or of two labels of which `after` and `post` sort first."""
    if not after.is_text:
        return np.asarray(after.values == 1)
    return np.asarray(after.codes == after.level_codes[min(after.levels, key=str.lower)])


def _switches(
    plan: Plan, time: Profile, arms: list[Profile], afters: list[tuple[Profile, str]]
) -> Iterator[Launch]:
    """The columns that may say which rows have the change, the likeliest first."""
    yield from (Launch(column, expression, _is_on(column), time) for column, expression in afters)
    if afters:
        return
    told = [c for c in plan.free if c is not time and (c.words & _LAUNCH or c in arms)]
    for column in told:
        inverted = words.MARKS_THE_CONTROL.search(column.name.lower())
        if column.is_flag and not as_outcome(column) and not inverted:
            yield Launch(column, "", _is_on(column), time)
    for column in told:
        if column.is_flag or not column.distinct:
            continue
        name = spell(column.name)
        test = f"{spell(time.name)} >= {name}"
        if column.field.type == time.field.type == "time" or (column.is_whole and time.is_whole):
            # 0 is the usual mark of a unit that never gets it.
            known = f"{name} > 0" if column.is_whole else f"{name} is not missing"
            if column.is_whole and column.has_missing:
                known = f"{name} is not missing and {known}"
            on = (time.values >= column.values) & (column.values > 0)
            yield Launch(column, f"({known} and {test})", on, time)


def _gained_by_places(plan: Plan, time: Profile) -> Iterator[Launch]:
    """A flag of any name, such as `new_checkout`. People gain such flags by what they do."""
    for flag in (c for c in plan.free if c.is_flag and not as_outcome(c)):
        found = Launch(flag, "", _is_on(flag), time)
        if words.MARKS_THE_CONTROL.search(flag.name.lower()) or found.on.all():
            continue
        unit = _staged_unit(plan, found)
        if unit and unit.words & words.PLACE:
            is_staged = time.codes[~found.on].max() > time.codes[found.on].min()
            yield found._replace(unit=unit if is_staged else None)


def _labels(columns: list[Profile]) -> list[Profile]:
    usable = [c for c in columns if c.can_label and c.recurs and not c.has_missing]
    return [c for c in usable if not as_outcome(c) and not c.is_flag]


def _staged_unit(plan: Plan, launch: Launch) -> Profile | None:
    """The coarsest thing whose rows never lose the change, and that is more than its stage."""
    found, on, moments = [], launch.on, launch.time.codes.astype(float)
    for unit in _labels([c for c in plan.free if c not in (launch.after, launch.time)]):
        first, born, last = (np.full(unit.distinct, end) for end in (np.inf, np.inf, -np.inf))
        np.minimum.at(born, unit.codes, moments)
        np.minimum.at(first, unit.codes[on], moments[on])
        np.maximum.at(last, unit.codes[~on], moments[~on])
        switching = np.isfinite(first) & (born < first)
        is_followed = _FEWEST_ROWS * unit.distinct <= len(on)
        if is_followed and (last <= first).all() and 2 * switching.sum() > np.isfinite(first).sum():
            is_place = bool(unit.words & words.PLACE or words.USER.fit(unit.words))
            is_stage = not is_place and unit.distinct <= len(np.unique(first))
            is_id = is_place or unit.is_text or unit.named_as_id
            found.append(((is_stage, not is_id, unit.distinct, not is_place), unit))
    return min(found, key=lambda pair: pair[0])[1] if found else None


def _are_spare(arms: list[Profile], launch: Launch, unit: Profile) -> bool:
    """Whether the arms say no more than which units ever get the change."""
    ever = np.bincount(unit.codes, launch.on)[unit.codes] > 0
    return all(
        arm is launch.after
        or (is_fixed_within(arm, unit) and not set(arm.codes[ever]) & set(arm.codes[~ever]))
        for arm in arms
    )
