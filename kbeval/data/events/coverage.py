"""Finds the rows whose total the events cannot show, so that it is not taken for 0."""

from collections.abc import Sequence
from typing import NamedTuple

from kbeval.data.engines.engine import Engine, Frame
from kbeval.data.events.crediting import TIME

OPEN = "whose window was still open"
_BLANK = "with no key or time to match events on"
_BEFORE = "from before the events begin"
_AFTER = "from after the events end"
# Rows outside the events' period may just be idle, but not where this many events were due.
_DUE = 20


class Coverage(NamedTuple):
    rows: int
    first: int  # the times that the rows span
    last: int
    tests: dict[str, str]  # why a total may be unknown -> SQL for those rows
    counts: dict[str, int]
    silent: dict[str, int]  # for the reasons that need evidence: the rows that no event can reach

    def given(self, credited: int) -> "Coverage":
        """With only the reasons that hold of some rows."""
        rate = credited / max(self.rows - sum(self.silent.values()), 1)
        idle = {why for why, rows in self.silent.items() if rate * rows < _DUE}
        counts = {why: rows for why, rows in self.counts.items() if rows and why not in idle}
        return self._replace(tests={why: self.tests[why] for why in counts}, counts=counts)


def survey(
    engine: Engine,
    rows: Frame,
    keys: Sequence[str],
    period: tuple[int, int] | None,
    window: int | None,
) -> Coverage:
    blank = " OR ".join(f"{column} IS NULL" for column in (*keys, TIME))
    tests, silent = {}, {}
    if period and window:
        tests[OPEN] = f"{TIME} > {period[1] - window}"
        tests[_BEFORE] = f"{TIME} < {min(period[0], period[1] - window)}"
        silent[_BEFORE] = f"{TIME} < {period[0] - window}"
    elif period:
        tests[_AFTER] = silent[_AFTER] = f"{TIME} > {period[1]}"
    tests = {_BLANK: blank} | {why: f"NOT ({blank}) AND {test}" for why, test in tests.items()}
    counted = (f"count(*) FILTER (WHERE {test})" for test in (*tests.values(), *silent.values()))
    asked = ["count(*)", f"coalesce(min({TIME}), 0)", f"coalesce(max({TIME}), 0)", *counted]
    found = engine.row(engine.select(rows, {f"n{i}": sql for i, sql in enumerate(asked)}))
    size, first, last, *counts = found.values()
    unreached = dict(zip(silent, counts[len(tests) :], strict=True))
    return Coverage(size, first, last, tests, dict(zip(tests, counts, strict=False)), unreached)
