"""Contrasts of arms and periods, each with the other fair readings that must agree with it."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from kbeval.model.specs import Amount
from kbeval.stats.estimates import Estimate
from kbeval.stats.moments import Level, Quantity, adjusted, common_slopes, relative, weighted
from kbeval.stats.series import beyond
from kbeval.testers.base.measurement import CrossCheck, Unmeasurable
from kbeval.testers.base.metrics import margin_of
from kbeval.testers.experiments.cells import Cell, estimate, require_enough
from kbeval.testers.experiments.readings import choose_reading
from kbeval.testers.experiments.study import Study, read_study
from kbeval.testers.experiments.tally import AFTER, BASELINE, BEFORE, COVARIATE, KNOWN

# An arm and a period. Two are the reference and what is compared with it; four are the control
# before and after, then the treatment before and after.
Places = Sequence[tuple[str | None, str]]
Pasts = Sequence[Sequence[Quantity]]  # for each arm, the means of what was known of its units

# With fewer units, a slope on their past adds more error than it removes.
_FEWEST_TO_ADJUST, _FEWEST_FOR_EACH = 30, 10


@dataclass(frozen=True, slots=True)
class Contrast:
    effect: Quantity
    estimate: Estimate
    means: tuple[Quantity, ...]  # of each place, before any adjustment
    sizes: tuple[int, ...]
    per: str  # what the means are for each of
    noun: str  # what the estimate's units are
    totals: bool = False  # whether the means are totals of a period, which grow with its length
    cross_checks: tuple[CrossCheck, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def base(self) -> Quantity:
        """The mean that a percentage is of."""
        return self.means[len(self.means) // 2 - 1]

    @property
    def relative(self) -> Estimate | None:
        return relative(self.effect, self.estimate, self.base)

    def margin(self, margin: Amount) -> float:
        if margin.percent and not self.base.value:
            raise Unmeasurable(
                f"the mean to compare with is 0, so a margin of {margin} means nothing; "
                "set `margin` to a plain number"
            )
        return margin_of(margin, self.base.value)

    def checked(self, *checks: CrossCheck) -> "Contrast":
        return replace(self, cross_checks=(*self.cross_checks, *checks))


def contrast(study: Study, places: Places) -> Contrast:
    found = plain_contrast(study, places)
    arms = list(dict.fromkeys(arm for arm, _ in places))
    reason = f"The {study.noun}s seen in several arms would change the answer if counted in one."
    for arm in filter(study.mixed, arms):
        with suppress(Unmeasurable):
            other = plain_contrast(study._replace(mixed_join=arm), places)
            found = found.checked(CrossCheck(other.estimate, reason))
    return replace(found, notes=(*study.notes(*arms), *found.notes))


def over_rows(study: Study) -> Study:
    """With rows as the units, in place of the trials that they count."""
    return read_study(study.layout._replace(by_trial=False, noun="row"), study.got)


def with_scatter(of_trials: Contrast, of_rows: Contrast) -> Contrast:
    """Rows that differ more than independent trials would widen the error."""
    found = beyond(of_trials.estimate, of_rows.estimate)
    checks = (*of_trials.cross_checks, *of_rows.cross_checks[len(of_trials.cross_checks) :])
    return replace(of_trials, estimate=found, cross_checks=checks)


def baselines(cells: Sequence[Cell]) -> list[Quantity]:
    """Each arm's mean baseline about the common one, which also stands in for a missing one."""
    groups = [cell.group.moments for cell in cells]
    known = sum(group[KNOWN].value * group.units for group in groups)
    centre = sum(group[BASELINE].value * group.units for group in groups) / (known or 1)
    return [g[BASELINE] - g[KNOWN] * centre for g in groups]


