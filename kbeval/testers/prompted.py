"""The share of clicks that follow a link, or the live list (Chen et al., Table 1)."""

import math

import narwhals as nw
import numpy as np

from kbeval.data.log import Field, Log
from kbeval.model.errors import KbevalError, error
from kbeval.model.origins import Origin, classify
from kbeval.model.specs import Amount
from kbeval.testers.inference import moments, rare_error, totals
from kbeval.testers.measurement import Estimate, Measurement, Unmeasurable

_FEWEST_UNITS = 20
_FEW_EVENTS = 100
_PANELS = {"link": "a link", "list": "the live list"}


def prompted(
    log: Log,
    *,
    via: str,
    source: Field,
    session: Field,
    item: Field,
    time: Field,
    user: Field | None,
    tolerance: Amount,
    link_sources: str | None,
    list_sources: str | None,
) -> Measurement:
    if not 0 < tolerance.value < 1:
        message = f"a tolerance of {tolerance} is not a share"
        raise error("bad-setting", message, hint="Write it as 1% or 0.01.")
    key = ("prompted", source, session, item, time, user, link_sources, list_sources)
    if key not in log.cache:  # one query serves both panels
        flags = _flags(log, source, link_sources, list_sources)
        # As in `compare`, a session's first click and a repeat of the open item are not steps.
        order = [time.name, item.name, source.name]
        steps = (
            log.frame.filter(*(~field.col.is_null() for field in (session, item, time)))
            .with_columns(page=item.col.shift(1).over(session.name, order_by=order))
            .filter(nw.col("page") != item.col)
        )
        columns = {"steps": nw.lit(1.0, nw.Float64), **flags}
        log.cache[key] = moments(log, totals(steps, columns, (user, session)), list(columns))[()]
    found, unit = log.cache[key], "user" if user else "session"
    if found.units < _FEWEST_UNITS:
        reason = f"it takes {_FEWEST_UNITS} {unit}s with two items, and there are {found.units}"
        raise Unmeasurable(reason, too_few=True)

    share, steps_each = found.mean(via) / found.mean("steps"), found.mean("steps")
    residual = np.array([{via: 1, "steps": -share}.get(name, 0) for name in found.names])
    spread = math.sqrt(found.variance(residual) / found.units) / steps_each
    # A few prompted clicks, or none, say little of how they cluster: count each unit once.
    if (rarer := min(share, 1 - share) * found.units) < _FEW_EVENTS:
        spread = max(spread, rare_error(max(rarer, 0), found.units))
    return Measurement(
        Estimate(share, spread, found.units, back=lambda share: min(max(share, 0.0), 1.0)),
        tolerance.value,
        values=(True, False, False),
        unit=unit,
        summary=f"{share:.1%} of the clicks made on an item's page follow {_PANELS[via]}.",
    )


def _flags(log: Log, source: Field, *named: str | None) -> dict[str, nw.Expr]:
    """1 for a click from a link, and for one from the live list."""
    links, lists = (words.split(",") if words else [] for words in named)
    try:
        labels = log.labels(source)
        origins = classify(labels, links, lists, "`set link_sources` and `set list_sources`")
    except KbevalError as cause:
        (problem,) = cause.problems
        raise Unmeasurable(f"{problem.message}. {problem.hint}".rstrip(".")) from cause
    if not any(origins.values()) and "spontaneous" not in map(str.casefold, labels):
        raise Unmeasurable(f"`{source.label}` calls no click `link`, `list` or `spontaneous`")

    def flag(origin: Origin) -> nw.Expr:
        if chosen := [labels[label] for label, found in origins.items() if found == origin]:
            return nw.any_horizontal(*chosen, ignore_nulls=True).cast(nw.Float64)
        return nw.lit(0.0, nw.Float64)

    return {"link": flag(Origin.LINK), "list": flag(Origin.LIST)}
