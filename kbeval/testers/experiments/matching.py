"""Compares units with those of the same stratum, or that were first seen on the same day.

Where the split changed on the way, one arm holds more of the units that had less time to act. But
a change that adds visits also brings the first one forward, and then the day must not be held
fixed. The two differ in when each unit's rows fall: alike within days, or alike overall.
"""

import math

import numpy as np

from kbeval.data.answers import Cells
from kbeval.model.text import count
from kbeval.stats.arrays import NOISE, Codes, dense
from kbeval.stats.moments import Strata
from kbeval.stats.shares import matching_weights
from kbeval.testers.base.measurement import Unmeasurable
from kbeval.testers.experiments.study import Study
from kbeval.testers.experiments.tally import (
    AFTER,
    BOTTOM,
    WHEN,
    Group,
    by_arms,
    trial_strata,
)

# Standard errors. One reading is dropped where it plainly fails to balance the arms' times, and
# the other does not.
_UNBALANCED = 3.0


def codes(cells: Cells, *keys: str) -> Codes:
    """Of the combinations of those keys that the cells have. Missing is a value like any other."""
    found = np.zeros(len(cells), np.intp)
    for values in (cells[key] for key in keys if key in cells.columns):
        comparable = values.view("i8") if values.dtype.kind == "M" else values.astype(str)
        found = dense(found * len(cells) + np.unique(comparable, return_inverse=True)[1])
    return found


def within_strata(study: Study, arms: tuple[str, str]) -> Study:
    if not (strata := study.layout.strata):
        return study
    if (found := _within(study, arms, ("stratum",))) is None:
        raise Unmeasurable(f"no value of `{strata.label}` has both arms")
    return found


def within_days(study: Study, arms: tuple[str, str]) -> Study | None:
    """And within strata. None where the arms have no day in common."""
    return _within(study, arms, ("stratum", "entry"))


def strata_note(study: Study, arms: tuple[str, str]) -> list[str]:
    if not (strata := study.layout.strata):
        return []
    cells = study.got["units"]
    own, stratum = _own(study, cells, arms), codes(cells, "stratum")
    lone = np.setxor1d(stratum[own[0]], stratum[own[1]])
    left_out = f" Left out {count(len(lone), 'value')} with only one arm." if len(lone) else ""
    return [f"The arms are compared within each `{strata.label}`, by its size.{left_out}"]


def has_scatter(study: Study) -> bool:
    """Whether some stratum has several rows of one arm."""
    cells = study.got["units"]
    return bool(np.bincount(codes(cells, "first", "stratum"), cells.units).max() > 1)


def balances_time(study: Study, arms: tuple[str, str]) -> bool:
    control, treated = (study.group(arm).moments[WHEN] for arm in arms)
    gap = (treated - control).estimate()
    return abs(gap.value) <= _UNBALANCED * gap.error + math.sqrt(NOISE)


def _own(study: Study, cells: Cells, arms: tuple[str, str]) -> list[Codes]:
    every = by_arms(cells)
    return [every.get(study.key(arm), np.zeros(0, np.intp)) for arm in arms]


def _within(study: Study, arms: tuple[str, str], keys: tuple[str, ...]) -> Study | None:
    layout = study.layout
    cells = study.got["trials" if layout.by_trial else "units"]
    if not cells.complete:
        raise Unmeasurable("there are too many strata and days to compare within")
    block, stratum, own = codes(cells, *keys), codes(cells, "stratum"), _own(study, cells, arms)
    common = np.intersect1d(block[own[0]], block[own[1]])
    if not len(common):
        return None
    every = trial_strata(layout, cells) if layout.by_trial else cells.strata(np.arange(len(cells)))
    parts = [
        Strata(every.names, *(values[kept] for values in every[1:])).gathered(block[kept])
        for places in own
        for kept in [places[np.isin(block[places], common)]]
    ]
    # A row with no id may be a total, so it counts for as much as its denominator.
    each = [
        part.means[:, part.names.index(BOTTOM + AFTER)] if layout.per and not layout.unit else 1.0
        for part in parts
    ]
    sizes = [np.maximum(part.units * size, NOISE) for part, size in zip(parts, each, strict=True)]
    weights = matching_weights(sizes[0], sizes[1], stratum[np.unique(block, True)[1]][common])
    groups = {
        key: Group(part.reweighted(weights * part.units / size), study.groups[key].counts)
        for key, part, size in zip(map(study.key, arms), parts, sizes, strict=True)
    }
    return study._replace(groups={**study.groups, **groups})
