"""Written times, against Python's own `strptime`."""

import random
from datetime import UTC, datetime, timedelta, timezone

import pytest

from kbeval.model.errors import KbevalError


def in_utc(text, pattern):
    time = datetime.strptime(text, pattern)
    return time.astimezone(UTC).replace(tzinfo=None) if time.tzinfo else time


@pytest.mark.parametrize(
    ("chosen", "patterns"),
    [
        (None, ["%d/%m/%Y", "%d/%m/%Y %H:%M:%S%z", "%d/%m/%Y %I:%M %p"]),
        ("%d.%m.%y", ["%d.%m.%y %H:%M", "%d.%m.%y %H:%M:%S%z"]),
        *(
            (pattern, [pattern])
            for pattern in (
                "[%d/%b/%Y:%H:%M:%S %z]",
                "%a %b %d %H:%M:%S %z %Y",
                "%Y-%m-%d %H:%M:%S %z UTC",
                "%y%m%d%H%M%S",
            )
        ),
    ],
)
def test_each_row_has_its_own_offset_or_none(read, column, chosen, patterns):
    draw, written = random.Random(0), []
    for pattern in patterns * 100:
        zone = timezone(timedelta(minutes=15 * draw.randint(-48, 56)))
        time = datetime.fromtimestamp(draw.randrange(3 * 10**9), zone)
        written.append((f"{time:{pattern}}", pattern))
    log = read(column(*(text for text, _ in written)), reading={"time_format": chosen}, x="TIME")
    assert log.values == sorted(in_utc(*pair) for pair in written)


@pytest.mark.parametrize(
    ("chosen", "text"),
    [(None, "31/02/2024"), (None, "31/04/2024 10:00:00+0200"), ("%d%m%y", "10124")],
)
def test_what_is_no_date_is_not_made_one(read, column, chosen, text):
    with pytest.raises(KbevalError, match="not a time"):
        read(column(text), reading={"time_format": chosen}, x="TIME")