def plain_contrast(study: Study, places: Places) -> Contrast:
    cells = [study.cell(*place) for place in places]
    require_enough(cells, study.noun)
    reading = choose_reading(study, cells)
    levels, notes = [reading.read(cell) for cell in cells], list(reading.notes)
    means = tuple(level.mean for level in levels)
    if {period for _, period in places} == {AFTER}:
        for name, past in _pasts(study, cells):
            levels, note = _adjusted(levels, past, name)
            notes.append(note)
    effect, checks = _effect(levels), list(_relative_scale(levels))
    for other, reason in reading.others:
        theirs = [other(cell) for cell in cells]
        with suppress(Unmeasurable):
            checks.append(CrossCheck(estimate(_effect(theirs), theirs), reason))
            checks += [replace(check, reason=reason) for check in _relative_scale(theirs)]
    sizes, found = tuple(cell.units for cell in cells), estimate(effect, levels)
    described = reading.per, study.noun, reading.totals
    return Contrast(effect, found, means, sizes, *described, (*checks,), (*notes,))


def predicted(study: Study, arms: tuple[str, str]) -> Contrast:
    """The difference between two arms that their covariates account for."""
    cells = [study.cell(arm, AFTER) for arm in arms]
    require_enough(cells, study.noun)
    reading = choose_reading(study, cells)
    levels = [reading.read(cell) for cell in cells]
    if not (slopes := _slopes(levels, covariates := _covariates(study, cells))):
        raise Unmeasurable("not checked, since the covariates vary among too few units")
    parts = [
        Level(weighted(own, slopes), n) for own, (_, n) in zip(covariates, levels, strict=True)
    ]
    means, sizes = zip(*levels, strict=True)
    effect = _effect(parts)
    return Contrast(effect, estimate(effect, parts), means, sizes, reading.per, study.noun)


def _effect(levels: Sequence[Level]) -> Quantity:
    change = levels[-1].mean - levels[-2].mean
    return change if len(levels) == 2 else change - (levels[1].mean - levels[0].mean)


def _relative_scale(levels: Sequence[Level]) -> Iterator[CrossCheck]:
    """Arms that start apart cannot move in parallel both by amounts and by percentages."""
    if len(levels) == 4 and levels[0].mean.value > 0 and levels[2].mean.value > 0:
        control_before, control_after, before, after = (level.mean for level in levels)
        effect = after - before * control_after / control_before
        reason = "The arms started apart, and their growth in percent gives another answer."
        with suppress(Unmeasurable):
            yield CrossCheck(estimate(effect, levels), reason)


def _pasts(study: Study, cells: Sequence[Cell]) -> Iterator[tuple[str, Pasts]]:
    """What was known of the units before the change, about its mean in both arms."""
    layout = study.layout
    own = [[past] for past in baselines(cells)] if layout.baseline else [[] for _ in cells]
    if layout.covariates:
        pairs = zip(own, _covariates(study, cells), strict=True)
        yield "Adjusting for the covariates", [[*first, *others] for first, others in pairs]
    elif layout.baseline:
        yield f"The baseline {layout.baseline.label}", own
    if layout.after and layout.unit and not layout.crossed and all(c.has_returners for c in cells):
        earlier = [replace(cell, slot=BEFORE) for cell in cells]
        with suppress(Unmeasurable):
            read = Cell.ratio if layout.per else Cell.per_unit if layout.totals else Cell.per_row
            levels = [read(cell) for cell in earlier]
            centre = math.fsum(m.value * n for m, n in levels) / sum(n for _, n in levels)
            yield "The outcome before the change", [[mean - centre] for mean, _ in levels]


def _covariates(study: Study, cells: Sequence[Cell]) -> Pasts:
    names = [f"{COVARIATE} {place}" for place in range(len(study.layout.covariates))]
    return [[cell.group.moments[name] for name in names] for cell in cells]


def _slopes(levels: list[Level], past: Pasts) -> list[float] | None:
    fewest = max(_FEWEST_TO_ADJUST, _FEWEST_FOR_EACH * len(past[0]))
    return common_slopes(levels, past) if sum(level.units for level in levels) >= fewest else None


def _adjusted(levels: list[Level], past: Pasts, name: str) -> tuple[list[Level], str]:
    if not (slopes := _slopes(levels, past)):
        return levels, f"{name} is not used: it varies among too few units."
    found = adjusted(levels, past, slopes)
    left = _effect(found).variance / (_effect(levels).variance or 1)
    return found, f"{name} removed {max(0, 1 - left):.0%} of the variance."
