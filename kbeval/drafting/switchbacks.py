"""Recognises blocks of time as what was assigned, in one place or in several."""

import numpy as np

from kbeval.drafting.columns import Profile, is_fixed_within, joined
from kbeval.drafting.common import users
from kbeval.drafting.plan import Plan, Remark
from kbeval.model import vocabulary as words
from kbeval.stats.estimates import FEWEST_CLUSTERS

_BLOCK = words.words_of("block window slot period interval bucket hour")
_IN_TURN = 0.9  # of the blocks, that start once the one before is over


def bind_blocks_of_places(plan: Plan, arm: Profile) -> None:
    """Where each city draws its own arms, a block's number or time is shared by all of them."""
    blocks = [c for c in plan.free if c.words & _BLOCK or c.field.type == "time"]
    blocks = [c for c in blocks if c.distinct > 1 and not is_fixed_within(arm, c)]
    others = 1 - np.bincount(arm.codes + 1).max() / arm.sample.rows
    for place in (c for c in _places(plan) if not is_fixed_within(arm, c)):
        for pair in (joined(place, c) for c in sorted(blocks, key=lambda c: c.distinct)):
            chances = (arm.sample.rows - pair.distinct) * others
            if chances > FEWEST_CLUSTERS and is_fixed_within(arm, pair):
                plan.bind("unit", [pair], "What was assigned: one place's block of time.")


def bind_rows_as_blocks(plan: Plan, arm: Profile) -> None:
    """A row for each block, in one place or in each. Judged as rows, they would hide carry-over."""
    if plan.guesses.keys() & {"unit", "after"} or users(plan.free):
        return
    for time in (c for c in plan.free if c.field.type == "time" and not c.has_missing):
        for place in (None, *(c for c in _places(plan) if not c.has_missing)):
            block = joined(place, time) if place else time
            if block.distinct == arm.sample.rows and _switches_evenly(arm, time, place):
                plan.bind("unit", [block], "What was assigned: each row is a block of time.")
                plan.bind("time", [time], "When the block began.")
                return


def _switches_evenly(arm: Profile, time: Profile, place: Profile | None) -> bool:
    """Whether each place's rows follow at one step, and often change arm."""
    series = place.codes if place else np.zeros(len(time.codes), np.intp)
    order = np.lexsort((time.codes, series))
    within = np.diff(series[order]) == 0
    steps, switches = (np.diff(column[order])[within] for column in (time.values, arm.codes))
    if np.count_nonzero(switches) < FEWEST_CLUSTERS // 2 or time.distinct < FEWEST_CLUSTERS:
        return False
    is_named = bool(place or time.words & _BLOCK)  # visits may be logged at even steps too
    return is_named and bool((steps == np.median(steps)).mean() >= _IN_TURN)


def ask_for_switchback(plan: Plan) -> bool:
    """True if the units follow each other in time."""
    unit, time = plan.column("unit"), plan.column("time")
    if not (unit and time and "arm" in plan.guesses) or "after" in plan.guesses:
        return False
    is_block = unit.recurs or unit.words & _BLOCK or time.name in unit.names
    if unit.distinct < FEWEST_CLUSTERS or not is_block:
        return False
    places = [
        plan.column("strata"),
        *_places(plan),
        *(c for c in plan.columns if c.name in unit.names[:-1]),
    ]
    for place in (None, *(c for c in places if c and is_fixed_within(c, unit))):
        if _take_turns(unit, time, place):
            plan.bind("strata", filter(None, [place]), "Each has its own run of blocks.")
            plan.questions += [
                Remark("Did chance draw each block's arm? If so, assume it.", "# given randomised"),
                Remark(
                    "Is a block's effect over when it ends? If so, say so, for a surer verdict.",
                    "# given no_carry_over",
                ),
            ]
            return True
    return False


def _places(plan: Plan) -> list[Profile]:
    return [c for c in plan.free if c.can_label and c.words & (words.PLACE | {"zone"}) - _BLOCK]


def _take_turns(unit: Profile, time: Profile, place: Profile | None) -> bool:
    known = (unit.codes >= 0) & (time.codes >= 0)
    start, end = np.full(unit.distinct, time.distinct), np.zeros(unit.distinct, np.intp)
    np.minimum.at(start, unit.codes[known], time.codes[known])
    np.maximum.at(end, unit.codes[known], time.codes[known])
    series = np.zeros(unit.distinct, np.intp)
    series[unit.codes[known]] = place.codes[known] if place else 0
    order = np.lexsort((start, series))
    follows = (start[order][1:] > end[order][:-1])[np.diff(series[order]) == 0]
    return bool(len(follows) >= FEWEST_CLUSTERS - 1 and follows.mean() >= _IN_TURN)
