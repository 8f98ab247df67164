"""The other ways in which a slope's rows may not be independent: by item, by day and by value."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from kbeval.data.field import Field
from kbeval.stats.arrays import Codes, Floats, Mask, dense
from kbeval.stats.estimates import FEWEST_CLUSTERS, Estimate
from kbeval.stats.influence import by_cluster
from kbeval.stats.repeats import group_luck, is_scale, looks_joined, plus
from kbeval.testers.base import days, joined
from kbeval.testers.base.measurement import CrossCheck
from kbeval.testers.models.slope import Slope

_DAY = 86_400


def by_unit(fit: Slope) -> Iterator[CrossCheck]:
    """The clustered error is too small where the heaviest units happen to lie near the line."""
    rows, noun = np.arange(len(fit.left)), fit.data.unit
    variance, df = group_luck(
        fit.lever, fit.left, fit.weight, dense(fit.clusters), rows, presumed=False
    )
    if variance:
        by_rows = replace(fit.estimate, error=float(np.linalg.norm(fit.pulls)), df=len(rows))
        reason = f"A few heavy {noun}s, who may differ as the others do, could explain it."
        yield CrossCheck(plus(by_rows, variance, df), reason, widens=True)


def by_item(fit: Slope, item: Field) -> Iterator[CrossCheck]:
    group = dense(fit.data.sample.clusters(item)[fit.rows])
    if wider := _with_luck(fit, group):
        reason = "Items differ by enough to change the answer."
        yield CrossCheck(wider, reason, widens=True, rests_on=(int(group.max()) + 1, "item"))


def by_day(fit: Slope, time: Field) -> Iterator[CrossCheck]:
    dates = np.floor(fit.data.sample[time][fit.rows] / _DAY)
    if (known := ~np.isnan(dates)).any():
        starts, day = np.unique(dates[known], return_inverse=True)
        if wider := _with_luck(fit, _alone(day, known)):
            yield days.check(replace(wider, units=len(starts)), fit.estimate)
        if len(starts) > 1:
            yield days.check(_lasting(fit, starts, day, fit.pulls[known]), fit.estimate)


def by_value(fit: Slope, field: Field, is_outcome: bool) -> Iterator[CrossCheck]:
    """Rows with one value may be one item or one day that the rules do not name."""
    column = fit.data.sample[field][fit.rows]
    shared = column != 0  # which stands for "none" on rows that have nothing else in common
    values, group, copies = np.unique(column[shared], return_inverse=True, return_counts=True)
    if not len(values) or len(values) == len(group):
        return
    if is_outcome:  # its ties always share their residual, so the pattern alone must tell
        suspect = looks_joined(values, copies.astype(float))
    else:
        suspect = len(values) >= FEWEST_CLUSTERS or (len(values) > 2 and not is_scale(values))
    if suspect and (
        wider := _with_luck(fit.among(shared), group, not is_outcome, not is_scale(values))
    ):
        yield joined.check(wider, field, len(values))


def _with_luck(
    fit: Slope, group: Codes, ordered: bool = False, presumed: bool = True
) -> Estimate | None:
    variance, df = group_luck(
        fit.lever, fit.left, fit.weight, group, fit.clusters, ordered, presumed
    )
    return plus(fit.estimate, variance, df) if variance else None


def _lasting(fit: Slope, starts: Floats, day: Codes, pulls: Floats) -> Estimate:
    """Where both columns move slowly, neighbouring days err alike."""
    sums, rows = by_cluster(pulls, day), np.bincount(day)
    within = by_cluster((pulls - (sums / rows)[day]) ** 2, day) @ (rows / np.maximum(rows - 1, 1))
    daily = days.over_days(fit.estimate.value, starts.astype(int), sums, float(within))
    by_units = max(fit.estimate.error**2 - float(pulls @ pulls), 0)
    return plus(daily, by_units, fit.estimate.units)


def _alone(codes: Codes, known: Mask) -> Codes:
    """The codes of the known rows, and one of its own for each other row."""
    group: Codes = codes.max() + np.cumsum(~known)
    group[known] = codes
    return group
