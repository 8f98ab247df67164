"""What covariates say of a unit: as columns for a model, and as ways for two arms to differ."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kbeval.stats.arrays import NOISE, Codes, Floats, Mask, mid_ranks

_UNITS_A_BEND, _MOST_BENDS = 40, 8  # of the smaller arm, for each covariate
_BINS = 10
_FEW_VALUES = 4  # a quantity with no more has a level for each
_MOST_CODES = 300  # whole numbers with more values than this are only quantities
_HEAPED = 0.1  # a value that this share of the units have, such as 0, gets a level of its own
_PAIRED_LEVELS = 2  # of a category, the commonest
_LUMPY = 3.5  # standard errors, for a sum whose chance has a long tail
_SMALLEST = 0.01  # standard deviations; a gap below this is not worth listing


class Gap(NamedTuple):
    """Between the weighted arms, in one trait."""

    covariates: tuple[int, ...]  # the places of those that make the trait
    size: float  # in the trait's standard deviations
    errors: float  # in those that chance would give
    values: Callable[[], Floats]


class Traits:
    def __init__(self, columns: Sequence[NDArray[Any]], treated: Mask, outcome: Floats) -> None:
        self._columns = columns
        smaller_arm = int(min(treated.sum(), (~treated).sum()))
        self._bends = min(max(smaller_arm // _UNITS_A_BEND // len(columns), 1), _MOST_BENDS)
        self._bins = [_bins(column) for column in columns]
        self._labels = {  # whole numbers may be labels too
            place: np.unique(column, return_inverse=True)[1]
            for place, column in enumerate(columns)
            if not np.nansum(column % 1)
        }
        ranks = _ranks(outcome)
        self._shares = [
            partial(_treated_share, codes, treated)
            for place, codes in self._labels.items()
            if codes.max() >= _BINS and (columns[place].dtype.kind != "f" or _jumps(codes, ranks))
        ]
        paired = [(place, own) for place, column in enumerate(columns) for own in _paired(column)]
        self._owners, self._paired = [p for p, _ in paired], np.column_stack([v for _, v in paired])

    def main(self, room: int) -> list[Floats]:
        """A line for each covariate, and then bends and commoner levels while there is room."""
        ranked = [
            pair for column in self._columns for pair in enumerate(self._shapes(column, room))
        ]
        ranked += [(0, share) for share in self._shares]  # all their levels may not fit
        ranked.sort(key=lambda pair: pair[0])
        return [make() for place, (rank, make) in enumerate(ranked) if not rank or place < room]

    def gaps(self, signed: Floats) -> list[Gap]:
        """In each range or level of a covariate, over all its values, and in pairs' products."""
        found, chance = [], float(signed @ signed) ** 0.5
        # A trait's spread is taken in both arms, each as it is weighted.
        both = np.abs(signed) / np.abs(signed).sum()
        for place, bins in enumerate(self._bins):
            share = np.bincount(bins, both)
            spread = np.sqrt(np.maximum(share * (1 - share), NOISE))
            sizes = np.abs(np.bincount(bins, signed)) / spread
            found += [
                Gap((place,), sizes[at], sizes[at] / chance, partial(_level, bins, at))
                for at in np.flatnonzero(sizes > _SMALLEST)
            ]
        found += filter(None, (_spread_out(*own, signed, both) for own in self._labels.items()))
        paired, squares = self._paired, self._paired**2
        spread = (squares.T * both) @ squares - ((paired.T * both) @ paired) ** 2
        sizes = np.triu(np.abs((paired.T * signed) @ paired) / np.sqrt(np.maximum(spread, NOISE)))
        for i, j in zip(*np.nonzero(sizes > _SMALLEST), strict=True):
            owners = tuple(dict.fromkeys((self._owners[i], self._owners[j])))
            values = partial(np.multiply, paired[:, i], paired[:, j])
            found.append(Gap(owners, sizes[i, j], sizes[i, j] / chance, values))
        return sorted(found, key=lambda gap: -gap.errors)

    def _shapes(self, column: NDArray[Any], room: int) -> Iterator[Callable[[], Floats]]:
        """Each is made only if there is room for it."""
        if column.dtype.kind != "f":
            yield from (partial(_level, column, level) for level in _commonest(column, room + 1))
            return
        missing = np.isnan(column)
        values, counts = np.unique(column[~missing], return_counts=True)
        filled = np.where(missing, np.median(column[~missing]), column)
        yield lambda: filled
        if missing.any():
            yield lambda: missing * 1.0
        if len(values) <= _FEW_VALUES:
            yield from (partial(_level, column, value) for value in values[1:-1])
            return
        if counts.max() > _HEAPED * len(column):
            yield partial(_level, column, values[counts.argmax()])
        yield partial(_ranks, column)  # which follows a long tail as a logarithm would
        for knot in np.unique(np.quantile(filled, np.linspace(0, 1, self._bends + 2)[1:-1])):
            yield partial(np.maximum, filled, knot)


