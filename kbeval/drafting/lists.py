"""Finds the position and the list id together: within a list, no position comes twice."""

import numpy as np
from numpy.typing import NDArray

from kbeval.data.positions import FEW_SLOTS, UNPLACED
from kbeval.drafting.columns import Joint, Profile, named, paired
from kbeval.drafting.common import times, users
from kbeval.drafting.outcomes import as_outcome
from kbeval.drafting.plan import Plan, Remark
from kbeval.model import vocabulary as words
from kbeval.model.quoting import spell
from kbeval.stats.arrays import Floats

_MOST_TRIED = 12  # of each kind of unnamed candidate
_LONGEST_LIST = 10_000
_MOST_PAGES = 100


def find_order(columns: list[Profile]) -> tuple[Profile | None, Profile | None]:
    """The position and the list. The content confirms a name, and stands in for one of the two."""
    whole = [c for c in columns if c.is_whole and c.distinct > 1 and c.bounds[0] >= UNPLACED]
    counting = [c for c in whole if 0 <= c.bounds[0] <= 1 and c.bounds[1] <= _LONGEST_LIST]
    positions = [c for c in named(whole, words.POSITION) if _is_position_name(c)]
    labels = [c for c in columns if c.can_label and c not in positions]
    lists = _named_lists(labels)
    if not positions and not lists:
        return None, None
    rows = _distinct_rows(columns)
    by_size = sorted(labels, key=lambda column: (not column.named_as_id, -column.distinct))
    visits = [*users(labels), *lists][:3]
    joints = [Joint(who.field, who.sample, when) for who in visits for when in times(columns)[:2]]
    for tried_positions, tried_lists, slack in (
        (positions, lists, 0.05),
        (positions, by_size[:_MOST_TRIED], 0),
        (positions, joints, 0.01),
        ([c for c in counting if not c.named_as_id][:_MOST_TRIED], lists, 0),
    ):
        for position in tried_positions:
            rates = {
                c: _repeat_rate(c, position, rows, named=tried_lists is lists) for c in tried_lists
            }
            fitting = [c for c in tried_lists if rates[c] <= slack and c is not position]
            if fitting and (position in positions or _fills_lists(position, fitting[0])):
                # Any part of a list has no repeats either, so the coarsest id is the list's.
                return position, min(fitting, key=lambda c: (rates[c], c.distinct, c.name))
    return next(iter(positions), None), None


def find_split_list(plan: Plan, position: Profile) -> Profile | None:
    """A list whose positions repeat, once for each page."""
    others = [c for c in plan.columns if c.can_label and c is not position]
    pages = sorted(filter(_counts_pages, others), key=lambda c: -words.PAGE.fit(c.words))
    rows = _distinct_rows(plan.columns)
    for list_id in _named_lists(others):
        for part in pages[:_MOST_TRIED]:
            joint = Joint(list_id.field, list_id.sample, part)
            if part is list_id or _repeat_rate(joint, position, rows, named=True) > 0.01:
                continue
            # Those who turn the page are not like those who don't, so pages are not joined up.
            comment = f"Positions start again with each {spell(part.name)}, so a page is a list."
            plan.remarks.append(Remark(f"{comment} The order across pages is not judged."))
            plan.left_out[part.name] = "part of the list's id"
            return joint
    return None


def doubt_position(plan: Plan) -> None:
    """Nearly every list starts at the top, unless the column is a score or the log a sample."""
    position, list_id = plan.column("position"), plan.column("list")
    # A score has ties, so its list's id is not confirmed and only the name is left to go by.
    group = list_id or next(iter(_named_lists([c for c in plan.free if c.can_label])), None)
    if not position or not group or not group.recurs:
        return
    placed = (position.values >= 0) & (group.codes >= 0)
    lists, values = group.codes[placed], position.values[placed]
    if not len(lists):
        return
    if list_id:
        is_odd = position.distinct >= FEW_SLOTS and _start_deep(lists, values)
    else:  # a sample of rows leaves holes in every list
        is_odd = position.sample.weight.max() == 1 and _lack_tops(lists, position.codes[placed])
    if is_odd:
        question = (
            f"{spell(position.name)} runs from {values.min():,.0f} to {values.max():,.0f}, and"
            " does not count down each list from its top. Is it a score? If so, bind the slot that"
            " each row was shown in. If it is the slot, bind it."
        )
        plan.hold("position", "a score or a position?", question)


def _start_deep(lists: NDArray[np.int32], values: Floats) -> bool:
    tops = np.full(lists.max() + 1, np.inf)
    np.minimum.at(tops, lists, values)
    # Slots that were filtered out leave gaps, but seldom more than the longest list has rows.
    is_sparse = np.ptp(values) > 2 * np.bincount(lists).max()
    return bool(is_sparse and np.median(tops) > values.min() + 1)


def _lack_tops(groups: NDArray[np.int32], places: NDArray[np.int32]) -> bool:
    """However many lists a session holds, no slot comes more often in it than the top one."""
    pairs = paired(groups, places)
    tops = np.bincount(groups, places == places.min())
    crowded = np.bincount(groups, np.bincount(pairs)[pairs] > tops[groups]) > 0
    return bool(crowded.mean() > 0.5)


def _named_lists(labels: list[Profile]) -> list[Profile]:
    return [c for c in named(labels, words.LIST) if c.named_as_id or words.LIST.fit(c.words) == 2]


def _counts_pages(column: Profile) -> bool:
    """Every list has a first page, and fewer have each later one."""
    if not column.is_whole or column.bounds[0] not in (0, 1) or as_outcome(column):
        return False
    sizes = np.bincount(column.codes + 1)[1:]
    return column.distinct <= _MOST_PAGES and bool(sizes[0] == sizes.max())


def _is_position_name(column: Profile) -> bool:
    """`click_position` is not one, and `order` is about purchases unless it counts like one."""
    if column.words & words.POSITION_WORDS == {"order"}:
        return column.distinct > 2 and not column.named_as_id
    clicked = column.words & (words.CLICK.clear | words.PURCHASE.clear)
    return bool(column.words & words.POSITION_WORDS) and not clicked


def _distinct_rows(columns: list[Profile]) -> NDArray[np.intp]:
    """One of each set of identical rows, so that a file appended to itself reads as it did."""
    seen = np.zeros(len(columns[0].codes), np.intp)
    for column in sorted(columns, key=lambda column: -column.distinct):
        seen = paired(seen, column.codes)
        if seen.max() + 1 == len(seen):
            break
    return np.unique(seen, return_index=True)[1]


def _repeat_rate(group: Profile, position: Profile, rows: NDArray[np.intp], named: bool) -> float:
    """Of the rows that share their group with an earlier one, how many share its position too."""
    rows = rows[(group.codes[rows] >= 0) & (position.values[rows] >= 0)]
    groups = group.codes[rows]
    shared = len(rows) - len(np.unique(groups))
    # Any column with many values has no repeats by luck, unless chance would have made several.
    if shared < (1 if named else 5 * position.distinct):
        return 1.0
    return float(len(rows) - paired(groups, position.codes[rows]).max() - 1) / shared


def _fills_lists(position: Profile, group: Profile) -> bool:
    """An item id has no repeats in a list either, but it runs far past the list's length."""
    return position.bounds[1] <= 1.5 * int(np.bincount(group.codes + 1)[1:].max())
