from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from kbeval.data.needs import Need
from kbeval.stats.estimates import Estimate
from kbeval.testers.attention.arguments import Compared
from kbeval.testers.base.claims import Move
from kbeval.testers.base.measurement import CrossCheck, Measurement, Unmeasurable

if TYPE_CHECKING:
    from kbeval.data.answers import Answers

_STEEPEST = 1.0  # a power of the slot; a bad live order hides part of attention's fall


class GainBounds(Compared):
    """With attention unknown, between what limits does a candidate's gain lie?

    Each fall in attention lies between none and the outcome's own, which is first made as steep
    as 1 / slot if it is flatter, as a whole or in that step.
    """

    def needs(self) -> Mapping[str, Need]:
        if self.attention:
            raise Unmeasurable("attention is known")
        known = (source for source in ("ties", "slice") if not self.lacking(source))
        return {**self.source_needs(*known), **self.moves_need()}

    def measure(self, got: Answers) -> Measurement:
        import numpy as np

        from kbeval.stats.attention import Curve
        from kbeval.stats.reordering import Reordering, break_even, extreme_curve, gain
        from kbeval.testers.attention import candidates, sources

        sources.require_lists(got)
        moves = candidates.moves_of(got["moves"], *self.judged)
        if sources.usable(self, got, [source for source in ("ties", "slice") if source in got]):
            raise Unmeasurable("attention is known")
        observed, worst, best = [], [], []
        for name, slots in sources.surfaces(self, got).items():
            own, logs = moves[name], sources.observed_logs(got["lists"][name])
            hidden = max(_STEEPEST - sources.observed_power(got["lists"][name], slots), 0)
            falls, steps = -np.diff(logs), np.diff(np.log(slots.depths))
            # A poor row in one slot hides that step, however steeply the others fall.
            most = np.maximum(np.maximum(falls, 0) + hidden * steps, _STEEPEST * steps)
            limits = np.minimum(falls, 0), most
            observed.append(Reordering(own, Curve(logs)))
            worst.append(Reordering(own, extreme_curve(own.outcomes, *limits, highest=False)))
            best.append(Reordering(own, extreme_curve(own.outcomes, *limits, highest=True)))
        lists, share = sources.total(got["moves"], "lists"), break_even(observed)
        low, high = (replace(gain(parts), units=lists) for parts in (worst, best))
        ends = (
            (low, "Attention is unknown, and may fall where the candidate loses."),
            (high, "Attention is unknown, and may fall where the candidate gains."),
        )
        flat = Estimate(0, 0, lists)  # with flat attention no order matters
        return Measurement(
            flat,
            self.margin.value,
            unit="list",
            summary=(
                f"In the order of `{self.judged[0].label}`, the same rows would change "
                f"`{self.of.label}` by {low.value:+.1%} to {high.value:+.1%}, depending on "
                f"attention. {_turning(share)}"
            ),
            cross_checks=tuple(CrossCheck(end, reason, widens=True) for end, reason in ends),
            notes=candidates.coverage_notes(got["moves"], got["lists"], self.judged[0]),
            details={"bounds": (low.value, high.value), "break_even": share},
            relative=flat,
            claim=Move(
                f"the order of `{self.judged[0].label}`",
                self.of.label,
                "the live order",
                would=True,
                bounds_only=True,
            ),
        )


def _turning(share: float | None) -> str:
    if share is None:
        return "It gains nothing even if position explains the outcome's whole fall down the list."
    if not share:
        return "It gains if position explains any of the outcome's fall down the list."
    return f"It gains if position explains over {share:.0%} of the outcome's fall down the list."
