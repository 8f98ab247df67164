"""Offers a percentile for a timing, and a cap where a few units would carry a mean."""

import numpy as np

from kbeval.drafting.outcomes import Outcome
from kbeval.drafting.plan import Plan, Remark
from kbeval.drafting.totals import is_timing
from kbeval.model.quoting import spell

_FEWEST_UNITS = 1_000  # for the 99th percentile to leave a few above it
_FEW, _MOST_VARIANCE = 5, 0.5


def offer_for_tails(plan: Plan, goal: Outcome) -> None:
    if "arm" not in plan.guesses or plan.guesses.keys() & {"after", "trials"} or goal.is_yes_no:
        return
    if is_timing(goal):
        comment = "To compare the slowest twentieth of the rows, in place of the mean:"
        plan.remarks.append(Remark(comment, "# set quantile = 95%"))
        return
    unit = plan.column("unit")
    totals = np.bincount(unit.codes + 1, goal.values)[1:] if unit else goal.values
    if len(totals) < _FEWEST_UNITS or "per" in plan.guesses:
        return
    squares = np.sort((totals - totals.mean()) ** 2)
    if squares[-_FEW:].sum() > _MOST_VARIANCE * squares.sum():
        comment = (
            f"A few units make most of the variance of {spell(goal.column.name)}. To cap them:"
        )
        plan.remarks.append(Remark(comment, "# set cap = 99%"))
