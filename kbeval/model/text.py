"""Small pieces of wording that messages and reports share."""

import re
from collections.abc import Iterable, Sequence

# Control codes and direction overrides, with which a name could redraw a terminal.
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """One line that a terminal shows and does not obey."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def join(words: Iterable[str], last: str = "and") -> str:
    """Join as "a, b and c"."""
    items = list(words)
    return f"{', '.join(items[:-1])} {last} {items[-1]}" if len(items) > 1 else "".join(items)


def shortened(names: Sequence[str], most: int) -> str:
    """List as "a, b and 3 more"."""
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def count(number: float, noun: str) -> str:
    """Count as "1 row" or "1,200 rows"."""
    return f"{number:,.0f} {noun}{'' if round(number) == 1 else 's'}"


def percent(share: float, signed: bool = False) -> str:
    """Two significant digits, or the whole number where it is larger."""
    size = abs(100 * share)
    digits = 0 if size >= 9.95 or not size else 1 if size >= 0.995 else 2 if size >= 0.01 else 4
    return f"{100 * share + 0:{'+' if signed and size else ''},.{digits}f}%".replace("-0%", "0%")


def figure(number: float, signed: bool = False) -> str:
    """Three significant digits, or the whole number where it is larger."""
    sign = "+" if signed else ""
    if number == 0:
        return "0"
    return f"{number:{sign},.0f}" if abs(number) >= 99.95 else f"{number:{sign}#.3g}"
