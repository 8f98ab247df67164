"""Axes. Places on them are percentages, so that a chart fits any width with its text unscaled."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import NamedTuple

_UNITS = ((1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "k"))
_PHONE_WIDTH = 36  # in characters of a tick's label
_DATE_WIDTH = 10
_LARGEST = 1e300  # past this, a span could overflow


class Tick(NamedTuple):
    at: float
    label: str
    minor: bool = False  # left out where the chart is narrow
    most: int = 24  # characters


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    ticks: tuple[Tick, ...] = ()

    def at(self, value: float) -> float:
        """From 0 to 100. What lies beyond an end is drawn at that end."""
        return round(min(max(100 * (value - self.low) / (self.high - self.low), 0.0), 100.0), 2)


def drawable(value: float) -> bool:
    return abs(value) < _LARGEST


def numbers(
    values: Iterable[float], limits: Iterable[float] = (), suffix: str = "", pad: float = 0.04
) -> Axis:
    """Holds every value, and the limits of their intervals unless these would dwarf the values."""
    held = [value for value in values if drawable(value)] or [0.0]
    ends = [limit for limit in limits if drawable(limit)]
    low, high = min(held), max(held)
    if ends:
        outside = sorted(max(low - end, end - high, 0) for end in ends)
        reach = max(high - low, 2 * outside[len(outside) // 2])
        low, high = min(low, max(min(ends), low - reach)), max(high, min(max(ends), high + reach))
    if high - low <= max(1e-12 * abs(high), 1 / _LARGEST):
        spread = abs(high) / 10 if abs(high) > 10 / _LARGEST else 1
        low, high = low - spread, high + spread
    axis = Axis(low - pad * (high - low), high + pad * (high - low))
    step = _step(axis.high - axis.low)
    if not ends and all(float(value).is_integer() for value in held) and len(set(held)) > 2:
        step = max(step, 1)
    marks = [n * step for n in range(math.ceil(axis.low / step), math.floor(axis.high / step) + 1)]
    labels = [label + suffix for label in _labels(marks, step)]
    crowded = sum(len(label) + 2 for label in labels) > _PHONE_WIDTH
    ticks = (Tick(axis.at(mark), labels[n], crowded and n % 2 == 1) for n, mark in enumerate(marks))
    return replace(axis, ticks=tuple(ticks))


def days(ordinals: Sequence[float]) -> Axis:
    low, high = int(min(ordinals)), int(max(ordinals))
    step = math.gcd(*(int(day) - low for day in ordinals)) or 1  # weeks are marked on their own day
    pad = 0.02 * (high - low) or 1
    marks = (low + step * n for n in _spread((high - low) // step))
    return _worded(Axis(low - pad, high + pad), {d: date.fromordinal(d).isoformat() for d in marks})


def categories(labels: Sequence[str]) -> Axis:
    """Label number n lies at n, in the middle of a band one wide."""
    return _worded(Axis(-0.5, len(labels) - 0.5), {n: labels[n] for n in _spread(len(labels) - 1)})


def _spread(last: int) -> range:
    """Up to five whole numbers from 0 to about `last`, evenly apart."""
    return range(0, last + 1, last // 4 if last >= 16 else max(1, math.ceil(last / 4)))


def _worded(axis: Axis, labels: Mapping[int, str]) -> Axis:
    """A phone fits words at the ends, and halfway if they are short and far apart."""
    first, last = min(labels), max(labels)
    short = all(label.isascii() and len(label) <= _DATE_WIDTH for label in labels.values())
    kept = (first, last, (first + last) / 2) if short and axis.at(last) > 82 else (first, last)
    ticks = (
        Tick(axis.at(place), label, place not in kept, _DATE_WIDTH)
        for place, label in labels.items()
    )
    return replace(axis, ticks=tuple(ticks))


def _step(span: float) -> float:
    """The round step that gives up to seven ticks."""
    power = 10.0 ** _magnitude(span / 6)
    return next(power * factor for factor in (1, 2, 5, 10, 20) if span / (power * factor) <= 6.5)


def _magnitude(size: float) -> int:
    return math.floor(math.log10(size) + 1e-13)


def _labels(marks: Sequence[float], step: float) -> list[str]:
    largest = max(map(abs, marks))
    if largest >= 1e15 or step < 1e-6:
        digits = _magnitude(largest) - _magnitude(step) + 1
        return [f"{mark:.{digits}g}".replace("-", "−") for mark in marks]
    size, unit = next(((s, u) for s, u in _UNITS if largest >= 10 * s and step >= s / 10), (1, ""))
    places = max(0, -_magnitude(step / size))
    return [f"{m / size:,.{places}f}{unit}".replace("-", "−") if m else "0" for m in marks]
