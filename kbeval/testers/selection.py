"""Which rows the shared sample takes. The engine chooses them, by hashing their content.

A small log is taken whole. Of a larger one, the sample takes every unit (a list, or a row) that
has a non-zero outcome, up to a bound, and a weighted share of the others.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import narwhals as nw
import numpy as np

from kbeval.model.roles import Kind

if TYPE_CHECKING:
    import pyarrow as pa

    from kbeval.data.log import Field, Log

    Frame = nw.LazyFrame[Any]

WHOLE_ROWS = 250_000
MOST_ROWS = 840_000
MOST_CELLS = 30_000_000
LONGEST_LIST = 2_000  # longer ones may be thinned
# Past four zeros to each non-zero row, more of them narrow an interval by a tenth at most.
_ZEROS_EACH = 4
_BUCKETS = 2**14
_FEW_FIELDS = 32

WEIGHT, COPIES = "sample_weight", "sample_copies"
_HIT, _DRAW, _SIZE, _CHANCE = "sample_hit", "sample_draw", "sample_size", "sample_chance"


def fields_of(log: Log, *kinds: Kind) -> list[Field]:
    """The log's fields of these kinds, or all of them, once each."""
    needs = [need for need in log.all_fields if not kinds or need.kind in kinds]
    return list({field.name: field for need in needs for field in log.all_fields[need]}.values())


def select(log: Log, outcome: Field, by: Field | None) -> pa.Table:
    """The chosen rows in any order, with WEIGHT and COPIES columns unless those are all 1."""
    names = [field.name for field in fields_of(log)]
    most = min(MOST_ROWS, MOST_CELLS // len(names))
    whole = min(WHOLE_ROWS, most)
    if log.intake.rows_used <= whole or log.rows <= whole:  # the first needs no query
        return log.arrow(log.frame.select(names))
    frame = log.frame.with_columns((outcome.col != 0).cast(nw.Int32).fill_null(0).alias(_HIT))
    chosen = _lists(log, frame, by, most) if by else _rows(log, frame, most)
    copies = [COPIES] if COPIES in chosen.collect_schema() else []
    return log.arrow(chosen.select(*names, WEIGHT, *copies))


def _chance(hits: float, zeros: float, most: int, hit_share: float) -> nw.Expr:
    """A unit's chance of being taken, from how many rows are in units with and without a hit."""
    hits_taken = min(hits, max(hit_share * most, most - zeros))
    wanted = max(WHOLE_ROWS - hits_taken, _ZEROS_EACH * hits_taken)
    zeros_taken = min(zeros, most - hits_taken, wanted)
    of_hit, of_zero = _real(hits_taken / max(hits, 1)), _real(zeros_taken / max(zeros, 1))
    return nw.when(nw.col(_HIT) == 1).then(of_hit).otherwise(of_zero)


def _rows(log: Log, frame: Frame, most: int) -> Frame:
    """Hashes as few fields as tell the rows apart, since hashing text is slow."""
    ids = fields_of(log, Kind.LABEL, Kind.POSITION)
    numbers = [field for field in fields_of(log) if field in ids or field.type != "text"]
    keys = [ids] if fields_of(log, Kind.LABEL) else []
    keys += [numbers[:_FEW_FIELDS], numbers] if len(numbers) > _FEW_FIELDS else [numbers]
    for key in keys:
        drawn = log.with_draw(frame, key, log.seed, _DRAW)
        bucket = (nw.col(_DRAW) * _BUCKETS).floor().alias(_DRAW)
        counts = log.collect(
            drawn.with_columns(bucket)
            .group_by(_DRAW)
            .agg(nw.len().alias(_SIZE), nw.col(_HIT).sum().cast(nw.Int64))
        )
        hits = int(counts[_HIT].sum())
        chance = _chance(hits, int(counts[_SIZE].sum()) - hits, most, hit_share=0.5)
        if _evenly_spread(counts[_SIZE]):
            return drawn.filter(nw.col(_DRAW) < chance).with_columns((1 / chance).alias(WEIGHT))
    weighted = frame.with_columns(chance.alias(_CHANCE), (1 / chance).alias(WEIGHT))
    return _copies(log, weighted, fields_of(log))


def _evenly_spread(counts: np.ndarray[Any, Any]) -> bool:
    """Rows that share a key share a bucket: the variance is the mean times the size of a lump."""
    every = np.pad(counts.astype(np.int64), (0, _BUCKETS - len(counts)))
    # Sorted, so that the rounding does not depend on the order in which the engine gave them.
    return bool(np.sort(every).var() < 1.06 * every.mean())


def _copies(log: Log, frame: Frame, fields: Sequence[Field]) -> Frame:
    """Takes each row with its own chance, where no hash can tell identical rows apart."""
    kinds = frame.group_by(*(field.name for field in fields), _CHANCE, WEIGHT)
    drawn = log.with_draw(kinds.agg(nw.len().alias(_SIZE)), fields, log.seed + 1, _DRAW)
    copies = (nw.col(_SIZE) * nw.col(_CHANCE) + nw.col(_DRAW)).floor()
    return drawn.with_columns(copies.alias(COPIES)).filter(nw.col(COPIES) > 0)


def _lists(log: Log, frame: Frame, by: Field, most: int) -> Frame:
    lists = (
        frame.filter(~by.col.is_null())
        .group_by(by.name)
        .agg(nw.len().alias(_SIZE), nw.col(_HIT).max())
    )
    tally = log.collect(lists.group_by(_SIZE, _HIT).agg(nw.len().alias(COPIES)))
    size, hit, count = (tally[name].astype(np.int64) for name in (_SIZE, _HIT, COPIES))
    longest = max(LONGEST_LIST, most // max(int(count.sum()), 1))
    rows = np.minimum(size, longest) * count
    unlisted = log.rows - int(size @ count)
    unlisted_chance = min(WHOLE_ROWS, most) / log.rows
    room = max(most - round(unlisted * unlisted_chance), 1)
    # A list with no hit says nothing about order, so the others get most of the room.
    chance = _chance(int(rows @ hit), int(rows @ (1 - hit)), room, hit_share=0.8)

    thinning = (_real(longest) / nw.col(_SIZE)).clip(upper_bound=1.0)
    chosen = (
        log.with_draw(lists, [by], log.seed, _DRAW)
        .filter(nw.col(_DRAW) < chance)
        .select(by.name, thinning.alias(_CHANCE), (1 / (chance * thinning)).alias(WEIGHT))
    )
    taken = frame.join(chosen, on=by.name)
    if unlisted:
        strays = frame.filter(by.col.is_null()).with_columns(
            _real(unlisted_chance).alias(_CHANCE), _real(1 / unlisted_chance).alias(WEIGHT)
        )
        taken = nw.concat([taken, strays])
    if unlisted or size.max() > longest:
        return _copies(log, taken, fields_of(log))
    return taken


def _real(number: float) -> nw.Expr:
    return nw.lit(float(number), nw.Float64)
