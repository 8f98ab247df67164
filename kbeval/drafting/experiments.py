"""The drafts for an experiment, and for clicks and revenue over time."""

from kbeval.drafting.columns import Profile, named
from kbeval.drafting.common import bind_time, times, users
from kbeval.drafting.outcomes import MOST_LABELS, choose_outcome
from kbeval.drafting.plan import Plan, Remark
from kbeval.model import vocabulary as words
from kbeval.model.quoting import quote, spell

# What a change is for, most important last.
_GOALS = (words.DURATION, words.RESPONSE, words.CLICK, words.LOSS, words.PURCHASE, words.MONEY)
_PLAIN_CONTROLS = ({"control"}, {"holdout"})


def plan_experiment(plan: Plan) -> bool:
    """False, with the plan untouched, unless the log has arms or a before and an after."""
    arms = _arms(plan.free)
    afters = _afters(plan.free)
    if not arms and not afters:
        return False
    plan.rule_base, plan.purpose = "experiment", "Did the change help?"
    plan.bind("arm", arms, "The group that each row was in.")
    for column, expression in afters:
        plan.bind("after", [column], "Marks the rows from after the change.", expression)
    bare_ids = [column for column in plan.free if column.words == {"id"} and column.can_label]
    plan.bind("unit", users(plan.free) + bare_ids, "Who was assigned. Their rows are added up.")
    outcomes = choose_outcome(
        plan, lambda outcome: (outcome.share > 0, _GOALS.index(outcome.meaning))
    )
    bind_time(plan)
    earlier = [c for c in plan.free if c.words & words.BASELINE and c.is_numeric and c.distinct > 1]
    if outcomes:
        goal = outcomes[0]
        earlier.sort(key=lambda column: not column.words & goal.column.words)
        if goal.meaning is words.LOSS:
            plan.remarks.append(Remark("Less of this outcome is better.", "set better = lower"))
        if goal.column.is_whole and "unit" not in plan.guesses:
            tries = [c for c in _counts(plan.free) if (c.values >= goal.values).all()]
            plan.bind("trials", tries, "How many impressions a row stands for.")
    plan.bind("baseline", earlier, "Known before the change. It narrows the interval.")
    if arm := plan.column("arm"):
        _name_control(plan, arm)
    _ask_for_design(plan)
    return True


def plan_ctr_revenue(plan: Plan) -> bool:
    """False, with the plan untouched, unless the log has all four roles."""
    numbers = [column for column in plan.free if column.is_numeric]
    found = {
        "time": (times(plan.free), "The day or hour of the row."),
        "clicks": (named(numbers, words.CLICK), "Clicks in that time."),
        "impressions": (_counts(numbers), "How often something was shown."),
        "revenue": (named(numbers, words.MONEY), "What was earned."),
    }
    if not all(candidates for candidates, _ in found.values()):
        return False
    plan.rule_base, plan.purpose = "ctr_revenue", "Does revenue follow click-through rate?"
    for role, (candidates, reason) in found.items():
        plan.bind(role, candidates, reason)
    return True


def _counts(columns: list[Profile]) -> list[Profile]:
    return [c for c in named(columns, words.IMPRESSIONS) if c.is_whole and not c.named_as_id]


def _afters(columns: list[Profile]) -> list[tuple[Profile, str]]:
    """Flags, and columns of two labels such as pre and post, each with its expression."""
    found = [(column, "") for column in named(columns, words.AFTER) if column.is_flag]
    for column in columns:
        labels = column.levels if column.is_text and column.distinct == 2 else []
        if {label.lower() for label in labels} in ({"before", "after"}, {"pre", "post"}):
            found.append((column, f"({spell(column.name)} = {quote(min(labels, key=str.lower))})"))
    return found


def _arms(columns: list[Profile]) -> list[Profile]:
    """A name such as `segment` counts only where one of its values is called a control."""
    few = [column for column in columns if column.can_label and column.distinct <= MOST_LABELS]
    return named(few, words.ARM) + [
        column
        for column in few
        if any(words.words_of(level) - {"group"} in _PLAIN_CONTROLS for level in column.levels)
        or (column.words & words.MAYBE_ARM and column.is_text and _controls(column))
    ]


def _controls(arm: Profile) -> list[str]:
    if arm.is_flag:
        return ["1" if arm.words & words.CONTROL else "0"]
    return [level for level in arm.levels if words.words_of(level) & words.CONTROL]


def _name_control(plan: Plan, arm: Profile) -> None:
    """A wrong control turns good into bad, so an unclear one is asked for."""
    arms = f"The arms are {', '.join(map(quote, arm.levels))}."
    match _controls(arm):
        case [control]:
            comment = f"{arms} The others are compared with this one."
            plan.remarks.append(Remark(comment, f"set control = {quote(control)}"))
        case _:
            offer = f"# set control = {quote(arm.levels[0])}"
            plan.questions.append(Remark(f"{arms} Which is the control?", offer))


def _ask_for_design(plan: Plan) -> None:
    """No log can show that these hold, so none is assumed."""
    if "after" not in plan.guesses:
        question, assumption = "Were the arms assigned at random?", "randomised"
    elif "arm" in plan.guesses:
        question = "Without the change, would the arms have moved alike?"
        assumption = "parallel_trends"
    else:
        question, assumption = "Was this the only change at that time?", "nothing_else_changed"
    plan.questions.append(Remark(f"{question} If so, assume it.", f"# given {assumption}"))
