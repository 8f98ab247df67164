"""Sorts the remaining columns into product attributes, customer attributes and those left out."""

import re

import numpy as np

from kbeval.drafting.columns import Profile, is_fixed_within, varies_within
from kbeval.drafting.outcomes import Outcome, meaning_of
from kbeval.drafting.plan import Plan, Remark
from kbeval.drafting.result import Guess
from kbeval.model import vocabulary as words
from kbeval.model.quoting import quote, spell
from kbeval.model.text import join
from kbeval.stats.leaks import reveals_outcome

_FEW_LEVELS = 100
_WITH_THE_ORDER = 0.3  # a correlation with position that a response does not have among non-clicks


def sort_attributes(plan: Plan, outcomes: list[Outcome]) -> None:
    list_id, item = plan.column("list"), plan.column("item")
    found: dict[str, list[str]] = {"product": [], "customer": []}
    # The live score and the query are attributes too.
    shared = [plan.column("score"), plan.column("query")]
    free = [c for c in plan.columns if c in plan.free or c in shared]
    for column in [c for c in free if not (list_id and c.name in list_id.names)]:
        reason = _why_not(column, outcomes, plan.column("position"))
        if not reason and (stray := _stray_text(column)):
            reason = "numbers mixed with text"
            question = f"{spell(column.name)} holds {quote(stray[:80])} among its numbers."
            plan.questions.append(Remark(f"{question} Mend that, and draft again."))
        if reason := reason or _id_like(column, list_id, item):
            plan.left_out |= {} if column in shared else {column.name: reason}
        else:
            role = "product" if _of_product(column, list_id, item) else "customer"
            found[role].append(column.name)
    by_list = {
        "product": "These vary within a list.",
        "customer": "These are the same within a list.",
    }
    guessed = "With no list id, that is a guess from names and items."
    for role, what in (("product", "what was shown"), ("customer", "who asked, and for what")):
        if found[role]:
            reason = f"About {what}. {by_list[role] if list_id else guessed}"
            plan.guesses[role] = Guess(role, tuple(found[role]), reason)
    if not item:
        _ask_about_the_past(plan, [c for c in plan.columns if c.name in found["product"]])
    plan.require("product", "an attribute of what was shown (--join adds a catalogue's columns)")


def _ask_about_the_past(plan: Plan, columns: list[Profile]) -> None:
    """`judge` may stop at these, since with no item it can't allow for their past positions."""
    past = [
        c.name for c in columns if c.words & words.PAST_ENGAGEMENT and not c.words & words.FORECAST
    ]
    if past:
        question = (
            f"Does {join(map(spell, past), 'or')} count past engagement, which carries past"
            " positions? If so, bind `item` or take it out of `product`. If not, say so."
        )
        plan.questions.append(Remark(question, f"# set known_before = {quote(','.join(past))}"))


def _why_not(column: Profile, outcomes: list[Outcome], position: Profile | None) -> str | None:
    if column.distinct + column.has_missing < 2:
        return "the same in every row" if column.distinct else "empty"
    if column.name == "source_file":
        return "the name of the file"
    if meaning_of(column.words) and not column.named_as_id:
        return "named like an outcome, so it may be known only afterwards"
    if words.LOOKING.search(column.name):
        return "records how the shopper responded, so it was not known beforehand"
    revealed = [each for each in outcomes if reveals_outcome(column.values, each.values)]
    if revealed and not (position and all(_sets_order(column, position, o) for o in revealed)):
        return "gives an outcome away, by its value or by being missing"
    if column.field.type == "time":
        return "a time"
    is_page = column.is_whole and "page" in column.words and words.PAGE.fit(column.words) == 2
    is_tile = position and column.words & words.GRID and is_fixed_within(column, position)
    is_slot = is_page or is_tile or (position and _names_the_slot(column, position))
    if is_slot or column.words & words.PROPENSITY or words.POSITION.clear & column.words:
        return "describes the slot, not what is in it"
    return None


def _names_the_slot(column: Profile, position: Profile) -> bool:
    """Text such as "shown at 13"."""
    if not column.is_text or not column.recurs or position.distinct < 3:
        return False
    numbers = (re.search(r"\d{1,6}(?=\D{0,9}$)", level) for level in column.levels)
    said = np.array([*(float(found[0]) if found else np.nan for found in numbers), np.nan])
    return bool(np.mean((said[column.codes] == position.values)[column.codes >= 0]) > 0.9)


def _sets_order(column: Profile, position: Profile, outcome: Outcome) -> bool:
    """As being sold out does. `judge` must see it, if only to say that it left it out."""
    passed = outcome.values == 0
    values, slots = column.codes[passed], position.codes[passed]
    return bool(
        values.std() and slots.std() and abs(np.corrcoef(values, slots)[0, 1]) > _WITH_THE_ORDER
    )


def _stray_text(column: Profile) -> str | None:
    """A value that keeps a column of decimals from being read as numbers."""
    levels = column.levels if column.is_text else []
    strays = [level for level in levels if not re.fullmatch(r"-?[0-9]+([.,][0-9]+)?", level)]
    if (
        strays
        and len(strays) <= len(levels) / 20
        and sum(map(str.isdigit, levels)) < len(levels) / 2
    ):
        return strays[0]
    return None


def _id_like(column: Profile, list_id: Profile | None, item: Profile | None) -> str | None:
    if not column.can_label or column.distinct <= 2:
        return None
    if column.named_as_id and (column.is_whole or column.distinct > _FEW_LEVELS):
        return "an id, not a quantity"
    units = column.sample.rows
    if list_id and not varies_within(column, list_id):
        units = list_id.distinct
    if column.is_whole:
        return (
            "a running number"
            if column.distinct == units > _FEW_LEVELS and _dense(column)
            else None
        )
    if column.distinct > max(_FEW_LEVELS, units / 2):
        return "text with too many values to learn from"
    if item and column.distinct > max(_FEW_LEVELS, 0.9 * item.distinct):
        return "text with too many values to learn from"
    return None


def _dense(column: Profile) -> bool:
    """A sample of a running number has gaps, in proportion to the sample's weight."""
    low, high = column.bounds
    return high - low <= 2 * column.distinct * float(column.sample.weight.mean())


def _of_product(column: Profile, list_id: Profile | None, item: Profile | None) -> bool:
    if list_id:
        return varies_within(column, list_id)
    if item and item.recurs and not varies_within(column, item):
        return True
    return bool(column.words & words.ITEM.alone) or not column.words & words.SHOPPER
