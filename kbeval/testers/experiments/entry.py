"""Compares units with those that were first seen on the same day.

Where the split changed on the way, one arm holds more of the units that had less time to act. But
a change that adds visits also brings the first one forward, and then the day must not be held
fixed. The two differ in when each unit's rows fall: alike within days, or alike overall.
"""

import math

import numpy as np

from kbeval.stats.arrays import NOISE
from kbeval.testers.experiments.study import Study
from kbeval.testers.experiments.tally import WHEN, Group, by_arms

# Standard errors. One reading is dropped where it plainly fails to balance the arms' times, and
# the other does not.
_UNBALANCED = 3.0


def within_days(study: Study, arms: tuple[str, str]) -> Study | None:
    """None where the arms have no day in common."""
    assert study.layout.arms
    cells = study.got["units"]
    every = by_arms(cells)
    keys = [(study.layout.arms.place_of(arm),) * 2 for arm in arms]
    own = [every[first, last] for first, last in keys]
    _, *common = np.intersect1d(*(cells["entry"][o].view("i8") for o in own), return_indices=True)
    if not len(common[0]):
        return None
    control, treated = (cells.strata(o[shared]) for o, shared in zip(own, common, strict=True))
    weights = control.units * treated.units / (control.units + treated.units)
    groups = {
        (first, last): Group(strata.reweighted(weights), study.groups[first, last].counts)
        for (first, last), strata in zip(keys, (control, treated), strict=True)
    }
    return study._replace(groups={**study.groups, **groups})


def balances_time(study: Study, arms: tuple[str, str]) -> bool:
    control, treated = (study.group(arm).moments[WHEN] for arm in arms)
    gap = (treated - control).estimate()
    return abs(gap.value) <= _UNBALANCED * gap.error + math.sqrt(NOISE)
