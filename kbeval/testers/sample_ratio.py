from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from kbeval.data.needs import Need, Totals
from kbeval.data.terms import number
from kbeval.model.errors import error
from kbeval.model.formulas import BOOLEAN
from kbeval.model.specs import Amount
from kbeval.stats.estimates import share_against
from kbeval.testers.base.measurement import Measurement, Unmeasurable
from kbeval.testers.experiments.design import CHECK_ALPHA, EITHER_WAY, SPLIT, OfArms

if TYPE_CHECKING:
    from kbeval.data.answers import Answers


class SampleRatio(OfArms):
    """Do the arms' sizes depart from the planned split?"""

    values = BOOLEAN
    split: Amount | None = SPLIT

    def survey(self) -> Mapping[str, Totals]:
        if self.split is not None and not 0 < self.split.value < 1:
            hint = "Give the control's planned share of the two arms, such as 50% or 0.95."
            raise error(
                "bad-split", f"a split of {self.split} is not between 0% and 100%", hint=hint
            )
        self.require("between")
        if self.split is None:
            reason = "not checked; set `split` to the control's planned share, such as 50%"
            raise Unmeasurable(reason, lacks=("split",))
        return super().survey()

    def needs(self) -> Mapping[str, Need]:
        if self.layout.crossed:
            raise Unmeasurable(f"not checked, since many {self.layout.noun}s are in both arms")
        trials = {"trials": number(self.trials)} if self.trials and not self.assigned else {}
        return {"units": self.layout.units(trials, {})}

    def measure(self, got: Answers) -> Measurement:
        from kbeval.testers.experiments.tally import count_units

        assert self.split
        # Who turns up in one period may be the change's doing.
        cells = (got.whole if self.assigned and got.whole else got)["units"]
        sizes, noun, planned = count_units(self.layout, cells), self.layout.noun, self.split.value
        if "trials" in cells.columns:
            sizes, noun = dict(zip(sizes, map(round, cells["trials"]), strict=True)), "trial"
        controls, treated = (sizes.get((self.arms.place_of(a),) * 2, 0) for a in self.arms.pair)
        if not (units := controls + treated):
            raise Unmeasurable(f"not checked, since no {noun} keeps to one arm")
        share = controls / units
        return Measurement(
            share_against(share, planned, units),
            margin=0,
            values=EITHER_WAY,
            unit=noun,
            summary=f"{self.arms.control} has {share:.2%} of {units:,} {noun}s; the plan was "
            f"{planned:.2%}.",
            alpha=CHECK_ALPHA,
            details={"share": share, "planned": planned},
        )
