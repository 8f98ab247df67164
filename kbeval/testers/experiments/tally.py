"""The one pass over a log's units, from which every comparison of arms and periods is read."""

from collections.abc import Mapping
from dataclasses import dataclass

import narwhals as nw
import numpy as np

from kbeval.data.log import Field, Frame, Log
from kbeval.model.errors import error
from kbeval.model.text import count
from kbeval.testers.inference import Moments, moment_aggregates, number, read_moments
from kbeval.testers.measurement import Unmeasurable

# Each unit has these numbers for each slot, under the slot's name as a suffix.
TOP, BOTTOM, ROWS, PRESENT = "top", "bottom", "rows", "present"
BASELINE, KNOWN, CREDITED = "baseline", "known", "credited"
BEFORE, AFTER = "0", "1"

Key = tuple[int, int]  # the first and last arm that a unit was seen in, by their places in order


@dataclass(frozen=True, slots=True)
class Layout:
    """What to add up, and for what. Conditions with the same layout share one pass."""

    of: Field | None = None
    per: Field | None = None
    between: Field | None = None
    after: Field | None = None
    unit: Field | None = None
    baseline: Field | None = None
    through: Field | None = None
    crossed: tuple[str, ...] = ()  # arms that share their units, and so are slots of one group


@dataclass(frozen=True, slots=True)
class Group:
    moments: Moments
    counts: Mapping[str, float]  # of units with an event, or with a miss, in each slot

    def merged(self, other: "Group") -> "Group":
        counts = {name: found + other.counts[name] for name, found in self.counts.items()}
        return Group(self.moments.merged(other.moments), counts)


@dataclass(frozen=True, slots=True)
class Tally:
    groups: Mapping[Key, Group]
    shift: float = 0.0  # taken from TOP for each of BOTTOM or ROWS, to keep an offset harmless
    notes: tuple[str, ...] = ()


def tally(log: Log, layout: Layout) -> Tally:
    return log.cache.once(layout, lambda: _tally(log, layout))


def census(log: Log, between: Field, unit: Field | None) -> dict[Key, int]:
    """How many units each arm has, from any pass that has counted them."""
    done = (key for key in log.cache if isinstance(key, Layout) and not key.crossed)
    same = [key for key in done if (key.between, key.unit) == (between, unit)]
    found = tally(log, same[0] if same else Layout(between=between, unit=unit))
    return {key: group.moments.units for key, group in found.groups.items()}


def tally_trials(log: Log, layout: Layout) -> Tally | None:
    """With each of `per` as a yes/no unit of its own; None where the outcome counts no such."""
    assert layout.of
    assert layout.per
    top, bottom = number(layout.of), number(layout.per)
    fractional = (top - top.round()).abs() > 1e-6
    rows = _placed(log, layout).with_columns(
        odd=_one(fractional | (top < 0) | (top > bottom)), large=_one(top.abs() > 1)
    )
    sums = {"odd": nw.col("odd"), "large": nw.col("large")}
    for slot, inside in _slots(log, layout).items():
        sums |= {TOP + slot: _only(top, inside), BOTTOM + slot: _only(bottom, inside)}
    found = log.collect(rows.with_columns(**sums).group_by("first").agg(nw.col(*sums).sum()))
    if found["odd"].any() and not found["large"].any():
        hint = f"Bind the number of successes, such as ({layout.of.label} * {layout.per.label})."
        raise error("rate-as-count", f"`{layout.of.label}` looks like a rate", hint=hint)
    if found["odd"].any():
        return None
    slots = list(_slots(log, layout))
    groups = {
        (int(arm), int(arm)): _binomial({name: float(found[name][row]) for name in sums}, slots)
        for row, arm in enumerate(found["first"])
    }
    return Tally(groups, notes=_survey(log, layout)[1])


def _binomial(sums: Mapping[str, float], slots: list[str]) -> Group:
    units = round(sum(sums[BOTTOM + slot] for slot in slots))
    parts = [(name, slot) for slot in slots for name in (TOP, BOTTOM, PRESENT)]
    means = np.array([sums[(TOP if name == TOP else BOTTOM) + slot] for name, slot in parts])
    means /= max(units, 1)
    # Within a slot, the product of two of these indicators is the rarer one; across slots, 0.
    together = np.equal.outer(*[[slots.index(slot) for _, slot in parts]] * 2)
    covariances = together * np.minimum.outer(means, means) - np.outer(means, means)
    covariances *= units / max(units - 1, 1)
    counts = {f"events{slot}": sums[TOP + slot] for slot in slots}
    counts |= {f"misses{slot}": sums[BOTTOM + slot] - sums[TOP + slot] for slot in slots}
    return Group(Moments(tuple(map("".join, parts)), units, means, covariances), counts)


