"""Finds the column of arms, its control, and the labels in it that are no arm."""

from collections.abc import Mapping, Sequence
from string import ascii_lowercase

import numpy as np

from kbeval.drafting.columns import Profile, named
from kbeval.drafting.covariates import chosen_arms
from kbeval.drafting.outcomes import MOST_LABELS, as_outcome
from kbeval.drafting.plan import Plan, Remark
from kbeval.model import vocabulary as words
from kbeval.model.quoting import quote
from kbeval.model.text import join

_PLAIN_CONTROLS = ({"control"}, {"holdout"})
# Nobody plans an arm that is both too small to measure and a hundredth of the largest.
_STRAY_ROWS, _STRAY_SHARE = 30, 0.01


def clear_arms(columns: list[Profile], origin: str | None = None) -> list[Profile]:
    """A name such as `segment` counts only where one of its values is called a control."""
    few = _few(columns)
    if by_origin := [column for column in few if column.name == origin]:
        return by_origin
    found = named(few, words.ARM) + [
        column
        for column in few
        if _has_plain_control(column)
        or (column.words & words.MAYBE_ARM and column.is_text and _controls(column, column.levels))
    ]
    # `experiment_id` holds the arms only where no other column does.
    found.sort(key=lambda c: not _has_plain_control(c) and words.TEST.fit(c.words) > 0)
    return found or ([] if named(columns, words.ITEM) else list(filter(_is_one_arm, columns)))


def origin_of_arms(plan: Plan, origins: Mapping[str, Sequence[str]]) -> str | None:
    """The column of files or sheets, if they are named like arms and no column tells arms apart."""
    if (arm := plan.column("arm")) and arm.distinct > 1:
        return None
    return next((column for column, names in origins.items() if _are_arms(names)), None)


def possible_arms(columns: list[Profile]) -> list[Profile]:
    """A promotion or a group, in a table of outcomes that is not about items."""
    if not any(map(as_outcome, columns)) or named(columns, words.ITEM):
        return []
    return chosen_arms(columns) + named(_few(columns), words.OFFER)


def name_arms(plan: Plan) -> None:
    """A wrong control turns good into bad, so an unclear one is asked for."""
    if not (arm := plan.column("arm")):
        return
    if arm.distinct == 1:
        question = f"Every row is in {quote(arm.levels[0])}. Where are the other arms?"
        plan.questions.append(Remark(f"{question} Give all their files together, and draft again."))
        return
    strays = _strays(plan, arm)
    levels = [level for level in arm.levels if level not in strays]
    if strays:
        comment = (
            f"No arm, by its name or its few rows: {join(map(quote, strays))}. Such rows are left"
            " out and counted."
        )
        plan.remarks.append(Remark(comment, f"set ignored_arms = {quote(','.join(strays))}"))
    arms = f"The arms are {', '.join(map(quote, levels))}."
    match _controls(arm, levels):
        case [control]:
            comment = f"{arms} The others are compared with this one."
            plan.remarks.append(Remark(comment, f"set control = {quote(control)}"))
        case _:
            offer = f"# set control = {quote(levels[0])}"
            plan.questions.append(Remark(f"{arms} Which is the control?", offer))


def _are_arms(names: Sequence[str]) -> bool:
    """By the words that differ: control.csv beside test.csv, or "Variant A" beside "Variant B"."""
    said = [words.words_of(name) for name in names]
    shared = frozenset.intersection(*said) if said else frozenset()
    own = [name - shared for name in said]
    if not 1 < len(own) <= MOST_LABELS or any("train" in name for name in own):
        return False
    controls = sum(bool(name & words.CONTROL.difference(words.OFF)) for name in own)
    is_lettered = sorted(map(sorted, own)) == [[x] for x in ascii_lowercase[: len(own)]]
    is_called_arm = not shared or not shared.isdisjoint(words.ARM.clear | words.ARM_FILLER)
    return controls == 1 or (is_lettered and is_called_arm)


def _few(columns: list[Profile]) -> list[Profile]:
    return [column for column in columns if column.can_label and column.distinct <= MOST_LABELS]


def _is_one_arm(column: Profile) -> bool:
    """As in an export with a file for each arm. A bare "test" may be an environment."""
    said = words.words_of(column.levels[0]) if column.is_text and column.distinct == 1 else None
    if not said or words.ARM.fit(said - words.ARM_FILLER) < 2:
        return False
    return bool((said | column.words) & words.ARM_FILLER)


def _has_plain_control(column: Profile) -> bool:
    said = (words.words_of(level) - words.ARM_FILLER for level in column.levels)
    return any(level in _PLAIN_CONTROLS for level in said)


def _controls(arm: Profile, levels: list[str]) -> list[str]:
    """Beside two other values, "false" or "none" may mark those who were never in the test."""
    off = [level for level in levels if level.lower() in words.OFF]
    on = [level for level in levels if level.lower() in words.ON]
    if len(levels) == 2 and off and on:
        return on if words.MARKS_THE_CONTROL.search(arm.name.lower()) else off
    found = [level for level in levels if words.words_of(level) & words.CONTROL]
    if len(levels) == 2:
        return found
    return [level for level in found if level not in off and not _names_no_arm(level)]


def _strays(plan: Plan, arm: Profile) -> list[str]:
    size = plan.column("trials") or plan.column("per")
    weights = np.nan_to_num(size.values) if size else None
    rows = dict(zip(arm.levels, np.bincount(arm.codes + 1, weights)[1:], strict=True))
    least = min(_STRAY_ROWS, _STRAY_SHARE * max(rows.values()))
    real = [level for level in rows if rows[level] >= least or _controls(arm, [level])]
    # With no other control, "None" may be the arm that got nothing.
    for spared in ((), words.OFF):
        rest = [level for level in real if level.lower() in spared or not _names_no_arm(level)]
        if len(rest) > 1 and _controls(arm, rest):
            real = rest
            break
    # The setting is a list with commas between.
    return [x for x in rows if x not in real and "," not in x] if len(real) > 1 else []


def _names_no_arm(level: str) -> bool:
    return bool(words.NO_ARM.fullmatch(level.lower()))
