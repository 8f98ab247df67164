"""The estimator of each design: between arms, and between periods."""

import math
from contextlib import suppress
from dataclasses import replace

from kbeval.stats.moments import Quantity
from kbeval.testers.base.measurement import CrossCheck, Unmeasurable
from kbeval.testers.experiments import blocks, days, matching
from kbeval.testers.experiments.allocation import as_planned, idle_here
from kbeval.testers.experiments.contrasts import (
    Contrast,
    Places,
    contrast,
    over_rows,
    with_scatter,
)
from kbeval.testers.experiments.design import PLAINLY
from kbeval.testers.experiments.study import Study
from kbeval.testers.experiments.tally import AFTER, BEFORE

_WITHIN_DAYS = "The arms' shares changed over time, so units are compared within their first day."
_EITHER_WAY = (
    "Compared within the day that they were first seen, the units give another answer, as they do "
    "in a ramp-up. Judge one stage with --where."
)
_DAYS_DIFFER = "Days differ more than their rows explain, which widens the interval."
_SWINGS = (
    "So few days cannot exclude slow swings that one arm has alone, and the interval allows for "
    "them. If no day's luck lasts into the next, assume `no_carry_over`."
)
_BY_BLOCKS = "The units are blocks of time, and are compared at like times."
_CARRIED = (
    "A block's arm may also move the next block, which would change the answer. If nothing lasts "
    "that long, assume `no_carry_over`."
)
TREND = "The interval allows for a trend that the days around the change cannot exclude."


def between_arms(study: Study, arms: tuple[str, str], period: str = AFTER) -> Contrast:
    estimator = _paired if study.layout.daily else _of_units
    found = estimator(study, arms, period)
    return replace(found, notes=(*matching.strata_note(study, arms), *found.notes))


def between_periods(study: Study, arms: list[str | None]) -> tuple[Contrast, list[days.Steps]]:
    """One arm's change, or the second arm's less the first's; and the same from day to day."""
    whole = days.whole_days(days.read(study.got["days"], arms)) if "days" in study.got else None
    found = _contrast(study, [(arm, period) for arm in arms for period in (BEFORE, AFTER)])
    if whole is None:
        return found, []
    levels = whole.tops if found.totals else whole.tops / whole.bottoms
    if study.layout.totals and not study.layout.per:  # from a day's level to a unit's total
        for own, mean in zip(levels, found.means[1::2], strict=True):
            own *= mean.value / (own[whole.after].mean() or math.inf)
    steps = days.steps(whole, levels, None if study.layout.daily else found.estimate)
    count = len(whole.day), "day"
    checks = [CrossCheck(own.step, _DAYS_DIFFER, own is steps[0], count) for own in steps]
    checks += [CrossCheck(own.beyond, TREND, own is steps[0], count) for own in steps]
    if study.layout.daily and steps[0].step.error:
        found = replace(found, estimate=steps[0].step, noun="day", cross_checks=())
    return found.checked(*checks), steps


def _of_units(study: Study, arms: tuple[str, str], period: str) -> Contrast:
    layout, places = study.layout, [(arm, period) for arm in arms]
    found = _contrast(study, places, arms)
    if layout.active_only and layout.split:
        cells = [study.cell(*place) for place in places]
        planned = as_planned(cells, (1 - layout.split) / layout.split)
        means = found.base, Quantity(found.base.value + planned.value)
        note = (
            f"Those with no row count as 0. Totals are for each active {study.noun} of {arms[0]}."
        )
        return replace(
            found, effect=means[1] - means[0], estimate=planned, means=means, notes=(note,)
        )
    if turns := blocks.read(study.got):
        return _by_blocks(study, arms, turns, found)
    found = _by_entry(study, arms, found) if layout.by_entry else found
    return found.checked(*idle_here(study, arms))


def _contrast(study: Study, places: Places, arms: tuple[str, str] | None = None) -> Contrast:
    """With `arms`, those two are matched within strata."""

    def of(own: Study) -> Contrast:
        return contrast(matching.within_strata(own, arms) if arms else own, places)

    found = of(study)
    has_rows = study.layout.by_trial and not study.layout.one_look
    if has_rows and (not study.layout.strata or matching.has_scatter(study)):
        with suppress(Unmeasurable):  # as with one row for each arm
            return with_scatter(found, of(over_rows(study)))
    return found


def _by_blocks(
    study: Study, arms: tuple[str, str], turns: blocks.Blocks, found: Contrast
) -> Contrast:
    from kbeval.stats.turns import one_sided  # SciPy, which other logs are spared

    effects = turns.effects(study.layout)
    if not 0 < effects.own.error < math.inf:
        raise Unmeasurable("the clock alone accounts for the blocks' arms, or for their outcomes")
    found = replace(found, estimate=effects.own, notes=(_BY_BLOCKS, *study.notes(*arms)))
    if not study.layout.may_carry_over:
        return found
    is_plain = abs(effects.carried.value) > PLAINLY * effects.carried.error
    lasting = effects.lasting if is_plain else one_sided(effects.lasting)
    return found.checked(CrossCheck(lasting, _CARRIED, widens=is_plain))


def _by_entry(study: Study, arms: tuple[str, str], found: Contrast) -> Contrast:
    units, places = over_rows(study) if study.layout.by_trial else study, [(a, AFTER) for a in arms]
    unknown = CrossCheck(replace(found.estimate, error=math.inf), _EITHER_WAY)
    if (within := matching.within_days(units, arms)) is None:
        return found.checked(unknown)
    overall, by_day = (
        matching.balances_time(own, arms) for own in (matching.within_strata(units, arms), within)
    )
    if overall and not by_day:
        return found
    try:
        other = contrast(within, places)
    except Unmeasurable:
        return found if overall else found.checked(unknown)
    if study.layout.by_trial:
        other = replace(with_scatter(found, other), means=other.means)
    # A planned split says that the shares did not change, so then both readings must agree.
    if by_day and not overall and study.layout.split is None:
        return replace(other, notes=(_WITHIN_DAYS, *other.notes))
    return found.checked(CrossCheck(other.estimate, _EITHER_WAY))


def _paired(study: Study, arms: tuple[str, str], period: str) -> Contrast:
    """Of rows that are each day's totals, whose ups and downs the arms share."""
    layout, places = study.layout, [(arm, period) for arm in arms]
    gaps = days.paired(layout, study.got, arms, period == AFTER)
    trials = contrast(matching.within_strata(study, arms), places) if layout.by_trial else None
    if trials and len(gaps.weight) == 1:
        return trials
    sampling, size = trials.estimate if trials else None, len(gaps.weight)
    found, checks = gaps.independent(sampling), []
    if layout.may_carry_over:
        checks.append(CrossCheck(gaps.lasting(sampling), _SWINGS, True, (size, "day")))
    means = tuple(map(Quantity, (gaps.levels @ gaps.weight / gaps.weight.sum()).tolist()))
    sizes = trials.sizes if trials else (size, size)
    per = trials.per if trials else layout.per.label if layout.per else "row"
    notes = ["Rows are totals, so the arms are compared day by day.", *study.notes(*arms)]
    if layout.split and not layout.per:
        notes.append(f"The totals of {arms[1]} are scaled to the planned size of {arms[0]}.")
    noun = layout.noun if trials else "day"
    effect = Quantity(found.value)
    return Contrast(effect, found, means, sizes, per, noun, notes=(*notes,)).checked(*checks)
