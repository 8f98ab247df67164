"""Units that chose their own arm, from a sample, with the weights that make the arms alike."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kbeval.data.field import Field
from kbeval.data.needs import Rows
from kbeval.data.sample import Sample
from kbeval.model.text import count
from kbeval.stats.arrays import Codes, Floats, Mask, sums_by
from kbeval.stats.balancing import Weights, balance
from kbeval.stats.estimates import FEWEST_CLUSTERS
from kbeval.stats.traits import Gap
from kbeval.testers.base.measurement import Unmeasurable
from kbeval.testers.base.sharing import shared
from kbeval.testers.experiments.tally import Layout

_MOST_UNITS = 100_000  # of an arm; past it, hidden causes matter far more than chance does


class Choosers(NamedTuple):
    outcome: Floats  # each unit's, for each of what it is per
    baseline: Floats | None  # with the mean for a missing one
    covariates: dict[str, NDArray[Any]]
    weights: Weights
    gaps: list[Gap]
    notes: list[str]


def rows(layout: Layout, covariates: Sequence[Field]) -> Rows:
    assert layout.arms
    if layout.after:
        raise Unmeasurable(
            "covariates adjust one period; keep the rows after the change with --where"
        )
    if layout.by_trial or layout.daily or layout.crossed or layout.active_only:
        raise Unmeasurable("adjusting needs rows for every unit, each in one arm")
    roles = layout.of, layout.per, layout.arms.field, layout.baseline, layout.strata
    return Rows((*roles, *covariates), whole=layout.unit)


def read(sample: Sample, layout: Layout, covariates: Sequence[Field]) -> Choosers:
    assert layout.arms
    arms = tuple(layout.arms.values[arm] for arm in layout.arms.pair)
    fields = tuple(dict.fromkeys(filter(None, (*covariates, layout.strata))))
    # With no terms of one tester's own, it is the same for all that share the sample.
    plain = layout._replace(arms=None, covariates=(), may_carry_over=True)
    return _read(sample, plain, layout.arms.field, arms, fields)


@shared
def _read(
    sample: Sample, layout: Layout, between: Field, arms: tuple[Any, ...], fields: tuple[Field, ...]
) -> Choosers:
    unit = sample.clusters(layout.unit)
    rows = np.bincount(unit)
    control, treated = (sums_by(unit, _holds(sample, between, arm)) for arm in arms)
    outcome, size = _outcomes(sample, layout, unit)
    sides = [(own == rows) & (size > 0) for own in (control, treated)]
    if (fewest := min(side.sum() for side in sides)) < FEWEST_CLUSTERS:
        reason = f"an arm has {count(fewest, layout.noun)}, and adjusting takes {FEWEST_CLUSTERS}"
        raise Unmeasurable(reason, too_few=True)
    draw, notes = sums_by(unit, sample.draw(layout.unit)) / rows, []
    keep = np.any([side & (draw * side.sum() <= _MOST_UNITS) for side in sides], axis=0)
    if mixed := int(((control + treated > 0) & (control < rows) & (treated < rows)).sum()):
        notes.append(f"Left out {count(mixed, layout.noun)} seen in more than one arm.")
    ordered = sorted(fields, key=sample.digest)
    columns = {field.label: _of_units(sample, field, unit)[keep] for field in ordered}
    columns = {name: own for name, own in columns.items() if len(np.unique(own)) > 1}
    if not columns:
        raise Unmeasurable("the covariates are the same for every unit")
    baseline = _of_units(sample, layout.baseline, unit)[keep] if layout.baseline else None
    if baseline is not None:
        known = ~np.isnan(baseline)
        baseline = np.where(known, baseline, baseline[known].mean()) if known.any() else None
    weights, gaps = balance([*columns.values()], sides[1][keep], size[keep], outcome[keep])
    return Choosers(outcome[keep], baseline, columns, weights, gaps, notes)


def _holds(sample: Sample, between: Field, arm: float | str) -> Mask:
    levels = [text if between.type == "text" else float(text) for text in sample.levels(between)]
    found: Mask = sample[between] == (levels.index(arm) if arm in levels else -1)
    return found


def _outcomes(sample: Sample, layout: Layout, unit: Codes) -> tuple[Floats, Floats]:
    """Each unit's outcome for each of what it is per, and how many of that it has."""
    assert layout.of
    # All units have one chance to be sampled, but the rows of a very long one are thinned.
    weight = sample.weight / sample.weight.min()
    weight = weight / sums_by(unit, weight)[unit] if layout.repeated else weight
    top = sums_by(unit, sample[layout.of] * weight)
    size = sums_by(unit, sample[layout.per] * weight if layout.per else weight)
    size = size if layout.per or not layout.totals else np.ones(len(top))
    outcome = np.divide(top, size, out=np.zeros(len(top)), where=size > 0)
    return outcome if layout.cap is None else np.minimum(outcome, layout.cap), size


def _of_units(sample: Sample, field: Field, unit: Codes) -> NDArray[Any]:
    """The mean of a unit's known values, or the last of its labels in order."""
    values = sample[field]
    if sample.is_coded(field):
        codes = np.zeros(unit.max() + 1, np.intp)
        np.maximum.at(codes, unit, values + 1)
        return codes
    with np.errstate(invalid="ignore"):
        return sums_by(unit, np.nan_to_num(values)) / sums_by(unit, ~np.isnan(values))
