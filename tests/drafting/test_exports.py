"""A quick slice of benchmarks/team_exports.py: from an export, through `init`, to a verdict."""

import numpy as np
import pandas as pd
import pytest

import kbeval
from benchmarks.cases import outcome
from benchmarks.team_exports import WORLDS, free_orders
from kbeval.stats.leaks import reveals_outcome


@pytest.mark.parametrize("name", WORLDS)
def test_an_export_is_decided_if_it_can_be_and_never_wrongly(name):
    case = WORLDS[name](0)
    found = outcome(case)
    assert found == "right" if case.decidable else found != "wrong"


def test_orders_that_are_free_do_not_stand_for_those_who_bought_nothing():
    log = free_orders(0).data
    columns = {"outcome": "order_value", "arm": "ab_group", "unit": "user_id"}
    assert "Does every unit" in kbeval.draft(log).text
    waiting = kbeval.judge("experiment", log, columns, given=["randomised"])
    assert waiting.conditions["only_active_units"].values == (True,)
    settings = {"split": "50%", "absent_units": "zero"}
    declared = kbeval.judge("experiment", log, columns, given=["randomised"], settings=settings)
    control, treated = pd.read_csv(log).groupby("ab_group").order_value.sum()
    assert declared.scenario == "good"
    assert declared.effect.relative == pytest.approx(treated / control - 1)


def test_certainty_that_comes_by_degrees_gives_nothing_away():
    rng = np.random.default_rng(0)
    stars = rng.integers(20, size=5_000).astype(float)
    clicked = rng.random(5_000) < 0.2 + 0.8 * (stars / 19) ** 4
    assert not reveals_outcome(stars, clicked)
    assert reveals_outcome(clicked * rng.poisson(0.3, 5_000).astype(float), clicked)
