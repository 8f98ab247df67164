"""Contrasts of arms and periods, each with the other fair readings that must agree with it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from kbeval.model.specs import Amount
from kbeval.stats.estimates import Estimate
from kbeval.stats.moments import Level, Quantity, adjusted
from kbeval.testers.base.measurement import CrossCheck, Unmeasurable
from kbeval.testers.base.metrics import margin_of
from kbeval.testers.experiments.cells import Cell, estimate, require_enough
from kbeval.testers.experiments.study import Study, read_study
from kbeval.testers.experiments.tally import AFTER, BASELINE, BEFORE, KNOWN, ROWS
from kbeval.testers.experiments.timeline import length_ratio, rows_are_periods

# An arm and a period. Two are the reference and what is compared with it; four are the control
# before and after, then the treatment before and after.
Places = Sequence[tuple[str | None, str]]
Reading = Callable[[Cell], Level]

# With fewer units, a slope on the baseline adds more error than it removes.
_FEWEST_TO_ADJUST = 30
# With fewer rows an arm, their spread says too little to question the trials' independence.
_FEWEST_ROWS = 30


@dataclass(frozen=True, slots=True)
class Contrast:
    effect: Quantity
    estimate: Estimate
    means: tuple[float, ...]  # of each place, before any adjustment
    sizes: tuple[int, ...]
    per: str  # what the means are for each of
    cross_checks: tuple[CrossCheck, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def reference(self) -> float:
        """The mean that a relative margin is a share of."""
        return self.means[len(self.means) // 2 - 1]

    def margin(self, margin: Amount) -> float:
        if margin.percent and not self.reference:
            raise Unmeasurable(
                f"the mean to compare with is 0, so a margin of {margin} means nothing; "
                "set `margin` to a plain number"
            )
        return margin_of(margin, self.reference)


def contrast(study: Study, places: Places) -> Contrast:
    found = _contrast(study, places)
    checks = list(found.cross_checks)
    for other, reason in _other_studies(study, places):
        with suppress(Unmeasurable):
            checks.append(CrossCheck(_contrast(other, places).estimate, reason))
    notes = (*study.notes(*(arm for arm, _ in places)), *found.notes)
    return replace(found, cross_checks=tuple(checks), notes=notes)


def adjusters(cells: Sequence[Cell]) -> list[Quantity]:
    """Each arm's mean baseline about the common one, which also stands in for a missing one."""
    groups = [cell.group.moments for cell in cells]
    known = sum(group[KNOWN].value * group.units for group in groups)
    centre = sum(group[BASELINE].value * group.units for group in groups) / (known or 1)
    return [g[BASELINE] - g[KNOWN] * centre for g in groups]


def _contrast(study: Study, places: Places) -> Contrast:
    cells = [study.cell(*place) for place in places]
    require_enough(cells, study.noun)
    read, per, others, notes = _readings(study, cells)
    levels = [read(cell) for cell in cells]
    means = tuple(level.mean.value for level in levels)
    if study.layout.baseline and {period for _, period in places} == {AFTER}:
        levels, note = _adjusted(cells, levels, study.layout.baseline.label)
        notes.append(note)
    effect = _effect(levels)
    checks = list(_relative_scale(levels))
    for other, reason in others:
        theirs = [other(cell) for cell in cells]
        with suppress(Unmeasurable):
            checks.append(CrossCheck(estimate(_effect(theirs), theirs), reason))
            checks += [replace(check, reason=reason) for check in _relative_scale(theirs)]
    sizes = tuple(cell.units for cell in cells)
    return Contrast(effect, estimate(effect, levels), means, sizes, per, (*checks,), (*notes,))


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


