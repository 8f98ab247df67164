"""Second readings of a randomised test whose log does not hold like with like."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import narwhals as nw
import numpy as np

from kbeval.logs.log import Field
from kbeval.testers.experiments.cells import Level, estimate
from kbeval.testers.experiments.study import Study
from kbeval.testers.experiments.tally import AFTER
from kbeval.testers.inference import Vector, number
from kbeval.testers.measurement import CrossCheck, Estimate

# Arms that are clearly short of two to one may have been planned as equal.
_NEARLY_EVEN = 1.9
_BEYOND_CHANCE = 3.3  # standard errors
# The share of the variance in units' arms that their first day must explain. Among event rows it
# takes more, since a change that adds visits also brings the first one forward.
_LEAST_RAMP, _LEAST_AMONG_EVENTS = 0.01, 0.05


def absentees(study: Study, arms: Sequence[str | None]) -> Iterator[CrossCheck]:
    """A log of orders, or one week of a log, lacks the units that did nothing.

    A change that brings more buyers with smaller baskets then looks like a loss.
    """
    layout = study.layout
    if layout.per or layout.crossed or layout.after:
        return
    cells = [study.cell(arm, AFTER) for arm in arms]
    sizes = [cell.units for cell in cells]
    all_active = all(cell.group.counts["events" + AFTER] == cell.units for cell in cells)
    is_part = layout.unit and study.log.rows < study.log.intake.rows_used
    uneven = max(sizes) - min(sizes) > _BEYOND_CHANCE * math.sqrt(sum(sizes))
    if not ((all_active or is_part) and uneven and max(sizes) < _NEARLY_EVEN * min(sizes)):
        return
    # Each arm's total over the control's size. How many units show up is itself a matter of chance.
    means = [cell.per_unit().mean * (cell.units / sizes[0]) for cell in cells]
    totals = estimate(means[1] - means[0], [*map(Level, means, sizes)])
    chance = sum(mean.value**2 / size for mean, size in zip(means, sizes, strict=True))
    reason = (
        f"One arm has more {study.noun}s. If the split was even and those with no activity have "
        "no row, the answer is another. Give them a row with outcome 0, or set `split`."
    )
    yield CrossCheck(replace(totals, error=math.sqrt(totals.error**2 + chance)), reason)


def ramp(
    study: Study, arms: Sequence[str | None], time: Field, found: Estimate
) -> Iterator[CrossCheck]:
    """Where the split changed on the way, one arm holds more of the later days."""
    if study.layout.crossed or study.layout.after:
        return
    days = _by_first_day(study, arms, time)
    units, tops, bottoms = (np.array([days[f"{name}{i}"] for i in (0, 1)]) for name in "ntb")
    if not units.sum(axis=1).all():
        return
    pairs = units.prod(axis=0) / np.maximum(units.sum(axis=0), 1)
    overlap = float(pairs.sum() * units.sum() / units.sum(axis=1).prod())
    by_chance = (len(pairs) + _BEYOND_CHANCE * math.sqrt(2 * len(pairs))) / units.sum()
    everyone = sum(group.moments.units for group in study.tally.groups.values())
    least = _LEAST_AMONG_EVENTS if study.layout.unit and study.log.rows > everyone else _LEAST_RAMP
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


def _by_first_day(study: Study, arms: Sequence[str | None], time: Field) -> Mapping[str, Vector]:
    """For each day, the units first seen then (n), their outcome (t) and its divisor (b)."""
    layout, log = study.layout, study.log
    assert layout.between
    control, treated = (log.labels(layout.between)[str(arm)] for arm in arms)
    rows = log.frame.filter(control | treated).with_columns(
        day=time.col.dt.truncate("1d"),
        treated=number(treated),
        t=number(layout.of),
        b=number(layout.per),
    )
    if layout.unit:
        firsts = nw.col("day", "treated").min()
        units = rows.drop_nulls(layout.unit.name).group_by(layout.unit.name)
        rows = units.agg(firsts, nw.col("t", "b").sum())
    parts = {
        "n": nw.col("b") if study.by_trial else number(None),
        "t": nw.col("t"),
        "b": nw.col("b") if layout.per else number(None),
    }
    inside = (1 - nw.col("treated"), nw.col("treated"))
    sums = {f"{name}{i}": part * inside[i] for name, part in parts.items() for i in (0, 1)}
    days = rows.drop_nulls("day").with_columns(**sums).group_by("day").agg(nw.col(*sums).sum())
    return log.collect(days.sort("day"))
