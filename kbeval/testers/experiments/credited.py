"""What recommendations are credited with, and how much of that is extra."""

import math
from typing import Any

from kbeval.data.log import Log
from kbeval.model.errors import error
from kbeval.model.text import figure
from kbeval.testers.experiments.arms import pair
from kbeval.testers.experiments.cells import require_enough
from kbeval.testers.experiments.contrasts import Contrast
from kbeval.testers.experiments.quantities import Quantity
from kbeval.testers.experiments.study import Request, Study, study
from kbeval.testers.experiments.tally import AFTER, CREDITED, is_marker
from kbeval.testers.inference import FEWEST_EVENTS, margin_of, rare_error
from kbeval.testers.measurement import Estimate, Measurement, Unmeasurable

_SHARE_ALPHA = 0.05  # the share rules nothing out, so it takes none of the run's alpha
_LEAK_ALPHA = 0.001


def credited(log: Log, *, within: str | None = None, **arguments: Any) -> Measurement:
    request = Request(**arguments)
    assert request.through
    if not request.between:
        raise Unmeasurable("the log has no arms", lacks=("between",))
    arms = pair(log, request.between, request.control, request.treatment)
    units = study(log, request, *arms)
    if not units.layout.through:
        raise Unmeasurable(f"many {units.noun}s are in both arms, so neither is a holdout")
    cells = [units.cell(arm, AFTER) for arm in arms]
    require_enough(cells, units.noun)
    arm, cell = (arms.control, cells[0]) if within == "control" else (arms.treatment, cells[1])
    amount, total = Quantity.mean(cell.group.moments, CREDITED), cell.per_unit().mean.value
    if amount.value > total * (1 + 1e-9) > 0:
        message = f"`{request.through.label}` adds up to more than `{request.of.label}`"
        hint = "It must mark the credited rows, or be the credited part in the same unit."
        raise error("credit-exceeds-outcome", message, hint=hint)
    spread, events = math.sqrt(amount.variance), cell.group.counts[CREDITED]
    if events < FEWEST_EVENTS:
        # Seeing few or none bounds how many there are, each of about the usual size.
        sums = sum(each.per_unit().mean.value * each.units for each in cells)
        usual = abs(sums) / sum(each.group.counts[f"events{AFTER}"] for each in cells)
        spread = max(spread, usual * rare_error(events, cell.units))
    how = "marks the rows" if is_marker(log, request.through) else "is the amount"
    return Measurement(
        Estimate(amount.value, spread, cell.units),
        margin_of(request.margin, cells[0].per_unit().mean.value),
        values=(True, False, False),
        unit=units.noun,
        summary=f"In {arm}, recommendations are credited with {figure(amount.value)} of "
        f"{figure(total)} {request.of.label} per {units.noun}.",
        alpha=_LEAK_ALPHA if within == "control" else None,
        notes=() if within == "control" else (f"{request.through.label} {how} credited.",),
        details={"credited_share": amount.value / total if total else None},
    )


def extra_share(
    units: Study, lift: Contrast, treatment: str | None
) -> tuple[dict[str, object], tuple[str, ...]]:
    """The details and the note that give the lift as a share of what is credited."""
    if not units.layout.through or units.layout.per or units.layout.after:
        return {}, ()
    group = units.cell(treatment, AFTER).group
    amount = Quantity.mean(group.moments, CREDITED)
    if group.counts[CREDITED] < FEWEST_EVENTS or amount.value <= 0:
        return {"extra_share": None}, ()
    share = lift.effect / amount
    widened = lift.estimate.error * math.sqrt(share.variance / lift.effect.variance)
    estimate = Estimate(share.value, widened, lift.estimate.units, lift.estimate.df)
    low, high = estimate.interval(_SHARE_ALPHA)
    note = (
        f"Of what recommendations are credited with, {share.value:.0%} is extra "
        f"({1 - _SHARE_ALPHA:.0%} interval {low:.0%} to {high:.0%})."
    )
    return {"extra_share": {"estimate": share.value, "interval": (low, high)}}, (note,)
