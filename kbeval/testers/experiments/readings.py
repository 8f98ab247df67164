"""How the level of an arm in a period is read: as a ratio, a mean of rows or a unit's total."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from kbeval.stats.moments import Level
from kbeval.testers.experiments.cells import Cell
from kbeval.testers.experiments.study import Study
from kbeval.testers.experiments.tally import AFTER, BEFORE
from kbeval.testers.experiments.timeline import length_ratio

Read = Callable[[Cell], Level]


class Reading(NamedTuple):
    read: Read
    per: str
    others: Sequence[tuple[Read, str]] = ()  # other fair readings, each with its reason
    notes: Sequence[str] = ()
    totals: bool = False  # whether it adds up a period's rows over all units


def choose_reading(study: Study, cells: Sequence[Cell]) -> Reading:
    layout, noun = study.layout, study.noun
    if layout.per:
        per = "row" if layout.per.label == "(1)" else layout.per.label
        return Reading(Cell.ratio, noun if layout.by_trial else per)
    if not layout.totals:
        return Reading(Cell.per_row, "row")
    if not layout.after:
        return Reading(Cell.per_unit, noun)
    periods = {cell.slot for cell in cells}
    # Who is seen only afterwards may depend on the treatment, so they have no part in "before".
    one_row_each = all(cell.rows_per_unit < 1 + 1e-9 for cell in cells)
    if AFTER not in periods or not any(cell.has_returners for cell in cells):
        if one_row_each or len(periods) == 1 or len(cells) == 4:
            return Reading(Cell.per_present_unit, noun)
        reason = f"If one period is longer, its {noun}s had longer. Per row, the answer is another."
        return Reading(Cell.per_present_unit, noun, [(_per_rows(cells[1].rows_per_unit), reason)])
    if one_row_each:
        reason = (
            f"Some {noun}s have no row in one period. Counted as 0, they give another answer. Add "
            "their rows: with 0, or with no outcome and `missing_outcome = drop`."
        )
        others = [] if _gaps_are_unknown(study, cells) else [(Cell.per_unit, reason)]
        return Reading(Cell.per_present_unit, noun, others)
    if BEFORE in periods and "times" in study.got and (stretch := length_ratio(study.got["times"])):
        note = f"Totals from before are multiplied by {stretch:.3g}, for the periods' lengths."
        return Reading(_stretched(stretch), noun, (), [note] * (f"{stretch:.3g}" != "1"), True)
    return Reading(Cell.per_unit, noun)


def _gaps_are_unknown(study: Study, cells: Sequence[Cell]) -> bool:
    """Whether the rows that were dropped for an unknown outcome account for all that are absent."""
    assert study.layout.of
    dropped = study.got.census.left_out.get(f"missing {study.layout.of.label}", 0)
    return sum(cell.group.moments.units - cell.units for cell in cells) <= dropped


def _stretched(stretch: float) -> Read:
    def read(cell: Cell) -> Level:
        mean, units = cell.per_unit()
        return Level(mean * (stretch if cell.slot == BEFORE else 1), units)

    return read


def _per_rows(rows: float) -> Read:
    return lambda cell: Level(cell.per_row().mean * rows, cell.units)
