"""Which rows a sample takes. The engine chooses them, by hashing their content.

A small log or group is taken whole. Of a larger one, the sample takes every unit (a list, or a row)
that has a non-zero outcome, up to a bound, and a weighted share of the others.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import narwhals as nw
import numpy as np

from kbeval.data.engines.draws import by_content, with_draw
from kbeval.data.engines.engine import Arrays, Engine, Frame
from kbeval.data.field import Field
from kbeval.data.needs import Rows
from kbeval.stats.arrays import Codes, Floats, Mask

WHOLE_ROWS = 250_000  # fitting these takes less time than choosing among them would
MOST_ROWS, MOST_CELLS = 840_000, 30_000_000  # which keep the fits within about 1 GB
LONGEST_LIST = 2_000  # longer ones may be thinned, so that a few cannot fill the sample
# Past four zeros to each non-zero row, more of them narrow an interval by a tenth at most.
_ZEROS_EACH = 4
# The share of a full sample that goes to hits. A list with none says nothing about order.
_HIT_ROWS, _HIT_LISTS = 0.5, 0.8
# Even draws give these buckets a variance within 1.1% of their mean, so this is five errors off.
_BUCKETS, _LUMPY = 2**14, 1.06

WEIGHT, COPIES = "_weight", "_copies"
_HIT, _DRAW, _SIZE, _CHANCE = "_hit", "_draw", "_size", "_chance"


def most_rows(need: Rows) -> int:
    return min(MOST_ROWS, MOST_CELLS // len(need.fields))


@dataclass(frozen=True)
class Selector:
    engine: Engine
    need: Rows
    keys: list[str]  # the groups' column, or none
    sizes: Codes  # each group's rows
    seed: int

    def select(self, frame: Frame) -> Frame:
        """The chosen rows in any order, with WEIGHT and COPIES columns unless those are all 1."""
        if not self._large.any():
            return frame
        favour, whole = self.need.favour, self.need.whole
        hit = (favour.col != 0).cast(nw.Int32).fill_null(0) if favour else nw.lit(0, nw.Int32)
        frame = frame.with_columns(hit.alias(_HIT))
        return self._lists(frame, whole) if whole else self._rows(frame)

    @property
    def _large(self) -> Mask:
        large: Mask = self.sizes > min(WHOLE_ROWS, most_rows(self.need))
        return large

    def _rows(self, frame: Frame) -> Frame:
        """Hashes as few fields as tell the rows apart, since hashing text is slow."""
        ids = [field for field in self.need.ids if field]
        placing = [field.name for field in (*ids, self.need.position) if field]
        others = sorted(f.name for f in self.need.fields if f.name not in placing)
        numbers = [f.name for f in self.need.fields if f.name in others and f.type != "text"]
        for unordered in [[], numbers] if ids else [numbers]:
            drawn = with_draw(self.engine, frame, placing, self.seed, _DRAW, sorted(unordered))
            large = self._with(drawn, _large=self._large).filter(nw.col("_large") == 1)
            buckets = large.with_columns((nw.col(_DRAW) * _BUCKETS).floor().alias(_DRAW))
            found, group = self._collect(buckets, [_DRAW], {_HIT: nw.col(_HIT).sum()})
            hits = self._by_group(group, found[_HIT])
            chances = self._chances(hits, self.sizes - hits, most_rows(self.need), _HIT_ROWS)
            # Rows that share a key share a bucket, which raises the variance above the mean.
            mean = self._by_group(group, found[_SIZE]) / _BUCKETS
            variance = self._by_group(group, found[_SIZE].astype(float) ** 2) / _BUCKETS - mean**2
            if (variance <= _LUMPY * mean).all():
                return self._weighted(drawn, chances).filter(nw.col(_DRAW) < nw.col(_CHANCE))
        return self._copies(self._weighted(frame, chances))

    def _lists(self, frame: Frame, by: Field) -> Frame:
        most, on = most_rows(self.need), [*self.keys, by.name]
        lists = frame.drop_nulls(by.name).group_by(*on).agg(nw.col(_HIT).max(), _length=nw.len())
        # Kept, or the engine would hash each id again wherever a filter mentions its draw.
        lists = self.engine.keep(with_draw(self.engine, lists, [by.name], self.seed, _DRAW))
        found, group = self._collect(lists, ["_length", _HIT], {})
        length, hit, count = (found[name].astype(np.int64) for name in ("_length", _HIT, _SIZE))
        longest = np.maximum(LONGEST_LIST, most // np.maximum(self._by_group(group, count), 1))
        longest = np.where(self._large, longest, np.maximum(self.sizes, 1))
        rows = np.minimum(length, longest[group]) * count
        unlisted = self.sizes - self._by_group(group, length * count)
        stray_chance = np.minimum(min(WHOLE_ROWS, most) / np.maximum(self.sizes, 1), 1)
        left = np.maximum(most - np.round(unlisted * stray_chance), 1)
        hits, zeros = (self._by_group(group, rows * side) for side in (hit, 1 - hit))

        chosen = self._weighted(lists, self._chances(hits, zeros, left, _HIT_LISTS))
        chosen = self._with(chosen.filter(nw.col(_DRAW) < nw.col(_CHANCE)), _longest=longest)
        thinning = (nw.col("_longest") / nw.col("_length")).clip(upper_bound=1.0)
        chosen = chosen.select(*on, thinning.alias(_CHANCE), nw.col(WEIGHT) / thinning)
        taken, thinned = frame.join(chosen, on=on), (length > longest[group]).any()
        if unlisted.any():
            strays = self._weighted(frame.filter(by.col.is_null()), (stray_chance, stray_chance))
            return self._copies(nw.concat([taken, strays.select(taken.columns)]))
        if thinned and (position := self.need.position):
            drawn = with_draw(self.engine, taken, [by.name, position.name], self.seed + 1, _DRAW)
            return drawn.filter(nw.col(_DRAW) < nw.col(_CHANCE))
        return self._copies(taken) if thinned else taken

    def _copies(self, frame: Frame) -> Frame:
        """Takes each row with its own chance, where no hash can tell identical rows apart."""
        names = by_content(self.engine, frame, sorted(field.name for field in self.need.fields))
        kinds = frame.group_by(*self.keys, *names, _CHANCE, WEIGHT).agg(nw.len().alias(_SIZE))
        drawn = with_draw(self.engine, kinds, names, self.seed + 1, _DRAW)
        copies = (nw.col(_SIZE) * nw.col(_CHANCE) + nw.col(_DRAW)).floor()
        return drawn.with_columns(copies.alias(COPIES)).filter(nw.col(COPIES) > 0)

    def _chances(
        self, hits: Floats, zeros: Floats, most: int | Floats, hit_share: float
    ) -> tuple[Floats, Floats]:
        """Of a unit with a hit and of one without, from how many rows are in each kind."""
        hits_taken = np.minimum(hits, np.maximum(hit_share * most, most - zeros))
        wanted = np.maximum(WHOLE_ROWS - hits_taken, _ZEROS_EACH * hits_taken)
        zeros_taken = np.minimum(zeros, np.minimum(most - hits_taken, wanted))
        of_hit, of_zero = (
            np.where(self._large & (rows > 0), taken / np.maximum(rows, 1), 1)
            for taken, rows in ((hits_taken, hits), (zeros_taken, zeros))
        )
        return of_hit, of_zero

    def _weighted(self, frame: Frame, chances: Sequence[Floats]) -> Frame:
        chance = nw.when(nw.col(_HIT) == 1).then(nw.col("_one")).otherwise(nw.col("_zero"))
        frame = self._with(frame, _one=chances[0], _zero=chances[1])
        return frame.with_columns(chance.alias(_CHANCE), (1 / chance).alias(WEIGHT))

    def _with(self, frame: Frame, **by_group: Iterable[Any]) -> Frame:
        """With a column for each of these numbers of the row's group."""
        index = self.keys[0] if self.keys else "0"
        picked = {n: self.engine.pick([*map(float, v)], index) for n, v in by_group.items()}
        return self.engine.select(frame, picked, keep=True)

    def _collect(
        self, frame: Frame, by: list[str], sums: Mapping[str, nw.Expr]
    ) -> tuple[Arrays, Codes]:
        """Counts as _SIZE, and each one's group."""
        wanted = {name: total.cast(nw.Int64) for name, total in sums.items()}
        found = self.engine.collect(frame.group_by(*self.keys, *by).agg(**wanted, _size=nw.len()))
        return found, found[self.keys[0]] if self.keys else np.zeros(len(found[_SIZE]), np.intp)

    def _by_group(self, group: Codes, values: Floats | Codes) -> Floats:
        return np.bincount(group, values, len(self.sizes)).astype(float)
