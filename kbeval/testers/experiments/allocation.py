"""Second readings of a randomised test whose log does not hold like with like."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from kbeval.data.field import Field
from kbeval.data.needs import Totals
from kbeval.data.terms import ONE, column, number
from kbeval.stats.estimates import Estimate
from kbeval.stats.moments import Level
from kbeval.testers.base.measurement import CrossCheck
from kbeval.testers.experiments.cells import Cell, estimate
from kbeval.testers.experiments.study import Study
from kbeval.testers.experiments.tally import AFTER, Layout, count_units

# Arms that are clearly short of two to one may have been planned as equal.
_NEARLY_EVEN = 1.9
_SUSPECT, _BEYOND_CHANCE = 2.0, 3.3  # standard errors
# The share of the variance in units' arms that their first day must explain. Among event rows it
# takes more, since a change that adds visits also brings the first one forward.
_LEAST_RAMP, _LEAST_AMONG_EVENTS = 0.01, 0.05


def absentees(study: Study, arms: Sequence[str | None]) -> Iterator[CrossCheck]:
    """A log of orders lacks the units that did nothing.

    A change that brings more buyers with smaller baskets then looks like a loss.
    """
    if not _compares_totals(study):
        return
    cells = [study.cell(arm, AFTER) for arm in arms]
    sizes = [cell.units for cell in cells]
    all_active = all(cell.group.counts["events" + AFTER] == cell.units for cell in cells)
    is_filtered = study.layout.unit and study.got.census.filtered
    uneven = max(sizes) - min(sizes) > _BEYOND_CHANCE * math.sqrt(sum(sizes))
    partial = all_active or (is_filtered and study.got.whole is None)
    if partial and uneven and max(sizes) < _NEARLY_EVEN * min(sizes):
        reason = (
            f"One arm has more {study.noun}s. If the split was even and those with no activity "
            "have no row, the answer is another. Give them a row with outcome 0, or set `split`."
        )
        yield CrossCheck(_totals(cells, 1), reason)


def idle_here(study: Study, arms: Sequence[str | None]) -> Iterator[CrossCheck]:
    """One week of a log lacks the units that stayed away, which the change may have decided."""
    layout, whole = study.layout, study.got.whole
    if not (whole and layout.unit and layout.arms and _compares_totals(study)):
        return
    everyone = count_units(layout, whole["units"])
    control, treated = (everyone.get((layout.arms.place_of(arm),) * 2, 0) for arm in arms)
    if not (control and treated):
        return
    cells = [study.cell(arm, AFTER) for arm in arms]
    here, share = cells[0].units + cells[1].units, control / (control + treated)
    if abs(cells[0].units - share * here) > _SUSPECT * math.sqrt(here * share * (1 - share)):
        reason = (
            f"More of one arm's {study.noun}s have rows here. Counting the others as 0 gives "
            "another answer."
        )
        yield CrossCheck(_totals(cells, treated / control), reason)


def _compares_totals(study: Study) -> bool:
    return not (study.layout.per or study.layout.crossed or study.layout.after)


def _totals(cells: Sequence[Cell], ratio: float) -> Estimate:
    """The difference per control unit, had `ratio` times as many been assigned to the treatment."""
    sizes = [cell.units for cell in cells]
    scales = 1, sizes[1] / (ratio * sizes[0])
    means = [cell.per_unit().mean * scale for cell, scale in zip(cells, scales, strict=True)]
    totals = estimate(means[1] - means[0], [*map(Level, means, sizes)])
    # How many units show up is itself a matter of chance.
    chance = sum(mean.value**2 / size for mean, size in zip(means, sizes, strict=True))
    return replace(totals, error=math.sqrt(totals.error**2 + chance))


def ramp(study: Study, found: Estimate) -> Iterator[CrossCheck]:
    """Where the split changed on the way, one arm holds more of the later days."""
    days = study.got["entries"]
    units, tops, bottoms = (np.array([days[f"{name}{i}"] for i in (0, 1)]) for name in "ntb")
    if not units.sum(axis=1).all():
        return
    pairs = units.prod(axis=0) / np.maximum(units.sum(axis=0), 1)
    overlap = float(pairs.sum() * units.sum() / units.sum(axis=1).prod())
    by_chance = (len(pairs) + _BEYOND_CHANCE * math.sqrt(2 * len(pairs))) / units.sum()
    everyone = sum(group.moments.units for group in study.groups.values())
    least = (
        _LEAST_AMONG_EVENTS
        if study.layout.unit and study.got.census.rows > everyone
        else _LEAST_RAMP
    )
    if 1 - overlap < max(least, by_chance):
        return
    reason = (
        "The arms' shares changed over time, as in a ramp-up. Compared within the day that they "
        f"were first seen, the {study.noun}s give another answer. Judge one stage with --where."
    )
    both = (bottoms > 0).all(axis=0)
    if not both.any():
        yield CrossCheck(replace(found, error=math.inf), reason)
        return
    within = np.average(np.diff(tops[:, both] / bottoms[:, both], axis=0)[0], weights=pairs[both])
    pooled = np.diff(tops.sum(axis=1) / bottoms.sum(axis=1))[0]
    value, error = found.value + float(within - pooled), found.error / math.sqrt(overlap)
    yield CrossCheck(replace(found, value=value, error=error), reason)


def by_first_day(layout: Layout, time: Field) -> Totals:
    """For each day, the units first seen then (n), their outcome (t) and its divisor (b)."""
    assert layout.arms
    control, treated = map(layout.arms.holds, layout.arms.pair)
    bottom = number(layout.per).total() if layout.per else ONE
    parts = {"n": bottom if layout.by_trial else ONE, "t": number(layout.of).total(), "b": bottom}
    arm = number(treated).lowest()
    sums = {f"{name}{i}": part.only(arm.equals(i)) for name, part in parts.items() for i in (0, 1)}
    day = column(time).floor_to("day")
    where = (control | treated) & day.known()
    return Totals(sums, unit=(layout.unit,), by={"day": day.lowest()}, where=where)
