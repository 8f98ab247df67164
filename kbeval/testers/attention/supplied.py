"""The user's own curve, laid over the log's slots."""

import json
from typing import Any

import numpy as np

from kbeval.model.errors import KbevalError, error
from kbeval.model.text import join
from kbeval.stats.attention import Curve
from kbeval.stats.estimates import critical
from kbeval.testers.attention.slots import Slots
from kbeval.testers.base.measurement import REPORTED_ALPHA


def supplied_curve(setting: str, surface: str, slots: Slots) -> Curve:
    """`setting` is what `data.curves.read_curve` makes of the user's table."""
    rows = _of_surface(setting, surface)
    positions = np.array(slots.positions)[slots.top :]
    if positions[0] == 0 and 0 not in rows:  # the log counts from 0, and the curve from 1
        positions += 1
    if lacking := [f"{position:g}" for position in positions if position not in rows]:
        where = f" of `{surface}`" if surface else ""
        raise _fault(
            f"the curve has no position {lacking[0]}{where}, which the log has",
            "Give the attention of every position, or keep the upper ones with --where.",
        )
    bands = slots.bands[slots.top :]
    stated = np.log([rows[position] for position in positions])
    logs, low, high = (np.bincount(bands, column) / np.bincount(bands) for column in stated.T)
    errors = np.maximum(high - logs, logs - low) / critical(REPORTED_ALPHA / 2, np.inf)
    return Curve(logs - logs[0], slack=errors)


def _of_surface(setting: str, surface: str) -> dict[float, Any]:
    try:
        curves = {name: {row[0]: row[1:] for row in rows} for name, rows in json.loads(setting)}
    except (ValueError, TypeError) as cause:
        raise _fault("`attention` holds no curve", "Pass a file with --attention.") from cause
    if surface in curves or "" in curves:
        return curves.get(surface) or curves[""]
    named = join([f"`{name}`" for name in curves])
    if surface:
        raise _fault(f"the curve has no surface `{surface}`", f"It has {named}.")
    raise _fault(f"the curve is for the surfaces {named}", "Bind the role `surface`.")


def _fault(message: str, hint: str) -> KbevalError:
    return error("bad-attention", message, hint=hint)
