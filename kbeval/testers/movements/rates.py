"""Changes in the rate of like traffic: within one segment, and across the board.

Each week's outcome is held against what its cells would have given at their usual rates, so a
shift in the mix moves neither.
"""

from typing import NamedTuple

import numpy as np

from kbeval.stats.arrays import NOISE, Codes, Floats, Mask
from kbeval.stats.estimates import critical
from kbeval.stats.swings import Picked, Swung
from kbeval.testers.base.measurement import REPORTED_ALPHA, Unmeasurable
from kbeval.testers.movements.table import Segments, Table

_FEWEST_DUE = 5  # events in each week, on each side of a comparison
_PAIRS_SHARE = 0.2  # of alpha
_PAIR_LEAD = 10  # in squared errors, by which a pair must fit better than a single value
_BORROWED = 4  # degrees of freedom that other segments lend to one's swing
_MOST_FOUND = 3
_MOST_LEFT_OUT = 0.75  # a segment that holds more is nearly the whole board


class Weeks(NamedTuple):
    """A row for each week, and a column for each cell or segment."""

    trials: Floats
    outcome: Floats
    due: Floats  # the outcome at the usual rates
    noise: Floats  # the outcome's variance, by its own squares
    noise_due: Floats  # the same at the usual rates

    @property
    def ratio(self) -> Floats:
        return self.outcome / self.due

    @property
    def ratio_noise(self) -> Floats:
        return np.asarray(np.maximum(self.noise, self.noise_due) / self.due**2)

    def take(self, columns: Mask) -> "Weeks":
        return Weeks(*(values[:, columns] for values in self))

    def total(self, cells: Mask) -> "Weeks":
        return Weeks(*((values @ cells)[:, None] for values in self))

    def split(self, segments: Segments, cells: Mask) -> tuple["Weeks", "Weeks", Mask]:
        """Among these cells, each segment and the rest; for those with enough on both sides."""
        inside = Weeks(*(segments.sums(values * cells) for values in self))
        rest = Weeks(*(whole - own for whole, own in zip(self.total(cells), inside, strict=True)))
        enough = inside.has_enough() & rest.has_enough()
        return inside.take(enough), rest.take(enough), enough

    def has_enough(self) -> Mask:
        has_rows = self.trials > 0.5
        events = self.due**2 / self.noise_due.clip(NOISE**2)
        return np.asarray(has_rows.all(axis=0) & (events.mean(axis=0) >= _FEWEST_DUE))


class Found(NamedTuple):
    name: str
    part: Picked  # of the whole rate's move, as a fraction of that rate
    own: float  # the change in the segment's rate
    rest: float  # and in that of the other rows
    stands_out: bool


def by_week(table: Table, spread: float) -> Weeks:
    """`spread` is an outcome's variance, over its square."""
    weeks, (rate, known) = table.weeks, table.usual
    trials, size = weeks @ table["trials"], table.event
    noise = spread * weeks**2 @ table["squares"]
    noise_due = spread * size * rate * (weeks**2 @ table["trials"])
    # Traffic that moves into a thin cell brings the error of that cell's usual rate with it.
    usual = trials[:-1].mean(axis=0)
    moved = trials[-1] - usual * trials[-1].sum() / usual.sum()
    for own in (noise, noise_due):
        own[-1] += moved**2 * spread * size * rate / known
    return Weeks(trials, weeks @ table["outcome"], trials * rate, noise, noise_due)


def search(
    weeks: Weeks, segments: Segments, cells: Mask, scale: float, margin: float
) -> tuple[list[Found], Mask]:
    """The segments that stand out, or else the one that could matter most; and the other cells.

    `scale` turns an amount of outcome after the change into a fraction of the usual rate.
    """
    found: list[Found] = []
    while len(found) < _MOST_FOUND and (best := _best(weeks, segments, cells, scale, margin)):
        if not best[0].stands_out:
            return found or [best[0]], cells
        found.append(best[0])
        cells = cells & ~segments.holds(best[1])
    return found, cells


