"""Recognises rows that are totals: what they are out of, and whether they run on."""

import numpy as np

from kbeval.drafting.columns import Profile, cells_of, count_of, named
from kbeval.drafting.common import users
from kbeval.drafting.outcomes import MOST_LABELS, Outcome, as_outcome
from kbeval.drafting.plan import Plan, Remark
from kbeval.model import vocabulary as words
from kbeval.model.quoting import spell
from kbeval.stats.arrays import Codes

# Figures that are not running totals rise so many times in a row about once in a thousand.
_RISES = 6
_FIRST_STEPS = 3  # a unit's first day is often its busiest
_IN_STEP = 0.5  # a correlation that few traits have with an outcome


def set_aside_traffic(plan: Plan) -> list[Profile]:
    """The columns that count traffic or its cost, which are no outcome where rows are totals."""
    if "unit" in plan.guesses:
        return []
    traffic = _people(plan.free) + _events(plan.free)
    if not any(as_outcome(column) for column in plan.free if column not in traffic):
        return []
    if named(traffic, words.IMPRESSIONS):
        for cost in [c for c in plan.free if c.words & words.COST and c.is_numeric]:
            if any(as_outcome(c) for c in plan.free if c is not cost and c not in traffic):
                plan.left_out[cost.name] = "beside impressions, it is what they cost"
    return traffic


def bind_denominator(plan: Plan, goal: Outcome) -> None:
    unit = plan.column("unit")
    if unit and unit.distinct < unit.sample.rows and is_timing(goal):
        comment = f"{spell(goal.column.name)} times a row, so its mean is compared, not its sum."
        plan.remarks.append(Remark(comment, "column per = (1)"))
        return
    # A store has visitors to divide by. What a person has many of is a trait or a result.
    if goal.is_yes_no or (unit and users([unit])):
        return
    if unit and not _people(plan.free):
        for traffic in _events(plan.free)[:1]:  # the change may move it too, so it is only offered
            name = spell(traffic.name)
            comment = f"The total is judged. To judge its ratio to {name} instead, bind that."
            plan.remarks.append(Remark(comment, f"# column per = {name}"))
        return
    is_count = goal.column.is_whole and goal.meaning not in (words.MONEY, words.DURATION)
    people = [column for column in _people(plan.free) if _is_size(plan, column, goal)]
    events = _events(plan.free)
    if clicks := _bought_clicks(plan, goal):
        del plan.left_out[clicks.name]
        reason = "The ads bought each arm its own traffic, so this is the outcome for each click."
        plan.bind("per", [clicks], reason)
    size = clicks or next(iter(people + events + _unnamed(plan, goal, is_count)), None)
    if not size:
        if not unit and are_totals(plan):
            question = (
                "Rows look like totals, with nothing that they are out of. Bind that as `trials`,"
                " or add `set split`. If each arm had the same traffic, say so."
            )
            plan.questions.append(Remark(question, "# given equal_exposure"))
        return
    if not clicks and is_count and not (goal.values > size.values).any():
        plan.bind("trials", [size], "How many a row stands for. The outcome counts among them.")
    else:
        plan.bind("per", [size], "What the outcome is divided by, since rows differ in size.")
    if unit:
        return
    if size in people:
        comment = f"{spell(size.name)} counts people, each taken to be assigned and counted once."
        plan.remarks.append(Remark(comment, "given trials_are_units"))
    else:
        question = (
            f"Was each one of {spell(size.name)} assigned on its own? If so, say so. If people"
            " were, and one can count several times, export a row for each person."
        )
        plan.questions.append(Remark(question, "# given trials_are_units"))


def is_timing(goal: Outcome) -> bool:
    return (
        goal.meaning is words.FAULT and goal.share > 0.9 and bool(goal.column.words & words.TIMING)
    )


def note_running_totals(plan: Plan, goal: Outcome) -> None:
    """Adding up running totals counts the first day once for every day."""
    group = plan.column("unit") or plan.column("arm")
    numbered = [column for column in named(plan.free, words.TIME) if column.is_numeric]
    time = plan.column("time") or next(iter(numbered), None)
    if not group:
        return
    name = spell(goal.column.name)
    size = plan.column("trials") or plan.column("per")
    if not time and size and named(plan.free, words.TIME) and _grows_evenly(size, group):
        time = size  # dates such as "Sat, Oct 11" have no order, but running totals give one
    if not time:
        if goal.column.words & words.RUNNING and group.distinct < group.sample.rows:
            question = f"Is {name} a running total? If so, keep the last rows with --where."
            plan.hold("outcome", "running totals?", f"{question} Then bind it.")
        return
    totals = [goal.column, *([size] if size else [])]
    splits = [None, *(c for c in plan.free if c.is_text and 1 < c.distinct <= MOST_LABELS)]
    for split in splits:
        if not _run_on(totals, cells_of(group, split), time):
            continue
        of_unit = "unit" in plan.guesses
        plain = split is None and "time" in plan.guesses
        if plain and (not of_unit or _starts_afresh(goal, group, time)):
            comment = (
                f"In each {'unit' if of_unit else 'arm'} the figures never fall, so each row"
                " includes those before it."
            )
            plan.remarks.append(Remark(comment, "set running_totals = yes"))
        else:
            question = (
                f"{name} never falls as {spell(time.name)} rises. Is it a running"
                " total? If so, keep only the last rows, with --where, and draft again. If not,"
                " bind it."
            )
            plan.hold("outcome", "running totals?", question)
        return


