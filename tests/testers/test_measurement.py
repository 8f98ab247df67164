import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from statsmodels.stats.weightstats import DescrStatsW

from kbeval.testers.base.measurement import CrossCheck, Doubt, Estimate, Measurement


def values(value, error, **options):
    return Measurement(Estimate(value, error, 10**6), 1.0, **options).read(0.05).values


def test_the_interval_is_students():
    data = DescrStatsW(np.random.default_rng(0).normal(size=12))
    assert Estimate(data.mean, data.std_mean, 12).interval(0.1) == pytest.approx(
        data.tconfint_mean(0.1)
    )


@pytest.mark.parametrize(
    ("value", "error", "expected"),
    [
        (3, 0.5, ("positive",)),
        (0.5, 0.01, ("none",)),  # significant, but too small to matter
        (0, 5, ("positive", "none", "negative")),  # not significant is not `none`
        (-1, 0.2, ("none", "negative")),
        (0, math.inf, ("positive", "none", "negative")),
        (math.nan, 1, ("positive", "none", "negative")),
    ],
)
def test_values_are_those_that_the_interval_reaches(value, error, expected):
    assert values(value, error) == expected


@given(
    st.floats(-5, 5),
    st.floats(0, 2),
    st.floats(-5, 5),
    st.sampled_from(["towards zero", "downwards"]),
)
def test_checks_and_doubts_only_ever_add_values(value, error, other, lean):
    plain = set(values(value, error))
    checked = values(value, error, cross_checks=(CrossCheck(Estimate(other, error, 10**6), ""),))
    assert set(checked) >= plain | set(values(other, error))
    doubted = set(values(value, error, doubts=(Doubt(lean, ""),)))
    assert doubted >= plain
    assert doubted != {"none"}


def test_a_sequential_interval_survives_daily_looks_and_a_fixed_one_does_not():
    units = np.arange(1, 201) * 200
    steps = np.random.default_rng(0).normal(scale=200**0.5, size=(2_000, len(units)))
    z = np.abs(steps.cumsum(axis=1)) / np.sqrt(units)

    def ever_wrong(sequential):
        reach = [Estimate(0, 1, n).interval(0.05, sequential)[1] for n in units]
        return (z > reach).any(axis=1).mean()

    assert ever_wrong(sequential=False) > 0.3
    assert 0.005 < ever_wrong(sequential=True) <= 0.05
