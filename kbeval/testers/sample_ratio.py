from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from kbeval.data.field import Field
from kbeval.data.needs import Need, Totals
from kbeval.data.terms import number
from kbeval.model.formulas import BOOLEAN
from kbeval.model.roles import Kind
from kbeval.stats.estimates import share_against
from kbeval.testers.base.measurement import Measurement, Unmeasurable
from kbeval.testers.base.tester import optional
from kbeval.testers.experiments.design import CHECK_ALPHA, EITHER_WAY, OfArms

if TYPE_CHECKING:
    from kbeval.data.answers import Answers


class SampleRatio(OfArms):
    """Do the arms' sizes depart from the planned split?"""

    values = BOOLEAN
    trials_are_units: str | None = optional(
        Kind.WORD,
        "whether trials count those who were assigned",
        choices=("true", "false"),
        given="trials_are_units",
    )

    def indispensable(self) -> list[Field | None]:
        """A unit was assigned even if its outcome is unknown."""
        return [field for field in super().indispensable() if field not in (self.of, self.per)]

    def survey(self) -> Mapping[str, Totals]:
        self.require("between")
        if self.split is None:
            reason = "not checked; set `split` to the control's planned share, such as 50%"
            raise Unmeasurable(reason, lacks=("split",))
        return super().survey()

    def needs(self) -> Mapping[str, Need]:
        if self.layout.crossed:
            raise Unmeasurable(f"not checked, since many {self.layout.noun}s are in both arms")
        by_trial = (self.trials or self.size) and not self.ids
        are_units = self.trials_are_units == "true" or self.layout.one_look
        counted = are_units if by_trial else not self.layout.daily
        if self.layout.active_only or not counted:
            raise Unmeasurable("not checked, since the rows don't count those who were assigned")
        trials = {"trials": self.layout.bottom} if by_trial else {}
        idle = {"idle": number(self.layout.top.total().equals(0))} if self.of else {}
        return {"units": self.layout.units(trials | idle, {})}

    def measure(self, got: Answers) -> Measurement:
        from kbeval.testers.experiments.tally import by_arms, count_units

        assert self.split
        # Who turns up in one period may be the change's doing.
        cells = (got.whole if self.ids and got.whole else got)["units"]
        sizes, noun, planned = count_units(self.layout, cells), self.layout.noun, self.split.value
        if "trials" in cells.columns:
            sizes, noun = (
                {key: round(cells["trials"][own].sum()) for key, own in by_arms(cells).items()},
                "unit" if self.size else "trial",
            )
        controls, treated = (sizes.get((self.arms.place_of(a),) * 2, 0) for a in self.arms.pair)
        if not (units := controls + treated):
            raise Unmeasurable(f"not checked, since no {noun} keeps to one arm")
        share = controls / units
        idle = "idle" not in cells.columns or self.layout.shows_idle(cells.sum("idle"), units)
        all_active = not (idle or self.layout.per)
        hint = f"If {noun}s that did nothing have no row, say so: set absent_units = zero"
        return Measurement(
            share_against(share, planned, units),
            margin=0,
            values=EITHER_WAY,
            unit=noun,
            summary=f"{self.arms.control} has {share:.2%} of {units:,} {noun}s; the plan was "
            f"{planned:.2%}.",
            alpha=CHECK_ALPHA,
            notes=(hint,) * all_active,
            details={"share": share, "planned": planned},
        )
