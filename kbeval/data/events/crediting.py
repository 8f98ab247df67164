"""Credits each event to one row at most: the latest with its key, at or before its time.

Rows and events are sorted into one stream for each key, so the work grows as n log n even where one
key has them all.
"""

from collections.abc import Sequence
from typing import NamedTuple

import narwhals as nw

from kbeval.data.engines.draws import with_draw
from kbeval.data.engines.engine import Engine, Frame, distinct
from kbeval.data.nested.choosing import ROW

TIME = "_time"  # microseconds; 0 throughout where there is no time
VALUE = "_value"
IS_ROW = "_is_row"  # 1 for an event that is itself one of the rows


class Fates(NamedTuple):
    """What became of the events. Each is under one of the first five."""

    credited: int
    late: int  # after the window of the latest row
    early: int  # before every row with its key
    strangers: int  # no row has its key
    blank: int  # it lacks a key or a time
    tied: int  # of the credited, those with several rows to choose from
    without_value: int  # of the credited
    judged: int  # of all, those that are rows
    meanwhile: int  # of all, those from the time that the rows span
    strangers_meanwhile: int

    @property
    def events(self) -> int:
        return sum(self[:5])


class Ledger:
    """`rows` has ROW, the keys and TIME. `events` has the keys, TIME, VALUE and IS_ROW."""

    def __init__(
        self, engine: Engine, rows: Frame, events: Frame, keys: Sequence[str], window: int | None
    ) -> None:
        self._engine, self._keys, self._window = engine, list(keys), window
        self._rows, self._events = rows.drop_nulls([*keys, TIME]), events
        known = events.drop_nulls([*keys, TIME])
        # Most rows have no event, and need no sorting.
        near = self._rows.join(known.select(keys), on=self._keys, how="semi")
        moments = near.group_by(*keys, TIME).agg(nw.min(ROW), _rivals=nw.len())
        self._moments = engine.keep(moments)
        self._matched = engine.keep(self._match(known))

    def _match(self, events: Frame) -> Frame:
        """Each event with the time of the latest row, and that row."""
        engine, keys = self._engine, {key: key for key in self._keys}
        nothing = nw.lit(None, events.collect_schema()[VALUE])
        # Doubled, so that an event comes just after a row of its time, or just before itself.
        rows = {"_order": f"2 * {TIME}", "_shown": TIME, TIME: "CAST(NULL AS BIGINT)"}
        later = {"_order": f"2 * {TIME} + 1 - 2 * {IS_ROW}", "_shown": rows[TIME], TIME: TIME}
        stream = nw.concat(
            [
                engine.select(self._moments, keys | rows).with_columns(**{VALUE: nothing}),
                engine.select(events, keys | later | {VALUE: VALUE}),
            ]
        )
        over = f"PARTITION BY {', '.join(keys)} ORDER BY _order ROWS UNBOUNDED PRECEDING"
        latest = engine.select(stream, {"_latest": f"max(_shown) OVER ({over})"}, keep=True)
        events = latest.drop_nulls([TIME]).drop("_shown", "_order")
        moments = self._moments.rename({TIME: "_latest"})
        return events.join(moments, on=[*keys, "_latest"], how="left")

    @property
    def _in_time(self) -> str:
        window = "" if self._window is None else f" AND {TIME} - _latest <= {self._window}"
        return f"(_latest IS NOT NULL{window})"

    def fates(self, first: int, last: int) -> Fates:
        """`first` and `last` are the times that the rows span."""
        engine = self._engine
        meanwhile = f"{TIME} >= {first}"
        meanwhile += "" if self._window is None else f" AND {TIME} <= {last + self._window}"
        every = _counts(engine, self._events, events="true", judged=f"{IS_ROW} = 1")
        found = _counts(
            engine,
            self._matched,
            credited=self._in_time,
            late=f"_latest IS NOT NULL AND NOT {self._in_time}",
            early="_latest IS NULL",
            tied=f"{self._in_time} AND _rivals > 1",
            without_value=f"{self._in_time} AND {VALUE} IS NULL",
            meanwhile=meanwhile,
        )
        lost = {"strangers": 0, "strangers_meanwhile": 0}
        if found["early"]:
            rowless = self._matched.filter(nw.col("_latest").is_null())
            strangers = rowless.join(self._moments.select(self._keys), on=self._keys, how="anti")
            lost = _counts(engine, strangers, strangers="true", strangers_meanwhile=meanwhile)
        blank = every["events"] - found["credited"] - found["late"] - found["early"]
        found["early"] -= lost["strangers"]
        return Fates(blank=blank, judged=every["judged"], **found, **lost)

    def credited(self, tie_breakers: Sequence[str]) -> Frame:
        """The ROW and VALUE of each credited event.

        Among rows of one time, a draw from these columns of theirs chooses, so that neither the top
        slot nor one arm is favoured. Give none if nothing is tied.
        """
        engine, moment = self._engine, [*self._keys, "_latest"]
        events = engine.select(self._matched, {"_kept": self._in_time}, keep=True).filter("_kept")
        if not tie_breakers:
            return events.select(ROW, VALUE)
        tied = distinct(events.filter(nw.col("_rivals") > 1).select(moment))
        rivals = self._rows.rename({TIME: "_latest"}).join(tied, on=moment, how="semi")
        drawn = with_draw(engine, rivals, tie_breakers, 0, "_draw")
        place = f"row_number() OVER (PARTITION BY {', '.join(moment)} ORDER BY _draw)"
        placed = engine.select(drawn, {"_place": place, "_winner": ROW}, keep=True)
        winners = placed.filter(nw.col("_place") == 1).select(*moment, "_winner")
        events = events.join(winners, on=moment, how="left")
        return engine.select(events, {ROW: f"coalesce(_winner, {ROW})", VALUE: VALUE})

    def close(self) -> None:
        self._engine.release(self._moments)
        self._engine.release(self._matched)


def _counts(engine: Engine, frame: Frame, **tests: str) -> dict[str, int]:
    asked = {name: f"count(*) FILTER (WHERE {test})" for name, test in tests.items()}
    return engine.row(engine.select(frame, asked))