def _tally(log: Log, layout: Layout) -> Tally:
    shift, notes = _survey(log, layout)
    slots = _slots(log, layout) if layout.of else {}
    units = _units(log, layout, slots)
    names: dict[str, nw.Expr] = {}
    counts: dict[str, nw.Expr] = {}
    for slot, inside in slots.items():
        top, size = nw.col(TOP + slot), nw.lit(1.0)
        if inside is not None:
            names[ROWS + slot] = size = nw.col(ROWS + slot)
            names[PRESENT + slot] = _one(size > 0)
        if layout.per:
            names[BOTTOM + slot] = size = nw.col(BOTTOM + slot)
        names[TOP + slot] = top - shift * size if shift else top
        counts |= {f"events{slot}": _one(top != 0), f"misses{slot}": _one(top != size)}
    if layout.baseline:
        names[BASELINE] = nw.col(BASELINE).fill_null(0.0)
        names[KNOWN] = _one(~nw.col(BASELINE).is_null())
    if layout.through:
        names[CREDITED] = nw.col(CREDITED)
        counts[CREDITED] = _one(nw.col(CREDITED) != 0)
    flags = {f"count_{name}": flag for name, flag in counts.items()}
    wanted = [*moment_aggregates(list(names)), *(nw.col(flag).sum() for flag in flags)]
    units = units.select("first", "last", **names, **flags)
    found = log.collect(units.group_by("first", "last").agg(wanted))
    groups = {
        (int(found["first"][row]), int(found["last"][row])): Group(
            read_moments(found, row, list(names)),
            {name: float(found[f"count_{name}"][row]) for name in counts},
        )
        for row in range(len(found["units"]))
    }
    return Tally(dict(sorted(groups.items())), shift, notes)


def _units(log: Log, layout: Layout, slots: Mapping[str, nw.Expr | None]) -> Frame:
    sums: dict[str, nw.Expr] = {}
    for slot, inside in slots.items():
        sums[TOP + slot] = _only(number(layout.of), inside)
        if layout.per:
            sums[BOTTOM + slot] = _only(number(layout.per), inside)
        if inside is not None:
            sums[ROWS + slot] = _one(inside)
    if layout.through:
        sums[CREDITED] = number(layout.through)
        if is_marker(log, layout.through):
            sums[CREDITED] *= number(layout.of)
    means = {BASELINE: number(layout.baseline)} if layout.baseline else {}
    rows = _placed(log, layout).with_columns(last=nw.col("first"), **sums, **means)
    if not layout.unit:
        return rows
    return rows.group_by(layout.unit.name).agg(
        nw.col("first").min(),
        nw.col("last").max(),
        *(nw.col(name).sum() for name in sums),
        *(nw.col(name).mean() for name in means),
    )


def is_marker(log: Log, through: Field) -> bool:
    """Whether it marks the rows that are credited, or else is the credited amount itself."""

    def only_0_and_1() -> bool:
        others = log.frame.filter(through.col != 0, through.col != 1).head(1)
        return not log.collect(others.select(n=nw.len()))["n"][0]

    return log.cache.once(("marker", through), only_0_and_1)


def _placed(log: Log, layout: Layout) -> Frame:
    """The rows that have all their keys, with their arm's place as `first`."""
    place = nw.lit(0, nw.Int8)
    if layout.between and not layout.crossed:
        for index, inside in list(enumerate(log.labels(layout.between).values()))[1:]:
            place = nw.when(inside).then(nw.lit(index, nw.Int8)).otherwise(place)
    keys = [key.name for key in _keys(layout)]
    return (log.frame.drop_nulls(keys) if keys else log.frame).with_columns(first=place)


def _slots(log: Log, layout: Layout) -> dict[str, nw.Expr | None]:
    """The parts of a unit's rows that are added up apart; None is all of them."""
    periods: dict[str, nw.Expr | None] = {AFTER: None}
    if layout.after:
        periods = {BEFORE: layout.after.col == 0, AFTER: layout.after.col == 1}
    if not (layout.between and layout.crossed):
        return periods
    arms = log.labels(layout.between)
    return {
        f"{period}_{index}": arms[arm] if inside is None else arms[arm] & inside
        for index, arm in enumerate(layout.crossed)
        for period, inside in periods.items()
    }


def _survey(log: Log, layout: Layout) -> tuple[float, tuple[str, ...]]:
    """The shift, and notes on the rows that lack a key."""
    keys = _keys(layout)
    columns: dict[str, nw.Expr] = {}
    if layout.of and (layout.per or layout.after or layout.crossed):
        columns |= {TOP: number(layout.of), BOTTOM: number(layout.per)}
    if layout.per:
        columns["negative"] = _one(layout.per.col < 0)
    totals = {name: nw.col(name).sum() for name in columns}
    rows = log.frame.with_columns(**columns) if columns else log.frame
    lacks = {f"lacks_{key.name}": nw.len() - key.col.count() for key in keys}
    sums = log.collect(rows.select(nw.len(), **totals, **lacks))
    if layout.per and sums["negative"][0]:
        raise Unmeasurable(
            f"`{layout.per.label}` is negative in some rows, so it is no denominator"
        )
    notes = tuple(
        f"Left out {count(lacking, 'row')} with no {key.label}."
        for key in keys
        if (lacking := float(sums[f"lacks_{key.name}"][0]))
    )
    divisor = float(sums[BOTTOM][0]) if BOTTOM in sums else 0
    return float(sums[TOP][0]) / divisor if divisor else 0.0, notes


def _keys(layout: Layout) -> list[Field]:
    return [key for key in (layout.between, layout.after, layout.unit) if key]


def _one(test: nw.Expr) -> nw.Expr:
    return test.cast(nw.Float64)


def _only(value: nw.Expr, inside: nw.Expr | None) -> nw.Expr:
    return value if inside is None else nw.when(inside).then(value).otherwise(0.0)
