"""Says when a few units carry a result, and what a cap took off."""

import numpy as np

from kbeval.model.text import count, figure
from kbeval.testers.experiments.study import Study
from kbeval.testers.experiments.tally import AFTER, CAPPED, HIGHEST, LOWEST, TOP, by_arms

_LARGE_SHARE = 0.1  # of the variance, for one unit
_FAR_OUT = 6  # standard deviations, which no bell curve reaches


def notes(study: Study, arms: tuple[str, str]) -> list[str]:
    layout = study.layout
    if (
        layout.by_trial
        or layout.daily
        or layout.crossed
        or (layout.of and layout.of.type == "flag")
    ):
        return []
    groups, noun = [study.group(arm) for arm in arms], study.noun
    if layout.cap is not None:
        capped = count(sum(group.counts[CAPPED + AFTER] for group in groups), noun)
        return [f"The cap is {figure(layout.cap)}, and lowers the outcome of {capped}."]
    cells, shares = study.got["units"], []
    means = [group.moments[TOP + AFTER] for group in groups]
    variance = sum(mean.variance for mean in means)
    for arm, mean, group in zip(arms, means, groups, strict=True):
        own, units = by_arms(cells)[study.key(arm)], group.moments.units
        gaps = np.abs(np.r_[cells[HIGHEST][own], cells[LOWEST][own]] - mean.value)
        far = np.unique(gaps[gaps**2 > _FAR_OUT**2 * mean.variance * units])
        shares += [
            s for gap in far if variance and (s := (gap / units) ** 2 / variance) > _LARGE_SHARE
        ]
    if not shares:
        return []
    return [
        f"A few {noun}s carry the result: the furthest out, {count(len(shares), noun)} of "
        f"{sum(group.moments.units for group in groups):,}, {'make' if shares[1:] else 'makes'} "
        f"{min(sum(shares), 1):.0%} of its variance. `set cap = 99%` limits their say."
    ]
