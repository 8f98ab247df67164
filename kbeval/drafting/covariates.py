"""Finds what was known of the units beforehand, and whether they seem to have chosen their arm."""

import numpy as np

from kbeval.drafting.columns import Profile, is_fixed_within, named
from kbeval.drafting.outcomes import as_outcome
from kbeval.drafting.plan import Plan, Remark
from kbeval.drafting.result import Guess
from kbeval.model import vocabulary as words
from kbeval.model.quoting import spell
from kbeval.model.text import join
from kbeval.testers.experiments.metric import MOST_COVARIATES

_CHOICE = words.words_of("opt opted optin adopted adopter adopters chose joined activated used")
_TRAITS = words.words_of("age tenure income educ education gender sex") | words.BASELINE
_MOST_LABELS = 100
_APART, _SURE = 0.2, 5  # standard deviations, and standard errors


def chosen_arms(columns: list[Profile]) -> list[Profile]:
    """Flags such as `opted_in`."""
    flags = [c for c in columns if c.can_label and c.distinct == 2]
    return [c for c in flags if c.words & _CHOICE and "out" not in c.words]


def bind_covariates(plan: Plan) -> bool:
    """True where units seem to have chosen. Otherwise covariates are only offered."""
    arm, baseline = plan.column("arm"), plan.column("baseline")
    if not arm or arm.distinct < 2 or plan.guesses.keys() & {"after", "size"}:
        return False
    found = [*filter(None, [baseline]), *(c for c in plan.free if _may_be_trait(plan, c))]
    traits = [c for c in found if c.words & _TRAITS]
    unlike = [c for c in traits if c.is_numeric and _differs(plan, c, arm)]
    said = arm.words.union(*map(words.words_of, arm.levels))
    if not unlike and not said & _CHOICE:
        if offered := [spell(c.name) for c in traits if c is not baseline][:MOST_COVARIATES]:
            comment = "If these were known before the change, they narrow the interval."
            plan.remarks.append(Remark(comment, f"# column covariates = {', '.join(offered)}"))
        return False
    if found:
        reason = "Held fixed. Take out any that the change may have moved."
        names = tuple(column.name for column in found[:MOST_COVARIATES])
        plan.guesses["covariates"] = Guess("covariates", names, reason, "")
    plan.require("covariates", "something known beforehand that led units to choose")
    sign = f"The arms differ in {join(spell(c.name) for c in unlike)}. " if unlike else ""
    question = (
        f"{sign}If units chose their arm: were the covariates all known beforehand, and do they "
        "hold all that bears on both the choice and the outcome? If so, assume it."
    )
    plan.questions.append(Remark(question, "# given no_hidden_confounders"))
    return True


def _may_be_trait(plan: Plan, column: Profile) -> bool:
    if column.named_as_id or column.distinct < 2 or as_outcome(column):
        return False
    if not (column.is_numeric or (column.is_text and column.distinct <= _MOST_LABELS)):
        return False
    during = (words.VISITS, words.IMPRESSIONS, words.TEST, words.METRIC)
    if any(named([column], kind) for kind in during) or "currency" in column.words:
        return False
    unit = plan.column("unit")
    return not unit or is_fixed_within(column, unit)


def _differs(plan: Plan, column: Profile, arm: Profile) -> bool:
    unit, known = plan.column("unit"), np.flatnonzero((column.codes >= 0) & (arm.codes >= 0))
    rows = known[np.unique(unit.codes[known], return_index=True)[1]] if unit else known
    values, inside = column.values[rows], arm.codes[rows] == 0
    if inside.all() or not inside.any():
        return False
    gap = abs(values[inside].mean() - values[~inside].mean())
    error = (1 / inside.sum() + 1 / (~inside).sum()) ** 0.5
    return bool(gap > values.std() * max(_APART, _SURE * error))
