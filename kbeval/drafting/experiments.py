"""The drafts for an experiment, and for clicks and revenue over time."""

import numpy as np

from kbeval.drafting import launches
from kbeval.drafting.arms import name_arms
from kbeval.drafting.columns import Profile, named
from kbeval.drafting.common import bind_time, times
from kbeval.drafting.covariates import bind_covariates
from kbeval.drafting.mixtures import hold_mixtures
from kbeval.drafting.outcomes import MOST_LABELS, Outcome, as_outcome, choose_outcome
from kbeval.drafting.plan import Plan, Remark
from kbeval.drafting.summaries import bind_summary, describe_summary
from kbeval.drafting.switchbacks import (
    ask_for_switchback,
    bind_blocks_of_places,
    bind_rows_as_blocks,
)
from kbeval.drafting.tails import offer_for_tails
from kbeval.drafting.totals import bind_denominator, note_running_totals, set_aside_traffic
from kbeval.drafting.units import bind_unit, describe_units, hold_blocks_of_time
from kbeval.model import vocabulary as words
from kbeval.model.quoting import quote, spell

# What a change is for, most important last.
_GOALS = (
    words.FAULT,
    words.DURATION,
    words.RESPONSE,
    words.CLICK,
    words.LOSS,
    words.PURCHASE,
    words.MONEY,
)
_FEW_TOTALS = 10  # an amount's error comes from its rows' scatter, and fewer rows don't show it


def plan_experiment(plan: Plan, arms: list[Profile]) -> bool:
    """False, with the plan untouched, unless the log has arms or a before and an after."""
    afters = _afters(plan.free)
    launch = launches.find_launch(plan, arms, afters)
    if not arms and not afters and not launch:
        return False
    plan.rule_base, plan.purpose = "experiment", "Did the change help?"
    if launch:
        launches.bind_launch(plan, launch)
    else:
        plan.bind("arm", arms, "The group that each row was in.")
    for column, expression in afters:
        plan.bind("after", [column], "Marks the rows from after the change.", expression)
    summary = bind_summary(plan)
    if arm := plan.column("arm"):
        bind_blocks_of_places(plan, arm)
        bind_rows_as_blocks(plan, arm)
    bind_unit(plan)
    bind_time(plan)
    launches.bind_period(plan)
    traffic = set_aside_traffic(plan)
    if launch:
        launches.bind_lone_measure(plan)
    goal = summary or _choose_goal(plan, traffic)
    if goal and not summary:
        bind_denominator(plan, goal)
    if goal:
        _say_which_way(plan, goal)
    earlier = [c for c in plan.free if c.words & words.BASELINE and c.is_numeric and c.distinct > 1]
    earlier.sort(key=lambda column: not (goal and column.words & goal.column.words))
    plan.bind("baseline", earlier, "Known before the change. It narrows the interval.")
    name_arms(plan)
    has_design = ask_for_switchback(plan) or bind_covariates(plan)
    hold_mixtures(plan, goal)
    if summary:
        describe_summary(plan)
    elif goal:
        if not plan.is_credited:
            note_running_totals(plan, goal)
        describe_units(plan, goal)
        hold_blocks_of_time(plan)
        offer_for_tails(plan, goal)
    if not has_design and not launches.ask_for_launch(plan, launch, goal):
        _ask_for_design(plan)
    return True


def _choose_goal(plan: Plan, traffic: list[Profile]) -> Outcome | None:
    # Where each row stands for many, a label such as "click" names a metric, not what one did.
    are_totals = any(column.bounds[0] > MOST_LABELS for column in traffic)
    columns = [c for c in plan.free if c not in traffic and not (are_totals and c.is_text)]
    found = [as_outcome(column) or _as_fault(column) for column in columns]

    def merit(outcome: Outcome) -> tuple[float, ...]:
        is_thin = len(outcome.values) < _FEW_TOTALS and outcome.meaning is words.MONEY
        # `months_subscribed` tells of the time before.
        is_tenure = outcome.share == 1 and bool(outcome.column.words & words.SPANS)
        return outcome.share > 0, not is_tenure, not is_thin, _GOALS.index(outcome.meaning)

    return next(iter(choose_outcome(plan, merit, [o for o in found if o])), None)


def _as_fault(column: Profile) -> Outcome | None:
    if not column.is_numeric or column.named_as_id or words.TIME.fit(column.words) == 2:
        return None
    if not words.FAULT.fit(column.words) or column.words & words.NEGATIONS:
        return None
    return Outcome(column, words.FAULT, np.nan_to_num(column.values))


def _say_which_way(plan: Plan, goal: Outcome) -> None:
    """The wrong way turns good into bad, so an unclear one is asked for."""
    name = goal.column.words
    if goal.meaning in (words.LOSS, words.FAULT) or name & words.FAULT.clear:
        plan.remarks.append(Remark("Less of this outcome is better.", "set better = lower"))
    elif name & words.TWO_EDGED or ("to" in name and name & words.DELAYS):
        question = (
            f"Is more of {spell(goal.column.name)} better? Bind it, and if less is better, add"
            " `set better = lower`."
        )
        plan.hold("outcome", "is more better, or less?", question)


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
