"""The draft for weeks of a rate by segment, with no arms and no lists."""

import numpy as np

from kbeval.drafting.columns import Profile, named
from kbeval.drafting.common import DAY, seconds_of, times, users
from kbeval.drafting.outcomes import as_outcome, choose_outcome
from kbeval.drafting.plan import Plan, Remark
from kbeval.drafting.result import Guess
from kbeval.model import vocabulary as words
from kbeval.model.quoting import spell

_LEAST_DAYS = 27  # between the first and the last of three weeks and one
_MOST_VALUES, _MOST_COLUMNS = 50, 4
_WHY = "Why did this rate move?"


def plan_movement(plan: Plan) -> bool:
    """False, with the plan untouched, unless weeks of an outcome come with a few kinds of row."""
    time = next(iter(times(plan.free)), None)
    if not time or not _spans_weeks(time) or named(plan.free, words.ITEM):
        return False
    if not (segments := _segments(plan.free)) or not any(map(as_outcome, _numbers(plan))):
        return False
    plan.rule_base, plan.purpose = "movement", _WHY
    plan.bind("time", [time], "When it happened. The weeks before show the usual swing.")
    start = np.datetime64(int(np.nanmax(seconds_of(time)) // DAY) - 6, "D")
    reason = "The days to explain: here the last seven. Move the date to when the rate moved."
    plan.guesses["after"] = Guess("after", time.names, reason, f"({spell(time.name)} >= {start})")
    reason = "The kinds of traffic. Each must be known before the outcome is."
    plan.guesses["segments"] = Guess("segments", tuple(c.name for c in segments), reason)
    kinds = words.IMPRESSIONS, words.VISITS, words.PEOPLE
    counts = [c for kind in kinds for c in named(_numbers(plan), kind) if not c.named_as_id]
    plan.bind("trials", [c for c in counts if not c.is_flag], "How many the row stands for.")
    choose_outcome(plan, lambda o: (o.meaning is not words.MONEY, o.meaning.fit(o.column.words)))
    plan.bind("user", users(plan.free), "Who it was. Intervals allow for repeat visitors.")
    return True


def offer_movement(plan: Plan) -> None:
    """A before and an after with no arms may be a launch to judge, or a move to explain."""
    time = plan.column("time")
    if "arm" in plan.guesses or "after" not in plan.guesses or not time or not _spans_weeks(time):
        return
    if segments := _segments(
        [c for c in plan.columns if c in plan.free or c.name in plan.left_out]
    ):
        listed = ", ".join(spell(column.name) for column in segments)
        comment = f'To ask instead why the rate moved, include "movement" with segments = {listed}.'
        plan.remarks.append(Remark(comment))


def _numbers(plan: Plan) -> list[Profile]:
    return [column for column in plan.free if column.is_numeric]


def _spans_weeks(time: Profile) -> bool:
    seconds = seconds_of(time)
    is_dated = (time.is_text or time.field.type == "time") and not np.isnan(seconds).all()
    return is_dated and bool(np.nanmax(seconds) - np.nanmin(seconds) >= _LEAST_DAYS * DAY)


def _segments(columns: list[Profile]) -> list[Profile]:
    texts = [c for c in columns if c.is_text and 1 < c.distinct <= _MOST_VALUES and c.recurs]
    dates = times(texts)
    kinds = [c for c in texts if not (as_outcome(c) or c in dates or words.TIME.fit(c.words))]
    return sorted(kinds, key=lambda column: column.distinct)[:_MOST_COLUMNS]