def _readings(
    study: Study, cells: Sequence[Cell]
) -> tuple[Reading, str, list[tuple[Reading, str]], list[str]]:
    """How to read a cell and what that is per; other fair readings with their reasons; notes."""
    layout, noun = study.layout, study.noun
    if layout.per:
        return Cell.ratio, "trial" if layout.by_trial else layout.per.label, [], []
    if layout.crossed or not layout.unit:
        return Cell.per_row, "row", [], []
    if not layout.after:
        return Cell.per_unit, noun, [], []
    periods = {cell.slot for cell in cells}
    # Who is seen only afterwards may depend on the treatment, so they have no part in "before".
    one_row_each = all(cell.rows_per_unit < 1 + 1e-9 for cell in cells)
    if AFTER not in periods or not any(_has_returners(cell) for cell in cells):
        if one_row_each or len(periods) == 1 or len(cells) == 4:
            return Cell.per_present_unit, noun, [], []
        reason = f"If one period is longer, its {noun}s had longer. Per row, the answer is another."
        return Cell.per_present_unit, noun, [(_scaled_rows(cells[1].rows_per_unit), reason)], []
    if one_row_each:
        reason = (
            f"Some {noun}s have no row in one period. Counted as 0, they give another answer. Add "
            "their rows: with 0, or with no outcome and `missing_outcome = drop`."
        )
        others = [] if _gaps_are_unknown(study, cells) else [(Cell.per_unit, reason)]
        return Cell.per_present_unit, noun, [*others], []
    if BEFORE not in periods:
        return Cell.per_unit, noun, [], []
    if "times" in study.got and (stretch := length_ratio(study.got["times"])):
        note = f"Totals from before are multiplied by {stretch:.3g}, for the periods' lengths."
        return _stretched(stretch), noun, [], [note] if f"{stretch:.3g}" != "1" else []
    if len(cells) == 4:  # the control's own growth already allows for the periods' lengths
        return Cell.per_unit, noun, [], []
    reason = (
        "The periods have different numbers of rows. If that is because one is longer, the answer "
        "is another. Bind `time` to tell."
    )
    return Cell.per_unit, noun, [(_scaled_rows(cells[1].sum(ROWS).value), reason)], []


def _gaps_are_unknown(study: Study, cells: Sequence[Cell]) -> bool:
    """Whether the rows that were dropped for an unknown outcome account for all that are absent."""
    assert study.layout.of
    dropped = study.got.census.left_out.get(f"missing {study.layout.of.label}", 0)
    return sum(cell.group.moments.units - cell.units for cell in cells) <= dropped


def _has_returners(cell: Cell) -> bool:
    seen = sum(replace(cell, slot=period).units for period in (BEFORE, AFTER))
    return seen > cell.group.moments.units


def _stretched(stretch: float) -> Reading:
    def read(cell: Cell) -> Level:
        mean, units = cell.per_unit()
        return Level(mean * (stretch if cell.slot == BEFORE else 1), units)

    return read


def _scaled_rows(rows: float) -> Reading:
    return lambda cell: Level(cell.per_row().mean * rows, cell.units)


def _adjusted(cells: Sequence[Cell], levels: list[Level], label: str) -> tuple[list[Level], str]:
    """Takes out what the baseline predicts, with one slope for both arms (CUPED)."""
    found = adjusted(levels, adjusters(cells))
    if not found or sum(level.units for level in levels) < _FEWEST_TO_ADJUST:
        return levels, f"The baseline {label} is not used: it varies among too few units."
    left = _effect(found).variance / (_effect(levels).variance or 1)
    return found, f"The baseline {label} removed {max(0, 1 - left):.0%} of the variance."


def _other_studies(study: Study, places: Places) -> Iterator[tuple[Study, str]]:
    arms = list(dict.fromkeys(arm for arm, _ in places))
    for arm in filter(study.mixed, arms):
        reason = (
            f"The {study.noun}s seen in several arms would change the answer if counted in one."
        )
        yield study._replace(mixed_join=arm), reason
    if study.layout.by_trial:
        rows = read_study(study.layout._replace(by_trial=False), study.got)
        many = min(rows.cell(*place).units for place in places) >= _FEWEST_ROWS
        if many and not rows_are_periods(study.layout, study.got):
            yield rows, "Rows differ more than independent trials would, which widens the interval."
