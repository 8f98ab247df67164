"""The curves as a table and as charts."""

import numpy as np

from kbeval.data.answers import Swept
from kbeval.model.charts import Plot, Series
from kbeval.model.text import join
from kbeval.stats.attention import limits
from kbeval.testers.attention.slots import Slots
from kbeval.testers.attention.sources import ASSUMES, NAMES, Curves, observed_logs
from kbeval.testers.base.measurement import REPORTED_ALPHA

_MOST_CHARTS = 4
_Table = list[dict[str, object]]


def described(
    source: str, curves: Curves, laid_out: dict[str, Slots], lists: Swept
) -> tuple[dict[str, object], tuple[Plot, ...], tuple[str, ...]]:
    """A measurement's details, charts and notes."""
    table: _Table = []
    charts, notes = [], []
    for name, curve in curves.items():
        slots, shown = laid_out[name], lists[name]["rows"] > 0
        columns = curve.attention, *limits(curve, REPORTED_ALPHA)
        rows = np.column_stack(columns)[slots.bands].tolist()
        table += [
            {"position": int(position), "attention": attention, "lower": low, "upper": high}
            | ({"surface": name} if name else {})
            for position, (attention, low, high) in zip(slots.positions, rows, strict=True)
        ]
        x, observed = tuple(slots.depths[shown].tolist()), np.exp(observed_logs(lists[name]))
        middle, low, high = (tuple(column[shown].tolist()) for column in columns)
        series = (
            Series("Outcome rate", x, tuple(observed[shown].tolist())),
            Series("Attention", x, middle, low, high),
        )
        caption = f"Attention is from {NAMES[source]}. The gap between the lines is appeal."
        title = "Attention beside the outcome" + (f": {name}" if name else "")
        charts.append(Plot(title, "Slot", "Top slot = 1", series, caption))
        if len(curves) <= _MOST_CHARTS:
            shares = [f"{y:.0%} at {at:g}" for at, y in zip(x, middle, strict=True)][1:10]
            where = f" on `{name}`" if name else ""
            notes.append(f"Attention{where}, against the top slot's: {', '.join(shares)}.")
    assumes = f"Attention is from {NAMES[source]}. That assumes that {ASSUMES[source]}."
    details: dict[str, object] = {"source": source, "assumes": assumes, "attention": table}
    return details, tuple(charts[:_MOST_CHARTS]), tuple(notes)


def pinned_notes(laid_out: dict[str, Slots], fate: str) -> tuple[str, ...]:
    return tuple(
        f"The score does not fill position {join([f'{p:g}' for p in slots.pinned])}"
        + (f" on `{name}`" if name else "")
        + f", so {fate}."
        for name, slots in laid_out.items()
        if slots.pinned
    )
