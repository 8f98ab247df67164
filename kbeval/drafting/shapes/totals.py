"""Writes the total that credits events to rows, with its time and its window."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from kbeval.data.events.fates import allowance
from kbeval.drafting.columns import Profile
from kbeval.drafting.common import are_dates, times
from kbeval.drafting.plan import Remark
from kbeval.drafting.result import Guess
from kbeval.drafting.shapes.looking import Look
from kbeval.drafting.shapes.matching import Link, delays, span_of
from kbeval.drafting.shapes.shape import Shape
from kbeval.model.expressions import USUALLY_UNMATCHED
from kbeval.model.quoting import spell

_WINDOWS = {"30 minutes": 1_800, "1 day": 86_400, "7 days": 604_800, "30 days": 2_592_000}
_COVERED = 0.95  # of events, by the window
_MOST_EARLY = 0.05  # with more events before their own list, the two clocks disagree


@dataclass(frozen=True)
class Written:
    function: str
    table: str | None
    keys: tuple[str, ...]
    where: str = ""
    of: str = ""
    at: str = ""
    within: str = ""
    unmatched: str = ""

    def __str__(self) -> str:
        keys = f"[{', '.join(self.keys)}]" if len(self.keys) > 1 else self.keys[0]
        named = {
            "from": self.table and spell(self.table),
            "on": keys,
            "where": self.where,
            "at": self.at,
            "within": self.within,
            "unmatched": self.unmatched,
        }
        arguments = [self.of] * bool(self.of) + [f"{k}: {v}" for k, v in named.items() if v]
        return f"{self.function}({', '.join(arguments)})"


def keyed(function: str, events: Look, found: Link, roles: Mapping[str, Guess]) -> Written:
    """A key is called by its role, where it has one."""
    called = {guess.columns: role for role, guess in roles.items() if not guess.expression}
    keys, taken = [], {column.name.lower() for column in events.columns}
    for pair in found.pairs:
        ours, theirs = called.get(pair.ours.names, spell(pair.ours.name)), spell(pair.theirs.name)
        # `judge` tries the role's name on the events, and then its column's.
        is_found = pair.theirs.name == pair.ours.name and ours not in taken
        keys.append(ours if ours == theirs or is_found else f"{ours} = {theirs}")
    return Written(function, events.cut.table, tuple(keys), events.cut.rows)


def time_of(look: Look) -> Profile | None:
    """An exact time comes before a date."""
    stamps = [c for c in look.columns if c.is_whole and "at" in c.words and c.bounds[0] > 1e9]
    found = times(look.columns) + stamps
    exact = (column for column in found if not are_dates(column))
    return next(exact, next(iter(found), None))


def timed(
    total: Written, found: Link, shown: Profile | None, events: Look, shape: Shape, is_exact: bool
) -> Written:
    """With the shortest usual window that holds nearly all events. `is_exact` keys name one row."""
    if not shown or not (happened := time_of(events)):
        return total
    if are_dates(happened):
        return replace(total, at=spell(happened.name))
    waits = delays(found, shown, happened)
    if is_exact and np.mean(waits < 0) > _MOST_EARLY:
        comment = (
            f"{np.mean(waits < 0):.0%} of events are stamped before their list, so the clocks"
            " disagree. The keys alone tie them to it."
        )
        shape.remarks.append(Remark(comment))
        return total
    total = replace(total, at=spell(happened.name))
    longest = np.quantile(waits[waits >= 0], _COVERED) if (waits >= 0).any() else np.inf
    fitting = (
        name for name, seconds in _WINDOWS.items() if longest <= seconds < span_of(shown) / 2
    )
    return replace(total, within=next(fitting, ""))


def bind_total(
    shape: Shape, total: Written, found: Link, what: str, others: Sequence[Written]
) -> None:
    """`what` is what the outcome would be called as a column."""
    keys = " and ".join(spell(pair.theirs.name) for pair in found.pairs)
    shape.outcome_words, shape.events = what, found.events
    for pair in found.pairs:
        shape.spent.setdefault(pair.ours.name, "it ties events to rows")
    if found.share < 1 - USUALLY_UNMATCHED:
        total = replace(total, unmatched=allowance(1 - found.share))
        question = (
            f"Only {found.share:.0%} of the events have a row with their {keys}. Is that the key,"
            " and does the log cover only some of them? If so, bind the outcome."
        )
        shape.doubt = "is that the key?", question
    reason = f"What users did. {found.share:.0%} of these events have a row with their {keys}."
    shape.bind("outcome", (str(total),), reason, str(total))
    for other in others:
        shape.remarks.append(Remark("Another outcome.", f"# column outcome = {other}"))