def _starts_afresh(goal: Outcome, unit: Profile, time: Profile) -> bool:
    """A unit's first row is about one step, where a lifetime's total would be many."""
    order = np.lexsort((time.codes, unit.codes))
    first, values = np.diff(unit.codes[order], prepend=-2) != 0, goal.values[order]
    steps = np.diff(values, prepend=0)[~first]
    is_whole_log = unit.sample.weight.max() == 1  # a sample lacks most first rows
    return bool(is_whole_log and values[first].mean() < _FIRST_STEPS * steps.mean())


def _grows_evenly(size: Profile, group: Profile) -> bool:
    """A running total's last value is about its first times the number of its rows."""
    own = size.values[(group.codes == 0) & (size.codes >= 0)]
    return bool(len(own) > 2 and own.max() > own.min() * len(own) / 2)


def _run_on(totals: list[Profile], series: Codes, time: Profile) -> bool:
    order = np.lexsort((totals[0].codes, time.codes, series))
    order = order[np.all([column.codes[order] >= 0 for column in totals], axis=0)]
    within = np.diff(series[order]) == 0
    if not within.any() or (np.diff(time.codes[order])[within] == 0).mean() > 0.1:
        return False  # rows of one moment have no order to rise in
    steps = np.array([np.diff(column.values[order])[within] for column in totals])
    is_named = any(column.words & words.RUNNING for column in totals)
    # A late correction may lower a long series once or twice.
    rises, falls = (steps > 0).sum(), (steps < 0).sum()
    # A purchase that ends a user's rows rises too, but is never carried on to another row.
    earlier = np.array([column.values[order][:-1][within] for column in totals])
    carried = (earlier[0] > 0).sum()
    # Two days are too few to count rises in, but running totals then about double.
    doubles = len(totals) > 1 and (steps > earlier / 2).all()
    least = 1 if is_named or doubles else _RISES
    return bool(rises >= least and 2 * carried >= least and falls <= rises // 30)


def _people(columns: list[Profile]) -> list[Profile]:
    counts = _counts(columns)
    heads = [c for c in named(counts, words.USER) if c.words & words.COUNTING]
    found = [c for c in named(counts, words.PEOPLE) if not as_outcome(c)] + heads
    return sorted(found, key=lambda column: -np.nansum(column.values))  # not `new_users`


def _is_size(plan: Plan, column: Profile, goal: Outcome) -> bool:
    """`size` or `n` may be a trait of one person. Then the outcome does not grow with it."""
    if column.words & words.PEOPLE.clear or are_totals(plan):
        return True
    sizes = np.nan_to_num(column.values)
    varied = sizes.std() > 0 and goal.values.std() > 0
    return bool(varied and np.corrcoef(sizes, goal.values)[0, 1] > _IN_STEP)


def _events(columns: list[Profile]) -> list[Profile]:
    counts = _counts(columns)
    return named(counts, words.IMPRESSIONS) + [
        column for column in named(counts, words.VISITS) if column.bounds[0] > MOST_LABELS
    ]


def _counts(columns: list[Profile]) -> list[Profile]:
    return [c for c in columns if c.is_whole and not c.named_as_id and not c.is_flag]


def _unnamed(plan: Plan, goal: Outcome, is_count: bool) -> list[Profile]:
    """Under any name, a count that no row's outcome exceeds."""
    if not is_count or not are_totals(plan):
        return []
    counts = [c for c in _counts(plan.free) if not words.TIME.fit(c.words) and c.distinct > 1]
    counts = [c for c in counts if not c.words & words.BASELINE]
    fitting = [column for column in counts if not (goal.values > column.values).any()]
    return sorted(fitting, key=lambda column: -np.nansum(column.values))


def _bought_clicks(plan: Plan, goal: Outcome) -> Profile | None:
    """Only in an export of ads. Elsewhere the change may move the clicks too."""
    costs = [c for c in plan.columns if c.words & words.COST and c.name in plan.left_out]
    is_ads = costs and named(plan.free, words.IMPRESSIONS) and not _people(plan.free)
    clicks = [c for c in named(_counts(plan.columns), words.CLICK) if c.name in plan.left_out]
    return clicks[0] if is_ads and clicks and goal.meaning is not words.CLICK else None


def are_totals(plan: Plan) -> bool:
    """One row for each arm, period and segment, and the arms share their periods."""
    if not (arm := plan.column("arm")):
        return False
    numbered = next(iter(named(plan.free, words.TIME)), None)
    labels = [c for c in plan.free if c.is_text and c.distinct <= MOST_LABELS]
    keys = [plan.column("after"), plan.column("time") or numbered, *labels]
    rows, periods = arm.sample.rows, count_of(cells_of(*keys)) if any(keys) else 1
    return count_of(cells_of(arm, *keys)) == rows and periods <= 0.75 * rows
