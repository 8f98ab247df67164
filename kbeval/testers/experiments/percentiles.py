"""Compares a percentile between arms, with errors by unit."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from kbeval.data.answers import Cells
from kbeval.data.field import Field
from kbeval.data.needs import Need, Totals
from kbeval.data.terms import ONE, Term, column, number
from kbeval.model.charts import Plot, Series
from kbeval.stats import quantiles, shares
from kbeval.stats.arrays import sums_by
from kbeval.stats.estimates import FEWEST_EVENTS
from kbeval.stats.quantiles import Histogram, Percentile
from kbeval.testers.base.measurement import Unmeasurable
from kbeval.testers.experiments import histograms, matching
from kbeval.testers.experiments.design import PLAINLY
from kbeval.testers.experiments.study import Study
from kbeval.testers.experiments.tally import Layout

# A segment's percentile may lie anywhere in the whole log, so units' rows are counted at all these.
_MARKS = 1 / (1 + np.exp(-np.linspace(-7, 7, 15)))
_DRAWN = (1, 5, 10, 25, 50, 75, 90, 95, 99)


class Wanted(NamedTuple):
    share: float
    value: Term
    of_units: Field | None  # set where each unit has one value; otherwise each row has
    pooled: Histogram  # of the whole log

    def needs(self, layout: Layout) -> Iterator[tuple[str, Need]]:
        assert layout.arms
        centre = self.pooled.at(self.share)
        for arm in layout.arms.pair:
            where = layout.arms.holds(arm)
            where = where & column(layout.after).equals(1) if layout.after else where
            yield f"values {arm}", histograms.totals(self.value, self.of_units, where, centre)
            if layout.unit and not self.of_units:
                yield f"clusters {arm}", Totals(self._sums(), unit=(layout.unit,), where=where)

    def read(self, study: Study, arms: tuple[str, str]) -> list[Percentile]:
        _refuse_changing_shares(study, arms)
        each = [histograms.read(study.got[f"values {arm}"]) for arm in arms]
        effects = [self._design_effect(study.got.get(f"clusters {arm}")) for arm in arms]
        # An arm that lacks the rare unit with many slow rows understates its own error.
        common = float(np.average(effects, weights=[own.size for own in each]))
        found = [
            Percentile(own, self.share, own.size / max(effect, common))
            for own, effect in zip(each, effects, strict=True)
        ]
        if min(own.beyond for own in found) < FEWEST_EVENTS / 2:
            raise Unmeasurable(f"too few {study.noun}s lie beyond that percentile", too_few=True)
        return found

    @property
    def _marks(self) -> list[float]:
        return sorted({self.pooled.at(share) for share in (*_MARKS.tolist(), self.share)})

    def _sums(self) -> dict[str, Term]:
        rows = ONE.total()
        sums = {"rows": rows, "rows rows": rows * rows}
        for place, mark in enumerate(self._marks):
            over = number(self.value > mark).total()
            sums |= {f"{place}": over, f"{place} own": over * over, f"{place} rows": over * rows}
        return sums

    def _design_effect(self, cells: Cells | None) -> float:
        """How many rows are worth one independent row, since a unit's rows are alike."""
        if cells is None:
            return 1.0
        over, own, across = (
            np.array([cells.sum(f"{place}{suffix}") for place in range(len(self._marks))])
            for suffix in ("", " own", " rows")
        )
        rows, squares = cells.sum("rows"), cells.sum("rows rows")
        share = over / rows
        with np.errstate(invalid="ignore", divide="ignore"):
            effects = (own - 2 * share * across + share**2 * squares) / (over * (1 - share))
        return quantiles.design_effect(self.share, 1 - share, effects) or squares / rows


def chart(label: str, arms: tuple[str, str], found: list[Percentile]) -> Plot:
    drawn = tuple(sorted({*map(float, _DRAWN), round(100 * found[0].share, 6)}))
    lines = (
        Series(arm, drawn, tuple(own.histogram.at(percent / 100) for percent in drawn))
        for arm, own in zip(arms, found, strict=True)
    )
    return Plot(f"Percentiles of {label}", "percentile", label, tuple(lines))


def _refuse_changing_shares(study: Study, arms: tuple[str, str]) -> None:
    """Percentiles don't add up over days as means do, so they can't be compared within them."""
    if not study.layout.by_entry or study.layout.split:
        return
    cells = study.got["units"]
    day, places = matching.codes(cells, "entry"), (study.key(arm)[0] for arm in arms)
    control, treated = (sums_by(day, cells.units * (cells["first"] == at)) for at in places)
    days = np.arange(len(control))
    if shares.unevenness(control, treated, days, days * 0) > PLAINLY:
        raise Unmeasurable(
            "the arms' shares changed over time, which a percentile can't allow for. Judge one "
            "stage with --where, or set `split` if they did not"
        )
