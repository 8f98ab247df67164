"""Finds several tests or metrics in one file. Pooled, they can show what none of them does."""

import shlex

import numpy as np
from numpy.typing import NDArray

from kbeval.drafting.columns import Profile, cells_of, count_of, paired
from kbeval.drafting.outcomes import Outcome, as_outcome, meaning_of
from kbeval.drafting.plan import Plan, Remark
from kbeval.model import vocabulary as words
from kbeval.model.quoting import quote, spell
from kbeval.model.text import join
from kbeval.stats.arrays import NOISE, Floats

_MOST_PARTS = 200
_SHOWN = 6  # as many as a question can list
_SURE = 5  # standard errors, which chance gives once in a million times
_OTHER_SPLIT = 0.1  # a smaller gap between two shares is more likely a leak than a plan
_OTHER_SCALE = 2  # times; the days or segments of one metric seldom differ by more
_OTHER_SHARES = "divides the rows into parts whose arms have different shares"


def hold_mixtures(plan: Plan, goal: Outcome | None) -> None:
    # A column of events' names may have been set aside as another outcome.
    for column in [*plan.free, *(c for c in plan.columns if c.name in plan.left_out and c.is_text)]:
        if not column.can_label or column.distinct > _MOST_PARTS:
            continue
        if goal and _mixes_currencies(column, goal):
            question = (
                f"{spell(column.name)} names several currencies. Is {spell(goal.column.name)} in"
                " just one? If so, bind it. If not, convert it, or take one at a time with --where."
            )
            plan.hold("outcome", "several currencies?", question)
        elif (why := _why_tests(plan, column)) == _OTHER_SHARES:
            _stratify(plan, column)
        elif why:
            _hold(plan, column, "tests", why)
        elif why := _why_metrics(plan, column, goal):
            _hold(plan, column, "metrics", why)
        elif column.is_text and (plan.column("trials") or plan.column("per")):
            _hold_subtotals(plan, column)


def _mixes_currencies(column: Profile, goal: Outcome) -> bool:
    """A sum of yen and dollars follows the yen."""
    if goal.meaning is not words.MONEY or goal.column.words & words.CURRENCIES:
        return False
    codes = {level.casefold() for level in column.levels} & words.CURRENCIES
    return "currency" in column.words or len(codes) > 1


def _stratify(plan: Plan, column: Profile) -> None:
    """A platform or a country is settled before the arm. Anything else may be several tests."""
    if column.words & (words.PLACE | words.PLATFORM) and "strata" not in plan.guesses:
        reason = "Each of its values has a split of its own, so the arms are compared within it."
        plan.bind("strata", [column], reason)
        return
    _hold(plan, column, "tests", _OTHER_SHARES)
    question = f"Or is it one test, in which each {spell(column.name)} has a split of its own?"
    plan.questions.append(Remark(question, f"# column strata = {spell(column.name)}"))


def _hold_subtotals(plan: Plan, column: Profile) -> None:
    """A row for all segments, beside a row for each, counts everyone twice."""
    for level in column.levels:
        if words.words_of(level) & words.EVERYTHING:
            where = shlex.quote(f"{spell(column.name)} != {quote(level)}")
            question = (
                f"Do the rows where {spell(column.name)} is {quote(level)} add up the others? If"
                f" so, draft and judge with --where {where}. If not, bind the outcome."
            )
            plan.hold("outcome", "subtotals? Leave them out with --where", question)


def _hold(plan: Plan, column: Profile, what: str, why: str) -> None:
    name = spell(column.name)
    levels = [quote(level) if column.is_text else level for level in column.levels]
    listed = join(levels) if len(levels) <= _SHOWN else f"{levels[0]} and others"
    question = (
        f"{name} {why}. Are {listed} different {what}? If so, take one at a time: draft and judge"
        f" with --where {shlex.quote(f'{name} = {levels[0]}')}. If not, bind the outcome."
    )
    plan.hold("outcome", f"several {what}? Choose one with --where", question)
    plan.left_out[column.name] = f"it may tell several {what} apart"


