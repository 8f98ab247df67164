"""Readings of a log that lacks the units who did nothing."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from kbeval.stats.estimates import Estimate
from kbeval.stats.moments import Level
from kbeval.testers.base.measurement import CrossCheck
from kbeval.testers.experiments.cells import Cell, estimate
from kbeval.testers.experiments.study import Study
from kbeval.testers.experiments.tally import AFTER, count_units

SUSPECT = 2.0  # standard errors by which an arm's size is off, for that to be looked into


def idle_here(study: Study, arms: Sequence[str | None]) -> Iterator[CrossCheck]:
    """One week of a log lacks the units that stayed away, which the change may have decided."""
    layout, whole = study.layout, study.got.whole
    if not (whole and layout.totals and layout.arms) or layout.per or layout.after:
        return
    units = whole["units"]
    if layout.strata:  # the others had splits of their own
        present = study.got["units"]["stratum"].astype(str)
        units = units.part(np.isin(units["stratum"].astype(str), present))
    everyone = count_units(layout, units)
    control, treated = (everyone.get((layout.arms.place_of(arm),) * 2, 0) for arm in arms)
    if not (control and treated):
        return
    cells = [study.cell(arm, AFTER) for arm in arms]
    here, share = cells[0].units + cells[1].units, control / (control + treated)
    if abs(cells[0].units - share * here) > SUSPECT * math.sqrt(here * share * (1 - share)):
        reason = (
            f"More of one arm's {study.noun}s have rows here. Counting the others as 0 gives "
            "another answer."
        )
        yield CrossCheck(as_planned(cells, treated / control), reason)


def as_planned(cells: Sequence[Cell], ratio: float) -> Estimate:
    """The difference per control unit, had `ratio` times as many been assigned to the treatment."""
    sizes = [cell.units for cell in cells]
    scales = 1, sizes[1] / (ratio * sizes[0])
    means = [cell.per_unit().mean * scale for cell, scale in zip(cells, scales, strict=True)]
    totals = estimate(means[1] - means[0], [*map(Level, means, sizes)])
    # How many units show up is itself a matter of chance.
    chance = sum(mean.value**2 / size for mean, size in zip(means, sizes, strict=True))
    return replace(totals, error=math.sqrt(totals.error**2 + chance))
