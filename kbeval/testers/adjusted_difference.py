from __future__ import annotations

from typing import TYPE_CHECKING

from kbeval.model.charts import Plot, Series
from kbeval.model.text import count, figure
from kbeval.stats.estimates import FEWEST_EVENTS
from kbeval.testers.base.claims import Move
from kbeval.testers.base.measurement import REPORTED_ALPHA, Measurement, Unmeasurable
from kbeval.testers.base.metrics import margin_of, relative
from kbeval.testers.experiments.metric import OfChoosers

if TYPE_CHECKING:
    from kbeval.data.answers import Answers
    from kbeval.stats.arrays import Floats
    from kbeval.stats.balancing import Found
    from kbeval.testers.experiments.choosers import Choosers


class AdjustedDifference(OfChoosers):
    """Did those who chose the change do better than controls with the same covariates?"""

    def measure(self, got: Answers) -> Measurement:
        units, layout = self.choosers(got), self.layout
        weights, noun = units.weights, layout.noun
        found = self.effect_on(units, self._outcome(units))
        mean = float(weights.signed[weights.treated] @ units.outcome[weights.treated])
        effect, base = found.estimate.value, mean - found.estimate.value
        if self.margin.percent and not base:
            raise Unmeasurable("the mean to compare with is 0; set `margin` to a plain number")
        margin, plain = margin_of(self.margin, base), float(_plain(units) @ units.outcome)
        per = layout.per.label if layout.per else noun if layout.totals else "row"
        metric, notes = self.metric("row" if per == "(1)" else per), list(units.notes)
        if unmatched := int((~weights.kept).sum()):
            notes.append(
                f"Left out {count(unmatched, noun)} of the treated that no control is like."
            )
        strength = _strength(found, margin)
        if strength:
            notes.append(
                f"To overturn this, a hidden cause would have to explain {strength:.1%} of what "
                "the covariates leave, of both the choice and the outcome."
            )
        names = [*map(self.arms.spelt, self.arms.pair)]
        measured = Measurement(
            found.estimate,
            margin,
            unit=noun,
            summary=f"{metric} is {figure(mean)} in {names[1]} and {figure(base)} among those "
            f"like them in {names[0]}, a difference of {figure(effect, signed=True)}. Unadjusted, "
            f"it is {figure(plain, signed=True)}.",
            notes=tuple(notes),
            details={
                "error": found.estimate.error,
                "unadjusted": plain,
                "unmatched": unmatched,
                "effective_controls": weights.controls_worth,
                "hidden_strength": strength,
            },
            charts=(_chart(units),) if got.whole is None else (),
            metric=metric,
            claim=Move(names[1], metric + "," * bool(self.cap), f"those alike in {names[0]}"),
            relative=relative(found.estimate, mean, base),
        )
        return self.directed(measured)

    def _outcome(self, units: Choosers) -> Floats:
        """Less what the baseline predicts beyond the covariates."""
        weights, outcome = units.weights, units.outcome
        say = abs(weights.signed)
        for rare in (outcome != 0, outcome != 1):
            if (say @ rare) / (say @ say) * 2 < FEWEST_EVENTS:
                raise Unmeasurable("too few alike units had an event, or a miss", too_few=True)
        if units.baseline is None or self._adjusts_for_baseline:
            return outcome
        past, left = (weights.residuals(own) for own in (units.baseline, outcome))
        past, left = (own - weights.treated * (weights.signed @ own) for own in (past, left))
        spread = say @ past**2
        return outcome - units.baseline * (say @ (past * left) / spread if spread else 0)


def _strength(found: Found, margin: float) -> float | None:
    """That brings the interval to the margin; None where it reaches the margin already."""
    from kbeval.stats.balancing import hidden_strength

    low, high = found.estimate.interval(REPORTED_ALPHA)
    room = max(low - margin, -margin - high, min(margin - high, low + margin))
    return hidden_strength(room, found.reach) if room > 0 else None


def _plain(units: Choosers) -> Floats:
    """The weights of a comparison with no adjustment."""
    treated, size = units.weights.treated, units.weights.size
    found: Floats = size * (treated / size[treated].sum() - ~treated / size[~treated].sum())
    return found


def _chart(units: Choosers) -> Plot:
    from kbeval.stats.traits import standardised_gap

    names = tuple(sorted(units.covariates))
    points = (
        Series(
            name,
            names,
            tuple(standardised_gap(units.covariates[n], own) for n in names),
            style="points",
        )
        for name, own in (("as logged", _plain(units)), ("weighted", units.weights.signed))
    )
    return Plot("How far the arms differ", "covariate", "standard deviations", tuple(points))
