"""Finds the columns that record what users did, and picks one as the outcome."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from kbeval.drafting.columns import Profile
from kbeval.drafting.plan import Plan, Remark
from kbeval.model import vocabulary as words
from kbeval.model.quoting import quote, spell
from kbeval.model.text import figure
from kbeval.stats.arrays import Floats

MOST_LABELS = 12
_STRAY_BLANKS = 0.1  # with fewer among amounts that are never 0, a blank may be a gap


class Outcome(NamedTuple):
    column: Profile
    meaning: words.Meaning
    values: Floats  # 0 where it is missing
    expression: str = ""
    sure: bool = True  # that these are the labels of success

    @property
    def share(self) -> float:
        return float(np.mean(self.values != 0))

    @property
    def is_yes_no(self) -> bool:
        return bool(self.expression) or self.column.is_flag


def meaning_of(name: frozenset[str]) -> words.Meaning | None:
    """The kind of outcome that a name tells of. `gross_bookings` is money."""
    if words.LOSS.fit(name):  # `cancelled_booking` is no purchase
        # `not_churned` is a gain, and `no_of_refunds` is not.
        return words.RESPONSE if name & words.NEGATIONS and "of" not in name else words.LOSS
    if name & words.WORTH and name & words.DEAL and len(name) == 2:
        return words.MONEY
    best = max((words.MONEY, *words.OUTCOMES), key=lambda meaning: meaning.fit(name))
    if not best.fit(name):
        return None
    return words.LOSS if name & words.NEGATIONS and "of" not in name else best


def choose_outcome(
    plan: Plan,
    preference: Callable[[Outcome], tuple[float, ...]],
    among: list[Outcome] | None = None,
) -> list[Outcome]:
    """Binds the one that is preferred most, and returns them all."""
    found = filter(None, map(as_outcome, plan.free)) if among is None else among
    outcomes = sorted(found, key=preference, reverse=True)
    if not outcomes:
        flags = ", ".join([spell(column.name) for column in plan.free if column.is_flag][:12])
        plan.require("outcome", "the outcome" + (f" (yes or no: {flags})" if flags else ""))
        return []
    best, *others = outcomes
    amount = "yes" if best.is_yes_no else "not zero"
    reason = f"What users did: {amount} in {figure(100 * best.share)}% of rows."
    plan.bind("outcome", [best.column], reason, best.expression)
    for other in others:
        plan.left_out[other.column.name] = "another outcome; to judge by one, bind it as `outcome`"
    if not best.sure:
        labels = ", ".join(map(quote, best.column.levels))
        plan.questions.append(Remark(f"Does `outcome` take the successes among {labels}?"))
    if best.column.has_missing and not best.column.field.gap:
        _missing_outcome(plan, best)
    return outcomes


def choose_gain(plan: Plan) -> None:
    """For a rule base in which more of the outcome is better."""
    found = choose_outcome(plan, lambda o: (o.meaning is not words.LOSS, o.is_yes_no, o.share))
    if found and found[0].meaning is words.LOSS:
        plan.hold("outcome", "is more better?", "More must be better. If not, bind its opposite.")


def _missing_outcome(plan: Plan, outcome: Outcome) -> None:
    name = spell(outcome.column.name)
    lacking = outcome.column.codes < 0
    blank = [c for c in plan.columns if np.array_equal(c.codes < 0, lacking)]
    blank.remove(outcome.column)
    if any(map(_is_traffic, blank)):
        comment = f"Where {name} is missing, so is the traffic: nothing was recorded."
        plan.remarks.append(Remark(comment, "set missing_outcome = drop"))
    elif _is_large_count(plan, outcome):
        comment = f"{name} is a large count wherever it is given, so a blank is unknown, not zero."
        plan.remarks.append(Remark(comment, "set missing_outcome = drop"))
    elif outcome.values[~lacking].all() and lacking.mean() > _STRAY_BLANKS:
        comment = f"{name} is filled in only where something happened."
        plan.remarks.append(Remark(comment, "set missing_outcome = zero"))
    else:
        question = f"Where {name} is missing, did nothing happen (zero), or is it unknown (drop)?"
        plan.questions.append(Remark(question, "# set missing_outcome = drop"))


def _is_large_count(plan: Plan, outcome: Outcome) -> bool:
    """Among totals, as where the last days' sign-ups are not yet known."""
    column = outcome.column
    if outcome.meaning is words.MONEY or not column.is_whole or column.bounds[0] <= MOST_LABELS:
        return False
    others = (c for c in plan.columns if c is not column and c.is_whole and not c.named_as_id)
    return any(_is_traffic(c) and c.bounds[0] > MOST_LABELS for c in others)


def _is_traffic(column: Profile) -> bool:
    return any(kind.fit(column.words) for kind in (words.IMPRESSIONS, words.PEOPLE, words.VISITS))


def as_outcome(column: Profile) -> Outcome | None:
    meaning = meaning_of(column.words)
    if column.is_text:
        return _labelled(column, meaning) if 0 < column.distinct <= MOST_LABELS else None
    if not meaning or not column.is_numeric or column.named_as_id:
        return None
    values = np.nan_to_num(column.values)
    if column.bounds == (-1, 1) and column.distinct == 2:
        return Outcome(column, meaning, (values > 0).astype(float), f"({spell(column.name)} > 0)")
    return Outcome(column, meaning, values)


def _labelled(column: Profile, meaning: words.Meaning | None) -> Outcome | None:
    """Labels such as booked and no_click. Under a name that says nothing, the labels must."""
    levels = column.levels
    kinds = {code: kind for code, level in enumerate(levels) if (kind := _success(level))}
    plain = meaning is not None and meaning is not words.MONEY and meaning.fit(column.words) == 2
    if not plain and not ({words.PURCHASE, words.CLICK} & {*kinds.values()} and len(levels) < 6):
        return None
    sure = 0 < len(kinds) < len(levels) + column.has_missing
    commonest = np.bincount(column.codes + 1).argmax() - 1
    chosen = list(kinds) if sure else [code for code in range(len(levels)) if code != commonest]
    if not chosen:
        return None
    labels = ", ".join(quote(levels[code]) for code in chosen)
    test = f"in [{labels}]" if len(chosen) > 1 else f"= {labels}"
    values = np.isin(column.codes, chosen).astype(float)
    return Outcome(
        column, meaning or words.RESPONSE, values, f"({spell(column.name)} {test})", sure
    )


def _success(label: str) -> words.Meaning | None:
    kind = meaning_of(said := words.words_of(label))
    # "paid" is more often a channel, and "visit" the lack of an action.
    return None if kind in (words.MONEY, words.LOSS) or said <= {"visit"} else kind
