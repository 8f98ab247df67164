"""Finds what was assigned to the arms, and how its rows make up its outcome."""

import numpy as np

from kbeval.drafting.columns import Profile, cells_of, count_of, is_fixed_within, named
from kbeval.drafting.common import times, users
from kbeval.drafting.outcomes import Outcome, as_outcome
from kbeval.drafting.plan import Plan, Remark
from kbeval.drafting.totals import are_totals, is_timing
from kbeval.model import vocabulary as words
from kbeval.model.quoting import spell
from kbeval.stats.arrays import dense
from kbeval.testers.experiments.tally import shows_idle

# So many rows or units fall in with their fellows by chance once in a million times.
_BEYOND_CHANCE = 20
_GROUPS_AN_ARM = 3  # with fewer, it is more likely a version of the arm than a unit
_LONG_RUNS = 5  # times as long as random arms would run


def bind_unit(plan: Plan) -> None:
    """The coarsest thing that stays in one arm: a store, where its customers all do."""
    bare_ids = [column for column in plan.free if column.words == {"id"} and column.can_label]
    people = users(plan.free) + bare_ids
    if not (arm := plan.column("arm")):
        plan.bind("unit", people or _places(plan), "Who is followed. Their rows are added up.")
        return
    person = next(iter(people), None)
    if person and not _mostly_in_one_arm(person, arm):
        person = None
    groups = [c for c in plan.free if c not in people and _was_assigned(c, arm, person)]
    if groups:
        coarsest = min(groups, key=lambda c: (c.distinct, not c.named_as_id, c.name))
        reason = "What was assigned: all its rows are in one arm. They are added up."
        plan.bind("unit", [coarsest], reason)
    plan.bind("unit", people, "Who was assigned. Their rows are added up.")


def describe_units(plan: Plan, goal: Outcome) -> None:
    """Says where a unit's value is repeated on its rows, and asks where idle units have none."""
    unit = plan.column("unit")
    if plan.column("trials") or plan.column("per") or (not unit and are_totals(plan)):
        return
    has_idle = _shows_idle(goal, unit)
    if unit and _is_repeated(goal, unit):
        same = f"{spell(goal.column.name)} never varies within a unit"
        if has_idle:
            comment = f"{same}, so it is the unit's, and counts once."
            plan.remarks.append(Remark(comment, "set unit_outcome = repeated"))
        else:
            question = f"{same}. Is it the unit's (repeated), or does each row add to it (sum)?"
            plan.questions.append(Remark(question, "# set unit_outcome = repeated"))
    is_design_of_arms = "arm" in plan.guesses and "after" not in plan.guesses
    if has_idle or not is_design_of_arms or is_timing(goal):
        return
    if unit and _is_full_panel(plan, unit):
        comment = "Every unit has a row for every period, so none seems to be left out as idle."
        plan.remarks.append(Remark(comment, "given every_unit_logged"))
    else:
        question = (
            "Few or no outcomes are 0. Does every unit that was assigned have a row?"
            " If so, say so. If not, as in a table of orders, add the control's planned share"
            " (`set split = 50%`) and `set absent_units = zero`."
        )
        plan.questions.append(Remark(question, "# given every_unit_logged"))


def hold_blocks_of_time(plan: Plan) -> None:
    """Rows that share an arm for hours on end share those hours' luck too."""
    arm, time, unit = plan.column("arm"), plan.column("time"), plan.column("unit")
    if not arm or not time or "after" in plan.guesses:
        return
    rows = np.arange(len(arm.codes))
    if unit:
        by_time = np.argsort(time.codes, kind="stable")
        rows = by_time[np.unique(unit.codes[by_time], return_index=True)[1]]
    moments, sizes = np.unique(time.codes[rows], return_counts=True)
    if len(moments) < _BEYOND_CHANCE:
        return
    # Rows of one moment are put in an order that knows nothing of their arms.
    shuffled = np.random.default_rng(0).permutation(rows[np.argsort(arm.codes[rows])])
    arms = arm.codes[shuffled[np.argsort(time.codes[shuffled], kind="stable")]]
    due = (1 - ((np.bincount(arms + 1) / sizes.sum()) ** 2).sum()) * len(arms)
    if due > _BEYOND_CHANCE and np.count_nonzero(np.diff(arms)) * _LONG_RUNS < due:
        question = (
            f"The arms take turns over {spell(time.name)}. Were blocks of time assigned? If so,"
            " add a column that names each row's block, and bind it as `unit`. Then bind the arm."
        )
        plan.hold("arm", "were blocks of time assigned?", question)


def _places(plan: Plan) -> list[Profile]:
    """In a panel, each place has one row at each time."""
    time = plan.column("time") or next(iter(times(plan.free)), None)
    labels = [c for c in plan.free if _may_be_id(c) and c is not time and c.recurs]
    return [c for c in labels if time and count_of(cells_of(c, time)) == c.sample.rows]


def _shows_idle(goal: Outcome, unit: Profile | None) -> bool:
    """As `judge` will see it. A missing outcome may stand for nothing done."""
    values = np.where(goal.column.codes >= 0, goal.values, 0)
    totals = np.bincount(dense(unit.codes.astype(np.intp) + 1), values) if unit else values
    is_flag, debits = bool(np.isin(values, (0, 1)).all()), bool((values < 0).any())
    return shows_idle(int((totals == 0).sum()), len(totals), is_flag, debits)


def _is_full_panel(plan: Plan, unit: Profile) -> bool:
    periods = plan.column("time") or next(iter(named(plan.free, words.TIME)), None)
    if not periods or periods.distinct < 2:
        return False
    return count_of(cells_of(unit, periods)) == unit.distinct * periods.distinct


def _mostly_in_one_arm(person: Profile, arm: Profile) -> bool:
    """A leak puts a few in both arms. A switchback puts most of those who come back in both."""
    returning = int((np.bincount(person.codes + 1) > 1).sum())
    return count_of(cells_of(person, arm)) - person.distinct <= returning / 4 + person.has_missing


def _was_assigned(column: Profile, arm: Profile, person: Profile | None) -> bool:
    members = person.distinct if person else column.sample.rows
    if column.distinct < _GROUPS_AN_ARM * arm.distinct or column.has_missing:
        return False
    if not (_may_be_id(column) or column.field.type == "time"):
        return False
    # Where nearly all are in one arm, a group's rows agree by chance.
    others = 1 - np.bincount(arm.codes + 1).max() / column.sample.rows
    if (members - column.distinct) * 2 * others < _BEYOND_CHANCE:
        return False
    if not is_fixed_within(arm, column):
        return False
    # A rider may meet several blocks of time, but each arm may also have pages of its own.
    is_block = bool(column.words & words.PLACE) or column.field.type == "time"
    return not person or is_block or is_fixed_within(column, person)


def _may_be_id(column: Profile) -> bool:
    """An arm may show items or prices of its own, which were not assigned."""
    if not column.can_label or as_outcome(column) or named([column], words.ITEM):
        return False
    if column.is_text or column.named_as_id or column.words & words.PLACE:
        return True
    return column.bounds[1] - column.bounds[0] < 2 * column.distinct


def _is_repeated(goal: Outcome, unit: Profile) -> bool:
    active = unit.codes[(goal.values != 0) & (unit.codes >= 0)]
    repeats = len(active) - len(np.unique(active))
    return repeats > 0 and goal.column.distinct > 1 and is_fixed_within(goal.column, unit)
