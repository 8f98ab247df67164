"""Arithmetic on sample means that carries their errors along, by the delta method."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from kbeval.testers.inference import NOISE, Moments, Vector


@dataclass(frozen=True, slots=True)
class Quantity:
    """A smooth function of the means of independent groups."""

    value: float
    slopes: Mapping[Moments, Vector] = field(default_factory=dict)  # its gradient in each group

    @staticmethod
    def mean(group: Moments, name: str) -> Quantity:
        return Quantity(group.mean(name), {group: (np.array(group.names) == name).astype(float)})

    @property
    def variance(self) -> float:
        return sum(group.variance(slope) / group.units for group, slope in self.slopes.items())

    def covariance(self, other: Quantity) -> float:
        return sum(
            float(slope @ group.covariances @ other.slopes[group]) / group.units
            for group, slope in self.slopes.items()
            if group in other.slopes
        )

    def __add__(self, other: Quantity | float) -> Quantity:
        other = _lifted(other)
        value = self.value + other.value
        # What is left when equal means cancel depends on the order of the engine's additions.
        return self._mixed(
            value if abs(value) > NOISE / 100 * abs(self.value) else 0.0, 1, other, 1
        )

    def __sub__(self, other: Quantity | float) -> Quantity:
        return self + _lifted(other) * -1

    def __mul__(self, other: Quantity | float) -> Quantity:
        other = _lifted(other)
        return self._mixed(self.value * other.value, other.value, other, self.value)

    def __truediv__(self, other: Quantity) -> Quantity:
        ratio = self.value / other.value
        return self._mixed(ratio, 1 / other.value, other, -ratio / other.value)

    def _mixed(self, value: float, weight: float, other: Quantity, other_weight: float) -> Quantity:
        slopes = {group: weight * slope for group, slope in self.slopes.items()}
        for group, slope in other.slopes.items():
            slopes[group] = slopes.get(group, 0) + other_weight * slope
        return Quantity(value, slopes)


def _lifted(number: Quantity | float) -> Quantity:
    return number if isinstance(number, Quantity) else Quantity(number)
