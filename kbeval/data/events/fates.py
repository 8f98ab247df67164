"""Reports the events that were credited to no row, and stops where the key must be wrong."""

from collections.abc import Iterator
from math import ceil

from kbeval.data.events.coverage import OPEN, Coverage
from kbeval.data.events.crediting import Fates
from kbeval.data.events.reading import EventReader
from kbeval.model.errors import KbevalError, error
from kbeval.model.text import count, join

REFUSALS = ("no-events", "own-events", "no-match", "tied-rows", "open-windows", "bad-window")


def refuse_bad_match(reader: EventReader, rows: Coverage, fates: Fates) -> None:
    total, title = reader.total, reader.table.title
    keys = join(f"`{key.theirs.name}`" for key in reader.keys)

    def refusal(code: str, message: str, hint: str) -> KbevalError:
        return error(code, message, total.span, hint)

    if not rows.rows:
        return
    if not fates.events:
        message = (
            f"no row of {title} passes this `where`" if total.where else f"{title} has no rows"
        )
        raise refusal("no-events", message, "With no events, every total would be 0.")
    if fates.judged and not total.at:
        message = f"{count(fates.judged, 'event')} here would be judged as rows too"
        hint = "Keep them apart with `rows where` and `where:`, or order them with `at:`."
        raise refusal("own-events", message, hint)
    alike = "Check that the keys mean the same in both, and are written alike."
    if fates.strangers + fates.blank == fates.events:
        raise refusal("no-match", f"no event in {title} has a row with its {keys}", alike)
    if fates.strangers_meanwhile > total.unmatched * fates.meanwhile:
        share = fates.strangers_meanwhile / fates.meanwhile
        message = f"{share:.0%} of the events in {title} have no row with their {keys}"
        allowed = f"unmatched: {allowance(share)}"
        raise refusal("no-match", message, f"{alike} If the log covers only some, add `{allowed}`.")
    if not fates.credited:
        message = f"no event in {title} falls after a row with its key, and within the window"
        raise refusal("no-match", message, "Check the window, and both times' zones and units.")
    if 2 * fates.tied > fates.credited:
        message = f"{fates.tied / fates.credited:.0%} of the events fit several rows equally well"
        hint = "An event is credited to one row. Add a key that tells the rows apart"
        raise refusal("tied-rows", message, hint + ("." if total.at else ", or a time with `at:`."))
    if OPEN in rows.counts and sum(rows.counts.values()) == rows.rows:
        message = f"{title} ends before any row's window has closed"
        raise refusal("open-windows", message, "Shorten `within`, or export later events too.")


def allowance(unmatched: float) -> str:
    """A round share that leaves room for the next export."""
    return f"{min(100, 5 * ceil(20 * unmatched + 0.5))}%"


def remarks(reader: EventReader, rows: Coverage, fates: Fates) -> Iterator[str]:
    lost = {
        "had no row with their key": fates.strangers,
        "came before their row": fates.early,
        "came after its window": fates.late,
        "lacked a key or a time": fates.blank,
    }
    rest = "".join(f"; {events:,} {why}" for why, events in lost.items() if events)
    yield (
        f"{fates.credited:,} of {count(fates.events, 'event')} in {reader.table.title}"
        f" went to a row{rest}."
    )
    if fates.tied:
        yield f"{count(fates.tied, 'event')} fitted several rows equally, and went to one by lot."
    if fates.without_value:
        yield f"{count(fates.without_value, 'event')} had no value to total, and added nothing."
    for why, unknown in rows.counts.items():
        yield f"There is no total for {count(unknown, 'row')} {why}."
