"""Whatever a panel holds, each design measures it or says why not."""

from types import SimpleNamespace

import numpy as np
import pytest

from kbeval.model.specs import Amount
from kbeval.testers.base.measurement import Unmeasurable
from kbeval.testers.launches import controls, past, stages
from kbeval.testers.launches.panels import Panel, Reading

TESTER = SimpleNamespace(margin=Amount(0.01, percent=True), argument=lambda name: None)


def odd_panel(seed, lone):
    rng = np.random.default_rng(seed)
    shape = 1 if lone else rng.choice([2, 3, 5, 12]), rng.choice([3, 14, 40, 70, 130])
    values = [
        rng.normal(100, 5, shape),
        rng.normal(0, 1, shape),
        rng.poisson(rng.choice([0.1, 1]), shape),
        rng.lognormal(0, 3, shape),
        rng.normal(1e12, 1, shape),
        np.add.outer(*map(np.arange, shape)),
        rng.normal(9, 1, shape) * (np.arange(shape[1]) % 7 < 5) * (rng.random((shape[0], 1)) < 0.8),
    ][rng.integers(7)]
    weight = rng.random(shape) >= rng.choice([0, 0, 0.1, 0.5])
    weight[0, slice(*np.sort(rng.integers(shape[1], size=2)))] &= rng.random() < 0.7
    starts = np.minimum(shape[1] * rng.choice([0.6, 0.8, 0.95, 9, 9], shape[0]), shape[1])
    steps = np.arange(shape[1])
    period = str(rng.choice(["day", "week", "month", "quarter", "year"]))
    own = values * weight * 1.0, weight * 1.0, starts.astype(int), "sales"
    return Panel(np.arange(shape[0]), np.datetime64("2025-01-01") + steps, steps, period, *own)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("design", [stages, controls, past], ids=lambda design: design.__name__)
def test_no_panel_breaks_a_design(design):
    measured = 0
    for seed in range(150):
        readings = [Reading(odd_panel(seed, design is past))]
        for measure in design.effect, design.check:
            try:
                found = measure(TESTER, readings).read(0.05)
            except Unmeasurable:
                continue
            assert found.values, seed
            assert np.isfinite([found.estimate, found.margin]).all(), seed
            measured += 1
    assert measured > 20