def _why_tests(plan: Plan, column: Profile) -> str | None:
    if not (arm := plan.column("arm")) or arm.distinct < 2:
        return None
    size = plan.column("trials") or plan.column("per")
    weights = np.nan_to_num(size.values) if size else np.ones(len(arm.codes))
    table = _crossed(column.codes, arm.codes, weights)
    # What lies in one arm is a part of that arm, such as its landing page, and no test.
    tests = np.sort(table, axis=1)[:, -2] > 0.02 * table.sum(axis=1)
    table = table[tests]
    if len(table) < 2:
        return None
    if words.TEST.fit(column.words) and not column.is_flag:
        return "is named like a test, and each has arms of its own"
    if not (column.is_text or column.named_as_id) or as_outcome(column) or "after" in plan.guesses:
        return None
    unit = plan.column("unit")
    if unit and _splits_units_anew(unit, arm, column):
        return "puts one unit in different arms"
    # Rows of one unit are not independent, so only units count towards being sure.
    weight = unit.distinct / table.sum() if unit else 1
    sizes, pooled = table.sum(axis=1, keepdims=True), table.sum(axis=0) / table.sum()
    error = np.sqrt(pooled * (1 - pooled) * (1 / sizes + 1 / (table.sum() - sizes)) / weight)
    due = _due(plan, column, arm, weights * np.append(tests, False)[column.codes])[tests]
    gaps = np.abs(table - due) / sizes / (1 - sizes / table.sum())  # from the other values' shares
    if ((gaps > _OTHER_SPLIT) & (gaps > _SURE * error)).any():
        return _OTHER_SHARES
    return None


def _crossed(first: NDArray[np.integer], second: NDArray[np.integer], weights: Floats) -> Floats:
    """Without the rows that lack either."""
    table = np.zeros((first.max() + 2, second.max() + 2))
    np.add.at(table, (first + 1, second + 1), weights)
    return table[1:, 1:]


def _due(plan: Plan, column: Profile, arm: Profile, weights: Floats) -> Floats:
    """Each value's arms, had it the shares of its days, as in a ramp-up."""
    day = np.zeros(len(weights), np.intp)
    if (time := plan.column("time")) and time.field.type == "time":
        days = np.unique(time.values // 86_400, return_inverse=True)[1]
        if count_of(paired(days, column.codes)) >= count_of(days) + column.distinct:  # not in turn
            day = days
    arms = _crossed(day, arm.codes, weights)
    shares = arms / np.maximum(arms.sum(axis=1, keepdims=True), NOISE)
    due: Floats = _crossed(column.codes, day, weights * (arm.codes >= 0)) @ shares
    return due


def _splits_units_anew(unit: Profile, arm: Profile, column: Profile) -> bool:
    """Many units are in several arms, and none is within one value of the column."""
    in_several = count_of(cells_of(unit, arm)) - unit.distinct
    within = count_of(cells_of(unit, column, arm)) - count_of(cells_of(unit, column))
    return in_several > unit.distinct / 20 and not within


def _why_metrics(plan: Plan, column: Profile, goal: Outcome | None) -> str | None:
    if not column.is_text:
        return None
    if words.METRIC.fit(column.words):
        return "is named like a list of metrics"
    if not (group := plan.column("unit") or plan.column("arm")):
        return None
    keys = (group, plan.column("after"), plan.column("time"))
    if size := plan.column("trials") or plan.column("per"):
        others = [c for c in plan.free if c.is_text and c is not column]
        cells = count_of(cells_of(*keys, *others))
        if count_of(cells_of(*keys, *others, size)) == cells < column.sample.rows:
            return f"repeats the same {spell(size.name)} for each of its values"
    # A long table has a row for every unit and metric, and metrics differ in scale.
    rows = count_of(cells_of(*keys, column))
    if not rows == column.sample.rows == count_of(cells_of(*keys)) * column.distinct:
        return None
    if sum(bool(meaning_of(words.words_of(level))) for level in column.levels) > 1:
        return "names outcomes, with a row for each"
    if not goal:
        return None
    means = np.bincount(column.codes + 1, np.abs(goal.values))[1:]
    if "unit" in plan.guesses and means.max() > _OTHER_SCALE * means.min():
        return "gives each unit a row for each of its values, on different scales"
    return None
