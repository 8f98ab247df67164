import numpy as np
import pytest

from kbeval.stats.running import Past


def test_totals_take_in_only_the_entrys_earlier_moments():
    random = np.random.default_rng(0)
    entries, moments = random.integers(5, size=200), random.integers(30, size=200)
    values = random.normal(size=200)
    earlier = (entries[:, None] == entries) & (moments[:, None] > moments)
    assert Past.of(entries, moments).total(values) == pytest.approx(earlier @ values)


def test_the_last_few_and_the_earliest():
    past, values = Past.of(np.zeros(4, int), np.array([3, 0, 2, 1])), np.array([8.0, 1, 4, 2])
    assert past.total(values, last=2).tolist() == [6, 0, 3, 1]
    assert past.earliest(values).tolist() == [1, 1, 1, 1]