def _best(
    weeks: Weeks, segments: Segments, cells: Mask, scale: float, margin: float
) -> tuple[Found, int] | None:
    inside, rest, enough = weeks.split(segments, cells)
    is_pair = segments.is_pair[enough]
    if is_pair.all():
        return None
    swung = Swung.of(inside.ratio - rest.ratio, inside.ratio_noise + rest.ratio_noise)
    # No segment is taken to swing less than most do, which makes a short history go further.
    swung = swung._replace(swing=swung.swing.clip(np.median(swung.swing[~is_pair])))
    singles = int(np.count_nonzero(~is_pair))
    df = swung.periods - 1 + min(_BORROWED, max(singles - 2, 0) // 2)
    alone = Swung.of(inside.ratio, inside.ratio_noise)
    own, others = alone.change, Swung.of(rest.ratio, rest.ratio_noise).change
    excess = _beyond_even(swung.change, others, inside, rest)
    share = _PAIRS_SHARE * is_pair.any()
    tries = np.where(is_pair, is_pair.sum() / _PAIRS_SHARE, singles / (1 - share))
    reach = np.array([critical(REPORTED_ALPHA / 2 / n, df) for n in tries]) * swung.error
    weight = inside.due[-1] * scale
    differs = (abs(excess) - reach) * weight > margin
    is_out = differs & ~_is_bystander(alone, others, segments.family[enough])
    fit = excess**2 / swung.noise.clip(NOISE**2) - _PAIR_LEAD * is_pair
    if is_out.any():
        merit = np.where(is_out, fit, -np.inf)
    else:
        merit = np.where(differs, -np.inf, (abs(excess) + reach) * weight)
    at = int(merit.argmax())
    if not np.isfinite(merit[at]):
        return None
    value, error = (float(x[at] * weight[at]) for x in (excess, swung.error))
    part = Picked(value, error, swung.periods, df, tries=float(tries[at]))
    index = int(np.flatnonzero(enough)[at])
    name = segments.names[index]
    return Found(name, part, float(own[at]), float(others[at]), bool(is_out[at])), index


def _is_bystander(alone: Swung, others: Floats, family: Codes) -> Mask:
    """Whether a segment differs from the rest only because the one or two others changed."""
    rivals, still = np.bincount(family)[family] - 1, abs(alone.change) < 2 * alone.error
    return np.asarray((abs(alone.change) < abs(others)) & ((rivals < 2) | (rivals == 2) & still))


def _beyond_even(gap: Floats, others: Floats, inside: Weeks, rest: Weeks) -> Floats:
    """The part of a segment's gap from the rest that no even change explains.

    A change may be even in percent, in points, or in percent of the misses.
    """
    own, other = (side.due[-1] / side.trials[-1] for side in (inside, rest))
    misses = np.where((own < 1) & (other < 1), (1 - own) / (1 - other).clip(NOISE), 1)
    even = others * np.array([0 * own, other / own - 1, other / own * misses - 1])
    return np.asarray(gap - gap.clip(even.min(axis=0), even.max(axis=0)))


def across(weeks: Weeks, segments: Segments, cells: Mask, scale: float) -> list[Picked]:
    """The change in these cells; then the same without whichever segment lowers or lifts it most.

    A segment that changed unnoticed must not pass for a change everywhere.
    """
    whole = weeks.total(cells)
    if not whole.has_enough()[0]:
        raise Unmeasurable("the rows that are left to compare have too few outcomes")
    inside, rest, _ = weeks.split(segments, cells)
    rest = rest.take(inside.due[-1] <= _MOST_LEFT_OUT * whole.due[-1])
    each = Weeks(*map(np.hstack, zip(whole, rest, strict=True)))
    swung = Swung.of(each.ratio, each.ratio_noise)
    weight = float(weeks.due[-1].sum()) * scale
    values, errors = swung.change * weight, swung.error * weight
    surest = values / errors.clip(NOISE)
    picks = 0, int(surest.argmin()), int(surest.argmax())
    return [Picked(float(values[at]), float(errors[at]), swung.periods) for at in picks]
