from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from kbeval.data.needs import Need
from kbeval.model.roles import Kind
from kbeval.model.specs import Amount
from kbeval.testers.attention.arguments import Sourced
from kbeval.testers.base.claims import TWICE_AS_LOW, Gap, gain_per_halving
from kbeval.testers.base.measurement import CrossCheck, Measurement
from kbeval.testers.base.tester import optional

if TYPE_CHECKING:
    from kbeval.data.answers import Answers


class PositionBias(Sourced):
    """Do upper slots get more attention, whatever is in them?

    The estimate is the power of the slot by which attention falls, on the busiest surface.
    """

    margin: Amount = optional(Kind.AMOUNT, "the smallest power that matters", default=Amount(0.05))

    @property
    def by_list(self) -> bool:
        return self.source != "repeats"

    def needs(self) -> Mapping[str, Need]:
        return self.source_needs(self.source)

    def measure(self, got: Answers) -> Measurement:
        from kbeval.testers.attention import describing, sources
        from kbeval.testers.ranking.curves import per_halving

        if self.by_list:
            sources.require_lists(got)
        else:
            got["lists"] = got["repeats"]
        laid_out, curves = sources.surfaces(self, got), sources.curves_from(self.source, self, got)
        details, charts, notes = describing.described(self.source, curves, laid_out, got["lists"])
        powers = sources.powers(curves, self, got)
        busiest = max(powers, key=lambda name: got["lists"][name]["events"].sum())
        power = powers.pop(busiest)
        return Measurement(
            replace(power, units=round(got["lists"][busiest]["events"].sum())),
            self.margin.value,
            unit="outcome",
            summary=(
                f"A slot{f' on `{busiest}`' * bool(busiest)} gets {per_halving(power.value)} the "
                f"attention of one twice as far down, going by {sources.NAMES[self.source]}."
            ),
            cross_checks=tuple(CrossCheck(own, f"`{n}` may differ.") for n, own in powers.items()),
            notes=notes,
            details=details,
            charts=charts,
            metric="the power of the slot",
            claim=Gap(
                f"the attention of a slot{f' on `{busiest}`' * bool(busiest)} is",
                TWICE_AS_LOW,
                scale=gain_per_halving,
            ),
        )