def standardised_gap(column: NDArray[Any], signed: Floats) -> float:
    """In standard deviations; of a category, that of its level with the widest."""
    return max(abs(float(signed @ own)) / max(float(own.std()), NOISE) for own in _paired(column))


def _spread_out(place: int, codes: Codes, signed: Floats, both: Floats) -> Gap | None:
    """Many values that are each a little uneven, as shops are. One column can hold them all."""
    gaps, squares, fourths = (np.bincount(codes, signed**power) for power in (1, 2, 4))
    units, share = np.bincount(codes), np.bincount(codes, both)
    several = np.bincount(codes, both > 0) > 1
    if several.sum() <= _BINS:
        return None
    # The products of each pair of units that share a value, which cancel where arms are alike.
    pairs, chance = gaps**2 - squares, 2 * (squares**2 - fourths)
    errors = (pairs / units)[several].sum() / (chance / units**2)[several].sum() ** 0.5
    size = max((pairs[several] / share[several]).sum(), 0) ** 0.5
    lean = np.divide(gaps, share, out=np.zeros_like(gaps), where=several)
    return Gap((place,), size, errors, partial(np.take, lean, codes)) if errors > _LUMPY else None


def _jumps(codes: Codes, values: Floats) -> bool:
    """Whether the values' mean leaps from one number to the next, as it does between shops."""
    units = np.bincount(codes)
    means = np.bincount(codes, values) / units
    noise = np.sum((values - means[codes]) ** 2) / max(len(codes) - len(units), 1)
    means, units = means[units > 1], units[units > 1]
    if len(units) < _BINS or not noise:
        return False
    bends = np.diff(means, 2) ** 2 / (noise * np.convolve(1 / units, [1, 4, 1], "valid"))
    # Neighbouring bends share their means, which about doubles the variance of these squares.
    return bool((bends.mean() - 1) * (len(bends) / 4) ** 0.5 > _LUMPY)


def _treated_share(codes: Codes, treated: Mask) -> Floats:
    """Among levels with the same share, the arms have the same mix of them (Mundlak)."""
    units, chose = np.bincount(codes)[codes], np.bincount(codes, treated)[codes]
    return np.where(units > 1, chose / units, treated.mean())


def _paired(column: NDArray[Any]) -> list[Floats]:
    """A few bounded, centred numbers for it."""
    if column.dtype.kind == "f":
        return [_ranks(column)]
    levels = (_level(column, level) for level in _commonest(column, _PAIRED_LEVELS))
    return [own - own.mean() for own in levels]


def _ranks(column: Floats) -> Floats:
    return np.nan_to_num(mid_ranks(column, np.ones(len(column))) - 0.5)


def _level(values: NDArray[Any], level: Any) -> Floats:
    found: Floats = (values == level) * 1.0
    return found


def _commonest(codes: Codes, most: int) -> Codes:
    """Ties go to the level that comes first in the rows, so that its name has no say."""
    levels, first, counts = np.unique(codes, return_index=True, return_counts=True)
    order = np.lexsort((first, -counts))
    found: Codes = levels[order[: min(most, max(len(levels) - 1, 1))]]
    return found


def _bins(column: NDArray[Any]) -> Codes:
    values, codes = np.unique(column, return_inverse=True)
    if column.dtype.kind != "f" or len(values) <= _MOST_CODES:
        return codes
    return np.where(np.isnan(column), _BINS, (_ranks(column) + 0.5) * _BINS).astype(np.intp)
