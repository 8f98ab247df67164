"""Traces of a break in logging, and the part of the log that it leaves fit to compare."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.special import kl_div

from kbeval.model.text import count
from kbeval.stats.arrays import NOISE, Floats, Mask
from kbeval.stats.estimates import critical
from kbeval.stats.swings import Swung
from kbeval.testers.base.measurement import Unmeasurable
from kbeval.testers.movements.table import BLANK, Table

_SILENT = {"outcome": 0.1, "trials": 0.02}  # of what was due, under which it has stopped
_REAL_FALL = 1 / 5  # a silence must be far too deep for a rate that fell to this share
_NONE_FROM = 30  # events that were due, from which it is enough that none came
_SURPRISE = 10  # the least log-likelihood ratio against that
_MORE_OFTEN = 8  # than before, for silent days to be news; a weekly closing can be 7 times
_RARE = 1 / 4  # of the earlier weeks; silence in more is how this log behaves
_RISE, _RISE_TAIL = 0.01, 0.002  # the least rise in a share of faulty rows, and its chance


@dataclass
class Breaks:
    table: Table  # without the days and the repeats that were at fault
    silent: Mask  # cells whose outcomes stopped
    gone: Mask  # cells whose rows stopped
    unlabelled: Mask  # cells that took in rows which lost a label
    signs: list[str] = field(default_factory=list)


def find_breaks(table: Table, unlabelled: Collection[str]) -> Breaks:
    if not (table.weeks[:-1] @ table["trials"].sum(axis=1)).all():
        raise Unmeasurable("a week before the change has no trial with a known outcome")
    found = Breaks(table, *np.zeros((3, table["trials"].shape[1]), bool))
    _lost_labels(found, {BLANK, *unlabelled})
    if rise := _rise(table, table["blank"], table["blank"] + table["trials"]):
        found.signs.append(f"Rows with a blank outcome {rise}.")
    _repeats(found)
    _lost_days(found)
    _stopped(found, "trials")
    _stopped(found, "outcome")
    return found


def without_old_outages(table: Table) -> Table:
    """Without the few earlier days on which outcomes stopped. They are no part of the swing."""
    outcome = table["outcome"].sum(axis=1)
    earlier = table.weeks[:-1] > 0
    if not earlier.any(axis=0) @ outcome > 0:
        return table
    due = table["trials"] @ table.usual[0] / table.event
    down = _is_silent(outcome / table.event, due, "outcome") & ~table.after
    return table.on(~down) if (earlier & down).any(axis=1).mean() <= _RARE else table


def _rise(table: Table, faulty: Floats, among: Floats) -> str:
    """Says so if their share has at least doubled, and by more than it swings."""
    rows = (table.weeks @ among.sum(axis=1)).clip(1)
    share = table.weeks @ faulty.sum(axis=1) / rows
    swung, before = Swung.of(share, share * (1 - share) / rows), share[:-1].mean()
    least = max(critical(_RISE_TAIL, swung.periods - 1) * swung.error, before, _RISE)
    return f"went from {before:.1%} to {share[-1]:.1%}" if swung.change > least else ""


def _lost_labels(found: Breaks, words: Collection[str]) -> None:
    table = found.table
    for column in table.columns:
        cells = np.array([level.casefold() in words for level in column.levels])[column.codes]
        if rise := _rise(table, table["trials"][:, cells], table["trials"]):
            found.signs.append(f"Rows with no `{column.name}` {rise}.")
            found.unlabelled |= cells


def _repeats(found: Breaks) -> None:
    table = found.table
    if "repeated trials" not in table.sums:
        return
    if rise := _rise(table, table["repeated trials"], table["trials"]):
        found.signs.append(f"Rows that repeat a user and an instant {rise}.")
        once = {name: table[name] - table[f"repeated {name}"] for name in ("trials", "outcome")}
        found.table = replace(table, sums={**table.sums, **once})


def _lost_days(found: Breaks) -> None:
    """Days with no rows, where many were due and no earlier week lacked that weekday."""
    table = found.table
    if not table.is_daily or np.median(table["trials"].sum(axis=1)) < _NONE_FROM:
        return
    absent = np.setdiff1d(np.arange(table.days[0], table.days[-1]), table.days)
    later = table.after[np.searchsorted(table.days, absent)]
    if len(lost := absent[later & ~np.isin(absent % 7, absent[~later] % 7)]) and (
        table.after[np.searchsorted(table.days, lost) - 1].any()
    ):
        first = np.datetime64(int(lost[0]), "D")
        found.signs.append(f"There are no rows on {count(len(lost), 'day')}, from {first}.")


def _stopped(found: Breaks, what: str) -> None:
    """The whole log's days, and then segments, in which next to none of what was due came."""
    table, trials = found.table, found.table["trials"]
    if what == "outcome":
        rate, size = table.usual[0], table.event
        seen, due = table["outcome"] / size, trials * rate / size
        days = _quiet(seen.sum(axis=1)[:, None], due.sum(axis=1)[:, None], table.after, what)[:, 0]
        if days.any():
            first = np.datetime64(int(table.days[days][0]), "D")
            found.signs.append(
                f"Outcomes all but stop on {count(days.sum(), 'day')}, from {first}."
            )
            # It will have begun and ended within a day.
            days = table.after & np.isin(table.days, table.days[days][:, None] + [-1, 0, 1])
            found.table, seen, due = table.on(~days), seen[~days], due[~days]
    else:  # against the last week before, since a segment may have faded out long ago
        last = table.weeks[-2] @ trials
        seen, due = trials, trials.sum(axis=1)[:, None] * last / last.sum()
    segments, after = table.segments, found.table.after
    stopped = found.silent if what == "outcome" else found.gone
    while after.any():
        left = ~(found.gone | stopped)
        owed = segments.sums(due * left)
        lost = (owed * _quiet(segments.sums(seen * left), owed, after, what)).sum(axis=0)
        if not lost.any():
            return
        worst = int(lost.argmax())
        noun = "Outcomes" if what == "outcome" else "Rows"
        found.signs.append(f"{noun} all but stop where {segments.names[worst]}.")
        stopped |= segments.holds(worst)


def _quiet(seen: Floats, due: Floats, after: Mask, what: str) -> Mask:
    """For each column, the days after the change that fell silent, if far fewer did before it."""
    days = _is_silent(seen, due, what)
    throughout = _is_silent(seen[after].sum(axis=0), due[after].sum(axis=0), what)
    quiet = (days | throughout) & after[:, None]
    is_new = quiet[after].mean(axis=0) > _MORE_OFTEN * days[~after].mean(axis=0)
    return np.asarray(quiet & is_new)


def _is_silent(seen: Floats, due: Floats, what: str) -> Mask:
    surprise = kl_div(seen.clip(0), (due * _REAL_FALL).clip(NOISE))
    return np.asarray(
        (seen <= 0) & (due >= _NONE_FROM) | (surprise >= _SURPRISE) & (seen <= _SILENT[what] * due)
    )
