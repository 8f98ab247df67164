"""The draft for a bandit's log that holds a candidate's propensities too."""

from kbeval.drafting.columns import Profile
from kbeval.drafting.common import bind_time, users
from kbeval.drafting.outcomes import choose_gain
from kbeval.drafting.plan import Plan
from kbeval.drafting.result import Guess
from kbeval.model import vocabulary as words


def plan_bandit(plan: Plan) -> bool:
    """False, with the plan untouched, unless one column is the live policy's and others are not."""
    chances = [column for column in plan.free if _is_chance(column)]
    candidates = [column for column in chances if column.words & words.NEXT_POLICY]
    live = [column for column in chances if column not in candidates]
    if not candidates or len(live) != 1:
        return False
    plan.rule_base, plan.purpose = "candidate", "Would another policy do better?"
    plan.bind("propensity", live, "The live policy's chance of the action that it took.")
    names = tuple(column.name for column in candidates)
    reason = "Each candidate's chance of that same action."
    plan.guesses["candidate_propensity"] = Guess("candidate_propensity", names, reason)
    choose_gain(plan)
    plan.bind("user", users(plan.free), "Who saw it. Intervals allow for repeat visitors.")
    bind_time(plan)
    return True


def _is_chance(column: Profile) -> bool:
    if not (column.is_numeric and column.words & words.PROPENSITY):
        return False
    return column.bounds[0] >= 0 and column.bounds[1] <= 1
